// Package impute fills missing values, which are NaN, with each column's mean or
// median in the training rows, as scikit-learn's SimpleImputer does.
//
// The mean takes one pass over the data. The median copies the columns, and takes a
// pass for each group of columns that fits in Config.Memory. The zeros of a sparse
// matrix are values.
package impute

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Strategy is the statistic that fills a column's gaps.
type Strategy int

// The strategies.
const (
	Mean Strategy = iota
	Median
	// Given is that of a model whose values were found elsewhere, such as scikit-learn's
	// most frequent ones. Fit does not take it.
	Given
)

var strategies = enum.New[Strategy]("strategy", "mean", "median", "given")

// String returns the strategy's name.
func (s Strategy) String() string { return strategies.String(s) }

// MarshalText implements encoding.TextMarshaler.
func (s Strategy) MarshalText() ([]byte, error) { return strategies.Marshal(s) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Strategy) UnmarshalText(text []byte) error { return strategies.Unmarshal(s, text) }

// Config controls [Fit]. The zero value fills with the mean.
type Config struct {
	Strategy Strategy
	Memory   int64 // bytes of columns that the median may copy at once, or one column; 0 means 256 MiB
}

var errNoValues = fmt.Errorf("%w: the column has no value to fill its gaps with", matrix.ErrData)

func named(err error) error { return check.Named(kind, err) }

// Fit finds the statistic of each column. A column with no value is an error.
func Fit[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	_, _, err := check.Data(x, 1)
	if err = cmp.Or(strategies.Check(config.Strategy), err); err != nil {
		return nil, named(err)
	}
	if config.Strategy == Given {
		return nil, named(setting.Errorf("%w: {Strategy} is given, want mean or median", matrix.ErrConfig))
	}
	if config.Memory < 0 {
		return nil, named(setting.Errorf("%w: {Memory} is %d, want 0 or more", matrix.ErrConfig, config.Memory))
	}
	columns, err := summarize(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	rows, _ := x.Dims()
	m := &Model[T]{strategy: config.Strategy, statistics: make([]float64, len(columns))}
	for j, c := range columns {
		if c.missing == rows {
			return nil, named(&matrix.CellError{Col: j, Value: math.NaN(), Err: errNoValues})
		}
		m.statistics[j] = c.mean(rows)
	}
	if config.Strategy == Median {
		if err := medians(ctx, m.statistics, x, columns, cmp.Or(config.Memory, 256<<20)); err != nil {
			return nil, named(err)
		}
	}
	return m, nil
}

// summary describes a column's stored entries. Its sum is of differences from the first,
// so that a constant column gets exactly its constant, and is scaled so as not to overflow.
type summary struct {
	stored, missing int
	first, sum      float64
}

const sumScale = 0x1p-64

func (c summary) zeros(rows int) int { return rows - c.stored - c.missing }

func (c summary) mean(rows int) float64 {
	first := c.first * sumScale
	return (first + (c.sum-float64(c.zeros(rows))*first)/float64(rows-c.missing)) / sumScale
}

// eachRow visits the stored entries of each row. indices is nil for a dense row.
func eachRow[T matrix.Float](ctx context.Context, x matrix.Source[T], visit func(i int, indices []uint32, values []T) error) error {
	var row []T
	return matrix.Chunks(x, 4096).Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		rows, cols := block.Dims()
		for i := range rows {
			var indices []uint32
			var values []T
			switch block := block.(type) {
			case *sparse.CSR[T]:
				indices, values = block.Row(i)
			case *matrix.Dense[T]:
				values = block.Row(i)
			default:
				row = slices.Grow(row[:0], cols)[:cols]
				block.CopyRow(row, i)
				values = row
			}
			if err := visit(first+i, indices, values); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

func summarize[T matrix.Float](ctx context.Context, x matrix.Source[T]) ([]summary, error) {
	_, cols := x.Dims()
	columns := make([]summary, cols)
	return columns, eachRow(ctx, x, func(i int, indices []uint32, values []T) error {
		for j, stored := range values {
			if indices != nil {
				j = int(indices[j])
			}
			c, v := &columns[j], float64(stored)
			switch {
			case math.IsNaN(v):
				c.missing++
				continue
			case math.IsInf(v, 0):
				return &matrix.CellError{Row: i, Col: j, Value: v, Err: matrix.ErrNotFinite}
			case c.stored == 0:
				c.first = v
			}
			c.stored, c.sum = c.stored+1, c.sum+(v*sumScale-c.first*sumScale)
		}
		return nil
	})
}

// medians sets dst to the median of each column.
func medians[T matrix.Float](ctx context.Context, dst []float64, x matrix.Source[T], columns []summary, memory int64) error {
	rows, cols := x.Dims()
	for lo, hi := 0, 0; lo < cols; lo = hi {
		var group [][]T
		for left := memory / 8; hi < cols && (hi == lo || int64(columns[hi].stored) <= left); hi++ {
			group, left = append(group, make([]T, 0, columns[hi].stored)), left-int64(columns[hi].stored)
		}
		err := eachRow(ctx, x, func(_ int, indices []uint32, values []T) error {
			for j, v := range values {
				if indices != nil {
					j = int(indices[j])
				}
				if j >= lo && j < hi && !math.IsNaN(float64(v)) {
					group[j-lo] = append(group[j-lo], v)
				}
			}
			return nil
		})
		if err == nil {
			err = parallel.For(ctx, len(group), func(_, k int) error {
				dst[lo+k] = median(group[k], columns[lo+k].zeros(rows))
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// median returns the median of values and so many more zeros. It reorders values.
func median[T matrix.Float](values []T, zeros int) float64 {
	negative := 0
	if zeros > 0 {
		negative = partition(values, 0)
	}
	at := func(rank int) float64 {
		switch {
		case rank < negative:
			return float64(nthSmallest(values, rank))
		case rank < negative+zeros:
			return 0
		}
		return float64(nthSmallest(values, rank-zeros))
	}
	n := len(values) + zeros
	if n%2 == 1 {
		return at(n / 2)
	}
	return at(n/2-1)/2 + at(n/2)/2
}

// nthSmallest is quickselect. After too many steps, as among equal values, it sorts what is left.
func nthSmallest[T matrix.Float](values []T, rank int) T {
	for steps := 2 * bits.Len(uint(len(values))); steps > 0 && len(values) > 16; steps-- {
		a, b, c := values[len(values)/4], values[len(values)/2], values[steps%len(values)]
		below := partition(values, max(min(a, b), min(max(a, b), c)))
		if rank < below {
			values = values[:below]
		} else {
			values, rank = values[below:], rank-below
		}
	}
	slices.Sort(values)
	return values[rank]
}

// partition moves the values below the pivot to the front, and returns their number.
// It always swaps, so that the comparison needs no branch.
func partition[T matrix.Float](values []T, pivot T) (below int) {
	for i, v := range values {
		values[i], values[below] = values[below], v
		step := 0
		if v < pivot {
			step = 1
		}
		below += step
	}
	return below
}
