// Package kpca is kernel principal component analysis: PCA in the space where a
// kernel of package pairwise is the inner product.
//
// The exact method finds the leading eigenvectors of the centred n×n kernel
// matrix. For n rows of d columns that matrix costs O(n²d) time, and then k
// components cost O(n²k) by Lanczos or O(n³) by the dense solver. Memory is O(n²):
// Lanczos keeps half of the matrix, or as much as fits. The model holds the fitted
// rows. The linear kernel is plain PCA, at the cost of package pca.
//
// With m landmarks the kernel is replaced by its Nyström approximation, which
// takes O(nm(d + m)) time and O(m² + nk) memory, and the model holds only those rows.
//
// Every result is checked against its rounding error. If float32 has too few digits,
// the fit and the model work in float64. If outliers hide the small components even
// there, the rows are mapped to explicit features first.
//
// References: Schölkopf, Smola and Müller, Neural Computation 10(5), 1998;
// Williams and Seeger, NIPS 2000; for the inverse, Bakır, Weston and Schölkopf,
// NIPS 2003.
package kpca

import (
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// Fit finds the components of the rows of x.
func Fit[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], error) {
	model, _, err := FitTransform(ctx, x, config)
	return model, err
}

// FitTransform is [Fit] that also returns the scores of x, which cost nothing more.
func FitTransform[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], *matrix.Dense[T], error) {
	model, scores, err := fit(ctx, x, config)
	return model, scores, named(err)
}

// solution is a fitted map, z = (k(row, basis) - mean)·weights, and what it makes
// of the fitted rows. Without a basis, k is the row itself.
type solution[T matrix.Float] struct {
	solver          solver.Solver
	values          []float64
	basis           matrix.Matrix[T]
	mean            []float64
	weights, scores *matrix.Dense[T]
}

func fit[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], *matrix.Dense[T], error) {
	rows, cols, err := check.Data(x, 2)
	if err != nil {
		return nil, nil, err
	}
	p, err := config.resolve(rows, cols)
	if err != nil {
		return nil, nil, err
	}
	var landmarks []int
	if p.Landmarks > 0 {
		landmarks = nprand.New(p.Seed).Perm(rows)[:p.Landmarks]
	}
	p.epsilon = linalg.Epsilon[T]()
	m, scores, err := fitAsGiven(ctx, x, p, landmarks)
	if vec.Single[T]() && (errors.Is(err, errInaccurate) || errors.Is(err, errFlat) || errors.Is(err, errOverflow)) {
		return fitInFloat64(ctx, x, p, landmarks)
	}
	return m, scores, err
}

// fitAsGiven works in the precision of x.
func fitAsGiven[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled, landmarks []int) (*Model[T], *matrix.Dense[T], error) {
	rows, _ := x.Dims()
	if p.Inverse && p.Landmarks == 0 {
		if err := checkSquare[T](p, rows, 1, "the inverse", "set {Landmarks}"); err != nil {
			return nil, nil, err
		}
	}
	s, err := solve(ctx, x, p, landmarks)
	if err != nil {
		return nil, nil, err
	}
	if err := linear.FixSigns(ctx, s.scores, s.weights); err != nil {
		return nil, nil, err
	}
	fitted := new(kernelMaps[T])
	if fitted.kernelMap, err = newKernelMap(ctx, p.Kernel, s.basis, s.weights, s.mean); err == nil && p.Inverse {
		fitted.backward, fitted.center, err = learnInverse(ctx, x, s.scores, p, landmarks)
	}
	if err != nil {
		return nil, nil, err
	}
	return &Model[T]{settings{p.Kernel, p.Precomputed, s.solver, p.Landmarks, rows, p.Alpha, false}, s.values, fitted}, s.scores, nil
}

// fitInFloat64 fits float32 rows with the arithmetic of float64.
func fitInFloat64[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled, landmarks []int) (*Model[T], *matrix.Dense[T], error) {
	wide, err := inFloat64(ctx, x)
	if err != nil {
		return nil, nil, err
	}
	if !p.Precomputed {
		p.epsilon = linalg.Epsilon[float64]()
	}
	m, wideScores, err := fitAsGiven(ctx, wide, p, landmarks)
	if err != nil {
		return nil, nil, err
	}
	scores := matrix.New[T](wideScores.Dims())
	if err := narrow(ctx, scores, wideScores); err != nil {
		return nil, nil, err
	}
	m.settings.Float64 = true
	return &Model[T]{m.settings, m.values, newFloat64Maps[T](m.maps)}, scores, nil
}

func solve[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled, landmarks []int) (*solution[T], error) {
	if p.Kernel.Kind == pairwise.Linear && !p.Precomputed {
		return solveLinear(ctx, x, p, landmarks) // whose first pass checks the data
	}
	if _, err := x.MaxAbs(ctx); err != nil {
		return nil, err
	}
	s, err := solveKernel(ctx, x, p, landmarks)
	if err != nil {
		return nil, err
	}
	if _, immutable := x.(*sparse.CSR[T]); s.basis != nil && landmarks == nil && !immutable {
		if s.basis, err = matrix.Collect(ctx, x); err != nil {
			return nil, err
		}
	}
	return s, checkColumnScales(ctx, x, s.values, p, landmarks)
}

// solveKernel works on the kernel of the rows as they are. The basis of its solution may be x itself.
func solveKernel[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled, landmarks []int) (s *solution[T], err error) {
	basis := x
	if landmarks == nil {
		s, err = solveExact(ctx, x, p)
	} else {
		basis = selectRows(x, landmarks)
		s, err = solveNystrom(ctx, x, basis, p)
	}
	if err != nil {
		return nil, err
	}
	if !p.Precomputed {
		s.basis = basis
	}
	if vec.Single[T]() {
		err = checkResidual(ctx, x, s, p)
	}
	return s, err
}

func named(err error) error { return check.Named("kpca", err) }
