package kpca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/columns"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// solveLinear folds the basis into the weights, since the linear kernel gives plain PCA.
// Wide sparse rows, and a few long dense ones, go through their kernel unless that would
// cost digits. The sparse ones then stay the basis, which may be far smaller than the weights.
func solveLinear[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p plan, landmarks []int) (*solution[T], error) {
	const fewRows = 1024
	rows, cols := x.Dims()
	_, isSparse := x.(*sparse.CSR[T])
	if landmarks == nil && (cols <= rows || !isSparse && (rows > fewRows || p.Components == 0)) {
		return solvePCA(ctx, x, p)
	}
	stats, err := moments.Of(ctx, x)
	if err != nil {
		return nil, err
	}
	mean, total := stats.Means(), stats.TotalDev()
	unit := safeUnit(total)
	switch {
	case unit != 1 || moments.Cancels(mean, total):
	case isSparse:
		s, err := solveKernel(ctx, x, p, landmarks)
		if err != nil || landmarks != nil || !s.lopsided(p, rows, mean) {
			return s, err
		}
	case landmarks == nil:
		s, err := solveExact(ctx, x, p)
		if err != nil {
			return nil, err
		}
		if s.basis, s.mean = x, mean; !s.lopsided(p, rows, mean) {
			return s, s.foldBasis(ctx)
		}
	}
	if landmarks == nil {
		return solvePCA(ctx, x, p)
	}
	if x, err = nearOrigin(ctx, x, stats, unit); err != nil {
		return nil, err
	}
	s, err := solveNystrom(ctx, x, selectRows(x, landmarks), p)
	if err != nil {
		return nil, err
	}
	s.mean = mean
	if err := s.foldBasis(ctx); err != nil {
		return nil, err
	}
	return s, s.rescale(ctx, unit)
}

// lopsided reports whether the first eigenvalue, or the mean row, may have cost others their digits, or hidden them.
func (s *solution[T]) lopsided(p plan, rows int, mean []float64) bool {
	least := 1e-6
	if vec.Single[T]() {
		least = 1e-4
	}
	largest := max(s.values[0], float64(rows)*vec.Dot(mean, mean))
	return s.values[len(s.values)-1] < least*largest || p.Components == 0 && len(s.values) < rows/2
}

// solvePCA leaves the work to package pca, which squares the data only where that is safe.
func solvePCA[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p plan) (*solution[T], error) {
	rows, cols := x.Dims()
	config := pca.Config{Components: min(p.Components, cols), Solver: p.Solver, Seed: p.Seed}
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
	axes, singular := model.Components(), model.SingularValues()
	count := aboveRounding(axes, singular[:min(len(singular), rows-1)], s.mean, rows)
	if count == 0 && p.Components == 0 {
		return nil, errNoComponent
	}
	k := cmp.Or(p.Components, count)
	if s.weights, err = matrix.Allocate[T](cols, k); err != nil {
		return nil, err
	}
	if count > 0 {
		backend.Transpose(linalg.Raw(s.weights).Slice(0, cols, 0, count), linalg.Raw(axes).Slice(0, count, 0, cols))
	}
	s.values = make([]float64, k)
	for j, value := range singular[:count] {
		s.values[j] = value * value
	}
	if math.IsInf(s.values[0], 1) {
		return nil, errOverflow
	}
	s.scores, err = linear.New(s.weights, s.mean, nil).Transform(ctx, x)
	return s, err
}

// aboveRounding returns how many singular values exceed the rounding of the first,
// and that of the data itself along their axes.
func aboveRounding[T matrix.Float](axes *matrix.Dense[T], singular, mean []float64, rows int) int {
	_, cols := axes.Dims()
	spread := math.Sqrt(float64(rows)) + math.Sqrt(float64(cols))
	offset := make([]float64, cols)
	for j, value := range singular {
		vec.Convert(offset, axes.Row(j))
		vec.Multiply(offset, mean)
		if value <= linalg.Epsilon[T]()*(8*singular[0]+spread*floats.Norm(offset, 2)) {
			return j
		}
	}
	return len(singular)
}

// safeUnit returns 1, or a power of two near a deviation whose square is in danger.
func safeUnit(deviation float64) float64 {
	if deviation < 0x1p-1022 || 0x1p-30 < deviation && deviation < 0x1p30 {
		return 1
	}
	return math.Ldexp(1, math.Ilogb(deviation))
}

// nearOrigin returns x centred and divided by unit. Of sparse rows it centres only the far columns.
func nearOrigin[T matrix.Float](ctx context.Context, x matrix.Matrix[T], stats *moments.Stats, unit float64) (matrix.Matrix[T], error) {
	shift := stats.Means()
	factors := slices.Repeat([]float64{1 / unit}, len(shift))
	if csr, ok := x.(*sparse.CSR[T]); ok {
		for j, c := range stats.Columns {
			if !c.Far() {
				shift[j] = 0
			}
		}
		return columns.New[T](shift, factors, false).Sparse(ctx, csr)
	}
	centred, err := matrix.Allocate[T](x.Dims())
	if err != nil {
		return nil, err
	}
	return centred, columns.New[T](shift, factors, false).Into(ctx, centred, x)
}

// foldBasis turns weights on the basis into weights on its columns.
func (s *solution[T]) foldBasis(ctx context.Context) error {
	_, cols := s.basis.Dims()
	folded, err := matrix.Allocate[T](cols, s.weights.Cols())
	if err == nil {
		err = s.basis.MulTrans(ctx, folded, s.weights)
	}
	s.basis, s.weights = nil, folded
	return err
}

// rescale undoes a division of the rows by unit.
func (s *solution[T]) rescale(ctx context.Context, unit float64) error {
	if unit == 1 {
		return nil
	}
	for j, value := range s.values {
		if s.values[j] = value * unit * unit; math.IsInf(s.values[j], 1) {
			return errOverflow
		}
	}
	return linalg.ScaleColumns(ctx, s.scores, slices.Repeat([]float64{unit}, len(s.values)))
}
