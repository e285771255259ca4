// Package spmm shares out products of sparse rows and dense blocks among threads,
// and the work of putting entries in order.
//
// A·B gathers rows of B. Aᵀ·B scatters into sums that each worker keeps for
// itself, so it needs neither locks nor a transposed copy. Both touch the dense
// rows of frequent columns most, and those stay in cache.
package spmm

import (
	"context"
	"sort"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
)

// taskWork is the multiply-adds in one call of a kernel: well under a millisecond,
// since assembly can be neither cancelled nor preempted.
const taskWork = 1 << 20

// Rows is a run of sparse rows.
type Rows[T simd.Float] simd.Rows[T]

// Len returns the number of rows.
func (a Rows[T]) Len() int { return len(a.Offsets) - 1 }

// Entries returns the number of stored entries.
func (a Rows[T]) Entries() int { return int(a.Offsets[a.Len()] - a.Offsets[0]) }

// Slice returns rows lo to hi-1.
func (a Rows[T]) Slice(lo, hi int) Rows[T] { return Rows[T]{a.Offsets[lo : hi+1], a.Indices, a.Values} }

// Part returns the bounds of one of parts runs of rows that are about equal in
// work: in entries, with each row counting as one more.
func (a Rows[T]) Part(parts, part int) (lo, hi int) {
	bound := func(work int) int {
		return sort.Search(a.Len(), func(i int) bool { return int(a.Offsets[i]-a.Offsets[0])+i >= work })
	}
	lo, hi = parallel.Part(a.Entries()+a.Len(), parts, part)
	return bound(lo), bound(hi)
}

func (a Rows[T]) tasks(width int) int {
	return 1 + (a.Entries()+a.Len())*max(width, simd.PanelWidth[T]())/taskWork
}

// Padded returns width rounded up to whole vectors.
func Padded[T simd.Float](width int) int {
	return (width + simd.Lanes[T]() - 1) &^ (simd.Lanes[T]() - 1)
}

// Tile is scratch space for a few dense rows.
type Tile[T simd.Float] struct{ data []T }

// Shaped returns the tile as a matrix, whose entries are finite leftovers.
func (t *Tile[T]) Shaped(rows, cols int) backend.Mat[T] {
	if len(t.data) < rows*cols {
		t.data = backend.NewMat[T](rows+rows/8, cols).Data
	}
	return backend.Mat[T]{Rows: rows, Cols: cols, Stride: cols, Data: t.data[:rows*cols]}
}

// Release hands the tile's memory back.
func (t *Tile[T]) Release() { memory.Release(t.data) }

// Whole returns b with its rows padded to whole vectors: b itself or a copy in the tile.
func (t *Tile[T]) Whole(b backend.Mat[T]) backend.Mat[T] {
	if b.Cols == Padded[T](b.Cols) {
		return b
	}
	return t.Packed(b)
}

// Packed returns b with its rows padded to whole vectors and next to each other.
// That is b itself or a copy in the tile.
func (t *Tile[T]) Packed(b backend.Mat[T]) backend.Mat[T] {
	width := Padded[T](b.Cols)
	if b.Cols == width && b.Stride == width {
		return b
	}
	packed := t.Shaped(b.Rows, width)
	backend.Copy(packed.Slice(0, b.Rows, 0, b.Cols), b)
	return packed
}

// Gather sets dst = A·b on the calling goroutine. It does not allocate.
func (a Rows[T]) Gather(dst, b backend.Mat[T]) {
	if a.Len() > 0 {
		simd.Gather(dst.Data, dst.Stride, simd.Rows[T](a), b.Data, b.Stride, dst.Cols)
	}
}

// Mul sets dst = A·b, where b may have more columns than dst.
func Mul[T simd.Float](ctx context.Context, dst backend.Mat[T], a Rows[T], b backend.Mat[T]) error {
	width := dst.Cols
	narrow := width > 1 && width < simd.Lanes[T]() // worth widening to a whole vector
	if narrow && b.Cols < simd.Lanes[T]() && a.Entries() > b.Rows {
		b = new(Tile[T]).Packed(b)
	}
	var tiles []Tile[T]
	if narrow && b.Cols >= simd.Lanes[T]() {
		tiles = make([]Tile[T], parallel.Workers(ctx))
	}
	tasks := a.tasks(width)
	return parallel.For(ctx, tasks, func(worker, task int) error {
		lo, hi := a.Part(tasks, task)
		own := dst.Slice(lo, hi, 0, width)
		switch {
		case b.Rows == 0:
			for i := range own.Rows {
				clear(own.Row(i))
			}
		case tiles == nil:
			a.Slice(lo, hi).Gather(own, b)
		default:
			wide := tiles[worker].Shaped(hi-lo, simd.Lanes[T]())
			a.Slice(lo, hi).Gather(wide, b)
			backend.Copy(own, wide.Slice(0, hi-lo, 0, width))
		}
		return nil
	})
}
