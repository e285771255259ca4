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
	"github.com/lowrank-go/lowrank/internal/plan"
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
func solveExact[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (*solution[T], error) {
	n, _ := x.Dims()
	method, decompose := plan.KernelSolver(p.Solver, n, p.Components), iterate[T]
	if method == solver.Full {
		switch err := checkSquare[T](p, n, 4, "the full solver", "set {Components} for the lanczos solver, or {Landmarks}"); {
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
	// Each entry is rounded, the more so by a power, and the solver adds the rounding of the first eigenvalue.
	perEntry := 8 * float64(max(1, p.Kernel.Degree)) * math.Sqrt(float64(n))
	noise := linalg.Epsilon[T]() * (perEntry*e.largest + 8*math.Abs(e.values[0]))
	last := math.Abs(e.values[min(len(e.values), n-1)-1]) // centring leaves at most n-1
	if vec.Single[T]() && !(noise < tolerance[T]()*last) {
		return nil, errInaccurate
	}
	if !vec.Single[T]() && (noise > tolerance[T]()*last || p.epsilon > linalg.Epsilon[T]()) {
		d, err := diagonalOf(ctx, x, p)
		if err != nil {
			return nil, err
		}
		size := e.largest
		if d.hasOutliers() {
			if size = d.typical(); noise > tolerance[T]()*last {
				return solveWithOutliers(ctx, x, p)
			}
		}
		noise = max(noise, p.epsilon*perEntry*size) // a kernel that was given in float32 has its rounding
	}
	// A component under the noise scores 0. That is the truth only while the noise is slight.
	const slight = 1e-3
	if wanted := e.values[max(1, p.Components)-1]; math.Abs(wanted) <= noise && noise > slight*e.values[0] && !p.Precomputed && rowsDiffer(x) {
		return nil, errFlat
	}
	s := &solution[T]{solver: method, mean: e.means}
	if s.values, err = positive(e.values, max(noise, negligible*e.values[0]), p); err != nil {
		return nil, err
	}
	// With weights that sum to 0, a new row's own mean and the grand mean drop out of its centring.
	if err := subtract(ctx, e.vectors, e.vectors, linalg.ColumnMeans(e.vectors)); err != nil {
		return nil, err
	}
	if s.scores, err = scaled(ctx, e.vectors, moments.Roots(s.values)); err != nil {
		return nil, err
	}
	s.weights, err = scaled(ctx, e.vectors, moments.Reciprocals(moments.Roots(s.values)))
	return s, err
}

// solveWithOutliers takes every row as a landmark, which makes the Nyström features exact.
func solveWithOutliers[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (*solution[T], error) {
	const copies = 8
	if n, _ := x.Dims(); !fits[T](p, n, copies*n) {
		need := min(copies*float64(n)*float64(n)*float64(bytesOf[T]()), 1<<62)
		return nil, &matrix.BudgetError{Need: int64(need), Have: p.Memory, What: "finding the small components of a kernel with outliers, without landmarks,"}
	}
	own, err := decomposeLandmarks(ctx, x, p)
	if err != nil {
		return nil, err
	}
	k, err := kernelOf(ctx, x, p)
	if err != nil {
		return nil, err
	}
	return solveByFeatures(ctx, x, k, own, p)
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
func factorize[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (eigensystem[T], error) {
	k, e, err := wholeKernel(ctx, x, p)
	if err == nil {
		e.values, e.vectors, err = linalg.Eigh(ctx, k, cmp.Or(p.Components, k.Rows()))
	}
	return e, err
}

// wholeKernel returns the centred kernel matrix, and an eigensystem that lacks only its pairs.
func wholeKernel[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (k *matrix.Dense[T], e eigensystem[T], err error) {
	if k, err = kernelOf(ctx, x, p); err != nil {
		return nil, e, err
	}
	if e.largest = float64(vec.MaxAbs(linalg.Raw(k).Data)); math.IsNaN(e.largest) {
		return nil, e, errOverflow
	}
	if e.means, err = doubleCenter(ctx, k); err == nil {
		_, err = doubleCenter(ctx, k) // the rounding of those means is common to whole rows, and would pass for a component
	}
	return k, e, err
}

// kernelOf returns the kernel matrix of x, which the caller may overwrite.
func kernelOf[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (*matrix.Dense[T], error) {
	if p.Precomputed {
		return matrix.Collect(ctx, x)
	}
	return pairwise.Matrix(ctx, x, nil, p.Kernel)
}

// doubleCenter makes the rows and columns of a symmetric matrix sum to 0, and returns the means they had.
func doubleCenter[T matrix.Float](ctx context.Context, k *matrix.Dense[T]) ([]float64, error) {
	n, means := k.Rows(), linalg.ColumnMeans(k)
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
