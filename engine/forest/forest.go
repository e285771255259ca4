// Package forest is a random-forest classifier that also ranks the columns, and
// keeps the most important ones when used as a transformer.
//
// Each tree grows on a bootstrap sample until its leaves are pure, and takes at
// each node the cut with the least Gini impurity among √d random columns. A
// column's importance is the impurity that its cuts remove. The trees grow in
// parallel, each in about O(√d·n·log n) time, on one dense float32 copy of the
// data. For the same seed they are scikit-learn's trees.
//
// Reference: Breiman, "Random Forests", Machine Learning 45, 2001.
package forest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/work"
)

// Config controls [Fit]. The zero value is scikit-learn's forest.
type Config struct {
	Trees      int // 0 means 100
	Components int // how many of the most important columns Transform keeps; 0 means all
	Seed       uint32
}

const maxTrees = 1_000_000

// Fit returns the forest of the rows of x, whose classes are y.
func Fit[T matrix.Float, L cmp.Ordered](ctx context.Context, x matrix.Matrix[T], y []L, config Config) (*Model[T], error) {
	m, err := fit(ctx, x, y, config)
	return m, named(err)
}

func named(err error) error { return check.Named("forest", err) }

func fit[T matrix.Float, L cmp.Ordered](ctx context.Context, x matrix.Matrix[T], y []L, config Config) (*Model[T], error) {
	rows, cols, err := check.Data(x, 2)
	switch {
	case err != nil:
		return nil, err
	case config.Trees < 0 || config.Trees > maxTrees:
		return nil, fmt.Errorf("%w: Trees is %d, want 0 to %d", matrix.ErrConfig, config.Trees, maxTrees)
	case config.Components < 0 || config.Components > cols:
		return nil, fmt.Errorf("%w: Components is %d, want 0 to %d", matrix.ErrConfig, config.Components, cols)
	case max(rows, cols) > math.MaxInt32/2:
		return nil, fmt.Errorf("%w: %d×%d, want at most 2³⁰ rows and columns", matrix.ErrTooLarge, rows, cols)
	}
	known, codes, err := classes.Code(y, rows)
	if err != nil {
		return nil, err
	}
	columns, err := transposed(ctx, x)
	if err != nil {
		return nil, err
	}
	m := &Model[T]{classes: known, trees: make([]tree, cmp.Or(config.Trees, 100)), importances: make([]float64, cols)}
	rng, seeds := nprand.New(config.Seed), make([]uint32, len(m.trees))
	for i := range seeds {
		seeds[i] = uint32(rng.IntN(math.MaxInt32))
	}
	credits := make([][]credit, len(m.trees))
	var grown atomic.Int64
	err = parallel.For(ctx, len(m.trees), func(_, i int) error {
		g := newGrower(columns, codes, known.Len(), seeds[i])
		err := g.grow(ctx, g.samples, 0)
		m.trees[i], credits[i] = g.tree, g.credits
		work.Report(ctx, "growing trees", int(grown.Add(1)), len(m.trees))
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, ofTree := range credits {
		addShares(m.importances, ofTree)
	}
	if total := floats.Sum(m.importances); total > 0 {
		floats.Scale(1/total, m.importances)
	}
	m.keep(cmp.Or(config.Components, cols))
	return m, nil
}

// addShares adds to each column its share of one tree's credits.
func addShares(importances []float64, credits []credit) {
	var total float64
	for _, c := range credits {
		total += c.gain
	}
	for _, c := range credits {
		if total > 0 {
			importances[c.column] += c.gain / total
		}
	}
}

// transposed returns the columns of x as float32 rows.
func transposed[T matrix.Float](ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[float32], error) {
	rows, cols := x.Dims()
	columns, err := matrix.Allocate[float32](cols, rows)
	if err != nil {
		return nil, err
	}
	return columns, eachBlock(ctx, x, func(first int, block *matrix.Dense[float32]) {
		native.Transpose(columns.Raw().Slice(0, cols, first, first+block.Rows()), block.Raw())
	})
}

// eachBlock visits the rows of x in float32, in parallel.
func eachBlock[T matrix.Float](ctx context.Context, x matrix.Matrix[T], visit func(first int, block *matrix.Dense[float32])) error {
	rows, cols := x.Dims()
	return parallel.Ranges(ctx, rows, min(512, max(1, 1<<18/cols)), func(_, lo, hi int) error {
		block, row := matrix.New[float32](hi-lo, cols), make([]T, cols)
		for i := lo; i < hi; i++ {
			x.CopyRow(row, i)
			narrow := block.Row(i - lo)
			for j, v := range row {
				narrow[j] = float32(v) + 0 // -0 becomes 0, so that the two sort as one
			}
			if j := matrix.FirstNotFinite(narrow); j >= 0 {
				return &matrix.CellError{Row: i, Col: j, Value: float64(row[j]), Err: fmt.Errorf("%w in float32", matrix.ErrNotFinite)}
			}
		}
		visit(lo, block)
		return nil
	})
}
