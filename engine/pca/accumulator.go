package pca

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// maxWaiting is the most rows that an exact accumulator gathers for one update.
const maxWaiting = 2048

// Accumulator is incremental PCA. It takes rows in batches of any size, reads each
// once, and can be merged with another. It is not safe for concurrent use.
//
// If d×d matrices fit in Config.Memory it keeps the correlation matrix, and every
// split of the rows gives the PCA of them all. Otherwise it keeps only the leading
// Config.Components after each batch, and is approximate.
type Accumulator[T matrix.Float] struct {
	config Config
	exact  bool
	seen   summary[T]
}

// summary stands for some rows. It is immutable, but for appending to waiting.
type summary[T matrix.Float] struct {
	stats       *moments.Stats
	correlation *matrix.Dense[float64] // if exact
	root        *matrix.Dense[float64] // of the correlation matrix, while that is too coarse
	sketch      *sketch                // if not exact
	// waiting holds further rows, until there are enough to repay an exact update's O(d²).
	waiting []T
}

// NewAccumulator returns an empty accumulator for rows of the given width.
// config.Solver must be Auto or Incremental.
func NewAccumulator[T matrix.Float](cols int, config Config) (*Accumulator[T], error) {
	a, err := newAccumulator[T](cols, config)
	return a, named(err)
}

func newAccumulator[T matrix.Float](cols int, config Config) (*Accumulator[T], error) {
	if config.Solver = cmp.Or(config.Solver, solver.Incremental); config.Solver != solver.Incremental {
		return nil, setting.Errorf("%w: {Solver} is %v, and an accumulator is incremental", matrix.ErrConfig, config.Solver)
	}
	if cols < 1 {
		return nil, fmt.Errorf("%w: rows of %d columns", matrix.ErrEmpty, cols)
	}
	if err := cmp.Or(config.check(), config.checkShape(cols, cols), matrix.CheckSize[T](cols, config.Components+8)); err != nil {
		return nil, err
	}
	exact := config.holdsCorrelation(cols)
	if !exact && (config.Components == 0 || config.Standardize) {
		return nil, setting.Errorf("%w: %d columns are too many for an exact update, and a truncated one needs {Components} and no {Standardize}", matrix.ErrConfig, cols)
	}
	return &Accumulator[T]{config, exact, summary[T]{stats: moments.New(cols)}}, nil
}

// Exact reports whether the result is independent of the batches.
func (a *Accumulator[T]) Exact() bool { return a.exact }

// Dims returns the numbers of rows so far and of columns.
func (a *Accumulator[T]) Dims() (rows, cols int) {
	if a == nil || a.seen.stats == nil {
		return 0, 0
	}
	cols = len(a.seen.stats.Columns)
	return a.seen.stats.Rows + len(a.seen.waiting)/cols, cols
}

// Add takes in the rows of x. After an error the accumulator is as it was.
func (a *Accumulator[T]) Add(ctx context.Context, x matrix.Source[T]) error {
	return named(a.add(ctx, x))
}

func (a *Accumulator[T]) add(ctx context.Context, x matrix.Source[T]) error {
	_, cols := a.Dims()
	if err := check.Width(x, cols); err != nil {
		return err
	}
	if !a.exact && a.config.BatchSize > 0 {
		x = matrix.Chunks(x, a.config.BatchSize)
	}
	rows, _ := x.Dims()
	seen, silent := a.seen, work.WithProgress(ctx, nil)
	err := matrix.Visit(ctx, x, func(first int, batch matrix.Matrix[T]) (err error) {
		n, _ := batch.Dims()
		if dense, ok := batch.(*matrix.Dense[T]); ok && a.exact && n < cols {
			seen, err = a.withWaiting(silent, seen, dense)
		} else {
			seen, err = a.withBatch(silent, seen, batch)
		}
		work.Report(ctx, "adding rows", first+n, rows)
		return err
	})
	if err == nil {
		a.seen = seen
	}
	return err
}

func (a *Accumulator[T]) withWaiting(ctx context.Context, seen summary[T], batch *matrix.Dense[T]) (summary[T], error) {
	cols := len(seen.stats.Columns)
	if err := check.Rows(ctx, batch, cols); err != nil {
		return seen, err
	}
	if need := len(seen.waiting) + batch.Rows()*cols; need > cap(seen.waiting) {
		seen.waiting = slices.Grow(seen.waiting, need)
	}
	for i := range batch.Rows() {
		seen.waiting = append(seen.waiting, batch.Row(i)...)
	}
	if len(seen.waiting) < min(2*cols, maxWaiting)*cols {
		return seen, nil
	}
	return a.settled(ctx, seen)
}

// settled returns seen with no rows waiting.
func (a *Accumulator[T]) settled(ctx context.Context, seen summary[T]) (summary[T], error) {
	cols := len(seen.stats.Columns)
	batch, err := matrix.FromSlice(len(seen.waiting)/cols, cols, seen.waiting)
	if err != nil {
		return seen, err
	}
	seen.waiting = nil
	return a.withBatch(ctx, seen, batch)
}

func (a *Accumulator[T]) withBatch(ctx context.Context, seen summary[T], batch matrix.Matrix[T]) (summary[T], error) {
	if rows, _ := batch.Dims(); rows == 0 {
		return seen, nil
	}
	centred, err := decompose.Of(ctx, batch, decompose.Centered)
	if err != nil {
		return seen, err
	}
	stats := centred.Stats
	if !a.exact {
		operator, err := centred.Operator(ctx)
		if err != nil {
			return seen, err
		}
		return a.truncated(ctx, seen, stats, operator)
	}
	correlation, _, err := scatter.Correlation(ctx, batch, stats, false)
	if err != nil {
		return seen, err
	}
	return a.extended(ctx, seen, batchPart(centred), correlation)
}

// Merge takes in the rows that other has seen, and leaves other as it is. Both must
// have the same width and Config. After an error the accumulator is as it was.
func (a *Accumulator[T]) Merge(ctx context.Context, other *Accumulator[T]) error {
	_, cols := a.Dims()
	if err := check.Width(other, cols); err != nil {
		return named(err)
	}
	if other.config != a.config || other.exact != a.exact {
		return fmt.Errorf("pca: %w: the accumulators differ in their settings, or only one is exact", matrix.ErrConfig)
	}
	seen := a.seen
	theirs, err := other.settled(ctx, other.seen)
	switch {
	case err != nil || theirs.stats.Rows == 0:
	case a.exact:
		seen, err = a.extended(ctx, seen, theirs.part(), theirs.correlation.Clone())
	default:
		seen, err = a.truncated(ctx, seen, theirs.stats, theirs.sketch.rows())
	}
	if err == nil {
		a.seen = seen
	}
	return named(err)
}

// extended is [pooled], with a root if that is needed.
func (a *Accumulator[T]) extended(ctx context.Context, seen summary[T], more part, correlation *matrix.Dense[float64]) (summary[T], error) {
	all, err := pooled(ctx, seen, more.stats, correlation)
	if err != nil {
		return seen, err
	}
	resolved, err := summarized[T](a.config, all.stats).resolves(ctx, all.correlation)
	if !resolved && err == nil {
		all.root, err = pooledRoot(ctx, all.stats, seen.part(), more)
	}
	return all, err
}

// pooled returns the summary of seen and of more rows, in the memory of their correlation.
func pooled[T matrix.Float](ctx context.Context, seen summary[T], more *moments.Stats, correlation *matrix.Dense[float64]) (summary[T], error) {
	all := summary[T]{stats: seen.stats.Clone(), correlation: correlation, waiting: seen.waiting}
	if all.stats.Merge(more); seen.stats.Rows == 0 {
		return all, nil
	}
	p, q := float64(seen.stats.Rows)/float64(all.stats.Rows), float64(more.Rows)/float64(all.stats.Rows)
	cols := correlation.Cols()
	old, fresh, gap := make([]float64, cols), make([]float64, cols), make([]float64, cols)
	for j, c := range all.stats.Columns {
		if from, to := seen.stats.Columns[j], more.Columns[j]; c.Dev > 0 {
			old[j], fresh[j], gap[j] = from.Dev/c.Dev, to.Dev/c.Dev, from.Gap(to)/c.Dev
		}
	}
	return all, parallel.Each(ctx, cols, 2*cols, func(lo, hi int) {
		term := make([]float64, cols)
		for i := lo; i < hi; i++ {
			row := correlation.Row(i)
			vec.Scale(row, q*fresh[i], row)
			vec.Multiply(row, fresh)
			vec.Scale(term, p*old[i], seen.correlation.Row(i))
			vec.Multiply(term, old)
			vec.Axpy(term, p*q*gap[i], gap)
			vec.Axpy(row, 1, term)
		}
	})
}

// Model returns the PCA of the rows so far, of which it needs two. More may be added afterwards.
func (a *Accumulator[T]) Model(ctx context.Context) (*Model[T], error) {
	m, err := a.model(ctx)
	return m, named(err)
}

func (a *Accumulator[T]) model(ctx context.Context) (*Model[T], error) {
	rows, cols, err := check.Data(a, 2)
	if err := cmp.Or(err, a.config.checkShape(rows, cols)); err != nil {
		return nil, err
	}
	seen, err := a.settled(ctx, a.seen)
	if err != nil {
		return nil, err
	}
	p := newProblem(a.config, decompose.OfSummary[T](seen.stats, a.config.scaling(), seen.correlation, seen.copyOfRoot))
	if math.IsNaN(0 * p.Total) {
		return nil, fmt.Errorf("%w: the batches lie too far apart to subtract", matrix.ErrData)
	}
	var svd *decompose.Result[T]
	if a.exact {
		svd, err = p.fromSummary(ctx, seen)
	} else {
		svd, err = p.fromSketch(ctx, seen.sketch)
	}
	if err != nil {
		return nil, err
	}
	svd.Solver = solver.Incremental
	return p.model(ctx, svd)
}

func fitIncrementally[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	_, cols := x.Dims()
	if !config.holdsCorrelation(cols) && config.searches() {
		return searchIncrementally(ctx, x, config)
	}
	a, err := newAccumulator[T](cols, config)
	if err == nil {
		err = a.add(ctx, x)
	}
	if err != nil {
		return nil, err
	}
	return a.model(ctx)
}
