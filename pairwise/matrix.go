package pairwise

import (
	"context"
	"os"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

const (
	mirrorFrom    = 32      // multiply-adds from which a pair is cheaper copied than computed again
	leastStrips   = 6       // into which a symmetric result is cut
	streamEntries = 1 << 23 // in a block of [Stream]
)

// Matrix returns the measure between each row of x and each row of y, with a
// row for each row of x. If y is nil it compares x with itself.
func Matrix[T matrix.Float](ctx context.Context, x, y matrix.Matrix[T], m Measure) (*matrix.Dense[T], error) {
	j, err := newJob(x, y, m)
	if err != nil {
		return nil, named(err)
	}
	dst, err := j.allocate(ctx, j.rows, j.cols)
	if err == nil {
		err = j.fill(ctx, linalg.Raw(dst))
	}
	if err != nil {
		return nil, named(err)
	}
	return dst, nil
}

// MatrixInto is [Matrix] into the caller's memory, which x and y must not share.
func MatrixInto[T matrix.Float](ctx context.Context, dst *matrix.Dense[T], x, y matrix.Matrix[T], m Measure) error {
	j, err := newJob(x, y, m)
	if err != nil {
		return named(err)
	}
	if err := check.Destination(dst, j.rows, j.cols); err != nil {
		return named(err)
	}
	if err := j.scan(ctx, "x", "y"); err != nil {
		return named(err)
	}
	return named(j.fill(ctx, linalg.Raw(dst)))
}

// allocate checks that a result fits and that the data is finite, and returns room for it.
func (j *job[T]) allocate(ctx context.Context, rows, cols int) (*matrix.Dense[T], error) {
	if err := matrix.CheckSize[T](rows, cols); err != nil {
		return nil, err
	}
	if err := j.scan(ctx, "x", "y"); err != nil {
		return nil, err
	}
	dst := linalg.FromRaw(backend.Mat[T]{Rows: rows, Cols: cols, Stride: cols, Data: memory.Make[T](rows * cols)})
	if parallel.Workers(ctx) == 1 {
		return dst, nil
	}
	// Tiles go down the rows, where all workers would fault on the same fresh pages at once.
	data, page := linalg.Raw(dst).Data, os.Getpagesize()/8
	return dst, parallel.Ranges(ctx, len(data), 1<<21, func(_, lo, hi int) error {
		for at := lo; at < hi; at += page {
			data[at] = 0
		}
		return nil
	})
}

// fill computes the whole result of a scanned job.
func (j *job[T]) fill(ctx context.Context, dst backend.Mat[T]) error {
	if j.cols == 1 && dst.Stride == 1 { // one long row is faster than many short ones
		j.x, j.y, j.rows, j.cols = j.y, j.x, 1, j.rows
		dst = backend.Mat[T]{Rows: 1, Cols: j.cols, Stride: j.cols, Data: dst.Data}
	}
	if err := j.plan(ctx); err != nil {
		return err
	}
	mirror := j.self && j.pairWork >= mirrorFrom
	if _, _, dense := j.dense(); mirror && dense { // the squares on the diagonal are computed whole
		j.width = min(j.width, roundUp(ceilDiv(j.cols, leastStrips), tileRows/2))
	}
	return j.sweep(ctx, newWorkers[T](ctx), 0, j.rows, mirror, func(w *worker[T], r region) error {
		tile := dst.Slice(r.i0, r.i1, r.j0, r.j1)
		w.compute(tile, r)
		if mirror && r.i0 < r.j0 {
			simd.Transpose(dst.Data[r.j0*dst.Stride+r.i0:], dst.Stride, tile.Data, tile.Stride, min(r.i1, r.j0)-r.i0, tile.Cols)
		}
		return nil
	})
}

// Condensed returns the measure between every two rows of x, in the order
// (0,1), (0,2), …, (1,2), … of scipy's pdist.
func Condensed[T matrix.Float](ctx context.Context, x matrix.Matrix[T], m Measure) ([]T, error) {
	j, err := newJob(x, nil, m)
	if err != nil {
		return nil, named(err)
	}
	n := j.rows
	dst, err := j.allocate(ctx, n/2, n-1+n%2) // n(n-1)/2, which cannot overflow so
	if err == nil {
		err = j.plan(ctx)
	}
	if err != nil {
		return nil, named(err)
	}
	pairs := linalg.Raw(dst).Data
	err = j.sweep(ctx, newWorkers[T](ctx), 0, n, true, func(w *worker[T], r region) error {
		tile := w.tile(r)
		for i := r.i0; i < r.i1; i++ {
			first := max(r.j0, i+1)
			copy(pairs[i*(2*n-i-1)/2+first-i-1:], tile.Row(i - r.i0)[first-r.j0:])
		}
		return nil
	})
	if err != nil {
		return nil, named(err)
	}
	return pairs, nil
}

// Tiles calls visit on tiles that cover the result of [Matrix] once, and stops at
// its first error. row and col place a tile's first entry. Calls come from several
// goroutines at once, in no set order, and a tile is valid only during its visit.
func Tiles[T matrix.Float](ctx context.Context, x, y matrix.Matrix[T], m Measure, visit func(row, col int, tile *matrix.Dense[T]) error) error {
	j, err := preparedJob(ctx, x, y, m)
	if err != nil {
		return err
	}
	return j.sweep(ctx, newWorkers[T](ctx), 0, j.rows, false, func(w *worker[T], r region) error {
		return visit(r.i0, r.j0, linalg.FromRaw(w.tile(r)))
	})
}

// Stream returns the result of [Matrix] as a source of dense row blocks, which are
// computed as they are read, so that it may be larger than memory. A block has
// about eight million entries. x and y must not change while it is in use.
func Stream[T matrix.Float](ctx context.Context, x, y matrix.Matrix[T], m Measure) (matrix.Source[T], error) {
	j, err := preparedJob(ctx, x, y, m)
	if err != nil {
		return nil, err
	}
	return stream[T]{j}, nil
}

func preparedJob[T matrix.Float](ctx context.Context, x, y matrix.Matrix[T], m Measure) (*job[T], error) {
	j, err := newJob(x, y, m)
	if err == nil {
		err = j.prepare(ctx)
	}
	return j, named(err)
}

type stream[T matrix.Float] struct{ job *job[T] }

func (s stream[T]) Dims() (rows, cols int) { return s.job.rows, s.job.cols }

func (s stream[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	j, workers := s.job, newWorkers[T](ctx)
	height := min(j.rows, roundUp(max(1, streamEntries/j.cols), simd.PanelHeight))
	buffer, err := matrix.Allocate[T](height, j.cols)
	if err != nil {
		return named(err)
	}
	for lo := 0; lo < j.rows; lo += height {
		hi := min(j.rows, lo+height)
		err := j.sweep(ctx, workers, lo, hi, false, func(w *worker[T], r region) error {
			w.compute(linalg.Raw(buffer).Slice(r.i0-lo, r.i1-lo, r.j0, r.j1), r)
			return nil
		})
		if err != nil {
			return named(err)
		}
		if err := visit(lo, buffer.RowRange(0, hi-lo)); err != nil {
			return err
		}
		if height < j.rows {
			work.Report(ctx, comparing, hi, j.rows)
		}
	}
	return nil
}
