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
	"fmt"

	"github.com/lowrank-go/lowrank/engine/internal/svd"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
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
	// Memory is the bytes that a solver may spend on matrices of d×d or more. With too
	// few, Auto iterates and Incremental truncates. 0 means half of the machine's.
	Memory int64
}

// Check returns the error that [Fit] would give for these settings on any data.
func (c Config) Check() error { return named(c.check()) }

func (c Config) check() error {
	var fault string
	switch iterates := c.Solver == solver.Randomized || c.Solver == solver.Lanczos; {
	case c.Components < 0:
		fault = fmt.Sprintf("Components is %d, want 0 or more", c.Components)
	case !(c.Variance >= 0 && c.Variance < 1):
		fault = fmt.Sprintf("Variance is %g, want a share above 0 and below 1", c.Variance)
	case c.Components != 0 && c.Variance != 0 || c.Rule != NoRule && (c.Components != 0 || c.Variance != 0):
		fault = "set only one of Components, Variance and Rule"
	case c.Rule == MLE && iterates:
		fault = fmt.Sprintf("Rule mle needs every eigenvalue, which the %v solver does not find", c.Solver)
	case c.BatchSize < 0 || c.Memory < 0:
		fault = fmt.Sprintf("BatchSize is %d and Memory %d, want 0 or more", c.BatchSize, c.Memory)
	case c.BatchSize != 0 && c.Solver != solver.Incremental:
		fault = fmt.Sprintf("BatchSize is for the incremental solver, not %v", c.Solver)
	case c.Solver != solver.Covariance && c.Solver != solver.Incremental:
		_, err := c.Solver.MarshalText()
		return cmp.Or(err, rules.Check(c.Rule), c.options(1).Check())
	case c.Tolerance != 0 || c.Iterations != 0 || c.Oversamples != 0:
		fault = fmt.Sprintf("the %v solver takes no Tolerance, Iterations or Oversamples", c.Solver)
	default:
		return rules.Check(c.Rule)
	}
	return fmt.Errorf("%w: %s", matrix.ErrConfig, fault)
}

// checkShape returns an error unless the settings suit data of this shape.
func (c Config) checkShape(rows, cols int) error {
	if limit := min(rows, cols); c.Components > limit {
		return fmt.Errorf("%w: Components is %d, want at most %d for %d×%d data", matrix.ErrConfig, c.Components, limit, rows, cols)
	}
	if c.Rule == MLE && rows < cols {
		return fmt.Errorf("%w: Rule mle needs no fewer rows than columns, and the data is %d×%d", matrix.ErrConfig, rows, cols)
	}
	return nil
}

func (c Config) options(k int) svd.Options {
	return svd.Options{Components: k, Solver: c.Solver, Tolerance: c.Tolerance, Iterations: c.Iterations, Oversamples: c.Oversamples, Seed: c.Seed}
}

// directBytes returns the size of a direct method's few rows × cols matrices.
func directBytes(rows, cols int) float64 { return 5 * 8 * float64(rows) * float64(cols) }

func (c Config) budget() float64 { return cmp.Or(float64(c.Memory), float64(memory.Limit())/2) }

func (c Config) fits(rows, cols int) bool { return directBytes(rows, cols) <= c.budget() }

// checkMemory returns an error unless a direct method fits.
func (c Config) checkMemory(rows, cols int) error {
	if c.fits(rows, cols) {
		return nil
	}
	return fmt.Errorf("%w: a direct method needs %s for %d×%d matrices, and may use %s; ask the auto or lanczos solver for a few Components",
		matrix.ErrTooLarge, memory.Format(directBytes(rows, cols)), rows, cols, memory.Format(c.budget()))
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
	watched := &watcher[T]{Source: x}
	stats, err := moments.Of(ctx, watched)
	if err != nil {
		return nil, err
	}
	p := newProblem[T](config, stats)
	p.x, p.sparse = x, watched.sparse
	s, err := p.solve(ctx)
	if err != nil {
		return nil, err
	}
	return p.model(ctx, s)
}

// watcher notes whether a source has sparse blocks.
type watcher[T matrix.Float] struct {
	matrix.Source[T]
	sparse bool
}

func (w *watcher[T]) Blocks(ctx context.Context, visit func(int, matrix.Matrix[T]) error) error {
	return w.Source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		_, isSparse := block.(*sparse.CSR[T])
		w.sparse = w.sparse || isSparse
		return visit(first, block)
	})
}

func named(err error) error { return check.Named("pca", err) }
