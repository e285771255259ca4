package backend

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

const (
	smallProduct = 1 << 20 // multiply-adds below which one thread is faster
	sliceWork    = 1 << 31 // multiply-adds between checks for cancellation
	minSlice     = 96      // rows or columns that repay packing the other operand again
)

// Multiply is [Gemm] on the context's threads.
func Multiply[T Float](ctx context.Context, transA, transB bool, alpha T, a, b Mat[T], beta T, c Mat[T]) error {
	rows, cols, depth := c.Rows, c.Cols, productDepth(transA, transB, a, b, c)
	switch {
	case rows*cols*depth < smallProduct:
		return serialProduct(ctx, transA, transB, alpha, a, b, beta, c)
	case depth > 4*max(rows, cols):
		return sumOver(ctx, depth, beta, c, func(lo, hi int, beta T, sum Mat[T]) error {
			return serialProduct(ctx, transA, transB, alpha, a.part(transA, 0, rows, lo, hi), b.part(transB, lo, hi, 0, cols), beta, sum)
		})
	case rows >= cols:
		return parallel.Ranges(ctx, rows, equalSlices(ctx, rows, cols*depth), func(_, lo, hi int) error {
			return serialProduct(ctx, transA, transB, alpha, a.part(transA, lo, hi, 0, depth), b, beta, c.Slice(lo, hi, 0, cols))
		})
	default:
		return parallel.Ranges(ctx, cols, equalSlices(ctx, cols, rows*depth), func(_, lo, hi int) error {
			return serialProduct(ctx, transA, transB, alpha, a, b.part(transB, 0, depth, lo, hi), beta, c.Slice(0, rows, lo, hi))
		})
	}
}

// Gram sets all of C to A·Aᵀ + beta·C, or with trans to Aᵀ·A + beta·C, on the
// context's threads. The result is exactly symmetric.
func Gram[T Float](ctx context.Context, trans bool, a Mat[T], beta T, c Mat[T]) error {
	defer Mirror(c)
	return UpperGram(ctx, trans, a, beta, c)
}

// UpperGram is [Gram] for the upper triangle of C. The lower one is undefined after it.
func UpperGram[T Float](ctx context.Context, trans bool, a Mat[T], beta T, c Mat[T]) error {
	n, depth := c.Rows, productDepth(trans, !trans, a, a, c)
	if depth > 4*n || n*n*depth < smallProduct {
		return sumOver(ctx, depth, beta, c, func(lo, hi int, beta T, sum Mat[T]) error {
			return syrk(ctx, trans, a.part(trans, 0, n, lo, hi), beta, sum)
		})
	}
	strip := sliceSize(ctx, n/2, n*depth)
	return parallel.Ranges(ctx, n, strip, func(_, lo, hi int) error {
		own := a.part(trans, lo, hi, 0, depth)
		if err := syrk(ctx, trans, own, beta, c.Slice(lo, hi, lo, hi)); err != nil {
			return err
		}
		return serialProduct(ctx, trans, !trans, 1, own, a.part(trans, hi, n, 0, depth), beta, c.Slice(lo, hi, hi, n))
	})
}

// sliceSize cuts n rows into a few slices for each worker, short enough to cancel between.
func sliceSize(ctx context.Context, n, workPerRow int) int {
	workers := parallel.Workers(ctx)
	size := min(n/(4*workers), sliceWork/max(1, workPerRow))
	return max(min(minSlice, n/workers+1), size/minSlice*minSlice)
}

// equalSlices is [sliceSize] for rows that all cost the same. Each slice packs the other
// operand again, so they are long, and as many for one worker as for another.
func equalSlices(ctx context.Context, n, workPerRow int) int {
	workers := parallel.Workers(ctx)
	if n < 2*minSlice*workers {
		return n/workers + 1
	}
	size := max(minSlice, min(max(libraryRows, n/(4*workers)), sliceWork/2/max(1, workPerRow)))
	return wholeTiles(n, max(1, n/(size*workers))*workers)
}

// wholeTiles returns the size of one of so many parts of n, rounded up to what fills tiles of any shape.
func wholeTiles(n, parts int) int {
	const tile = 24
	return (n + parts*tile - 1) / (parts * tile) * tile
}

// sumOver sets C = beta·C plus a sum over [0, depth), where add(lo, hi, beta, sum)
// adds one range to beta·sum. Each part has its own sum, so the bits repeat.
func sumOver[T Float](ctx context.Context, depth int, beta T, c Mat[T], add func(lo, hi int, beta T, sum Mat[T]) error) error {
	cells := max(1, c.Rows*c.Cols)
	sums := make([]Mat[T], parallel.Parts(ctx, depth, cells/8))
	step := max(panelDepth, sliceWork/cells)
	err := parallel.For(ctx, len(sums), func(_, part int) error {
		factor := beta
		if sums[part] = c; part > 0 {
			sums[part], factor = NewMat[T](c.Rows, c.Cols), 0
		}
		lo, end := parallel.Part(depth, len(sums), part)
		return sumByHalves(lo, end, factor, sums[part], func(lo, hi int, beta T, sum Mat[T]) (err error) {
			for first := true; (first || lo < hi) && err == nil; first, lo, beta = false, lo+step, 1 {
				err = add(lo, min(hi, lo+step), beta, sum)
			}
			return err
		})
	})
	if err != nil {
		return err
	}
	return Add(ctx, c, sums[1:]...)
}

// longestSum returns how many terms of a product are summed in order. The kernels
// take them in runs of 32 to 256, so in float32 a term goes through fewer than 600 roundings.
func longestSum[T Float]() int {
	if vec.Single[T]() {
		return 1 << 13
	}
	return 1 << 18
}

// sumByHalves is [sumOver] on one goroutine, for the range from lo to hi. It is pairwise
// summation: each doubling of the range past [longestSum] adds only one rounding.
func sumByHalves[T Float](lo, hi int, beta T, c Mat[T], add func(lo, hi int, beta T, sum Mat[T]) error) error {
	if hi-lo <= longestSum[T]() {
		return add(lo, hi, beta, c)
	}
	middle := lo + (hi-lo)/2&^(panelDepth-1)
	if err := sumByHalves(lo, middle, beta, c, add); err != nil {
		return err
	}
	data, loan := borrow[T](c.Rows * c.Cols)
	defer scratchPool.Put(loan)
	rest := Mat[T]{c.Rows, c.Cols, c.Cols, data}
	rest.scaleBy(0) // a triangular product leaves the other entries as they were
	err := sumByHalves(middle, hi, 0, rest, add)
	for i := range c.Rows {
		vec.Axpy(c.Row(i), 1, rest.Row(i))
	}
	return err
}

// Add adds the terms to C, in order.
func Add[T Float](ctx context.Context, c Mat[T], terms ...Mat[T]) error {
	return parallel.Each(ctx, c.Rows, c.Cols*len(terms), func(lo, hi int) {
		for _, term := range terms {
			for i := lo; i < hi; i++ {
				vec.Axpy(c.Row(i), 1, term.Row(i))
			}
		}
	})
}

// Solve replaces B with R⁻¹·B, or with trans R⁻ᵀ·B, for an upper triangular R.
func Solve[T Float](ctx context.Context, trans bool, r, b Mat[T]) error {
	return Triangular[T]{A: r, Upper: true, Trans: trans}.Solve(ctx, false, b)
}

// Trsm is [Solve] on the calling goroutine.
func Trsm[T Float](trans bool, r, b Mat[T]) {
	_ = Solve(parallel.WithLimit(context.Background(), 1), trans, r, b) // fails only when its context ends
}
