package kpca

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// solveLinear is plain PCA, which is what the linear kernel gives. Wide sparse rows go through their
// kernel instead, since they make a smaller model than dense axes would, and so do rows wider than the landmarks.
func solveLinear[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled, landmarks []int) (*solution[T], error) {
	rows, cols := x.Dims()
	_, isSparse := x.(*sparse.CSR[T])
	if cols > cmp.Or(p.Landmarks, rows) && (isSparse || landmarks != nil) {
		s, err := solveLinearKernel(ctx, x, p, landmarks)
		if retry := isSparse && vec.Single[T](); retry || !errors.Is(err, errInaccurate) {
			return s, err
		}
	}
	s, err := principalAxes(ctx, x, p, p.Memory)
	if err != nil {
		return nil, err
	}
	s.scores, err = project(ctx, x, s.weights, s.mean)
	return s, err
}

// solveLinearKernel works on X·Xᵀ. It gives up if the mean row, the data's units or the
// first eigenvalue may have cost the other eigenvalues their digits.
func solveLinearKernel[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled, landmarks []int) (*solution[T], error) {
	const leastShare = 1e-6
	rows, cols := x.Dims()
	stats, err := moments.Of(ctx, x)
	if err != nil {
		return nil, err
	}
	mean, deviation := stats.Means(), stats.TotalDev()
	if !(0x1p-30 < deviation && deviation < 0x1p30) || moments.Cancels(mean, deviation) {
		return nil, errInaccurate
	}
	s, err := solveKernel(ctx, x, p, landmarks)
	if errors.Is(err, errFlat) {
		err = errInaccurate
	}
	if err != nil {
		return nil, err
	}
	largest := max(s.values[0], float64(rows)*vec.Dot(mean, mean))
	if s.values[len(s.values)-1] < leastShare*largest || p.Components == 0 && len(s.values) < cmp.Or(p.Landmarks, rows)/2 {
		return nil, errInaccurate
	}
	if _, isSparse := x.(*sparse.CSR[T]); isSparse {
		return s, nil
	}
	// Weights on dense rows fold into weights on their columns.
	folded, err := matrix.Allocate[T](cols, s.weights.Cols())
	if err == nil {
		err = s.basis.MulTrans(ctx, folded, s.weights)
	}
	s.basis, s.weights, s.mean = nil, folded, mean
	return s, err
}

// principalAxes returns the PCA of x as a solution that lacks its scores. Package pca gives
// a null direction the singular value 0, and here it gets weights of 0 too.
func principalAxes[T matrix.Float](ctx context.Context, x matrix.Source[T], p settled, memory int64) (*solution[T], error) {
	rows, cols := x.Dims()
	config := pca.Config{Components: min(p.Components, cols), Solver: p.Solver, Seed: p.Seed, Memory: memory}
	if p.Solver == solver.Auto {
		config.Tolerance = max(1e-10, 100*linalg.Epsilon[T]())
	}
	model, err := pca.Fit(ctx, x, config)
	if err != nil {
		return nil, err
	}
	s := &solution[T]{solver: solver.Full, mean: model.Mean()}
	if model.Solver() == solver.Lanczos {
		s.solver = solver.Lanczos
	}
	singular := model.SingularValues()
	rank := min(slices.Index(append(singular, 0), 0), rows-1)
	if rank == 0 && p.Components == 0 {
		return nil, errNoComponent
	}
	s.values = make([]float64, cmp.Or(p.Components, rank))
	if s.weights, err = matrix.Allocate[T](cols, len(s.values)); err != nil || rank == 0 {
		return s, err
	}
	backend.Transpose(linalg.Raw(s.weights).Slice(0, cols, 0, rank), linalg.Raw(model.Components()).Slice(0, rank, 0, cols))
	for j, value := range singular[:rank] {
		s.values[j] = value * value
	}
	if math.IsInf(s.values[0], 1) {
		return nil, errOverflow
	}
	return s, nil
}
