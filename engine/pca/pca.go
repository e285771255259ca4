// Package pca is principal component analysis: it finds the orthonormal directions
// V of greatest variance, and maps rows to (x - mean)·V.
//
// The default solver is direct wherever that is affordable. For n rows of d ≤ n
// columns it sums the covariance matrix, in O(n·d²) time and O(d²) memory, and turns
// to an SVD if a wanted component is too small for that. Other data takes Lanczos
// iteration, to 0.1% in every singular value. Sparse data is centred implicitly.
//
// References: Tipping and Bishop, "Probabilistic principal component analysis",
// 1999; Minka, "Automatic choice of dimensionality for PCA", 2000; Ross, Lim, Lin
// and Yang, "Incremental learning for robust visual tracking", 2008.
package pca

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// Config controls [Fit]. The zero value keeps every component, unwhitened.
// Set at most one of Components, Variance and Rule.
type Config struct {
	Components int     // from 1 to the data's shorter side
	Variance   float64 // keep the fewest components that explain more than this share, below 1
	Rule       Rule    // let the spectrum decide

	Whiten bool // scale each output column to unit variance
	// Standardize scales the columns to unit variance first, which is PCA of the
	// correlation matrix. Sparse data stays sparse.
	Standardize bool

	Solver solver.Solver
	// Tolerance bounds the relative error of each singular value. 0 means 1e-3 for
	// Auto, and for Lanczos 1e-10 (1e-5 in float32).
	Tolerance float64
	// Iterations and Oversamples are for Randomized, as in randomized.Config.
	Iterations, Oversamples int
	Seed                    uint32
	// BatchSize is for Incremental: the most rows in one truncated update, 0 meaning a
	// whole block. The exact update gives the same result for every batch size.
	BatchSize int
	// Memory is the bytes that the solver may take beyond the data and its copies of that.
	// With too few for d×d matrices, Auto iterates and Incremental truncates. An iteration for
	// some components may always take [StreamMemory]. Needing more is a [*matrix.BudgetError].
	// 0 means half of the machine's for d×d matrices, and all of it for an iteration.
	Memory int64
}

// Check returns the error that [Fit] would give for these settings on any data.
func (c Config) Check() error { return named(c.check()) }

func (c Config) check() error {
	switch iterates := c.Solver == solver.Randomized || c.Solver == solver.Lanczos; {
	case c.Components < 0:
		return setting.Errorf("%w: {Components} is %d, want 0 or more", matrix.ErrConfig, c.Components)
	case !(c.Variance >= 0 && c.Variance < 1):
		return setting.Errorf("%w: {Variance} is %g, want a share above 0 and below 1", matrix.ErrConfig, c.Variance)
	case c.Components != 0 && c.Variance != 0 || c.Rule != NoRule && (c.Components != 0 || c.Variance != 0):
		return setting.Errorf("%w: set only one of {Components}, {Variance} and {Rule}", matrix.ErrConfig)
	case c.Rule == MLE && iterates:
		return setting.Errorf("%w: {Rule} mle needs every eigenvalue, which the %v solver does not find", matrix.ErrConfig, c.Solver)
	case c.BatchSize < 0 || c.Memory < 0:
		return setting.Errorf("%w: {BatchSize} is %d and {Memory} %d, want 0 or more", matrix.ErrConfig, c.BatchSize, c.Memory)
	case c.BatchSize != 0 && c.Solver != solver.Incremental:
		return setting.Errorf("%w: {BatchSize} is for the incremental solver, not %v", matrix.ErrConfig, c.Solver)
	case c.Solver != solver.Covariance && c.Solver != solver.Incremental:
		_, err := c.Solver.MarshalText()
		return cmp.Or(err, rules.Check(c.Rule), c.options(1).Check())
	case c.Tolerance != 0 || c.Iterations != 0 || c.Oversamples != 0:
		return setting.Errorf("%w: the %v solver takes no {Tolerance}, {Iterations} or {Oversamples}", matrix.ErrConfig, c.Solver)
	}
	return rules.Check(c.Rule)
}

// checkShape returns an error unless the settings suit data of this shape.
func (c Config) checkShape(rows, cols int) error {
	if limit := min(rows, cols); c.Components > limit {
		return setting.Errorf("%w: {Components} is %d, want at most %d for %d×%d data", matrix.ErrConfig, c.Components, limit, rows, cols)
	}
	if c.Rule == MLE && rows < cols {
		return setting.Errorf("%w: {Rule} mle needs no fewer rows than columns, and the data is %d×%d", matrix.ErrConfig, rows, cols)
	}
	return nil
}

func (c Config) options(k int) decompose.Options {
	return decompose.Options{
		Components: k, Solver: c.Solver, Tolerance: c.Tolerance, Exact: true, Seed: c.Seed,
		Iterations: c.Iterations, Oversamples: c.Oversamples, DirectMemory: cmp.Or(c.Memory, memory.Limit()/2),
	}
}

func (c Config) scaling() decompose.Scaling {
	if c.Standardize {
		return decompose.Standardized
	}
	return decompose.Centered
}

// holdsCorrelation reports whether Memory has room for the correlation matrix of so many columns.
func (c Config) holdsCorrelation(cols int) bool {
	return plan.GramBytes(cols) <= float64(c.options(0).DirectMemory)
}

// Fit finds the principal components of x, which may be dense, sparse, or a stream
// of row blocks. It needs two rows.
func Fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	m, err := fit(ctx, x, config)
	return m, named(err)
}

func fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	rows, cols, err := check.Data(x, 2)
	if err := cmp.Or(err, config.check(), config.checkShape(rows, cols), matrix.CheckSize[T](cols, config.Components+8)); err != nil {
		return nil, err
	}
	if config.Solver == solver.Incremental {
		return fitIncrementally(ctx, x, config)
	}
	a, err := decompose.Of(ctx, x, config.scaling())
	if err != nil {
		return nil, err
	}
	p := newProblem(config, a)
	svd, err := p.solve(ctx)
	if err != nil {
		return nil, err
	}
	return p.model(ctx, svd)
}

func named(err error) error { return check.Named("pca", err) }
