package kpca

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// learnInverse regresses the rows of x, less their mean, on the kernel of their scores.
func learnInverse[T matrix.Float](ctx context.Context, x matrix.Matrix[T], scores *matrix.Dense[T], p settled, landmarks []int) (*kernelMap[T], []T, error) {
	targets, err := matrix.Collect(ctx, x)
	if err != nil {
		return nil, nil, fmt.Errorf("the inverse: %w", err)
	}
	mean := linalg.ColumnMeans(targets)
	if err := subtract(ctx, targets, targets, mean); err != nil {
		return nil, nil, err
	}
	basis, weights := scores.Clone(), targets
	if landmarks != nil {
		basis = scores.SelectRows(landmarks)
		weights, err = regressOnLandmarks(ctx, scores, basis, targets, p)
	} else {
		var k *matrix.Dense[T]
		if k, err = pairwise.Matrix(ctx, scores, nil, p.Kernel); err == nil {
			err = solveRidge(ctx, k, weights, p.Alpha)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	inverse, err := newKernelMap(ctx, p.Kernel, basis, weights, nil)
	return inverse, linalg.Vector[T](mean), err
}

// regressOnLandmarks is ridge regression on the Nyström features F = K·R of the
// scores. It returns R·(FᵀF + αI)⁻¹·Fᵀ·targets.
func regressOnLandmarks[T matrix.Float](ctx context.Context, scores, landmarks, targets *matrix.Dense[T], p settled) (*matrix.Dense[T], error) {
	own, err := decomposeLandmarks(ctx, landmarks, p)
	if err != nil {
		return nil, err
	}
	root, err := own.inverseRoot(ctx, scatterCutOff[T]())
	if err != nil {
		return nil, err
	}
	k, err := pairwise.Stream(ctx, scores, landmarks, p.Kernel)
	if err != nil {
		return nil, err
	}
	right := matrix.New[float64](p.Landmarks, targets.Cols())
	left, err := sumScatter(ctx, k, make([]float64, p.Landmarks), func(first int, block *matrix.Dense[float64]) error {
		own := linalg.As[float64](targets.Slice(first, first+block.Rows(), 0, targets.Cols()))
		return linalg.Gemm(ctx, true, false, 1, block, own, 1, right)
	})
	if err != nil {
		return nil, err
	}
	if left, err = congruent(ctx, left, root); err != nil {
		return nil, err
	}
	if right, err = linalg.MulTrans(ctx, root, right); err != nil {
		return nil, err
	}
	if err := solveRidge(ctx, left, right, p.Alpha); err != nil {
		return nil, err
	}
	if right, err = linalg.Mul(ctx, root, right); err != nil {
		return nil, err
	}
	return linalg.As[T](right), nil
}

// solveRidge replaces B with (A + αI)⁻¹·B, and destroys A.
func solveRidge[T matrix.Float](ctx context.Context, a, b *matrix.Dense[T], alpha float64) error {
	for i := range a.Rows() {
		a.Row(i)[i] += T(alpha)
	}
	if matrix.FirstNotFinite(linalg.Raw(a).Data) >= 0 {
		return fmt.Errorf("the inverse: %w", errOverflow)
	}
	definite, err := linalg.Cholesky(ctx, a)
	if err != nil {
		return err
	}
	if !definite {
		return setting.Errorf("%w: {Alpha} is %g, too small to make the kernel of the scores positive definite", matrix.ErrConfig, alpha)
	}
	return linalg.SolveCholesky(ctx, a, b)
}
