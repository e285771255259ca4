package decompose

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// triplets is the approximation A ≈ left·diag(values)·rightᵀ.
type triplets[E matrix.Float] struct {
	values      []float64
	left, right *matrix.Dense[E]
}

// randomized is the routes plan.Randomized and plan.RandomizedGram: Algorithms 4.4 and 5.1
// of Halko, Martinsson and Tropp, SIAM Review 53(2), 2011.
func (j *job[T]) randomized(ctx context.Context, step plan.Step) (*Result[T], error) {
	switch {
	case step.Route == plan.RandomizedGram:
		return sampleRange[float64, T](ctx, j, step)
	case step.Single:
		return sampleRange[T, T](ctx, j, step)
	}
	return sampleRange[float64, float64](ctx, j, step)
}

// sampleRange makes the power iterations in precision W, and the products with A in precision E.
func sampleRange[W, E, T matrix.Float](ctx context.Context, j *job[T], step plan.Step) (*Result[T], error) {
	a, release, err := iterationOperand[E](ctx, j.Matrix)
	if err != nil {
		return nil, err
	}
	defer release()
	s := &sample[W, E]{a: a, formed: step.Route == plan.RandomizedGram, rounding: linalg.Epsilon[float64](), holdsImage: j.problem.HoldsImage(step)}
	if step.Single {
		s.rounding = linalg.Epsilon[float32]()
	}
	if s.formed {
		s.product, err = formedGram[W](ctx, j, a.Scale, step.Single)
	} else {
		s.product, err = gram.New[W](ctx, a)
	}
	if err != nil {
		return nil, err
	}
	defer s.product.ReleaseScratch()
	k, width := j.problem.K, j.problem.K+j.problem.Oversamples
	s.q, s.spare = matrix.New[W](a.Order(), width), matrix.New[W](a.Order(), width)
	if fine, err := s.powerIterate(ctx, j.problem.Iterations, j.options.Seed); !fine || err != nil {
		return nil, err
	}
	var t *triplets[E]
	skipLong := !j.options.Left && !a.Wide
	if skipLong {
		t, err = s.decomposeShort(ctx, k)
	}
	if t == nil && err == nil && s.holdsImage {
		t, err = s.decompose(ctx, k, skipLong)
	}
	if t == nil || err != nil {
		return nil, err
	}
	return judgeSample(ctx, j, t, step)
}

// judgeSample accepts what rounding has not harmed, since the method has no test of convergence.
func judgeSample[E, T matrix.Float](ctx context.Context, j *job[T], t *triplets[E], step plan.Step) (r *Result[T], err error) {
	r = &Result[T]{Values: t.values, Solver: solver.Randomized, errors: make([]float64, len(t.values))}
	if !j.options.Left {
		if resolved, err := zeroUnresolved[E](ctx, j.Matrix, t.values, t.right); !resolved {
			return nil, err
		}
	}
	rank := len(t.values)
	for rank > 0 && t.values[rank-1] == 0 {
		rank--
	}
	if rank > 0 {
		if r.errors[0] = min(1, 4*linalg.Epsilon[E]()*t.values[0]/t.values[rank-1]); r.errors[0] > step.Tolerance {
			return nil, nil
		}
	}
	if !j.options.Left { // a power iteration's residual is largest in its last vectors
		r.Residuals, err = measureResiduals(ctx, j.Matrix, t.values, t.right, max(0, rank-probes), nil)
	}
	if r.Vectors = linalg.As[T](t.right); t.left != nil && (j.options.Left || rank == len(t.values)) {
		r.Left = linalg.As[T](t.left)
	}
	return r, err
}

// stored is a Gram matrix itself, as an operator.
type stored[W matrix.Float] struct{ *matrix.Dense[W] }

func (stored[W]) ReleaseScratch() {}

// formedGram returns the Gram matrix on the shorter side, times scale².
func formedGram[W, T matrix.Float](ctx context.Context, j *job[T], scale float64, single bool) (gram.Product[W], error) {
	norm := j.Total * scale * j.rootRows()
	var g *matrix.Dense[float64]
	var err error
	factors := slices.Repeat([]float64{norm}, min(j.Dims()))
	if j.problem.ByRows() {
		g, err = j.byRows().Gram(ctx, single)
	} else if g, err = j.correlationMatrix(ctx, single); err == nil {
		g = g.Clone()
		vec.Scale(factors, scale*j.rootRows(), j.Spread)
	}
	if err != nil {
		return nil, err
	}
	scatter.Rescale(g, factors)
	return stored[W]{linalg.As[W](g)}, nil
}

// decompose is Algorithm 5.1 for M = a.Tall(): with Y an orthonormal basis of
// M·Q, the SVD of MᵀY gives the triplets.
func (s *sample[W, T]) decompose(ctx context.Context, k int, skipLong bool) (*triplets[T], error) {
	s.product.ReleaseScratch()
	memory.Release(linalg.Raw(s.spare).Data)
	q := linalg.As[T](s.q)
	y, yPending, err := findRange(ctx, s.a, q)
	if err != nil {
		return nil, err
	}
	if err := s.a.Tall().MulTrans(ctx, q, y); err != nil {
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
	t := &triplets[T]{values: values[:k]}
	t.right, err = linalg.Rotate(ctx, q, linalg.Small(qPending, linalg.Columns(onShort, 0, k)))
	if err == nil && !skipLong {
		t.left, err = linalg.Rotate(ctx, y, linalg.Small(yPending, linalg.Columns(onLong, 0, k)))
	}
	if err != nil {
		return nil, err
	}
	if s.a.Wide {
		t.left, t.right = t.right, t.left
	}
	return t, nil
}

// decomposeShort is decompose without Y, so its memory does not grow with the rows. Since
// Y = M·Q·R⁻¹ for QᵀMᵀM·Q = RᵀR, one Gram product gives MᵀY.
// It returns nil if squaring would cost too many digits.
func (s *sample[W, T]) decomposeShort(ctx context.Context, k int) (*triplets[T], error) {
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
		values[i] /= s.a.Scale
	}
	return &triplets[T]{values: values, right: linalg.As[T](right)}, nil
}
