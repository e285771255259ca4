package pca

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/engine/internal/moments"
	"github.com/lowrank-go/lowrank/engine/internal/scatter"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/work"
)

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

// summary stands for some rows. It is immutable.
type summary[T matrix.Float] struct {
	stats       *moments.Stats
	correlation *matrix.Dense[float64] // if exact
	sketch      *spectrum[T]           // otherwise
}

// NewAccumulator returns an empty accumulator for rows of the given width.
// config.Solver must be Auto or Incremental.
func NewAccumulator[T matrix.Float](cols int, config Config) (*Accumulator[T], error) {
	a, err := newAccumulator[T](cols, config)
	return a, named(err)
}

func newAccumulator[T matrix.Float](cols int, config Config) (*Accumulator[T], error) {
	if config.Solver = cmp.Or(config.Solver, solver.Incremental); config.Solver != solver.Incremental {
		return nil, fmt.Errorf("%w: Solver is %v, and an accumulator is incremental", matrix.ErrConfig, config.Solver)
	}
	if cols < 1 {
		return nil, fmt.Errorf("%w: rows of %d columns", matrix.ErrEmpty, cols)
	}
	if err := cmp.Or(config.check(), config.checkShape(cols, cols), matrix.CheckSize[T](cols, config.Components+8)); err != nil {
		return nil, err
	}
	exact := config.affords(cols, cols) == nil
	if !exact && (config.Components == 0 || config.Standardize) {
		return nil, fmt.Errorf("%w: %d columns are too many for an exact update, and a truncated one needs Components and no Standardize", matrix.ErrConfig, cols)
	}
	return &Accumulator[T]{config, exact, summary[T]{stats: moments.New(cols)}}, nil
}

// Exact reports whether the result is independent of the batches.
func (a *Accumulator[T]) Exact() bool { return a.exact }

// Dims returns the numbers of rows so far and of columns.
func (a *Accumulator[T]) Dims() (rows, cols int) { return a.seen.stats.Rows, len(a.seen.stats.Columns) }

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
	err := matrix.Visit(ctx, x, func(first int, batch matrix.Matrix[T]) error {
		stats, err := moments.Of(ctx, batch)
		if err == nil && stats.Rows > 0 {
			seen, err = a.withBatch(silent, seen, batch, stats)
		}
		if err == nil {
			work.Report(ctx, "adding rows", first+stats.Rows, rows)
		}
		return err
	})
	if err == nil {
		a.seen = seen
	}
	return err
}

func (a *Accumulator[T]) withBatch(ctx context.Context, seen summary[T], batch matrix.Matrix[T], stats *moments.Stats) (summary[T], error) {
	if !a.exact {
		p := newProblem[T](a.config, stats)
		p.x = batch
		centred, err := p.operator(ctx)
		if err != nil {
			return seen, err
		}
		return a.truncated(ctx, seen, stats, centred)
	}
	correlation, _, err := scatter.Correlation(ctx, batch, stats, false)
	if err != nil {
		return seen, err
	}
	return pooled(ctx, seen, stats, correlation)
}

// Merge takes in the rows that other has seen, and leaves other as it is. Both must
// have the same width and Config. After an error the accumulator is as it was.
func (a *Accumulator[T]) Merge(ctx context.Context, other *Accumulator[T]) error {
	_, cols := a.Dims()
	if err := check.Width(other, cols); err != nil {
		return named(err)
	}
	seen, err := a.seen, ctx.Err()
	switch theirs := other.seen; {
	case other.config != a.config || other.exact != a.exact:
		err = fmt.Errorf("%w: the accumulators differ in their settings, or only one is exact", matrix.ErrConfig)
	case theirs.stats.Rows == 0:
	case a.exact:
		seen, err = pooled(ctx, seen, theirs.stats, theirs.correlation.Clone())
	default:
		seen, err = a.truncated(ctx, seen, theirs.stats, theirs.sketch.rows())
	}
	if err == nil {
		a.seen = seen
	}
	return named(err)
}

// pooled returns the summary of seen and of more rows, in the memory of their correlation.
func pooled[T matrix.Float](ctx context.Context, seen summary[T], more *moments.Stats, correlation *matrix.Dense[float64]) (summary[T], error) {
	all := summary[T]{stats: seen.stats.Clone(), correlation: correlation}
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
			simd.Scale(row, q*fresh[i], row)
			simd.Multiply(row, fresh)
			simd.Scale(term, p*old[i], seen.correlation.Row(i))
			simd.Multiply(term, old)
			simd.Axpy(term, p*q*gap[i], gap)
			simd.Axpy(row, 1, term)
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
	p, s := newProblem[T](a.config, a.seen.stats), a.seen.sketch
	if math.IsNaN(0 * p.total) {
		return nil, fmt.Errorf("%w: the batches lie too far apart to subtract", matrix.ErrData)
	}
	if a.exact {
		if s, _, err = p.decompose(ctx, a.seen.correlation, false); err != nil {
			return nil, err
		}
		s.solver = solver.Incremental
	}
	return p.model(ctx, s)
}

func fitIncrementally[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	_, cols := x.Dims()
	if config.affords(cols, cols) != nil && (config.Variance != 0 || config.Rule == Kaiser) {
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

type accumulatorState[T matrix.Float] struct {
	Config      Config
	Exact       bool
	Stats       moments.Stats
	Correlation []float64
	Values      []float64
	Vectors     []T
}

// MarshalBinary encodes the accumulator, to be merged in another process of the same program.
func (a *Accumulator[T]) MarshalBinary() ([]byte, error) {
	state := accumulatorState[T]{Config: a.config, Exact: a.exact, Stats: *a.seen.stats}
	if a.seen.correlation != nil {
		state.Correlation = a.seen.correlation.Raw().Data
	}
	if s := a.seen.sketch; s != nil {
		state.Values, state.Vectors = s.values, s.vectors.Clone().Raw().Data
	}
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(state)
	return buffer.Bytes(), named(err)
}

// UnmarshalBinary replaces the accumulator with one from [Accumulator.MarshalBinary].
func (a *Accumulator[T]) UnmarshalBinary(data []byte) error {
	var state accumulatorState[T]
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&state)
	seen, rows, cols := summary[T]{stats: &state.Stats}, state.Stats.Rows, len(state.Stats.Columns)
	switch k := min(rows, state.Config.Components); {
	case err != nil:
	case cols == 0 || rows < 0 || !state.Exact && (len(state.Values) < k || state.Config.Components < 1):
		err = matrix.ErrShape
	case rows > 0 && state.Exact:
		seen.correlation, err = matrix.FromSlice(cols, cols, state.Correlation)
	case rows > 0:
		seen.sketch = &spectrum[T]{values: state.Values, solver: solver.Incremental}
		seen.sketch.vectors, err = matrix.FromSlice(cols, len(state.Values), state.Vectors)
	}
	if err := cmp.Or(err, state.Config.check()); err != nil {
		return fmt.Errorf("pca: %w: not an accumulator: %w", matrix.ErrData, err)
	}
	*a = Accumulator[T]{state.Config, state.Exact, seen}
	return nil
}
