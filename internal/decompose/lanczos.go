package decompose

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/krylov"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// lanczos is the route plan.Lanczos.
func (j *job[T]) lanczos(ctx context.Context, step plan.Step) (*Result[T], error) {
	if step.Single {
		return iterate[float32, T](ctx, j, step)
	}
	return iterate[float64, float64](ctx, j, step)
}

// iterate finds the leading eigenvectors of the Gram operator on the shorter side in
// precision W. It then takes the values from A itself, in precision E.
func iterate[W, E, T matrix.Float](ctx context.Context, j *job[T], step plan.Step) (*Result[T], error) {
	a, release, err := iterationOperand[E](ctx, j.Matrix)
	if err != nil {
		return nil, err
	}
	defer release()
	start, err := startVectors[W](ctx, a, j.options.Start)
	if err != nil {
		return nil, err
	}
	product, err := gram.New[W](ctx, a)
	if err != nil {
		return nil, err
	}
	pairs, err := krylov.EigenFrom(ctx, product, j.problem.K, krylov.Config{
		Tolerance:   plan.EstimateMargin * step.Tolerance,
		MaxRestarts: j.options.MaxRestarts, BasisSize: j.options.BasisSize, BlockSize: cmp.Or(j.options.BlockSize, j.problem.BlockSize(step)),
		Seed: j.options.Seed, Squared: true, Unnormalized: true,
	}, start)
	if err != nil {
		return nil, err
	}
	values, vectors, err := extract(ctx, a, pairs.Vectors)
	if err != nil {
		return nil, err
	}
	if resolved, err := zeroUnresolved[W](ctx, j.Matrix, values, vectors); !resolved {
		return nil, err
	}
	allowed := allowedResiduals[W](values, j.rootRows()*floats.Norm(a.Mean, 2), step.Tolerance, j.x != nil)
	residuals, err := measureResiduals(ctx, j.Matrix, values, vectors, 0, allowed)
	if err != nil {
		return nil, err
	}
	if !(excuseRounding(residuals, allowed, step.Tolerance) <= step.Tolerance) {
		memory.Release(linalg.Raw(vectors).Data) // before the next route adds to it
		return nil, nil
	}
	return &Result[T]{Values: values, Vectors: linalg.As[T](vectors), Solver: solver.Lanczos, Residuals: residuals, Products: pairs.Products, errors: residuals}, nil
}

// allowedResiduals returns the tolerance for each value, or the residual that rounding
// in precision W accounts for if that is more. offset is the norm of what centring removes.
// If a safer route is left, rounding excuses no more than the default tolerance.
func allowedResiduals[W matrix.Float](values []float64, offset, tolerance float64, saferRoute bool) []float64 {
	allowed := slices.Repeat([]float64{tolerance}, len(values))
	for c := 0; c < len(values) && values[c] > 0; c++ {
		rounding := 32 * linalg.Epsilon[W]() * (values[0]/values[c] + (offset/values[c])*(offset/values[c]))
		if saferRoute {
			rounding = min(rounding, plan.AutoTolerance)
		}
		allowed[c] = max(tolerance, rounding)
	}
	return allowed
}

// excuseRounding scales each residual so that what it is allowed becomes the tolerance, and returns the largest.
func excuseRounding(residuals, allowed []float64, tolerance float64) float64 {
	for c := range residuals {
		residuals[c] *= tolerance / allowed[c]
	}
	return vec.MaxAbs(residuals)
}

// startVectors turns a guess at the right vectors into unit vectors on the shorter side.
func startVectors[W, E matrix.Float](ctx context.Context, a *gram.Operand[E], guess *matrix.Dense[float32]) (*matrix.Dense[W], error) {
	if guess == nil {
		return nil, nil
	}
	start := matrix.Convert[E](guess)
	if a.Wide {
		right := start
		start = matrix.New[E](a.Order(), guess.Cols())
		if err := a.A.Mul(ctx, start, right); err != nil {
			return nil, err
		}
	}
	squares, err := linalg.Gram(ctx, start)
	if err != nil {
		return nil, err
	}
	lengths := make([]float64, start.Cols())
	for c := range lengths {
		lengths[c] = math.Sqrt(float64(squares.At(c, c)))
	}
	err = linalg.ScaleColumns(ctx, start, moments.Reciprocals(lengths))
	return linalg.As[W](start), err
}

// extract takes the values and right vectors from the SVD of A restricted to Q, which is on
// the shorter side. That squares nothing, and undoes any mixing among the columns of Q.
func extract[E, W matrix.Float](ctx context.Context, a *gram.Operand[E], found *matrix.Dense[W]) (_ []float64, q *matrix.Dense[E], err error) {
	if !a.Wide {
		q = linalg.As[E](found)
	} else if q, err = gram.Image(ctx, a, found); err != nil {
		return nil, nil, err
	}
	if any(q) != any(found) {
		memory.Release(linalg.Raw(found).Data)
	}
	r, pending, err := linalg.DeferredQR(ctx, q)
	if err != nil {
		return nil, nil, err
	}
	// Now Q·pending is orthonormal, and r is to be A times that, as far as its SVD goes.
	if a.Wide {
		r = r.Transpose()
	} else if r, err = a.ImageFactor(ctx, q); err != nil {
		return nil, nil, err
	} else {
		r = linalg.Small(r, pending)
	}
	values, rotation, err := linalg.GradedSVD(ctx, r)
	if err != nil {
		return nil, nil, err
	}
	_, err = linalg.Rotate(ctx, q, linalg.Small(pending, rotation))
	return values, q, err
}
