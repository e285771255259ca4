package files_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

var savedByPython = map[string][][]float64{
	"plain":     {{1, 0, 3}, {0, 0, 0}, {0, 5, 0}, {120, 0, 7}},
	"pattern":   {{1, 0, 1}, {0, 0, 0}, {0, 1, 0}, {1, 0, 1}},
	"symmetric": {{1, 2, 0}, {2, 0, -4}, {0, -4, 6}},
	"skew":      {{0, -2, 3}, {2, 0, -4}, {-3, 4, 0}},
}

func fixture(t testing.TB, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	return string(content)
}

func TestFilesSavedByPython(t *testing.T) {
	for kind, want := range savedByPython {
		paths, _ := filepath.Glob("testdata/" + kind + "-*")
		if len(paths) == 0 {
			t.Fatalf("no files of the %s matrix", kind)
		}
		for _, path := range paths {
			name := filepath.Base(path)
			t.Run(name, func(t *testing.T) {
				tiny := files.Options{Memory: 60, TempDir: t.TempDir()}
				if name == "symmetric-array.mtx" || name == "skew-array.mtx" {
					tiny.Memory = 0
				}
				for way, in := range map[string]*files.Input{
					"from a file": open(t, path, files.Options{}), "streamed": open(t, path, tiny),
					"from a pipe": open(t, "-", piped(fixture(t, name), files.Options{})), "streamed from a pipe": open(t, "-", piped(fixture(t, name), tiny)),
				} {
					got, err := files.StreamTable[float64](t.Context(), in)
					must(t, err)
					if rows := rowsOf(t, got.X); !reflect.DeepEqual(rows, want) {
						t.Errorf("%s: got %v", way, rows)
					}
					if in.Float32() != (strings.Contains(name, "-f4") || strings.Contains(name, "stored")) {
						t.Errorf("%s: Float32 is %v", way, in.Float32())
					}
				}
			})
		}
	}
}

// inBlocks hides that a matrix is in memory.
type inBlocks[T matrix.Float] struct{ matrix.Source[T] }

func (s inBlocks[T]) Blocks(_ context.Context, visit func(int, matrix.Matrix[T]) error) error {
	rows, _ := s.Dims()
	x, _ := s.Source.(matrix.Matrix[T])
	return errors.Join(visit(0, x.RowRange(0, rows/3)), visit(rows/3, x.RowRange(rows/3, rows)))
}

var outputs = []string{"x.csv", "x.tsv", "x.npy", "x.npz", "x.mtx", "x.svm", "x.csv.gz", "x.npz.zst"}

func roundTrip[T matrix.Float](t *testing.T) {
	t.Helper()
	x := random[T](40, 9, 0.4).Slice(0, 40, 1, 8)
	for i := range x.Rows() {
		x.Set(i, 0, 0) // svmlight must keep empty columns at both ends
		x.Set(i, 6, 0)
	}
	for _, name := range outputs {
		for _, src := range []matrix.Source[T]{x, sparse.FromDense(x), inBlocks[T]{x}, inBlocks[T]{sparse.FromDense(x)}} {
			got, err := files.Load[T](t.Context(), create(t, name, written(t, name, src, files.Names{})), files.Options{})
			must(t, err)
			if !reflect.DeepEqual(rowsOf(t, got.X), rowsOf(t, x)) {
				t.Errorf("%T through %s differs", src, name)
			}
		}
	}
}

func TestEveryOutputReadsBackExactly(t *testing.T) {
	roundTrip[float64](t)
	roundTrip[float32](t)
}

func TestIndicesAreWholeNumbers(t *testing.T) {
	indices := []int{0, 20_000_000, 3, 1 << 40}
	var text, array bytes.Buffer
	must(t, files.WriteIndices(t.Context(), &text, "-", 2, indices, files.Names{}))
	must(t, files.WriteIndices(t.Context(), &array, "x.npy", 2, indices, files.Names{}))
	var got []int64
	must(t, npyio.Read(&array, &got))
	if text.String() != "0,20000000\n3,1099511627776\n" || !slices.Equal(got, []int64{0, 20_000_000, 3, 1 << 40}) {
		t.Errorf("got %q and %v", &text, got)
	}
}

func TestOutputsThatCannotWorkAreRefused(t *testing.T) {
	says(t, files.CheckOutput("scores.xlsx"), "scores.xlsx", ".csv")
	wide, err := sparse.New[float64](2, 1<<31+6, []int64{0, 0, 1}, []uint32{1<<31 + 5}, []float64{4})
	must(t, err)
	says(t, files.WriteMatrix(t.Context(), io.Discard, "x.csv", wide, files.Names{}), ".npz")
	says(t, files.WriteMatrix(t.Context(), io.Discard, "x.npz", wide, files.Names{IDs: []string{"a"}}), "1 ids")
	got, err := files.Load[float64](t.Context(), "-", piped(written(t, "x.npz", wide, files.Names{}), files.Options{}))
	if err != nil || !reflect.DeepEqual(got.X, wide) {
		t.Errorf("past 32 bits: got %v, %v", got, err)
	}
}

func TestBadMatrixFiles(t *testing.T) {
	const banner = "%%MatrixMarket matrix coordinate real general\n"
	array, stored := fixture(t, "plain-f8.npy"), fixture(t, "plain-csr-stored.npz")
	packed := written(t, "x.csv.gz", random[float64](99, 9, 1), files.Names{})
	for _, c := range []struct{ name, content, says string }{
		{"x.npy", array[:len(array)-1], "cut short"},
		{"x.npy", array[:40], "cut short"},
		{"x.npy", strings.Replace(array, "(4, 3), }         ", "(9999999999, 3), }", 1), "needs 239999999976 bytes"},
		{"x.npy", strings.Replace(array, "(4, 3)", "(-4,3)", 1), "axis"},
		{"x.npy", "1,2,3\n4,5,6\n", "not a .npy"},
		{"x.npy", fixture(t, "refused-complex.npy"), "c16"},
		{"x.npy", fixture(t, "refused-cube.npy"), "reshape"},
		{"x.npy", fixture(t, "labels-text.npy"), "strings"},
		{"x.npz", fixture(t, "refused-bsr.npz"), "tocsr"},
		{"x.npz", stored[:len(stored)-30], "cut short"},
		{"x.npz", strings.Replace(stored, "\x00\x00\xf0\x42", "\x00\x00\xf0\x43", 1), "checksum"},
		{"x.csv.gz", packed[:len(packed)/2], "cut short"},
		{"x.mtx", banner + "9 9 99999999999\n1 1 1\n", "claims 99999999999"},
		{"x.mtx", banner + "4000000000 9 1\n1 1 1\n", "claims 4000000000 rows"},
		{"x.mtx", banner + "2 2 2\n1 1 1\n", "cut short"},
		{"x.mtx", banner + "2 2 1\n1 1 1\n2 2 1\n", "more than"},
		{"x.mtx", banner + "2 2 1\n1 3 1\n", "line 3"},
		{"x.mtx", banner + "2 2 1\n1 1\n", "ends early"},
		{"x.mtx", strings.Replace(banner, "real", "complex", 1) + "1 1 1\n1 1 1 1\n", "complex"},
		{"x.svm", "1 1:2\n0 2:nan\n", "line 2"},
		{"x.svm", "1 4294967296:2\n", "2³²"},
		{"x.jsonl", "{}\n", "no rows"},
	} {
		_, err := files.Load[float64](t.Context(), create(t, c.name, c.content), files.Options{})
		says(t, err, c.name, c.says)
	}
}

func TestSVMLightTakesTheModelsWidth(t *testing.T) {
	const content = "+1 2:5 1:4 # note\n-1\n"
	for base, want := range map[files.IndexBase][]float64{files.OneBased: {4, 5, 0}, files.ZeroBased: {0, 4, 5}} {
		got, err := files.Load[float64](t.Context(), "-", piped(content, files.Options{Width: 3, IndexBase: base}))
		must(t, err)
		if !slices.Equal(rowsOf(t, got.X)[0], want) || !slices.Equal(got.Labels, []string{"1", "-1"}) {
			t.Errorf("base %v: got %v, %q", base, rowsOf(t, got.X), got.Labels)
		}
	}
	_, err := files.Load[float64](t.Context(), "-", piped(content, files.Options{Width: 1}))
	says(t, err, "index of 2", "1 columns")
	_, err = files.Load[float64](t.Context(), "-", piped(content, files.Options{Width: 3}))
	says(t, err, "IndexBase 0", "IndexBase 1")
}

func TestLabelsInAFileOfTheirOwn(t *testing.T) {
	for _, c := range []struct{ name, content, label, want string }{
		{"y.npy", fixture(t, "labels-text.npy"), "", "b|añ|ccc|b"},
		{"y.npy", fixture(t, "labels-numbers.npy"), "", "1|0|2|1"},
		{"y.txt", "a b\r\nc, d\r\na b\r\ne\r\n\r\n", "", "a b|c, d|a b|e"},
		{"y.csv", "class\n\"a\"\nb\na\nb\n", "", "a|b|a|b"},
		{"y.csv", ",0\n0,1\n1,0\n2,0\n3,1\n", "", "1|0|0|1"},
		{"y.csv", "k,n,m\na,1,1\nb,1,1\na,1,1\nb,1,1\n", "k", "a|b|a|b"},
		{"y.txt", "a\nb\na\nb\na\n", "", "5 labels for 4 rows"},
		{"y.txt", "a\n\na\nb\n", "", "line 2"},
	} {
		got, err := files.ReadLabels(t.Context(), open(t, create(t, c.name, c.content), files.Options{Label: c.label}), 4)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && strings.Join(got, "|") != c.want {
			t.Errorf("%q: got %q, %v", c.content, got, err)
		}
	}
}

func TestLabelsReachTheirOwnRows(t *testing.T) {
	const named, bare = "id,x\nr1,1\nr2,5\nr3,2\nr4,3\n", "1\n5\n2\n3\n"
	for _, c := range []struct {
		data        string
		opts        files.Options
		name, file  string
		label, want string
	}{
		{data: named, file: "id,y\nr3,b\nr1,a\nr4,b\nr2,a\n", want: "a|a|b|b"},
		{data: named, file: "y,id\nb,r3\na,r1\nb,r4\na,r2\n", want: "a|a|b|b"},
		{data: named, file: "Groups\n\nr3;b\nr1;a\nr4;b\nr2;a\n", want: "a|a|b|b"},
		{data: named, file: "age,ID,y\n5,r3,b\n6,r1,a\n7,r4,b\n8,r2,a\n", label: "y", want: "a|a|b|b"},
		{data: named, name: "y.txt", file: "r3 b\nr1 a\nr4 b\nr2 a\n", want: "a|a|b|b"},
		{data: named, file: "name,class_id\nr1,7\nr2,7.0\nr3,8\nr4,8\n", want: "7|7|8|8"},
		{data: named, file: ",y\n0,b\n1,a\n2,b\n3,a\n", want: "b|a|b|a"},
		{data: named, file: "id,y\nr3,b\nR1,a\nr4,b\nr2,a\n", want: `its id "R1" is not in the data, and it lacks the data's "r1"`},
		{data: named, file: "R1,a\nr3,b\nr4,b\nr2,a\n", want: `its id "R1" is not in the data`},
		{data: named, file: "id,y\nr3,b\nr1,a\nr4,b\nr2,a\nr5,a\n", want: `its id "r5" is not in the data`},
		{data: named, file: "id,y\nr3,b\nr1,a\nr1,b\nr2,a\n", want: `"r1" has the labels "a" and "b"`},
		{data: named, file: "id,y\nr3,b\nr1,NA\nr4,b\nr2,a\n", want: "row 1 is missing"},
		{data: named, opts: files.Options{Drop: []string{"id"}}, file: "id,y\nr3,b\nr1,a\nr4,b\nr2,a\n", want: "ID COLUMN"},
		{data: named, opts: files.Options{Drop: []string{"id"}, ID: files.None}, file: "id,y\nr3,b\nr1,a\nr4,b\nr2,a\n", want: "b|a|b|a"},
		{data: named + "r5,NA\n", opts: files.Options{DropIncomplete: true}, file: "id,y\nr5,c\nr3,b\nr1,a\nr4,b\nr2,a\n", want: "a|a|b|b"},
		{data: "1\nNA\n5\n2\n3\n", opts: files.Options{DropIncomplete: true}, file: "a\nNA\na\nb\nb\n", want: "a|a|b|b"},
		{data: bare, file: "id,y\ns1,b\ns2,a\ns3,b\ns4,a\n", want: "b|a|b|a"},
		{data: bare, file: "id,y\n3,b\n1,a\n4,b\n2,a\n", want: "ID none"},
		{data: bare, file: "y\n0\n0\n1\n", want: "3 labels for 4 rows"},
	} {
		data := open(t, "-", piped(c.data, c.opts))
		table, err := files.ReadTable[float64](t.Context(), data)
		must(t, err)
		in := open(t, create(t, cmp.Or(c.name, "y.csv"), c.file), files.Options{RowIDs: table.IDs, Label: c.label})
		got, err := files.ReadLabelsOf(t.Context(), in, data, 4)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && strings.Join(got, "|") != c.want {
			t.Errorf("%q for %q: got %q, %v, want %s", c.file, c.data, got, err, c.want)
		}
	}
}

func TestMatrixMarketEntriesInAnyOrder(t *testing.T) {
	x := random[float32](300, 400, 0.7)
	x.Set(7, 9, 7.038531e-26) // which rounds wrongly by way of float64
	clear(x.Row(5))
	lines := slices.Collect(strings.Lines(written(t, "x.mtx", sparse.FromDense(x), files.Names{})))
	load := func() (*files.Table[float32], error) {
		return files.Load[float32](t.Context(), "-", piped(strings.Join(lines, ""), files.Options{}))
	}
	for range 2 {
		got, err := load()
		must(t, err)
		if !reflect.DeepEqual(rowsOf(t, got.X), rowsOf(t, x)) {
			t.Error("the matrix reads back as another")
		}
		entries := lines[2:]
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	}
	for _, entry := range []string{"301 1 1\n", "1 0 1\n", "1.5 1 1\n", "1 1 1e39\n", "1 1\n"} {
		lines[999] = entry
		_, err := load()
		says(t, err, "line 1000")
	}
}
