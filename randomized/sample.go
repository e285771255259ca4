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

// newSample draws a sample and sharpens it. For dense data with a short side it
// forms the Gram matrix, if that is cheaper and proves accurate enough.
func newSample[T matrix.Float](ctx context.Context, plan *gram.Plan[T], width int, config Config) (*sample[T], error) {
	q, err := matrix.Allocate[T](plan.Order(), width)
	if err != nil {
		return nil, err
	}
	s := &sample[T]{plan: plan, q: q, spare: matrix.New[T](q.Dims())}
	if plan.CanForm() && plan.Order() < 4*config.Iterations*width {
		if s.product, err = plan.Form(ctx); err != nil {
			return nil, err
		}
		if err := s.sharpen(ctx, config); err != nil {
			return nil, err
		}
		if fine, err := s.aboveRounding(ctx); fine || err != nil {
			return s, err
		}
	}
	if s.product, err = plan.Accurate(ctx); err != nil {
		return nil, err
	}
	return s, s.sharpen(ctx, config)
}

// sharpen draws Q and applies the power iterations, which leave it about orthonormal.
func (s *sample[T]) sharpen(ctx context.Context, config Config) error {
	if err := nprand.FillNormal(ctx, nprand.New(config.Seed), s.q.Raw().Data); err != nil {
		return err
	}
	iterations := config.Iterations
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

// aboveRounding reports whether the weakest direction of Q stands well clear of the
// rounding error in a formed Gram matrix.
func (s *sample[T]) aboveRounding(ctx context.Context) (bool, error) {
	square, err := s.project(ctx)
	if err != nil {
		return false, err
	}
	last := square.Rows() - 1
	return float64(square.At(0, 0))*linalg.Epsilon[T]() < float64(square.At(last, last))*10*precision[T](), nil
}

// project returns QᵀMᵀM·Q, and leaves MᵀM·Q in spare.
func (s *sample[T]) project(ctx context.Context) (*matrix.Dense[T], error) {
	if err := s.product.Mul(ctx, s.spare, s.q); err != nil {
		return nil, err
	}
	return linalg.MulTrans(ctx, s.q, s.spare)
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
