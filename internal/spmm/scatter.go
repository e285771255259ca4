package spmm

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// stripVectors is the widest strip of a transposed product. A narrow strip keeps
// more of its sums in cache; a wide one reads the entries less often.
const stripVectors = 4

// StripWidth returns the columns of such a strip.
func StripWidth[T simd.Float]() int { return stripVectors * simd.Lanes[T]() }

// SumParts returns among how many workers to share rows when each keeps a sum for
// every column: few enough that adding those up costs less than the entries.
func SumParts(ctx context.Context, entries, cols, entryCost int) int {
	return max(1, min(parallel.Parts(ctx, entries, entryCost), max(entries/(4*cols+1), min(2, entries/(2*cols+1)))))
}

// Scatterer holds the sums of transposed products with one matrix, between uses.
type Scatterer[T simd.Float] struct {
	Cols, Entries int
	Frequent      []uint32 // the columns that [Frequent] returns
	InTurn        bool     // the rows come from a stream, so only one strip can read them at a time
	workers       []Sums[T]
}

// Strips cuts a block of the given width into strips of columns j0 to j1-1, and
// calls run on each with sums that are zero. run must leave them so.
func (s *Scatterer[T]) Strips(ctx context.Context, width int, run func(sums *Sums[T], j0, j1 int) error) error {
	lanes, workers, widest := simd.Lanes[T](), parallel.Workers(ctx), stripVectors
	if s.InTurn {
		workers, widest = 1, 2*stripVectors
	}
	vectors := Padded[T](width) / lanes
	lines := (vectors + 1) / 2 // strips start on cache lines
	strips := (2*lines + widest - 1) / widest
	parts := 1
	if s.InTurn || strips < workers {
		parts = SumParts(ctx, s.Entries, s.Cols, vectors)
		if !s.InTurn { // the strips run side by side
			parts = min(parts, (workers+strips-1)/strips)
		}
	} else if strips < 4*workers {
		strips = min(lines, (strips+workers-1)/workers*workers)
	}
	together := 1
	if s.InTurn {
		together = strips
	}
	if len(s.workers) < workers {
		s.workers = make([]Sums[T], workers)
	}
	return parallel.Ranges(ctx, strips, together, func(worker, lo, hi int) error {
		for strip := lo; strip < hi; strip++ {
			first, end := parallel.Part(lines, strips, strip)
			j0, j1 := 2*lanes*first, min(width, 2*lanes*end)
			sums := &s.workers[worker]
			sums.frequent = s.Frequent
			sums.shape(parts, s.Cols, Padded[T](j1-j0), min(vectors, 2*((lines+strips-1)/strips))*lanes)
			if err := run(sums, j0, j1); err != nil {
				return err
			}
		}
		return nil
	})
}

// Release hands the sums' memory back.
func (s *Scatterer[T]) Release() {
	for _, sums := range s.workers {
		for _, part := range sums.parts {
			memory.Release(part.sum.Data)
		}
		sums.Spare.Release()
	}
	s.workers = nil
}

// Sums accumulates Aᵀ·B for one strip, in a sum for each part of the rows.
type Sums[T simd.Float] struct {
	Spare    Tile[T] // for the strip's own use
	parts    []partSum[T]
	frequent []uint32
}

type partSum[T simd.Float] struct {
	sum  backend.Mat[T]
	tile Tile[T]

	totals  []float64 // of the frequent columns
	rows    int       // added since they were last drained
	drained bool
}

func (s *Sums[T]) shape(parts, rows, width, widest int) {
	if len(s.parts) != parts {
		s.parts = make([]partSum[T], parts)
	}
	for i := range s.parts {
		data := s.parts[i].sum.Data
		if len(data) < rows*width {
			data = memory.Make[T](rows * widest)
		}
		s.parts[i].sum = backend.Mat[T]{Rows: rows, Cols: width, Stride: width, Data: data}
	}
}

// Add adds Aᵀ·B. weights returns rows lo to hi-1 of B, padded to whole vectors,
// and may build them in the tile.
func (s *Sums[T]) Add(ctx context.Context, a Rows[T], weights func(tile *Tile[T], lo, hi int) backend.Mat[T]) error {
	return parallel.For(ctx, len(s.parts), func(_, part int) error {
		first, end := a.Part(len(s.parts), part)
		own, p := a.Slice(first, end), &s.parts[part]
		for task, tasks := 0, own.tasks(p.sum.Cols); task < tasks && own.Entries() > 0 && ctx.Err() == nil; task++ {
			for lo, last := own.Part(tasks, task); lo < last; {
				hi := min(last, lo+runLength[T]()-p.rows)
				b := weights(&p.tile, first+lo, first+hi)
				simd.Scatter(p.sum.Data, p.sum.Stride, simd.Rows[T](own.Slice(lo, hi)), b.Data, b.Stride, p.sum.Cols)
				if p.rows, lo = p.rows+hi-lo, hi; p.rows == runLength[T]() {
					p.drain(s.frequent)
				}
			}
		}
		return ctx.Err()
	})
}

// fold moves rows lo to hi-1 of every part's sum into the first, and returns them.
func (s *Sums[T]) fold(lo, hi int) backend.Mat[T] {
	total := s.parts[0].sum.Slice(lo, hi, 0, s.parts[0].sum.Cols)
	for _, part := range s.parts[1:] {
		term := part.sum.Slice(lo, hi, 0, total.Cols).Data
		vec.Axpy(total.Data, 1, term)
		clear(term)
	}
	return total
}

// eachRun completes the sums, and calls run on ranges of their rows.
func (s *Sums[T]) eachRun(ctx context.Context, run func(lo, hi int)) error {
	for i := range s.parts {
		s.parts[i].restore(s.frequent)
	}
	return parallel.Each(ctx, s.parts[0].sum.Rows, s.parts[0].sum.Cols*len(s.parts), run)
}

// Drain moves the total into dst.
func (s *Sums[T]) Drain(ctx context.Context, dst backend.Mat[T]) error {
	return s.eachRun(ctx, func(lo, hi int) {
		total := s.fold(lo, hi)
		backend.Copy(dst.Slice(lo, hi, 0, dst.Cols), total.Slice(0, hi-lo, 0, dst.Cols))
		clear(total.Data)
	})
}

// Use calls read on the total, and then zeroes it.
func (s *Sums[T]) Use(ctx context.Context, read func(total backend.Mat[T]) error) error {
	if err := s.eachRun(ctx, func(lo, hi int) { s.fold(lo, hi) }); err != nil {
		return err
	}
	total := s.parts[0].sum
	if err := read(total); err != nil {
		return err
	}
	return s.eachRun(ctx, func(lo, hi int) { clear(total.Slice(lo, hi, 0, total.Cols).Data) })
}
