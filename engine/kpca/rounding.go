package kpca

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// This file tells a component from rounding error.

// errInaccurate makes the fit go on by a more accurate route. It never reaches the caller.
var errInaccurate = errors.New("a component is too near the rounding error of this route")

var (
	errNoComponent = fmt.Errorf("%w: the centred kernel has no positive eigenvalue, so there is no component to keep", matrix.ErrData)
	errFlat        = setting.Errorf("%w: the kernel is constant but for rounding, though the rows differ; standardise the data or raise {Gamma}", matrix.ErrData)
	errOverflow    = setting.Errorf("a value of the kernel is %w; scale the data, or lower {Gamma} or {Degree}", matrix.ErrNotFinite)
	errOutliers    = fmt.Errorf("%w: the kernel of some rows is so large that the other rows are lost in its rounding; leave those outliers out", matrix.ErrData)
)

// tolerance returns the relative error in an eigenvalue above which a route in precision T is given up.
func tolerance[T matrix.Float]() float64 { return plan.KernelTolerance(vec.Single[T]()) }

// negligible is the share of the first eigenvalue that scikit-learn takes as 0.
const negligible = 1e-12

// positive sets to 0 the descending eigenvalues that are not above noise. If no
// number of components was asked for, it drops them.
func positive(values []float64, noise float64, p settled) ([]float64, error) {
	const clearlyNegative = 1e-5 // of the first eigenvalue, as in scikit-learn
	count := slices.IndexFunc(values, func(v float64) bool { return v <= noise })
	switch {
	case count < 0:
		return values, nil
	case p.Components == 0 && count == 0:
		return nil, errNoComponent
	case p.Components == 0:
		return values[:count], nil
	case values[len(values)-1] < -max(noise, clearlyNegative*values[0]):
		return nil, setting.Errorf("%w: {Components} is %d, but the kernel is indefinite and has only %d positive eigenvalues", matrix.ErrConfig, p.Components, count)
	}
	clear(values[count:])
	return values, nil
}

// diagonal is the kernel of each row with itself: its squared length in the feature
// space, to which the rounding of its other entries is proportional.
type diagonal []float64

func diagonalOf[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (diagonal, error) {
	const height = 64
	n, cols := x.Dims()
	d := make(diagonal, 0, n)
	if p.Precomputed {
		row := make([]T, cols)
		for i := range n {
			x.CopyRow(row, i)
			d = append(d, math.Abs(float64(row[i])))
		}
		return d, ctx.Err()
	}
	if p.Kernel.Kind != pairwise.Polynomial { // the others are bounded by 1, or left to package pca
		return diagonal{1}, nil
	}
	for lo := 0; lo < n; lo += height {
		block, err := pairwise.Matrix(ctx, x.RowRange(lo, min(n, lo+height)), nil, p.Kernel)
		if err != nil {
			return nil, err
		}
		for i := range block.Rows() {
			d = append(d, math.Abs(float64(block.At(i, i))))
		}
	}
	return d, nil
}

// typical returns the median of the entries that are not 0, or 0 if there are none.
func (d diagonal) typical() float64 {
	sorted := slices.DeleteFunc(slices.Sorted(slices.Values(d)), func(v float64) bool { return v == 0 })
	if len(sorted) == 0 {
		return 0
	}
	return sorted[(len(sorted)-1)/2]
}

// hasOutliers reports whether the rounding of the largest entries says little about that of most.
func (d diagonal) hasOutliers() bool { return slices.Max(d) > 1e4*d.typical() }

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

// checkResidual scores a sample of the rows again, from the data and in float64. For the
// exact method the difference is the residual K·v - λ·v in those rows, over √λ.
func checkResidual[T matrix.Float](ctx context.Context, x matrix.Matrix[T], s *solution[T], p settled) error {
	const sampleRows = 16
	n, _ := x.Dims()
	rows := make([]int, min(n, sampleRows))
	for i := range rows {
		rows[i] = i * n / len(rows)
	}
	k, err := inFloat64(ctx, selectRows(x, rows))
	if err == nil && s.basis != nil {
		var basis matrix.Matrix[float64]
		if basis, err = inFloat64(ctx, s.basis); err == nil {
			k, err = pairwise.Matrix(ctx, basis, k, p.Kernel)
		}
		if err == nil {
			k = k.(*matrix.Dense[float64]).Transpose()
		}
	}
	if err != nil {
		return err
	}
	scores, err := project(ctx, k, linalg.As[float64](s.weights), s.mean)
	if err != nil {
		return err
	}
	for j, value := range s.values {
		var squares float64
		for i, row := range rows {
			difference := scores.At(i, j) - float64(s.scores.At(row, j))
			squares += difference * difference
		}
		if !(math.Sqrt(squares*float64(n)/float64(len(rows))) <= tolerance[T]()*math.Sqrt(value)) {
			return errInaccurate
		}
	}
	return nil
}

// checkColumnScales returns an error if components came out as 0 only because the kernel
// rounded small columns away beside large ones. It fits columns of one scale to find out.
func checkColumnScales[T matrix.Float](ctx context.Context, x matrix.Matrix[T], values []float64, p settled, landmarks []int) error {
	const harmlessRatio = 1e3
	found := slices.Index(values, 0)
	if found < 0 || p.Precomputed {
		return nil
	}
	scaler, err := scale.Fit(ctx, x, scale.Config{NoMean: true})
	if err != nil {
		return err
	}
	var spreads []float64
	divisors := scaler.Scale()
	for j, deviation := range scaler.Deviation() {
		if deviation == divisors[j] { // not so in a constant column
			spreads = append(spreads, deviation)
		}
	}
	if len(spreads) == 0 || slices.Max(spreads) <= harmlessRatio*slices.Min(spreads) {
		return nil
	}
	if csr, ok := x.(*sparse.CSR[T]); ok {
		x, err = scaler.TransformSparse(ctx, csr)
	} else {
		x, err = scaler.Transform(ctx, x)
	}
	if err != nil {
		return err
	}
	if s, err := solveKernel(ctx, x, p, landmarks); err != nil || s.values[found] == 0 {
		return ctx.Err() // no other failure of that fit is the caller's concern
	}
	return fmt.Errorf("%w: the columns' deviations run from %.2g to %.2g, so component %d is lost in the rounding of the kernel; standardise the data",
		matrix.ErrData, slices.Min(spreads), slices.Max(spreads), found+1)
}
