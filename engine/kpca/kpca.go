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
// References: Schölkopf, Smola and Müller, Neural Computation 10(5), 1998;
// Williams and Seeger, NIPS 2000; for the inverse, Bakır, Weston and Schölkopf,
// NIPS 2003.
package kpca

import (
	"context"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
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
	if p.Inverse && p.Landmarks == 0 {
		if err := checkSquare[T](p, rows, 1, "the inverse", "set Landmarks"); err != nil {
			return nil, nil, err
		}
	}
	var landmarks []int
	if p.Landmarks > 0 {
		landmarks = nprand.New(p.Seed).Perm(rows)[:p.Landmarks]
	}
	solve := solveKernel[T]
	if p.Kernel.Kind == pairwise.Linear && !p.Precomputed {
		solve = solveLinear[T] // whose first pass checks the data
	} else if _, err := x.MaxAbs(ctx); err != nil {
		return nil, nil, err
	}
	s, err := solve(ctx, x, p, landmarks)
	if err != nil {
		return nil, nil, err
	}
	if err := linear.FixSigns(ctx, s.scores, s.weights); err != nil {
		return nil, nil, err
	}
	m := &Model[T]{values: s.values, settings: settings{p.Kernel, p.Precomputed, s.solver, p.Landmarks, rows, p.Alpha}}
	if m.forward, err = newKernelMap(ctx, p.Kernel, s.basis, s.weights, s.mean); err == nil && p.Inverse {
		m.backward, m.center, err = learnInverse(ctx, x, s.scores, p, landmarks)
	}
	if err != nil {
		return nil, nil, err
	}
	return m, s.scores, nil
}

// solveKernel works on the kernel of the rows as they are.
func solveKernel[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p plan, landmarks []int) (*solution[T], error) {
	if landmarks != nil {
		return solveNystrom(ctx, x, selectRows(x, landmarks), p)
	}
	s, err := solveExact(ctx, x, p)
	if err != nil || p.Precomputed {
		return s, err
	}
	if _, immutable := x.(*sparse.CSR[T]); immutable {
		s.basis = x
	} else {
		s.basis, err = matrix.Collect(ctx, x)
	}
	return s, err
}

// selectRows returns a copy of some rows, which is sparse if x is.
func selectRows[T matrix.Float](x matrix.Matrix[T], rows []int) matrix.Matrix[T] {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.SelectRows(rows)
	}
	_, cols := x.Dims()
	selected := matrix.New[T](len(rows), cols)
	for to, from := range rows {
		x.CopyRow(selected.Row(to), from)
	}
	return selected
}

func named(err error) error { return check.Named("kpca", err) }
