// Package logistic is logistic regression with an L2 penalty, for two classes or
// many, on dense or sparse rows.
//
// It minimises the mean log loss plus ‖W‖²/(2·C·n) with gonum's L-BFGS, in
// float64. The search runs in coordinates in which the columns are centred and
// whitened, so the units of the data change its speed little. Each iteration
// takes O(ec) time for e stored entries and c classes, and the search O((n + d)c)
// memory beside the data. Whitening up to 1,024 dense columns adds O(d³) time.
//
// With u = dc unknowns, up to 8,192 on dense rows or 2,048 on
// sparse ones, a slow search is restarted in coordinates from the Hessian, which
// takes O(nu² + u³) time and O(u²) memory. Dense rows that are fewer than their
// columns are first rotated to n columns, in O(n²d) time and a float64 copy.
//
// Reference: Liu and Nocedal, Mathematical Programming 45, 1989.
package logistic

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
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
		return c, setting.Errorf("%w: {C} is %g, want 1e-100 to 1e100", matrix.ErrConfig, c.C)
	case !(c.Tolerance > 0 && c.Tolerance < 1):
		return c, setting.Errorf("%w: {Tolerance} is %g, want between 0 and 1", matrix.ErrConfig, c.Tolerance)
	case c.MaxIterations < 0:
		return c, setting.Errorf("%w: {MaxIterations} is %d, want 0 or more", matrix.ErrConfig, c.MaxIterations)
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
	rows, cols, err := check.Data(x, 2)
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
	var iterations int
	if dense, ok := x.(*matrix.Dense[T]); ok && rows < cols && rows <= maxExactDense/2 {
		iterations, err = minimizeWide(ctx, p, dense)
	} else {
		iterations, err = minimize(ctx, p, 0, config.MaxIterations)
	}
	if err != nil {
		return nil, err
	}
	return newModel(known, matrix.Convert[T](p.coefficients()), p.mean, slices.Clone(p.bias()), settings{iterations}), nil
}

// outputs returns the number of weight vectors: two classes share one.
func outputs(classes int) int {
	if classes == 2 {
		return 1
	}
	return classes
}

// directions is L-BFGS, whose first step is Newton's once R comes from the Hessian.
type directions struct {
	optimize.LBFGS
	newton bool
}

func (d *directions) InitDirection(at *optimize.Location, direction []float64) (step float64) {
	if step = d.LBFGS.InitDirection(at, direction); d.newton {
		return min(1, step)
	}
	return step
}

// minimize leaves p at its minimum, and counts on from the iterations already made.
// It drives the line searches itself, since optimize.Minimize takes neither a
// context nor an objective that can fail.
func minimize(ctx context.Context, p *problem, iterations, limit int) (int, error) {
	const (
		roundingFloor = 1e-6    // a gradient below which the loss may be flat to rounding
		historySize   = 1 << 20 // a long history pays while it stays in cache
	)
	at := optimize.Location{X: make([]float64, len(p.point)), Gradient: make([]float64, len(p.point))}
	next := &directions{LBFGS: optimize.LBFGS{Store: min(max(historySize/len(p.point), 5), 30)}}
	search := optimize.LinesearchMethod{NextDirectioner: next, Linesearcher: &optimize.MoreThuente{DecreaseFactor: 1e-4}}
	slope, step, rebaseAt := math.Inf(1), search.Init, iterations+p.rebaseCost()
	for op := optimize.FuncEvaluation; iterations <= limit; step = search.Iterate {
		var err error
		if op == optimize.MajorIteration {
			iterations++
			work.Report(ctx, "fitting the classifier", iterations, 0)
			if iterations == rebaseAt {
				if next.newton, err = p.rebase(ctx); err != nil {
					return 0, err
				} else if next.newton {
					clear(at.X)
					op, step = optimize.FuncEvaluation, search.Init
				}
				rebaseAt += p.rebaseCost()
			}
		}
		if op != optimize.MajorIteration {
			if at.F, err = p.evaluate(ctx, at.X, at.Gradient); err != nil {
				return 0, err
			}
			if slope = math.Sqrt(vec.Dot(at.Gradient, at.Gradient)); slope <= p.config.Tolerance {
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
	iterations = min(iterations, limit)
	return iterations, setting.Errorf("%w: the gradient is %.2g after %d iterations, want %g; lower {C}, or raise {Tolerance} or {MaxIterations}",
		matrix.ErrNoConvergence, slope, iterations, p.config.Tolerance)
}
