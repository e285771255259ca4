package kpca

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/columns"
	"github.com/lowrank-go/lowrank/engine/internal/moments"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// solveLinear centres and scales the rows before it multiplies them, which changes
// nothing but the rounding, and folds the basis into the weights. Sparse rows that
// need neither stay the basis, which may be far smaller than such weights.
func solveLinear[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p plan, landmarks []int) (*solution[T], error) {
	stats, err := moments.Of(ctx, x)
	if err != nil {
		return nil, err
	}
	rows, cols := x.Dims()
	mean, total := stats.Means(), stats.TotalDev()
	unit := safeUnit(total)
	_, dense := x.(*matrix.Dense[T])
	byColumns := dense && landmarks == nil && cols <= rows && p.Components <= cols // the d×d scatter matrix has the same eigenvalues
	switch {
	case unit != 1:
	case byColumns:
		return solveFeatures(ctx, x, mean, nil, p)
	case !dense && !moments.Cancels(mean, total):
		return solveKernel(ctx, x, p, landmarks)
	}
	if x, err = nearOrigin(ctx, x, stats, unit); err != nil {
		return nil, err
	}
	var s *solution[T]
	switch {
	case byColumns:
		s, err = solveFeatures(ctx, x, make([]float64, cols), nil, p)
	case landmarks != nil:
		s, err = solveNystrom(ctx, x, selectRows(x, landmarks), p)
	default:
		if s, err = solveExact(ctx, x, p); err == nil {
			s.basis = x
		}
	}
	if err != nil {
		return nil, err
	}
	s.mean = mean
	if err := s.foldBasis(ctx); err != nil {
		return nil, err
	}
	return s, s.rescale(ctx, unit)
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

// foldBasis turns weights on the basis, if there is one, into weights on its columns.
func (s *solution[T]) foldBasis(ctx context.Context) error {
	if s.basis == nil {
		return nil
	}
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
