package krylov

import (
	"context"
	"iter"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// basis is a tall matrix stored as panels of a few columns. Each panel is
// contiguous, so the operator reads and writes it in place, and a pass over some
// of the columns moves no others through the cache.
type basis[T matrix.Float] struct {
	storage *matrix.Dense[T]
	panels  []backend.Mat[T] // full, but for the last one that rotate or truncate left
	unused  []backend.Mat[T]
	cols    int
}

// newBasis has room for the given columns, and two blocks to work on.
func newBasis[T matrix.Float](rows, cols, width int) (*basis[T], error) {
	// With an odd height, the same row of every panel cannot fall in one cache set.
	count, height := (cols+width-1)/width+3, rows|1
	storage, err := matrix.Allocate[T](count*height, width)
	if err != nil {
		return nil, err
	}
	b := &basis[T]{storage: storage}
	for i := count - 1; i >= 0; i-- {
		b.unused = append(b.unused, linalg.Raw(storage).Slice(i*height, i*height+rows, 0, width))
	}
	return b, nil
}

// basisOf returns m as a basis of one panel.
func basisOf[T matrix.Float](m *matrix.Dense[T]) *basis[T] {
	return &basis[T]{storage: m, panels: []backend.Mat[T]{linalg.Raw(m)}, cols: m.Cols()}
}

func (b *basis[T]) release() { memory.Release(linalg.Raw(b.storage).Data) }

// borrow returns a block of undefined contents, for add or giveBack.
func (b *basis[T]) borrow() backend.Mat[T] {
	block := b.unused[len(b.unused)-1]
	b.unused = b.unused[:len(b.unused)-1]
	return block
}

func (b *basis[T]) giveBack(block backend.Mat[T]) {
	block.Cols = block.Stride
	b.unused = append(b.unused, block)
}

func (b *basis[T]) add(block backend.Mat[T]) {
	b.panels, b.cols = append(b.panels, block), b.cols+block.Cols
}

// between yields the parts of panels that hold columns from to to-1, each with its first column's number.
func (b *basis[T]) between(from, to int) iter.Seq2[int, backend.Mat[T]] {
	return func(yield func(int, backend.Mat[T]) bool) {
		at := 0
		for _, panel := range b.panels {
			if lo, hi := max(from, at), min(to, at+panel.Cols); lo < hi && !yield(lo, panel.Slice(0, panel.Rows, lo-at, hi-at)) {
				return
			}
			at += panel.Cols
		}
	}
}

// truncate keeps room for the first cols columns, in as few panels as hold them.
func (b *basis[T]) truncate(cols int) {
	panels := b.panels
	b.panels, b.cols = nil, 0
	for _, panel := range panels {
		if panel.Cols = min(panel.Stride, cols-b.cols); panel.Cols > 0 {
			b.add(panel)
		} else {
			b.giveBack(panel)
		}
	}
}

// read fills dst with the rows from row on of the columns from first on.
func (b *basis[T]) read(dst backend.Mat[T], row, first int) {
	for at, part := range b.between(first, first+dst.Cols) {
		backend.Copy(dst.Slice(0, dst.Rows, at-first, at-first+part.Cols), part.Slice(row, row+dst.Rows, 0, part.Cols))
	}
}

// rotate replaces V, the columns from first on, with V·S, which is no wider.
func (b *basis[T]) rotate(ctx context.Context, first int, s *matrix.Dense[T]) error {
	old, rows := *b, b.panels[0].Rows
	b.truncate(first + s.Cols())
	tileRows := min(rows, max(192, parallel.Grain(s.Rows()*s.Cols()/8)))
	tiles := make([]backend.Mat[T], parallel.Workers(ctx))
	return parallel.Ranges(ctx, rows, tileRows, func(worker, lo, hi int) error {
		if tiles[worker].Data == nil {
			tiles[worker] = backend.NewMat[T](tileRows, s.Rows()+s.Cols())
		}
		tile := tiles[worker]
		before, after := tile.Slice(0, hi-lo, 0, s.Rows()), tile.Slice(0, hi-lo, s.Rows(), tile.Cols)
		old.read(before, lo, first)
		backend.Gemm(false, false, 1, before, linalg.Raw(s), 0, after)
		for at, part := range b.between(first, b.cols) {
			backend.Copy(part.Slice(lo, hi, 0, part.Cols), after.Slice(0, hi-lo, at-first, at-first+part.Cols))
		}
		return nil
	})
}

// collect returns a copy of the first cols columns.
func (b *basis[T]) collect(ctx context.Context, cols int) (*matrix.Dense[T], error) {
	dst, err := matrix.Allocate[T](b.panels[0].Rows, cols)
	if err != nil {
		return nil, err
	}
	return dst, parallel.Each(ctx, dst.Rows(), 4*cols, func(lo, hi int) {
		for at, part := range b.between(0, cols) {
			backend.Copy(linalg.Raw(dst).Slice(lo, hi, at, at+part.Cols), part.Slice(lo, hi, 0, part.Cols))
		}
	})
}
