// Package logistic is logistic regression with an L2 penalty, for two classes or
// many, on dense or sparse rows.
//
// It minimises the mean log loss plus ‖W‖²/(2·C·n) with gonum's L-BFGS, in
// float64. The search runs in coordinates in which the columns are centred and
// whitened, so the units of the data change its speed little. Each iteration
// multiplies the data and its transpose by one vector a class. With up to 2,048
// unknowns, a slow search is restarted in coordinates from the exact Hessian.
//
// Reference: Liu and Nocedal, Mathematical Programming 45, 1989.
package logistic

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// Config controls [Fit]. The zero value is scikit-learn's model.
type Config struct {
	C                 float64 // the inverse of the penalty's strength; 0 means 1
	PenalizeIntercept bool    // penalise the intercept like a coefficient, as liblinear does

	// Tolerance is the length of the gradient, in whitened coordinates, at which
	// to stop; 0 means 1e-4. Below about 1e-8 rounding ends the search first.
	Tolerance     float64
	MaxIterations int // more are an error; 0 means 5,000
}

func (c Config) resolve() (Config, error) {
	c.C, c.Tolerance, c.MaxIterations = cmp.Or(c.C, 1), cmp.Or(c.Tolerance, 1e-4), cmp.Or(c.MaxIterations, 5000)
	switch {
	case !(c.C >= 1e-100 && c.C <= 1e100):
		return c, fmt.Errorf("%w: C is %g, want 1e-100 to 1e100", matrix.ErrConfig, c.C)
	case !(c.Tolerance > 0 && c.Tolerance < 1):
		return c, fmt.Errorf("%w: Tolerance is %g, want between 0 and 1", matrix.ErrConfig, c.Tolerance)
	case c.MaxIterations < 0:
		return c, fmt.Errorf("%w: MaxIterations is %d, want 0 or more", matrix.ErrConfig, c.MaxIterations)
	}
	return c, nil
}

// Fit returns the classifier of the rows of x, whose classes are y.
func Fit[T matrix.Float, L cmp.Ordered](ctx context.Context, x matrix.Matrix[T], y []L, config Config) (*Model[T], error) {
	m, err := fit(ctx, x, y, config)
	return m, named(err)
}

func named(err error) error { return check.Named("logistic", err) }

func fit[T matrix.Float, L cmp.Ordered](ctx context.Context, x matrix.Matrix[T], y []L, config Config) (*Model[T], error) {
	config, err := config.resolve()
	if err != nil {
		return nil, err
	}
	rows, _, err := check.Data(x, 2)
	if err != nil {
		return nil, err
	}
	known, codes, err := classes.Code(y, rows)
	if err != nil {
		return nil, err
	}
	p, err := newProblem(ctx, x, codes, outputs(known.Len()), config)
	if err != nil {
		return nil, err
	}
	iterations, err := minimize(ctx, p, config)
	if err != nil {
		return nil, err
	}
	return &Model[T]{known, linear.New(matrix.Convert[T](p.weights), p.mean, nil), p.bias, settings{iterations}}, nil
}

// outputs returns the number of weight vectors: two classes share one.
func outputs(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

// minimize leaves p at its minimum. It drives the line searches itself, since
// optimize.Minimize takes neither a context nor an objective that can fail.
func minimize(ctx context.Context, p *problem, config Config) (iterations int, err error) {
	const (
		roundingFloor = 1e-6    // a gradient below which the loss may be flat to rounding
		historySize   = 1 << 20 // a long history pays while it stays in cache
	)
	at := optimize.Location{X: make([]float64, p.size()), Gradient: make([]float64, p.size())}
	search := optimize.LinesearchMethod{
		NextDirectioner: &optimize.LBFGS{Store: min(max(historySize/p.size(), 5), 30)},
		Linesearcher:    &optimize.MoreThuente{DecreaseFactor: 1e-4},
	}
	// A Hessian costs about as much as this many iterations.
	round := 20 + p.size()/12
	slope, step := math.Inf(1), search.Init
	for op := optimize.FuncEvaluation; iterations <= config.MaxIterations; step = search.Iterate {
		if op == optimize.MajorIteration {
			iterations++
			work.Report(ctx, "fitting the classifier", iterations, 0)
			if iterations%round == 0 && p.size() <= maxExact {
				if rebased, err := p.rebase(ctx); err != nil {
					return 0, err
				} else if rebased {
					clear(at.X)
					op, step = optimize.FuncEvaluation, search.Init
				}
			}
		}
		if op != optimize.MajorIteration {
			if at.F, err = p.evaluate(ctx, at.X, at.Gradient); err != nil {
				return 0, err
			}
			if slope = floats.Norm(at.Gradient, 2); slope <= config.Tolerance {
				return iterations, nil
			}
		}
		if math.IsNaN(0 * (at.F + slope)) {
			return 0, fmt.Errorf("%w: the loss overflows; scale the columns", matrix.ErrNotFinite)
		}
		if op, err = step(&at); err != nil {
			if slope <= roundingFloor {
				return iterations, nil
			}
			break
		}
	}
	return 0, fmt.Errorf("%w: the gradient is %.2g after %d iterations, want %g; lower C, or raise Tolerance or MaxIterations",
		matrix.ErrNoConvergence, slope, min(iterations, config.MaxIterations), config.Tolerance)
}
