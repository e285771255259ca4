// Package scale standardises columns and normalises rows.
//
// The standard scaler maps x to (x - mean)/deviation, with divisor n. Fitting is
// one pass in O(d) memory, in float64, and loses no digits to the data's offset
// or scale. A column that varies only by rounding keeps a scale of 1.
//
// Reference: Chan, Golub and LeVeque, The American Statistician 37(3), 1983.
package scale

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Config controls [Fit]. The zero value centres and scales.
type Config struct {
	NoMean bool `json:"no_mean"` // leave the mean in; sparse data needs this
	NoStd  bool `json:"no_std"`  // leave the spread as it is
	// RejectNaN makes NaN an error. Otherwise it is a missing value, which a fit
	// skips and a transform passes on.
	RejectNaN bool `json:"reject_nan"`
}

var errFills = setting.Errorf("%w: centring would make sparse data dense; scale it without the mean ({NoMean})", matrix.ErrConfig)

// Fit returns the scaler of x's columns.
func Fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	if _, _, err := check.Data(x, 1); err != nil {
		return nil, named(err)
	}
	stats, err := describe(ctx, x, config)
	if err != nil {
		return nil, named(err)
	}
	return fitted[T](stats, config)
}

func describe[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*moments.Stats, error) {
	if !config.NoMean {
		x = denseOnly[T]{x}
	}
	if config.RejectNaN {
		return moments.Of(ctx, x)
	}
	return moments.SkippingNaN(ctx, x)
}

// denseOnly is a source that fails at a sparse block.
type denseOnly[T matrix.Float] struct{ matrix.Source[T] }

func (s denseOnly[T]) Blocks(ctx context.Context, visit func(int, matrix.Matrix[T]) error) error {
	return s.Source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		if _, isSparse := block.(*sparse.CSR[T]); isSparse {
			return errFills
		}
		return visit(first, block)
	})
}

func fitted[T matrix.Float](stats *moments.Stats, config Config) (*Model[T], error) {
	if j := slices.IndexFunc(stats.Columns, func(c moments.Column) bool { return c.Count == 0 }); j >= 0 {
		return nil, fmt.Errorf("scale: %w: column %d has no value in %d rows", matrix.ErrEmpty, j, stats.Rows)
	}
	scale := moments.Divisors[T](stats)
	if config.NoStd {
		scale = slices.Repeat([]float64{1}, len(scale))
	}
	return newModel[T](config, stats.Rows, stats.Means(), stats.Devs(), scale), nil
}

// Accumulator fits a scaler batch by batch. Any split of the rows among batches
// and accumulators gives the same scaler, to rounding. It is not safe for concurrent use.
type Accumulator[T matrix.Float] struct {
	config Config
	stats  *moments.Stats
}

// NewAccumulator returns an empty accumulator for rows of the given width.
func NewAccumulator[T matrix.Float](cols int, config Config) (*Accumulator[T], error) {
	if cols < 1 {
		return nil, fmt.Errorf("scale: %w: rows of %d columns", matrix.ErrEmpty, cols)
	}
	if err := matrix.CheckSize[float64](4, cols); err != nil {
		return nil, named(err)
	}
	return &Accumulator[T]{config, moments.New(cols)}, nil
}

// Dims returns the numbers of rows so far and of columns.
func (a *Accumulator[T]) Dims() (rows, cols int) { return a.stats.Rows, len(a.stats.Columns) }

// Add takes in the rows of x. After an error the accumulator is as it was.
func (a *Accumulator[T]) Add(ctx context.Context, x matrix.Source[T]) error {
	if err := check.Width(x, len(a.stats.Columns)); err != nil {
		return named(err)
	}
	stats, err := describe(ctx, x, a.config)
	if err == nil {
		a.stats.Merge(stats)
	}
	return named(err)
}

// Merge takes in the rows that other has seen, and leaves other as it is.
func (a *Accumulator[T]) Merge(ctx context.Context, other *Accumulator[T]) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if got, want := len(other.stats.Columns), len(a.stats.Columns); got != want {
		return fmt.Errorf("scale: %w: merging %d columns into %d", matrix.ErrShape, got, want)
	}
	if other.config != a.config {
		return fmt.Errorf("scale: %w: merging %+v into %+v", matrix.ErrConfig, other.config, a.config)
	}
	a.stats.Merge(other.stats)
	return nil
}

// Model returns the scaler of the rows so far.
func (a *Accumulator[T]) Model(ctx context.Context) (*Model[T], error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return fitted[T](a.stats, a.config)
}

func named(err error) error { return check.Named("scale", err) }
