package randomized

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/work"
)

// precision is the relative rounding error that a shortcut may add.
func precision[T matrix.Float]() float64 {
	if vec.Single[T]() {
		return 1e-4
	}
	return 1e-10
}

// sample is a block Q on the shorter side, such that M·Q samples the range of
// M = plan.Tall (Halko et al., Algorithm 4.4). W is wider than T only for a formed Gram matrix.
type sample[W, T matrix.Float] struct {
	plan     *gram.Plan[T]
	product  gram.Product[W]
	q, spare *matrix.Dense[W]
}

// sharpen draws Q and applies the power iterations, which leave it about
// orthonormal. It reports whether the product's rounding was fine enough.
func (s *sample[W, T]) sharpen(ctx context.Context, config Config) (bool, error) {
	if err := nprand.FillNormal(ctx, nprand.New(config.Seed), linalg.Raw(s.q).Data); err != nil {
		return false, err
	}
	_, formed := s.product.(gram.Formed[W])
	// Care costs dense data little, and the first iteration is the one that most often needs it.
	careful := !formed && !s.plan.Sparse && !s.plan.Streamed()
	spread := 1.0 // of Q
	for i := range config.Iterations {
		work.Report(ctx, "finding components", i, config.Iterations)
		var factor *linalg.GramFactor
		var err error
		if i > 0 || !careful {
			if factor, err = s.multiply(ctx); err != nil {
				return false, err
			}
		}
		switch {
		case factor != nil:
			s.q, s.spare = s.spare, s.q
			expected := factor.Growth * max(1, spreadOf(factor.R)/spread) // after one more product
			if spread = spreadOf(factor.R); i == config.Iterations-1 || expected*linalg.Epsilon[W]() > 1e-4 || !tame(factor.R) {
				_, err = linalg.Rotate(ctx, s.q, factor.Inverse)
				spread = 1
			}
		case !formed:
			spread, err = 1, iterateCarefully(ctx, s.plan, linalg.As[T](s.q))
		case vec.Single[W]() == vec.Single[T]() && i == 0:
			return false, nil // a spectrum that wide would fail the test below
		default:
			s.q, s.spare, spread = s.spare, s.q, 1
			_, err = linalg.QR(ctx, s.q)
		}
		if err != nil {
			return false, err
		}
	}
	work.Report(ctx, "finding components", config.Iterations, config.Iterations)
	if !formed {
		return true, nil
	}
	return s.aboveRounding(ctx)
}

// multiply sets spare to MᵀM·Q, and factors it if its columns can still be told apart.
func (s *sample[W, T]) multiply(ctx context.Context) (*linalg.GramFactor, error) {
	if err := s.product.Mul(ctx, s.spare, s.q); err != nil {
		return nil, err
	}
	return linalg.FactorColumns(ctx, s.spare)
}

// aboveRounding reports whether the weakest direction of Q stands well clear of the
// rounding error in a formed Gram matrix.
func (s *sample[W, T]) aboveRounding(ctx context.Context) (bool, error) {
	square, err := s.project(ctx)
	if err != nil {
		return false, err
	}
	last := square.Rows() - 1
	return float64(square.At(0, 0))*linalg.Epsilon[W]() < float64(square.At(last, last))*10*precision[T](), nil
}

// project returns QᵀMᵀM·Q, and leaves MᵀM·Q in spare.
func (s *sample[W, T]) project(ctx context.Context) (*matrix.Dense[W], error) {
	if err := s.product.Mul(ctx, s.spare, s.q); err != nil {
		return nil, err
	}
	return linalg.MulTrans(ctx, s.q, s.spare)
}

// spreadOf estimates the square of the condition number of a block with the factor r.
func spreadOf(r *matrix.Dense[float64]) float64 {
	ratio := r.At(0, 0) / r.At(r.Rows()-1, r.Cols()-1)
	return ratio * ratio
}

// tame reports whether a block with the factor r can grow or shrink further without leaving the range of floats.
func tame(r *matrix.Dense[float64]) bool {
	size := vec.MaxAbs(linalg.Raw(r).Data)
	return size > 1e-6 && size < 1e12
}

// iterateCarefully is one iteration with an orthonormal basis after each product,
// for when two products together wash out the weaker directions.
func iterateCarefully[T matrix.Float](ctx context.Context, plan *gram.Plan[T], q *matrix.Dense[T]) error {
	y, pending, err := findRange(ctx, plan, q)
	if err != nil {
		return err
	}
	defer memory.Release(linalg.Raw(y).Data)
	if err := plan.Tall.MulTrans(ctx, q, y); err != nil {
		return err
	}
	if _, err := linalg.Rotate(ctx, q, pending); err != nil {
		return err
	}
	_, err = linalg.QR(ctx, q)
	return err
}

// findRange returns Y such that Y·pending is an orthonormal basis of M·Q.
func findRange[T matrix.Float](ctx context.Context, plan *gram.Plan[T], q *matrix.Dense[T]) (y *matrix.Dense[T], pending *matrix.Dense[float64], err error) {
	if y, err = plan.Image(ctx, q); err != nil {
		return nil, nil, err
	}
	_, pending, err = linalg.DeferredQR(ctx, y)
	return y, pending, err
}
