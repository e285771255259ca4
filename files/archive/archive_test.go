package archive_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// toy has one of everything.
type toy[T matrix.Float] struct {
	Options struct{ Whiten bool }
	Mean    []T
	Labels  []int
	Terms   []string
	Basis   *matrix.Dense[T]
	Sparse  *sparse.CSR[T]
	Inner   *toy[T]
}

func newToy[T matrix.Float](rows int) *toy[T] {
	m := &toy[T]{Mean: []T{1.5, -2, 0}, Labels: []int{7, -1}, Terms: []string{"", "naïve", "船"}, Basis: matrix.New[T](rows, 3)}
	for i := range rows {
		m.Basis.Set(i, i%3, T(i%1000)+0.25)
	}
	m.Options.Whiten, m.Sparse = true, sparse.FromDense(m.Basis)
	return m
}

func (m *toy[T]) Kind() string { return "toy" }

func (m *toy[T]) Encode(e *archive.Encoder) {
	e.Settings(m.Options)
	archive.PutVector(e, "mean", m.Mean)
	archive.PutInts(e, "labels", m.Labels)
	archive.PutStrings(e, "terms", m.Terms)
	archive.PutDense(e, "basis", m.Basis)
	archive.PutCSR(e, "sparse", m.Sparse)
	if m.Inner != nil {
		e.Part("inner", m.Inner)
	}
}

func decodeToy[T matrix.Float](d *archive.Decoder) (*toy[T], error) {
	var m toy[T]
	d.Expect("toy")
	d.Settings(&m.Options)
	m.Basis = archive.Dense[T](d, "basis", archive.Any, archive.Any)
	m.Mean = archive.Vector[T](d, "mean", m.Basis.Cols())
	m.Labels = archive.Ints[int](d, "labels", archive.Any)
	m.Terms = archive.Strings(d, "terms", m.Basis.Cols())
	m.Sparse = archive.CSR[T](d, "sparse", m.Basis.Rows(), m.Basis.Cols())
	if d.Has("inner") {
		m.Inner, _ = decodeToy[T](d.Part("inner")) // d shares the fault
	}
	return &m, d.Err()
}

func encoded(t testing.TB, m archive.Model) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := archive.Write(t.Context(), &file, m); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func read[M any](file []byte, decode func(*archive.Decoder) (M, error)) (M, error) {
	return archive.Read(context.Background(), bytes.NewReader(file), int64(len(file)), decode)
}

func saved(t *testing.T, m archive.Model) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "toy.lowrank")
	if err := archive.Save(path, m); err != nil {
		t.Fatal(err)
	}
	return path
}

// repacked returns the file as another zip program would write it, after an edit.
func repacked(t testing.TB, file []byte, edit func(name string, data []byte) []byte) []byte {
	t.Helper()
	r, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, entry := range r.File {
		raw, _ := entry.OpenRaw()
		data, _ := io.ReadAll(raw)
		to, _ := w.CreateHeader(&zip.FileHeader{Name: entry.Name})
		_, _ = to.Write(edit(entry.Name, data))
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestRoundTripInEitherPrecision(t *testing.T) {
	const rows = 23_000 // several chunks
	m, want := newToy[float32](rows), newToy[float64](rows)
	m.Inner, want.Inner = newToy[float32](2), newToy[float64](2)
	path := saved(t, m)
	if info, err := archive.Stat(path); err != nil || info != (archive.Info{Kind: "toy", Float32: true}) {
		t.Errorf("Stat gave %v, %v", info, err)
	}
	if got, err := archive.Load(path, decodeToy[float32]); err != nil || !reflect.DeepEqual(got, m) {
		t.Errorf("float32: the model differs, or %v", err)
	}
	if got, err := archive.Load(path, decodeToy[float64]); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("float64: the model differs, or %v", err)
	}
}

func TestEveryAlteredByteAndCutIsRefused(t *testing.T) {
	file := encoded(t, weights{1, 2, 3})
	readNothing := func(*archive.Decoder) (int, error) { return 0, nil }
	for i := range file {
		if _, err := read(file[:i], decodeWeights); !errors.Is(err, archive.ErrDamaged) {
			t.Fatalf("cut at %d: %v", i, err)
		}
		file[i] ^= 16
		if _, err := read(file, decodeWeights); !errors.Is(err, archive.ErrDamaged) {
			t.Fatalf("byte %d of %d altered: %v", i, len(file), err)
		}
		if _, err := read(file, readNothing); !errors.Is(err, archive.ErrDamaged) {
			t.Fatalf("byte %d altered in an array that is not read: %v", i, err)
		}
		file[i] ^= 16
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range []struct {
		from, to string
		is       error
		says     string
	}{
		{`"version": 1`, `"version": 3`, archive.ErrVersion, "upgrade"},
		{`"toy"`, `"pca"`, archive.ErrKind, `"pca"`},
		{`(3,)`, `(2,)`, archive.ErrDamaged, `"mean"`},
		{`(2,3,)`, `(9,9,)`, archive.ErrDamaged, "cut short"},
		{"\x00\x00\xf8\x3f", "\x00\x00\xf8\x7f", matrix.ErrNotFinite, `"mean"`},
		{`"arrays"`, `"parts": [{"name": "a"}, {"name": "a"}], "arrays"`, archive.ErrDamaged, "name of its own"},
		{`true`, `1234`, archive.ErrDamaged, "settings"},
	} {
		file := repacked(t, encoded(t, newToy[float64](2)), func(_ string, data []byte) []byte {
			return bytes.Replace(data, []byte(c.from), []byte(c.to), 1)
		})
		if _, err := read(file, decodeToy[float64]); !errors.Is(err, c.is) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%q to %q: %v", c.from, c.to, err)
		}
	}
}

func TestFailedSaveKeepsTheOldModel(t *testing.T) {
	good, bad := newToy[float64](2), newToy[float64](2)
	bad.Mean[0] = math.NaN()
	path := saved(t, good)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if err := archive.Save(path, bad); !errors.Is(err, matrix.ErrNotFinite) {
		t.Errorf("saving NaN: %v", err)
	}
	if err := archive.SaveContext(cancelled, path, newToy[float64](5)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled save: %v", err)
	}
	if got, err := archive.Load(path, decodeToy[float64]); err != nil || !reflect.DeepEqual(got, good) {
		t.Errorf("the old model changed, or %v", err)
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestInPlaceOutlivesTheFilesReplacement(t *testing.T) {
	m := newToy[float64](3000)
	m.Basis = m.Basis.Slice(1, 3000, 0, 2) // written row by row
	path := saved(t, m)
	mapped, err := archive.LoadInPlace(t.Context(), path, func(d *archive.Decoder) (*archive.Mapped[float64], error) {
		return archive.InPlace[float64](d, "basis", 2999, 2), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := archive.Save(path, newToy[float64](1)); err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	if got, err := matrix.Collect(t.Context(), mapped); err != nil || !reflect.DeepEqual(got, m.Basis.Clone()) {
		t.Errorf("the matrix differs, or %v", err)
	}
}

// FuzzRead alters one entry and mends the checksums, to reach the checks behind them.
func FuzzRead(f *testing.F) {
	file := encoded(f, newToy[float64](2))
	repacked(f, file, func(name string, data []byte) []byte {
		f.Add(name, data)
		return data
	})
	f.Add("", file)
	f.Fuzz(func(t *testing.T, target string, replacement []byte) {
		altered := replacement
		if target != "" {
			altered = repacked(t, file, func(name string, data []byte) []byte {
				if name == target {
					return replacement
				}
				return data
			})
		}
		if _, err := read(altered, decodeToy[float32]); err != nil && !errors.Is(err, matrix.ErrData) && !errors.Is(err, matrix.ErrTooLarge) {
			t.Errorf("the error is of no known kind: %v", err)
		}
	})
}
