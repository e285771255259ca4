package pca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// byRows reports whether the covariance route multiplies rows with rows, which for
// wide data gives the same eigenvalues from a smaller matrix.
func (p *problem[T]) byRows() bool {
	_, dense := p.x.(*matrix.Dense[T])
	return dense && p.rows < p.cols && p.total > 0x1p-1000
}

// rowCovariance is [problem.covariance] by A·Aᵀ = U·S²·Uᵀ and V = Aᵀ·U·S⁻¹.
func (p *problem[T]) rowCovariance(ctx context.Context) (*spectrum[T], bool, error) {
	if err := p.checkMemory(p.rows, p.rows); err != nil {
		return nil, false, err
	}
	if vec.Single[T]() && 4*p.needed() <= p.rows && float64(p.rows)*float64(p.rows)*float64(p.cols) >= roughFrom {
		s, left, err := rowSpectrum[T](ctx, p)
		if err != nil {
			return nil, false, err
		}
		if p.reaches(s.values, p.rows, roughReach) {
			return s, true, p.findVectors(ctx, s, left)
		}
	}
	s, left, err := rowSpectrum[float64](ctx, p)
	if err != nil {
		return nil, false, err
	}
	accurate := p.reaches(s.values, p.rows, p.reach())
	if !accurate && p.Solver == solver.Auto {
		return p.refinable(ctx, s, left)
	}
	if err = p.findVectors(ctx, s, left); err != nil || accurate {
		return s, accurate, err
	}
	_, err = linalg.QR(ctx, s.vectors)
	return s, false, err
}

// rowSpectrum returns a spectrum without its vectors, and U, from products in precision P.
func rowSpectrum[P, T matrix.Float](ctx context.Context, p *problem[T]) (*spectrum[T], *matrix.Dense[float64], error) {
	origin := &moments.Stats{Rows: p.cols, Columns: make([]moments.Column, p.rows)}
	sums, _, err := scatter.Sum[P](ctx, newStrips[P](p), scatter.Terms{
		Groups: []*moments.Stats{origin}, Units: slices.Repeat([]float64{1}, p.rows), Rough: true,
		Weights: []float64{1}, // spares the search for whole numbers, which centred data does not hold
	})
	if err != nil {
		return nil, nil, err
	}
	roots, left, err := leadingRoots[T](ctx, sums, cmp.Or(p.Components, p.rows))
	floats.Scale(p.total, roots)
	return &spectrum[T]{values: roots, solver: solver.Covariance}, left, err
}

// findVectors gives a spectrum the vectors that are to be kept.
func (p *problem[T]) findVectors(ctx context.Context, s *spectrum[T], left *matrix.Dense[float64]) (err error) {
	k, _ := p.keep(s.values)
	s.vectors, err = p.rightVectors(ctx, linalg.Columns(left, 0, k), s.values[:k])
	return err
}

// refinable completes a spectrum for [problem.refine], or returns nil if a direction is lost.
func (p *problem[T]) refinable(ctx context.Context, s *spectrum[T], left *matrix.Dense[float64]) (_ *spectrum[T], _ bool, err error) {
	if len(s.values) < p.rows || s.values[p.rows-2] == 0 || 3*p.head(s.values) < p.rows {
		return nil, false, nil
	}
	if s.vectors, err = p.rightVectors(ctx, left, s.values); err != nil {
		return nil, false, err
	}
	err = straighten(ctx, linalg.Columns(s.vectors, 0, p.rows-1), p.head(s.values))
	completeLast(s.vectors)
	return s, false, err
}

func (p *problem[T]) rightVectors(ctx context.Context, left *matrix.Dense[float64], values []float64) (*matrix.Dense[T], error) {
	k, strips := len(values), newStrips[float64](p)
	right, err := matrix.Allocate[T](p.cols, k)
	roots := floats.ScaleTo(make([]float64, k), 1/p.total, values)
	if err := cmp.Or(err, linalg.ScaleColumns(ctx, left, moments.Reciprocals(roots))); err != nil {
		return nil, err
	}
	parts := parallel.Parts(ctx, p.cols, p.rows*k)
	err = parallel.For(ctx, parts, func(_, part int) error {
		room, products := strips.room(p.rows), backend.NewMat[float64](min(p.cols, stripWidth), k)
		for lo, end := parallel.Part(p.cols, parts, part); lo < end && ctx.Err() == nil; lo += stripWidth {
			hi := min(end, lo+stripWidth)
			product := products.Slice(0, hi-lo, 0, k)
			backend.Gemm(true, false, 1, strips.read(room, 0, p.rows, lo, hi), linalg.Raw(left), 0, product)
			backend.Copy(linalg.Raw(right).Slice(lo, hi, 0, k), product)
		}
		return ctx.Err()
	})
	if k == p.rows {
		completeLast(right)
	}
	return right, err
}

// completeLast makes the last column of V a unit vector orthogonal to the others.
// Centring leaves n rows with only n-1 directions, so it can be any.
func completeLast[T matrix.Float](v *matrix.Dense[T]) {
	last, lengths := v.Cols()-1, make([]float64, v.Rows())
	for j := range lengths {
		lengths[j] = float64(vec.Dot(v.Row(j)[:last], v.Row(j)))
	}
	axis := floats.MinIdx(lengths) // the one that sticks out of their span most
	along, length := v.Row(axis)[:last], T(math.Sqrt(1-lengths[axis]))
	for j := range lengths {
		v.Set(j, last, -vec.Dot(along, v.Row(j))/length)
	}
	v.Set(axis, last, length)
}
