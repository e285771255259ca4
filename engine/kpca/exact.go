package kpca

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/pairwise"
)

// eigensystem is the leading eigenpairs of a centred kernel matrix.
type eigensystem[T matrix.Float] struct {
	values  []float64
	vectors *matrix.Dense[T]
	means   []float64 // of the kernel's columns before centring
	largest float64   // magnitude among its entries
}

// solveExact decomposes the whole kernel matrix. It leaves the basis to its caller.
func solveExact[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p plan) (*solution[T], error) {
	n, _ := x.Dims()
	method, decompose := p.solverFor(n), iterate[T]
	if method == solver.Full {
		switch err := checkSquare[T](p, n, 4, "the full solver", "set Components for the lanczos solver, or Landmarks"); {
		case err == nil:
			decompose = factorize[T]
		case p.Solver == solver.Auto && p.Components > 0:
			method = solver.Lanczos
		default:
			return nil, err
		}
	}
	if p.Precomputed {
		if err := checkSymmetric(ctx, x); err != nil {
			return nil, err
		}
	}
	e, err := decompose(ctx, x, p)
	if err != nil {
		return nil, err
	}
	power := float64(max(1, p.Kernel.Degree)) // multiplies the rounding of each entry
	noise := 8 * linalg.Epsilon[T]() * (power*math.Sqrt(float64(n))*e.largest + math.Abs(e.values[0]))
	// A component under the noise scores 0. That is the truth only while the noise is slight.
	const slight = 1e-3
	if wanted := e.values[max(1, p.Components)-1]; math.Abs(wanted) <= noise && noise > slight*e.values[0] && !p.Precomputed && rowsDiffer(x) {
		return nil, errFlat
	}
	s := &solution[T]{solver: method, mean: e.means}
	if s.values, err = positive[T](e.values, noise, p); err != nil {
		return nil, err
	}
	// With weights that sum to 0, a new row's own mean and the grand mean drop out of its centring.
	if err := subtract(ctx, e.vectors, e.vectors, columnMeans(e.vectors)); err != nil {
		return nil, err
	}
	if s.scores, err = scaled(ctx, e.vectors, moments.Roots(s.values)); err != nil {
		return nil, err
	}
	s.weights, err = scaled(ctx, e.vectors, moments.Reciprocals(moments.Roots(s.values)))
	return s, err
}

// checkSymmetric compares the products of K and Kᵀ with a random vector.
func checkSymmetric[T matrix.Float](ctx context.Context, k matrix.Matrix[T]) error {
	n, _ := k.Dims()
	probe, rows, columns := matrix.New[T](n, 1), matrix.New[T](n, 1), matrix.New[T](n, 1)
	if err := nprand.FillNormal(ctx, nprand.New(0), linalg.Raw(probe).Data); err != nil {
		return err
	}
	if err := cmp.Or(k.Mul(ctx, rows, probe), k.MulTrans(ctx, columns, probe)); err != nil {
		return err
	}
	largest, err := k.MaxAbs(ctx)
	allowed := 1e-4 * largest * math.Sqrt(float64(n)) // lets through a kernel computed in float32
	vec.Axpy(linalg.Raw(rows).Data, -1, linalg.Raw(columns).Data)
	if worst := vec.MaxAbs(linalg.Raw(rows).Data); err == nil && float64(worst) > allowed {
		for i, gap := range linalg.Raw(rows).Data {
			if gap == worst || gap == -worst {
				return fmt.Errorf("%w: the precomputed kernel is not symmetric: row %d differs from column %[2]d", matrix.ErrData, i)
			}
		}
	}
	return err
}

// factorize is the dense solver.
func factorize[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p plan) (eigensystem[T], error) {
	k, e, err := wholeKernel(ctx, x, p)
	if err == nil {
		e.values, e.vectors, err = linalg.Eigh(ctx, k, cmp.Or(p.Components, k.Rows()))
	}
	return e, err
}

// wholeKernel returns the centred kernel matrix, and an eigensystem that lacks only its pairs.
func wholeKernel[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p plan) (k *matrix.Dense[T], e eigensystem[T], err error) {
	if p.Precomputed {
		k, err = matrix.Collect(ctx, x)
	} else {
		k, err = pairwise.Matrix(ctx, x, nil, p.Kernel)
	}
	if err != nil {
		return nil, e, err
	}
	if e.largest = float64(vec.MaxAbs(linalg.Raw(k).Data)); math.IsNaN(e.largest) {
		return nil, e, errOverflow
	}
	if e.means, err = centre(ctx, k); err == nil {
		_, err = centre(ctx, k) // the rounding of those means is common to whole rows, and would pass for a component
	}
	return k, e, err
}

// centre makes the rows and columns of a symmetric matrix sum to 0, and returns the means they had.
func centre[T matrix.Float](ctx context.Context, k *matrix.Dense[T]) ([]float64, error) {
	n, means := k.Rows(), columnMeans(k)
	grand := stat.Mean(means, nil)
	ones := slices.Repeat([]float64{1}, n)
	return means, parallel.Each(ctx, n, n, func(lo, hi int) {
		row := make([]float64, n)
		for i := lo; i < hi; i++ {
			vec.Convert(row, k.Row(i))
			vec.Axpy(row, -1, means)
			vec.Axpy(row, grand-means[i], ones)
			vec.Convert(k.Row(i), row)
		}
	})
}
