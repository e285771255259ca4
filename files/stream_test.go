package files_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func TestStreamsGiveTheMatrixInSmallBlocks(t *testing.T) {
	x := random[float64](2500, 20, 0.3)
	contents := map[string]string{
		"array.mtx":   written(t, "x.mtx", x, files.Names{}),
		"columns.npy": strings.Replace(written(t, "x.npy", x.Transpose(), files.Names{}), "False, 'shape': (20,2500,)", "True , 'shape': (2500,20,)", 1),
	}
	for _, name := range outputs {
		contents[name] = written(t, name, sparse.FromDense(x), files.Names{})
	}
	want := rowsOf(t, x)
	for name, content := range contents {
		t.Run(name, func(t *testing.T) {
			path, temp := create(t, name, content), t.TempDir()
			whole, err := files.Load[float64](t.Context(), path, files.Options{})
			must(t, err)
			in := open(t, path, files.Options{Memory: 80_000, TempDir: temp})
			stream, err := files.StreamTable[float64](t.Context(), in)
			must(t, err)
			must(t, stream.X.Blocks(t.Context(), func(_ int, block matrix.Matrix[float64]) error {
				if rows, _ := block.Dims(); rows > 800 {
					t.Errorf("a block has %d rows", rows)
				}
				return nil
			}))
			if !slices.EqualFunc(rowsOf(t, stream.X), want, slices.Equal) || !slices.EqualFunc(rowsOf(t, whole.X), want, slices.Equal) {
				t.Error("the matrix differs")
			}
			must(t, in.Close())
			if left, _ := os.ReadDir(temp); len(left) > 0 {
				t.Errorf("%v is left", left)
			}
		})
	}
}

func TestChangeBetweenPassesNamesTheFile(t *testing.T) {
	x := random[float64](200, 5, 1)
	for _, name := range []string{"x.npy", "x.npz"} {
		before := written(t, name, x, files.Names{})
		x.Set(150, 2, x.At(150, 2)+1)
		for _, after := range []string{written(t, name, x, files.Names{}), before[:len(before)/2]} {
			path := create(t, name, before)
			stream, err := files.StreamTable[float64](t.Context(), open(t, path, files.Options{Memory: 2000}))
			must(t, err)
			rowsOf(t, stream.X)
			old, err := os.Stat(path)
			must(t, err)
			must(t, os.WriteFile(path, []byte(after), 0o600))
			must(t, os.Chtimes(path, old.ModTime(), old.ModTime()))
			_, err = matrix.Collect(t.Context(), stream.X)
			says(t, err, path, "changed")
		}
	}
}

func TestNoRoomForTheSpillNamesBothPlaces(t *testing.T) {
	path, temp := create(t, "x.csv", "1,2\n3,4\n"), filepath.Join(t.TempDir(), "absent")
	_, err := files.StreamTable[float64](t.Context(), open(t, path, files.Options{Memory: 8, TempDir: temp}))
	says(t, err, path, temp, "TMPDIR")
}

func TestCancellingEndsAWaitOnAPipe(t *testing.T) {
	stdin, feed := io.Pipe()
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = io.WriteString(feed, strings.Repeat("1,2\n", 100_000))
		cancel()
	}()
	if _, err := files.Load[float64](ctx, "-", files.Options{Stdin: stdin}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	must(t, feed.Close())
}
