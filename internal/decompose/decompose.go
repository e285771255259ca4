// Package decompose finds the leading singular values and right vectors of a matrix.
//
// Package plan lists the routes that suit a problem, cheapest first. [Matrix.SVD] tries
// each in turn until one gives every wanted value to its tolerance. A direct route is
// judged by a bound on its rounding, and an iteration by its residual on the data.
package decompose

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Options say what to find. Their caller has checked them.
type Options struct {
	Components int
	// Keep, if not nil, tells from the values how many are wanted. A direct route then
	// finds all of them, and an iteration finds Components.
	Keep   func(values []float64) int
	Solver solver.Solver
	Seed   uint32

	Tolerance float64 // for Auto and Lanczos; 0 is the solver's default
	Exact     bool    // as in plan.Problem
	// MaxRestarts, BasisSize and BlockSize are as in lanczos.Config.
	MaxRestarts, BasisSize, BlockSize int
	// Start, if not nil, holds a guess at the right vectors in its columns, from which Lanczos starts.
	Start *matrix.Dense[float32]

	Iterations, Oversamples int  // for Randomized, as in randomized.Config
	Left                    bool // for Randomized: find the left vectors too

	// DirectMemory and IterativeMemory bound the bytes of such routes. 0 means the machine's.
	DirectMemory, IterativeMemory int64
}

// Check returns an error for settings that the solver would ignore or cannot take.
func (o Options) Check() error {
	switch {
	case o.Solver < solver.Auto || o.Solver > solver.Full:
		return setting.Errorf("%w: {Solver} is %v, want auto, randomized, lanczos or full", matrix.ErrConfig, o.Solver)
	case !(o.Tolerance >= 0 && o.Tolerance < 1):
		return setting.Errorf("%w: {Tolerance} is %g, want 0 to below 1", matrix.ErrConfig, o.Tolerance)
	case o.Tolerance != 0 && o.Solver != solver.Auto && o.Solver != solver.Lanczos:
		return setting.Errorf("%w: {Tolerance} is for the auto and lanczos solvers, not %v", matrix.ErrConfig, o.Solver)
	case (o.Iterations != 0 || o.Oversamples != 0) && o.Solver != solver.Randomized:
		return setting.Errorf("%w: {Iterations} and {Oversamples} are for the randomized solver, not %v", matrix.ErrConfig, o.Solver)
	case o.Oversamples < -1:
		return setting.Errorf("%w: {Oversamples} is %d, want -1 (none) or more", matrix.ErrConfig, o.Oversamples)
	case o.Iterations < -1:
		return setting.Errorf("%w: {Iterations} is %d, want -1 (none) or more", matrix.ErrConfig, o.Iterations)
	case o.IterativeMemory < 0:
		return setting.Errorf("%w: {Memory} is %d, want 0 or more", matrix.ErrConfig, o.IterativeMemory)
	}
	return nil
}

// Problem returns what the planner needs to know, given the part of it that describes the data.
func (o Options) Problem(p plan.Problem) plan.Problem {
	short, iterations := min(p.Rows, p.Cols), 4
	if 10*o.Components < short { // as in scikit-learn
		iterations = 7
	}
	p.K, p.AllValues, p.Left = o.Components, o.Keep != nil, o.Left
	p.Solver, p.Tolerance, p.Exact = o.Solver, o.Tolerance, o.Exact
	p.Iterations = max(0, cmp.Or(o.Iterations, iterations))
	p.Oversamples = min(max(0, cmp.Or(o.Oversamples, 10)), short-o.Components)
	p.DirectMemory, p.IterativeMemory = float64(cmp.Or(o.DirectMemory, memory.Limit())), float64(cmp.Or(o.IterativeMemory, memory.Limit()))
	return p
}

// Result is a truncated SVD. Its signs are arbitrary.
type Result[T matrix.Float] struct {
	// Values descend, and are exactly 0 past the rank. A direct route may find more than are wanted.
	Values  []float64
	Vectors *matrix.Dense[T] // the wanted right vectors, in columns
	Left    *matrix.Dense[T] // the left vectors if the route had them, and otherwise nil
	Solver  solver.Solver    // the one that ran: never Auto
	// Residuals holds ‖AᵀA·v - σ²·v‖ / σ² for each vector, or a bound on it. It is nil if no iteration was asked for or made.
	Residuals []float64
	Products  int // of the Gram matrix with single vectors

	errors []float64 // the most that each value may be off, relative to itself
}

// Residual returns the largest of the residuals, or 0 if there are none.
func (r *Result[T]) Residual() float64 { return vec.MaxAbs(r.Residuals) }

// job is one decomposition under way.
type job[T matrix.Float] struct {
	*Matrix[T]
	options Options
	problem plan.Problem
	eigen   *eigenpairs // of the Gram matrix in float64, once found
}

// SVD decomposes the matrix.
func (m *Matrix[T]) SVD(ctx context.Context, o Options) (*Result[T], error) {
	steps, tooLarge := plan.Routes(o.Problem(m.shape))
	return m.By(ctx, o, steps, tooLarge...)
}

// By is [Matrix.SVD] by the given steps alone. If none succeeds, it asks for the memory of those that are too large.
func (m *Matrix[T]) By(ctx context.Context, o Options, steps []plan.Step, tooLarge ...plan.Step) (*Result[T], error) {
	j := &job[T]{Matrix: m, options: o, problem: o.Problem(m.shape)}
	for _, step := range steps {
		result, err := j.try(ctx, step)
		if err != nil {
			return nil, err
		}
		if result != nil && vec.MaxAbs(result.errors[:j.wanted(result.Values)]) <= step.Tolerance {
			return result, nil
		}
	}
	return nil, j.failure(steps, tooLarge)
}

// try takes one route. The result is nil if the route sees early that it cannot succeed.
func (j *job[T]) try(ctx context.Context, step plan.Step) (*Result[T], error) {
	switch step.Route {
	case plan.Gram:
		return j.gram(ctx, step)
	case plan.Cholesky:
		return j.cholesky(ctx, step)
	case plan.Refined:
		return j.refined(ctx, step)
	case plan.Staged:
		return j.staged(ctx)
	case plan.QR:
		return j.qr(ctx)
	case plan.Lanczos:
		return j.lanczos(ctx, step)
	default:
		return j.randomized(ctx, step)
	}
}

// wanted returns how many of the values are to be kept.
func (j *job[T]) wanted(values []float64) int {
	if j.options.Keep != nil {
		return j.options.Keep(values)
	}
	return j.options.Components
}

// failure says why no step succeeded.
func (j *job[T]) failure(tried, tooLarge []plan.Step) error {
	p := j.problem
	if len(tooLarge) == 0 {
		return setting.Errorf("%w: the smallest of %d singular values is lost in the rounding of the largest; scale the columns alike, or lower {Components}", matrix.ErrNoConvergence, p.K)
	}
	// A later step tolerates more, so after a failure only the last of each kind is sure to do.
	step := tooLarge[0]
	for _, other := range tooLarge {
		if other.Route == plan.Lanczos && (step.Route != plan.Lanczos || len(tried) > 0) || step.Route != plan.Lanczos && len(tried) > 0 {
			step = other
		}
	}
	what := fmt.Sprintf("finding %d components of %d×%d data", p.K, p.Rows, p.Cols)
	if len(tried) > 0 {
		what += " with so wide a spectrum"
	}
	short := &matrix.BudgetError{Need: int64(min(p.Bytes(step), 1<<62)), Have: int64(p.MemoryFor(step)), What: what}
	if step.Route == plan.Lanczos {
		return setting.Errorf("%w; lower {Components}", short)
	}
	return setting.Errorf("%w; ask the auto or lanczos solver for a few {Components}", short)
}

// direct returns the result of a direct route, whose values may be off by so much each.
func (j *job[T]) direct(ctx context.Context, by solver.Solver, values []float64, vectors *matrix.Dense[float64], errors []float64) (*Result[T], error) {
	values = values[:min(len(values), j.shape.Rows, j.shape.Cols)]
	if err := zeroNull(ctx, j.Matrix, values, vectors, errors); err != nil {
		return nil, err
	}
	k := j.wanted(values)
	r := &Result[T]{Values: values, Vectors: matrix.Convert[T](linalg.Columns(vectors, 0, k)), Solver: by, errors: errors}
	if j.options.Solver == solver.Lanczos && by == solver.Covariance {
		r.Solver, r.Residuals = solver.Lanczos, errors[:k]
	}
	return r, nil
}
