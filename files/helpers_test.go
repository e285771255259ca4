package files_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// create writes a file in a new folder and returns its path.
func create(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string, opts files.Options) *files.Input {
	t.Helper()
	in, err := files.Open(t.Context(), path, opts)
	must(t, err)
	t.Cleanup(func() { must(t, in.Close()) })
	return in
}

func piped(content string, opts files.Options) files.Options {
	opts.Stdin = strings.NewReader(content)
	return opts
}

func rowsOf[T matrix.Float](t testing.TB, src matrix.Source[T]) (rows [][]T) {
	t.Helper()
	x, err := matrix.Collect(t.Context(), src)
	must(t, err)
	for i := range x.Rows() {
		rows = append(rows, x.Row(i))
	}
	return rows
}

// random returns a matrix with the given share of entries that are not zero.
func random[T matrix.Float](rows, cols int, density float64) *matrix.Dense[T] {
	x, source := matrix.New[T](rows, cols), rand.New(rand.NewPCG(1, 2))
	for i := range linalg.Raw(x).Data {
		if source.Float64() < density {
			linalg.Raw(x).Data[i] = T(source.NormFloat64() * float64(source.IntN(1e6)) / float64(1+source.IntN(1e9)))
		}
	}
	return x
}

func written[T matrix.Float](t testing.TB, name string, src matrix.Source[T], names files.Names) string {
	t.Helper()
	var out bytes.Buffer
	must(t, files.WriteMatrix(t.Context(), &out, name, src, names))
	return out.String()
}

// says fails unless err's message has every one of the parts.
func says(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want an error with %q", err, part)
			return
		}
	}
}
