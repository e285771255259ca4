// Package svd is the one choice of solver for a truncated SVD.
package svd

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/randomized"
	"github.com/lowrank-go/lowrank/sparse"
)

// AutoTolerance is the relative error in a singular value that solver.Auto allows by default.
const AutoTolerance = 1e-3

// Options are the settings that the models with an SVD share.
type Options struct {
	Components  int
	Solver      solver.Solver // Auto, Randomized, Lanczos or Full
	Tolerance   float64       // for Auto and Lanczos; 0 is the solver's default
	Iterations  int           // for Randomized, as in randomized.Config
	Oversamples int           // likewise
	Seed        uint32
}

// Check returns an error for settings that the solver would ignore or cannot take.
func (o Options) Check() error {
	switch {
	case o.Solver < solver.Auto || o.Solver > solver.Full:
		return fmt.Errorf("%w: Solver is %v, want auto, randomized, lanczos or full", matrix.ErrConfig, o.Solver)
	case !(o.Tolerance >= 0 && o.Tolerance < 1):
		return fmt.Errorf("%w: Tolerance is %g, want 0 to below 1", matrix.ErrConfig, o.Tolerance)
	case o.Tolerance != 0 && o.Solver != solver.Auto && o.Solver != solver.Lanczos:
		return fmt.Errorf("%w: Tolerance is for the auto and lanczos solvers, not %v", matrix.ErrConfig, o.Solver)
	case (o.Iterations != 0 || o.Oversamples != 0) && o.Solver != solver.Randomized:
		return fmt.Errorf("%w: Iterations and Oversamples are for the randomized solver, not %v", matrix.ErrConfig, o.Solver)
	}
	return nil
}

// Result is a truncated SVD, with the signs of linear.FixSigns.
type Result[T matrix.Float] struct {
	Values  []float64
	Vectors *matrix.Dense[T] // right singular vectors, cols × k
	Scores  *matrix.Dense[T] // A·Vectors if the solver had it anyway, and otherwise nil
	Solver  solver.Solver    // the one that ran: never Auto
	// Residual is the largest ‖AᵀA·v - σ²·v‖ / σ², or its like on the rows' side. It is 0 for Full.
	Residual float64
}

// Truncated returns the leading singular values and right vectors of A. Give a
// stream as matrix.AsOperator(src), and centre sparse data with matrix.Center.
func Truncated[T matrix.Float](ctx context.Context, a matrix.Operator[T], o Options) (*Result[T], error) {
	rows, cols, err := check.Data(a, 1)
	if err == nil {
		err = cmp.Or(o.Check(), check.Components(o.Components, rows, cols))
	}
	if err != nil {
		return nil, err
	}
	if o.Solver == solver.Auto {
		o.Solver, o.Tolerance = choose(a, o)
	}
	run := iterate[T]
	switch o.Solver {
	case solver.Full:
		run = full[T]
	case solver.Randomized:
		run = sample[T]
	}
	result, err := run(ctx, a, o)
	if err != nil {
		return nil, err
	}
	result.Solver = o.Solver
	return result, linear.FixSigns(ctx, result.Vectors, result.Scores)
}

// choose resolves solver.Auto. Small problems get full accuracy, which there costs
// no time that anyone would notice.
func choose[T matrix.Float](a matrix.Operator[T], o Options) (solver.Solver, float64) {
	rows, cols := a.Dims()
	entries, inner := float64(rows)*float64(cols), a
	if entries*float64(min(rows, cols)) <= 2e5 {
		return solver.Full, 0
	}
	if centered, ok := a.(*matrix.Centered[T]); ok {
		inner, _ = centered.Parts()
	}
	if csr, ok := inner.(*sparse.CSR[T]); ok {
		entries = float64(csr.NNZ())
	}
	if small := entries <= 2e5 && min(rows, cols) <= 300; small {
		return solver.Lanczos, o.Tolerance
	}
	return solver.Lanczos, cmp.Or(o.Tolerance, AutoTolerance)
}

func iterate[T matrix.Float](ctx context.Context, a matrix.Operator[T], o Options) (*Result[T], error) {
	t, err := lanczos.SVD(ctx, a, o.Components, lanczos.Config{Tolerance: o.Tolerance, Seed: o.Seed})
	if err != nil {
		return nil, err
	}
	return &Result[T]{Values: t.Values, Vectors: t.Vectors, Residual: slices.Max(t.Residuals)}, nil
}

func full[T matrix.Float](ctx context.Context, a matrix.Operator[T], o Options) (*Result[T], error) {
	src, err := rowsOf(ctx, a)
	if err != nil {
		return nil, err
	}
	values, vectors, err := linalg.RightSVD(ctx, src)
	if err != nil {
		return nil, err
	}
	return &Result[T]{Values: values[:o.Components], Vectors: linalg.Columns(vectors, 0, o.Components).Clone()}, nil
}

// rowsOf returns A's rows, from its product with the identity if they cannot be read.
func rowsOf[T matrix.Float](ctx context.Context, a matrix.Operator[T]) (matrix.Source[T], error) {
	if src, ok := a.(matrix.Source[T]); ok {
		return src, nil
	}
	rows, cols := a.Dims()
	dense, err := matrix.Allocate[T](max(rows, cols), min(rows, cols))
	if err != nil {
		return nil, err
	}
	if rows >= cols {
		return dense, a.Mul(ctx, dense, linalg.Identity[T](cols))
	}
	err = a.MulTrans(ctx, dense, linalg.Identity[T](rows))
	return dense.Transpose(), err
}

func sample[T matrix.Float](ctx context.Context, a matrix.Operator[T], o Options) (*Result[T], error) {
	config := randomized.Config{Oversamples: o.Oversamples, Iterations: o.Iterations, Seed: o.Seed, SkipLeft: true}
	t, err := randomized.SVD(ctx, a, o.Components, config)
	if err != nil {
		return nil, err
	}
	result := &Result[T]{Values: t.Values, Vectors: t.Right, Scores: t.Left}
	if t.Left != nil {
		if err := linalg.ScaleColumns(ctx, t.Left, t.Values); err != nil {
			return nil, err
		}
	}
	result.Residual, err = lastResidual(ctx, a, result)
	return result, err
}

// lastResidual measures the residual of the last few vectors, where a power iteration's is largest.
func lastResidual[T matrix.Float](ctx context.Context, a matrix.Operator[T], r *Result[T]) (float64, error) {
	end := len(r.Values)
	for end > 0 && r.Values[end-1] <= r.Values[0]*math.Sqrt(linalg.Epsilon[T]()) {
		end--
	}
	first := max(0, end-simd.Lanes[T]())
	if end == 0 {
		return 0, nil
	}
	rows, cols := a.Dims()
	v, scores := linalg.Columns(r.Vectors, first, end), r.Scores
	u, back := matrix.New[T](rows, v.Cols()), matrix.New[T](cols, v.Cols())
	inverse := make([]float64, v.Cols())
	for j := range inverse {
		inverse[j] = 1 / r.Values[first+j]
	}
	var err error
	if scores != nil {
		err = linalg.Copy(ctx, u, linalg.Columns(scores, first, end))
	} else {
		err = a.Mul(ctx, u, v)
	}
	if err := cmp.Or(err, linalg.ScaleColumns(ctx, u, inverse), a.MulTrans(ctx, back, u)); err != nil {
		return 0, err
	}
	squares := make([]float64, v.Cols())
	for i := range cols {
		for j, want := range v.Row(i) {
			d := float64(back.At(i, j))*inverse[j] - float64(want)
			squares[j] += d * d
		}
	}
	return math.Sqrt(slices.Max(squares)), nil
}
