package kpca

import (
	"context"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

var (
	errNoComponent = fmt.Errorf("%w: the centred kernel has no positive eigenvalue, so there is no component to keep", matrix.ErrData)
	errFlat        = fmt.Errorf("%w: the kernel is constant but for rounding, though the rows differ; standardise the data, raise Gamma or use float64", matrix.ErrData)
	errOverflow    = fmt.Errorf("a value of the kernel is %w; scale the data, or lower Gamma or Degree", matrix.ErrNotFinite)
)

func bytesOf[T matrix.Float]() int { return int(unsafe.Sizeof(T(0))) }

// positive sets to 0 the descending eigenvalues that are within noise of 0 or
// negligible beside the first. If no number of components was asked for, it drops them.
func positive[T matrix.Float](values []float64, noise float64, p plan) ([]float64, error) {
	negligible, doubtful := 1e-12, 1e-5 // scikit-learn's limits
	if vec.Single[T]() {
		negligible, doubtful = 2e-7, 5e-3
	}
	count := slices.IndexFunc(values, func(v float64) bool { return v <= max(noise, negligible*values[0]) })
	switch {
	case count < 0:
		return values, nil
	case p.Components == 0 && count == 0:
		return nil, errNoComponent
	case p.Components == 0:
		return values[:count], nil
	case values[len(values)-1] < -max(noise, doubtful*values[0]):
		return nil, fmt.Errorf("%w: Components is %d, but the kernel is indefinite and has only %d positive eigenvalues", matrix.ErrConfig, p.Components, count)
	}
	clear(values[count:])
	return values, nil
}

// rowsDiffer reports whether any row of x is unlike the first.
func rowsDiffer[T matrix.Float](x matrix.Matrix[T]) bool {
	rows, cols := x.Dims()
	first, other := make([]T, cols), make([]T, cols)
	x.CopyRow(first, 0)
	for i := 1; i < rows; i++ {
		if x.CopyRow(other, i); !slices.Equal(first, other) {
			return true
		}
	}
	return false
}

// subtract sets dst to x less shift in every row, working in float64.
func subtract[U, T matrix.Float](ctx context.Context, dst *matrix.Dense[U], x *matrix.Dense[T], shift []float64) error {
	return parallel.Each(ctx, x.Rows(), x.Cols(), func(lo, hi int) {
		row := make([]float64, x.Cols())
		for i := lo; i < hi; i++ {
			vec.Convert(row, x.Row(i))
			vec.Axpy(row, -1, shift)
			vec.Convert(dst.Row(i), row)
		}
	})
}

func columnMeans[T matrix.Float](x *matrix.Dense[T]) []float64 {
	means, row := make([]float64, x.Cols()), make([]float64, x.Cols())
	for i := range x.Rows() {
		vec.Convert(row, x.Row(i))
		vec.Axpy(means, 1, row)
	}
	for j := range means {
		means[j] /= float64(x.Rows())
	}
	return means
}

// scaled returns a copy of the first columns of x, each times its factor.
func scaled[T matrix.Float](ctx context.Context, x *matrix.Dense[T], factors []float64) (*matrix.Dense[T], error) {
	y := linalg.Columns(x, 0, len(factors)).Clone()
	return y, linalg.ScaleColumns(ctx, y, factors)
}
