package files

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// arrays is the content of a .npy or .npz file.
type arrays struct {
	values *npy.Array

	// The rest describes a SciPy sparse matrix.
	format       string // "csr", "csc" or "coo"; empty for a dense array
	rows, cols   int
	major, minor *npy.Array // indptr and indices, or row and col
}

func (in *Input) openNPY(ctx context.Context) (*arrays, error) {
	file, size, err := in.randomAccess(ctx)
	if err != nil {
		return nil, err
	}
	values, err := npy.Open(file, 0, size)
	return &arrays{values: values}, err
}

func (in *Input) openNPZ(ctx context.Context, r *zipFile) (*arrays, error) {
	z := &npz{in: in, file: r.file, size: r.size, entries: map[string]*zip.File{}}
	for _, entry := range r.File {
		if name, ok := strings.CutSuffix(entry.Name, ".npy"); ok {
			z.entries[name], z.names = entry, append(z.names, name)
		}
	}
	switch {
	case z.entries["format"] != nil && z.entries["shape"] != nil:
		return z.openSparse(ctx)
	case len(z.names) > 1:
		return nil, badData("it holds the arrays %s; save the one you want with numpy.save", list(z.names))
	}
	found, err := z.open(ctx, z.names[0])
	if err != nil {
		return nil, err
	}
	return &arrays{values: found[0]}, nil
}

// npz is an open zip of arrays.
type npz struct {
	in      *Input
	file    io.ReaderAt
	size    int64
	names   []string
	entries map[string]*zip.File
}

// open returns the named arrays. Compressed ones are inflated side by side.
func (z *npz) open(ctx context.Context, names ...string) ([]*npy.Array, error) {
	found, spools := make([]*npy.Array, len(names)), make([]*spool, len(names))
	for i, name := range names {
		entry := z.entries[name]
		if entry == nil || entry.CompressedSize64 > uint64(z.size) {
			return nil, badData("its array %q is missing or cut short", name)
		}
		spools[i] = z.in.newSpool()
	}
	return found, parallel.For(ctx, len(names), func(_, i int) (err error) {
		if entry := z.entries[names[i]]; entry.Method == zip.Store {
			found[i], err = npy.OpenEntry(z.file, entry)
		} else {
			found[i], err = inflateArray(ctx, entry, spools[i])
		}
		if err != nil {
			return fmt.Errorf("array %s: %w", quote(names[i]), err)
		}
		return nil
	})
}

func inflateArray(ctx context.Context, entry *zip.File, to *spool) (*npy.Array, error) {
	const maxRatio = 1032 // the most that deflate can compress
	r, err := entry.Open()
	if err != nil || entry.UncompressedSize64/maxRatio > entry.CompressedSize64 {
		return nil, damagedStream(errors.Join(err, zip.ErrFormat))
	}
	defer func() { _ = r.Close() }() // it was only read
	to.expect(int64(entry.UncompressedSize64))
	if err := to.fill(ctx, inflated{r}); err != nil {
		return nil, err
	}
	file, size := to.contents()
	return npy.Open(file, 0, size)
}

func readArrays[T matrix.Float](ctx context.Context, in *Input, room room) (matrix.Source[T], error) {
	if in.arrays.values.IsText() {
		return nil, badData("the array holds strings, not numbers")
	}
	if in.arrays.format != "" {
		return readSparse[T](ctx, in, room)
	}
	return readDense[T](ctx, in, room, in.arrays.values)
}

func readDense[T matrix.Float](ctx context.Context, in *Input, room room, a *npy.Array) (matrix.Source[T], error) {
	switch {
	case len(a.Shape) != 1 && len(a.Shape) != 2:
		return nil, because(matrix.ErrShape, "the array has shape %v, want rows × columns; save x.reshape(len(x), -1)", a.Shape)
	case a.Count() == 0:
		return nil, because(matrix.ErrEmpty, "the array has shape %v, with no values", a.Shape)
	}
	rows := a.Shape[0]
	cols := a.Count() / rows
	byRows, fits := !a.Fortran || rows == 1 || cols == 1, int64(a.Count()) <= room.bytes/int64(sizeOf[T]())
	if !fits && !room.streams {
		return nil, room.full()
	}
	if fits && byRows {
		values, err := npy.Load[T](ctx, a, nil)
		if err != nil {
			return nil, err
		}
		return matrix.FromSlice(rows, cols, values)
	}
	if err := verify(ctx, a); err != nil {
		return nil, err
	}
	if fits {
		x, err := matrix.FromSlice(rows, cols, memory.Make[T](rows*cols))
		if err != nil {
			return nil, err
		}
		return x, readColumnMajor(ctx, a, x, 0)
	}
	step := max(1, room.blockBytes(false)/sizeOf[T]()/cols)
	var bounds []int
	for lo := 0; lo < rows; lo += step {
		bounds = append(bounds, lo)
	}
	return newInPlace(in, cols, append(bounds, rows), func(ctx context.Context, lo, hi int, b *batch[T]) (matrix.Matrix[T], error) {
		x, err := matrix.FromSlice(hi-lo, cols, resize(&b.values, (hi-lo)*cols))
		if err != nil {
			return nil, err
		}
		if byRows {
			return x, npy.Read(ctx, a, b.values, lo*cols)
		}
		return x, readColumnMajor(ctx, a, x, lo)
	}), nil
}

// verify checks the checksums of arrays that will be read in pieces.
func verify(ctx context.Context, arrays ...*npy.Array) error {
	for _, a := range arrays {
		if a.HasChecksum() {
			if err := npy.Verify[float64](ctx, a, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// readColumnMajor fills x with the rows of a from first on, a cache-sized tile at a time.
func readColumnMajor[T matrix.Float](ctx context.Context, a *npy.Array, x *matrix.Dense[T], first int) error {
	const tileCells = 64 << 10
	rows, cols := x.Dims()
	height := min(rows, 2048)
	width := min(cols, tileCells/height)
	across := (cols + width - 1) / width
	tiles, serial := make([][]T, parallel.Workers(ctx)), parallel.WithLimit(ctx, 1)
	return parallel.For(ctx, (rows+height-1)/height*across, func(worker, task int) error {
		i, j := task/across*height, task%across*width
		out := x.Slice(i, min(rows, i+height), j, min(cols, j+width))
		run, stride := out.Rows(), out.Rows()+8 // the gap keeps the columns apart in cache
		if run == a.Shape[0] {                  // whole columns lie one after another
			run, stride = run*out.Cols(), run
		}
		tile := resize(&tiles[worker], out.Cols()*stride)
		for column := 0; column*out.Rows() < out.Rows()*out.Cols(); column += run / out.Rows() {
			if err := npy.Read(serial, a, tile[column*stride:][:run], (j+column)*a.Shape[0]+first+i); err != nil {
				return err
			}
		}
		backend.Transpose(linalg.Raw(out), backend.Mat[T]{Rows: out.Cols(), Cols: out.Rows(), Stride: stride, Data: tile})
		return nil
	})
}
