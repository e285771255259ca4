// Package tsvd reduces data by truncated singular value decomposition, X ≈ U·S·Vᵀ,
// and maps rows to x·V. Unlike PCA it does not centre, so it suits sparse counts.
//
// The default solver iterates until every singular value is within 0.1% of the
// true one. A fit takes time in proportion to k·(entries + k·shorter side), and
// memory in proportion to k·columns.
//
// It is the counterpart of scikit-learn's TruncatedSVD.
package tsvd

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
)

// Config controls Fit. The zero value keeps two components.
type Config struct {
	Components int           // from 1 to the data's shorter side; 0 means 2
	Solver     solver.Solver // Auto, Randomized, Lanczos or Full
	// Tolerance bounds the relative error of each singular value. 0 means 1e-3 for
	// Auto, and for Lanczos 1e-10 (1e-5 in float32).
	Tolerance float64
	// Iterations and Oversamples are for Randomized. 0 means 5 and 10, and
	// randomized.None means none.
	Iterations, Oversamples int
	Seed                    uint32
	// Memory bounds the bytes that the solver takes beyond the data and its copies of that.
	// 0 means the machine's. With too few, Fit returns a [*matrix.BudgetError].
	Memory int64
}

func (c Config) options() decompose.Options {
	if c.Solver == solver.Randomized {
		c.Iterations = cmp.Or(c.Iterations, 5)
	}
	return decompose.Options{
		Components: cmp.Or(c.Components, 2), Solver: c.Solver, Tolerance: c.Tolerance, Seed: c.Seed,
		Iterations: c.Iterations, Oversamples: c.Oversamples, DirectMemory: c.Memory, IterativeMemory: c.Memory,
	}
}

// Check returns the error that Fit would give for these settings on any data.
func (c Config) Check() error { return named(c.options().Check()) }

// Fit decomposes x, which may be dense, sparse, or a stream of row blocks.
func Fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	m, _, err := fit(ctx, x, config, false)
	return m, named(err)
}

// FitTransform is [Fit] and then [Model.Transform], for about the cost of the first.
func FitTransform[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], *matrix.Dense[T], error) {
	m, z, err := fit(ctx, x, config, true)
	return m, z, named(err)
}

func fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config, keepScores bool) (*Model[T], *matrix.Dense[T], error) {
	rows, cols, err := check.Data(x, 1)
	if err != nil {
		return nil, nil, err
	}
	options := config.options()
	if err := cmp.Or(options.Check(), check.Components(options.Components, rows, cols), matrix.CheckSize[T](cols, options.Components+8)); err != nil {
		return nil, nil, err
	}
	a, err := decompose.Of(ctx, x, decompose.AsGiven)
	if err != nil {
		return nil, nil, err
	}
	result, err := a.SVD(ctx, options)
	if err == nil {
		err = linear.FixSigns(ctx, result.Vectors, result.Left)
	}
	if err == nil && result.Left != nil {
		err = linalg.ScaleColumns(ctx, result.Left, result.Values)
	}
	if err != nil {
		return nil, nil, err
	}
	m := &Model[T]{projection: linear.New(result.Vectors, nil, nil), values: result.Values[:options.Components]}
	m.settings = settings{Solver: result.Solver, Residual: result.Residual(), Samples: rows, TotalDeviation: a.Stats.TotalDev()}
	z, scores := result.Left, m.projection.Scores(x)
	if z == nil && keepScores {
		if z, err = m.projection.Transform(ctx, x); err != nil {
			return nil, nil, err
		}
	}
	if z != nil {
		scores = z
	}
	spread, err := moments.Of(ctx, scores)
	if err != nil {
		return nil, nil, err
	}
	m.deviations = spread.Devs()
	return m, z, nil
}

func named(err error) error { return check.Named("tsvd", err) }
