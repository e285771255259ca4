package randomized

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/work"
)

// precision is the relative rounding error that a shortcut may add.
func precision[T matrix.Float]() float64 {
	if simd.Single[T]() {
		return 1e-4
	}
	return 1e-10
}

// sample is a block Q on the shorter side, such that M·Q samples the range of
// M = plan.Tall (Halko et al., Algorithm 4.4).
type sample[T matrix.Float] struct {
	plan     *gram.Plan[T]
	product  gram.Product[T]
	q, spare *matrix.Dense[T]
}

func newSample[T matrix.Float](ctx context.Context, plan *gram.Plan[T], width int, seed uint32) (*sample[T], error) {
	q, err := matrix.Allocate[T](plan.Order(), width)
	if err != nil {
		return nil, err
	}
	if err := nprand.FillNormal(ctx, nprand.New(seed), q.Raw().Data); err != nil {
		return nil, err
	}
	product, err := plan.Accurate(ctx)
	return &sample[T]{plan, product, q, matrix.New[T](q.Dims())}, err
}

// sharpen applies power iterations, and leaves Q about orthonormal after any.
func (s *sample[T]) sharpen(ctx context.Context, iterations int) error {
	growth := 1.0 // the square of Q's condition number
	for i := range iterations {
		work.Report(ctx, "finding components", i, iterations)
		if err := s.product.Mul(ctx, s.spare, s.q); err != nil {
			return err
		}
		factor, err := linalg.FactorColumns(ctx, s.spare)
		if err != nil {
			return err
		}
		if factor == nil {
			growth, err = 1, s.iterateCarefully(ctx)
		} else {
			s.q, s.spare = s.spare, s.q
			expected := factor.Growth * factor.Growth / growth
			if growth = factor.Growth; i == iterations-1 || expected*linalg.Epsilon[T]() > 1e-4 || !tame(factor.R) {
				_, err = linalg.Rotate(ctx, s.q, factor.Inverse)
				growth = 1
			}
		}
		if err != nil {
			return err
		}
	}
	work.Report(ctx, "finding components", iterations, iterations)
	return nil
}

// tame reports whether a block with the factor r can grow or shrink further without leaving the range of floats.
func tame(r *matrix.Dense[float64]) bool {
	size := simd.MaxAbs(r.Raw().Data)
	return size > 1e-6 && size < 1e12
}

// iterateCarefully is one iteration with an orthonormal basis after each product,
// for when two products together wash out the weaker directions.
func (s *sample[T]) iterateCarefully(ctx context.Context) error {
	y, pending, err := s.findRange(ctx)
	if err != nil {
		return err
	}
	if err := s.plan.Tall.MulTrans(ctx, s.q, y); err != nil {
		return err
	}
	if _, err := linalg.Rotate(ctx, s.q, pending); err != nil {
		return err
	}
	_, err = linalg.QR(ctx, s.q)
	return err
}

// findRange returns Y such that Y·pending is an orthonormal basis of M·Q.
func (s *sample[T]) findRange(ctx context.Context) (y *matrix.Dense[T], pending *matrix.Dense[float64], err error) {
	if y, err = s.plan.Image(ctx, s.q); err != nil {
		return nil, nil, err
	}
	_, pending, err = linalg.DeferredQR(ctx, y)
	return y, pending, err
}
