// Package randomized approximates the k leading singular triplets of an m×n
// operator A. It samples A's range with l = k + oversamples Gaussian vectors,
// sharpens the sample by q power iterations, and decomposes A exactly within it.
//
// It costs 2q+2 products of A or Aᵀ with l columns, O((m+n)·l²) other work an
// iteration at most, and O((m+n)·l) memory. There is no test of convergence: values
// are never too large, but on a slowly falling spectrum the last ones are several
// percent too small. Package lanczos iterates to a tolerance.
//
// The samples come from numpy's stream, so a seed gives scikit-learn's result.
//
// Reference: Halko, Martinsson and Tropp, SIAM Review 53(2), 2011, Algorithms 4.4
// and 5.1. One departure: while the sample stays well conditioned, it is
// normalised only on the shorter side, and only as often as rounding demands.
package randomized

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// None asks for no oversamples or no iterations, since 0 means the default.
const None = -1

// Config controls SVD. The zero value is that of scikit-learn's randomized_svd.
type Config struct {
	Oversamples int // 0 means 10
	Iterations  int // 0 means 7 if k is below a tenth of the shorter side, and otherwise 4
	Seed        uint32
	// SkipLeft leaves out the left vectors of a tall A. That saves time, and memory
	// then does not grow with the rows, unless the sample is ill-conditioned.
	SkipLeft bool
}

func (c Config) resolve(k, rows, cols int) (Config, error) {
	switch {
	case c.Oversamples < None:
		return c, fmt.Errorf("%w: Oversamples is %d, want %d (none) or more", matrix.ErrConfig, c.Oversamples, None)
	case c.Iterations < None:
		return c, fmt.Errorf("%w: Iterations is %d, want %d (none) or more", matrix.ErrConfig, c.Iterations, None)
	case 10*k < min(rows, cols):
		c.Iterations = cmp.Or(c.Iterations, 7)
	}
	c.Oversamples = min(max(0, cmp.Or(c.Oversamples, 10)), min(rows, cols)-k)
	c.Iterations = max(0, cmp.Or(c.Iterations, 4))
	return c, check.Components(k, rows, cols)
}

// Triplets is the approximation A ≈ Left·diag(Values)·Rightᵀ. Signs are arbitrary.
type Triplets[T matrix.Float] struct {
	Values []float64        // descending
	Left   *matrix.Dense[T] // m × k, orthonormal; for a wide A exactly A·Right / Values
	Right  *matrix.Dense[T] // n × k, orthonormal
}

// SVD approximates the k leading singular triplets of A.
func SVD[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	triplets, err := svd(ctx, a, k, config)
	return triplets, check.Named("randomized", err)
}

func svd[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	rows, cols, err := check.Data(a, 1)
	if err != nil {
		return nil, err
	}
	if config, err = config.resolve(k, rows, cols); err != nil {
		return nil, err
	}
	plan, err := gram.NewPlan(ctx, a)
	if err != nil {
		return nil, err
	}
	// Forming the Gram matrix saves passes, if its rounding proves fine enough.
	products := (config.Iterations + 1) * (k + config.Oversamples)
	var t *Triplets[T]
	if gram.WorthForming[T](plan, products) {
		t, err = attempt(ctx, plan, gram.Form[T], k, config)
	}
	if t == nil && err == nil && vec.Single[T]() && gram.WorthForming[float64](plan, products) {
		t, err = attempt(ctx, plan, gram.Form[float64], k, config)
	}
	if t == nil && err == nil {
		t, err = attempt(ctx, plan, gram.Accurate, k, config)
	}
	return t, err
}

// attempt runs the method on one form of the Gram matrix. It returns nil if that
// is a formed one, and rounds too coarsely.
func attempt[W, T matrix.Float](ctx context.Context, plan *gram.Plan[T], form func(context.Context, *gram.Plan[T]) (gram.Product[W], error), k int, config Config) (*Triplets[T], error) {
	q, err := matrix.Allocate[W](plan.Order(), k+config.Oversamples)
	if err != nil {
		return nil, err
	}
	s := &sample[W, T]{plan: plan, q: q, spare: matrix.New[W](q.Dims())}
	if s.product, err = form(ctx, plan); err != nil {
		return nil, err
	}
	defer s.product.Release()
	if fine, err := s.sharpen(ctx, config); !fine || err != nil {
		return nil, err
	}
	skipLong := config.SkipLeft && !plan.Wide
	if skipLong {
		if triplets, err := s.decomposeShort(ctx, k); triplets != nil || err != nil {
			return triplets, err
		}
	}
	return s.decompose(ctx, k, skipLong)
}

// decompose is Algorithm 5.1 for M = plan.Tall: with Y an orthonormal basis of
// M·Q, the SVD of MᵀY gives the triplets.
func (s *sample[W, T]) decompose(ctx context.Context, k int, skipLong bool) (*Triplets[T], error) {
	s.product.Release()
	memory.Release(linalg.Raw(s.spare).Data)
	q := linalg.As[T](s.q)
	y, yPending, err := findRange(ctx, s.plan, q)
	if err != nil {
		return nil, err
	}
	if err := s.plan.Tall.MulTrans(ctx, q, y); err != nil {
		return nil, err
	}
	r, qPending, err := linalg.DeferredQR(ctx, q)
	if err != nil {
		return nil, err
	}
	onShort, values, onLong, err := linalg.SVD(ctx, linalg.Small(r, yPending))
	if err != nil {
		return nil, err
	}
	t := &Triplets[T]{Values: values[:k]}
	t.Right, err = linalg.Rotate(ctx, q, linalg.Small(qPending, linalg.Columns(onShort, 0, k)))
	if err == nil && !skipLong {
		t.Left, err = linalg.Rotate(ctx, y, linalg.Small(yPending, linalg.Columns(onLong, 0, k)))
	}
	if err != nil {
		return nil, err
	}
	if s.plan.Wide {
		t.Left, t.Right = t.Right, t.Left
	}
	return t, nil
}

// decomposeShort is decompose without Y: since Y = M·Q·R⁻¹ for QᵀMᵀM·Q = RᵀR, one
// Gram product gives MᵀY. It returns nil if squaring would cost too many digits.
func (s *sample[W, T]) decomposeShort(ctx context.Context, k int) (*Triplets[T], error) {
	square, err := s.project(ctx)
	if err != nil {
		return nil, err
	}
	factor, err := linalg.FactorGram(ctx, square)
	if err != nil || factor == nil || factor.Growth*linalg.Epsilon[W]() > precision[T]() {
		return nil, err
	}
	if _, err := linalg.Rotate(ctx, s.spare, factor.Inverse); err != nil {
		return nil, err
	}
	right, values, _, err := linalg.TallSVD(ctx, s.spare, k)
	if err != nil || values[k-1]*values[k-1]*precision[T]() < values[0]*values[0]*linalg.Epsilon[W]() {
		return nil, err
	}
	for i := range values {
		values[i] /= s.plan.Scale
	}
	return &Triplets[T]{Values: values, Right: linalg.As[T](right)}, nil
}
