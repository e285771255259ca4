package files_test

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

func checkKind(t *testing.T, err error) {
	t.Helper()
	kinds := []error{matrix.ErrData, matrix.ErrShape, matrix.ErrEmpty, matrix.ErrNotFinite, matrix.ErrTooLarge, matrix.ErrConfig}
	if err != nil && !slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) {
		t.Errorf("the error is of no known kind: %v", err)
	}
}

// fuzzFormat wants every reader to give an error of a known kind or a consistent
// result, and a streamed matrix to equal the one in memory.
func fuzzFormat(f *testing.F, format files.Format, seeds ...string) {
	f.Helper()
	for _, seed := range seeds {
		for choice := range uint8(14) {
			f.Add(seed, choice)
		}
	}
	f.Fuzz(func(t *testing.T, content string, choice uint8) {
		opts := []files.Options{
			{}, {}, {Missing: true}, {Label: "2"}, {ID: "id", Header: files.WithHeader}, {Delimiter: ' '}, {Decimal: files.DecimalComma},
			{Numeric: true, DropIncomplete: true}, {Transpose: true}, {Triplets: []string{"1", "2", "3"}}, {Categorical: []string{"1"}, Fields: []string{"2"}, Totals: files.Yes},
			{Quotes: files.No, SkipRows: files.SkipNone}, {Match: []string{"a", "b"}, Width: 2, MatchID: "1", Transpose: choice > 127}, {Text: "1,2", Label: "3", DropIncomplete: true},
		}[choice%14]
		opts.Format = format
		with := func(opts files.Options, read func(*files.Input) error) {
			in, err := files.Open(t.Context(), "-", piped(content, opts))
			if err == nil {
				err = errors.Join(read(in), in.Close())
			}
			checkKind(t, err)
		}
		var want [][]float32
		read := func(in *files.Input) error {
			got, err := files.StreamTable[float32](t.Context(), in)
			if err != nil {
				return err
			}
			rows, cols := got.X.Dims()
			if !slices.Contains([]int{0, rows}, len(got.IDs)) || !slices.Contains([]int{0, rows}, len(got.Labels)) || !slices.Contains([]int{0, cols}, len(got.Columns)) {
				t.Errorf("a %d×%d matrix has the names %v", rows, cols, got.Names)
			}
			if rows > 1000 || cols > 1000 {
				return nil
			}
			x, err := matrix.Collect(t.Context(), got.X)
			if err != nil || matrix.FirstNotFinite(linalg.Raw(x).Data) >= 0 {
				return err
			}
			if want != nil && !reflect.DeepEqual(rowsOf(t, x), want) {
				t.Errorf("streamed %v, want %v", rowsOf(t, x), want)
			}
			want = rowsOf(t, x)
			return nil
		}
		with(opts, read)
		if small := opts; want != nil {
			small.Memory = 40
			with(small, read)
		}
		with(opts, func(in *files.Input) error {
			got, err := files.ReadTexts(t.Context(), in)
			if err == nil && got.IDs != nil && len(got.IDs) != len(got.Texts) {
				t.Errorf("got %q", got)
			}
			return err
		})
		with(opts, func(in *files.Input) error {
			_, err := files.ReadLabels(t.Context(), in, 4)
			return err
		})
	})
}

func FuzzCSV(f *testing.F) {
	fuzzFormat(f, files.CSV, flowers, "T\n\n\"\";a;b\r\n\"x\"\"\ny\";1,5;2e3\r\n", "sep=|\n# a|b\n1|2|\n", "# a b\n 1  2 \n3\t4\n", ",0,1\n0,5,6\n1,7,8\n")
}

func FuzzNPY(f *testing.F) {
	fuzzFormat(f, files.NPY, fixture(f, "plain-fortran.npy"), fixture(f, "plain-big-i2.npy"), fixture(f, "labels-text.npy"))
}

func FuzzNPZ(f *testing.F) {
	fuzzFormat(f, files.NPZ, fixture(f, "plain-csr-stored.npz"), fixture(f, "plain-csc.npz"), fixture(f, "plain-coo-stored.npz"))
}

func FuzzMatrixMarket(f *testing.F) {
	fuzzFormat(f, files.MatrixMarket, fixture(f, "plain-array.mtx"), fixture(f, "skew-array.mtx"), fixture(f, "symmetric-coordinate.mtx"))
}

func FuzzSVMLight(f *testing.F) {
	fuzzFormat(f, files.SVMLight, fixture(f, "plain-zero.svm"), fixture(f, "plain-one.svm"))
}

func FuzzJSONLines(f *testing.F) {
	fuzzFormat(f, files.JSONLines, `{"id":1,"text":"a\u00e9","2":null}`+"\n\"b\"\n")
}

func FuzzAnyInput(f *testing.F) {
	fuzzFormat(f, files.AutoFormat, "one\r\ntwo", "\xff\xfe1\x00,\x002\x00", fixture(f, "plain-pandas.csv.gz"), "1 2:3\n")
}

func FuzzJSONTextAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{ "a" : -1.5 , "text":"\\\"\/\n\u00e9\\" }`, `{"text":"\ud83d\ude00\ud83d\u00E9\ude00"}`, `{"a":{"b":["}",2]},"text":"x"}`, `{"a":[1,{"text":"x"}],"te\u0078t":"y"}`, `{"text":"a","text":"b"}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		var object map[string]any
		if json.Unmarshal([]byte(line), &object) != nil || strings.ContainsAny(line, "\r\n") || !utf8.ValidString(line) {
			return
		}
		if want, ok := object["text"].(string); ok {
			got, err := files.ReadTexts(t.Context(), open(t, "-", piped(line, files.Options{Format: files.JSONLines, Text: "text"})))
			if err != nil || got.Texts[0] != want {
				t.Errorf("got %q, %v, want %q", got, err, want)
			}
		}
	})
}
