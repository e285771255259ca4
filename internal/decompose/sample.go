package decompose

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
// M = a.Tall() (Halko et al., Algorithm 4.4). W is wider than T only for a formed Gram matrix.
type sample[W, T matrix.Float] struct {
	a        *gram.Operand[T]
	product  gram.Product[W]
	q, spare *matrix.Dense[W]
	formed   bool    // the product is with a Gram matrix itself
	rounding float64 // of that matrix, relative to its largest entry

	holdsImage bool // there is memory for M·Q
}

// powerIterate draws Q and applies the power iterations, which leave it about
// orthonormal. It reports whether the product's rounding was fine enough.
func (s *sample[W, T]) powerIterate(ctx context.Context, iterations int, seed uint32) (bool, error) {
	if err := nprand.FillNormal(ctx, nprand.New(seed), linalg.Raw(s.q).Data); err != nil {
		return false, err
	}
	// Normalising after each product costs dense data little, and the first iteration is the one that most often needs it.
	stable := !s.formed && s.holdsImage && !s.a.Sparse && !s.a.Streamed()
	condition := 1.0 // of Q, squared
	for i := range iterations {
		work.Report(ctx, "finding components", i, iterations)
		var factor *linalg.GramFactor
		var err error
		if i > 0 || !stable {
			if factor, err = s.multiply(ctx); err != nil {
				return false, err
			}
		}
		switch {
		case factor != nil:
			s.q, s.spare = s.spare, s.q
			expected := factor.Growth * max(1, squaredCondition(factor.R)/condition) // after one more product
			if condition = squaredCondition(factor.R); i == iterations-1 || expected*linalg.Epsilon[W]() > 1e-4 || !inRange(factor.R) {
				_, err = linalg.Rotate(ctx, s.q, factor.Inverse)
				condition = 1
			}
		case !s.formed && !s.holdsImage:
			return false, nil
		case !s.formed:
			condition, err = 1, iterateStably(ctx, s.a, linalg.As[T](s.q))
		case !vec.Single[T]() && i == 0:
			return false, nil // a spectrum that wide would fail the test below
		default:
			s.q, s.spare, condition = s.spare, s.q, 1
			_, err = linalg.QR(ctx, s.q)
		}
		if err != nil {
			return false, err
		}
	}
	work.Report(ctx, "finding components", iterations, iterations)
	if !s.formed {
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

// aboveRounding reports whether the weakest direction of Q is well above the
// rounding error in a formed Gram matrix.
func (s *sample[W, T]) aboveRounding(ctx context.Context) (bool, error) {
	square, err := s.project(ctx)
	if err != nil {
		return false, err
	}
	last := square.Rows() - 1
	return float64(square.At(0, 0))*s.rounding < float64(square.At(last, last))*10*precision[T](), nil
}

// project returns QᵀMᵀM·Q, and leaves MᵀM·Q in spare.
func (s *sample[W, T]) project(ctx context.Context) (*matrix.Dense[W], error) {
	if err := s.product.Mul(ctx, s.spare, s.q); err != nil {
		return nil, err
	}
	return linalg.MulTrans(ctx, s.q, s.spare)
}

// squaredCondition estimates the square of the condition number of a block with the factor r.
func squaredCondition(r *matrix.Dense[float64]) float64 {
	ratio := r.At(0, 0) / r.At(r.Rows()-1, r.Cols()-1)
	return ratio * ratio
}

// inRange reports whether a block with the factor r can grow or shrink further without leaving the range of floats.
func inRange(r *matrix.Dense[float64]) bool {
	size := vec.MaxAbs(linalg.Raw(r).Data)
	return size > 1e-6 && size < 1e12
}

// iterateStably is one iteration with an orthonormal basis after each product,
// for when two products together erase the weaker directions.
func iterateStably[T matrix.Float](ctx context.Context, a *gram.Operand[T], q *matrix.Dense[T]) error {
	y, pending, err := findRange(ctx, a, q)
	if err != nil {
		return err
	}
	defer memory.Release(linalg.Raw(y).Data)
	if err := a.Tall().MulTrans(ctx, q, y); err != nil {
		return err
	}
	if _, err := linalg.Rotate(ctx, q, pending); err != nil {
		return err
	}
	_, err = linalg.QR(ctx, q)
	return err
}

// findRange returns Y such that Y·pending is an orthonormal basis of M·Q.
func findRange[T matrix.Float](ctx context.Context, a *gram.Operand[T], q *matrix.Dense[T]) (y *matrix.Dense[T], pending *matrix.Dense[float64], err error) {
	if y, err = gram.Image(ctx, a, q); err != nil {
		return nil, nil, err
	}
	_, pending, err = linalg.DeferredQR(ctx, y)
	return y, pending, err
}
