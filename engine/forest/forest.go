// Package forest is a random-forest classifier that also ranks the columns, and
// keeps the most important ones when used as a transformer.
//
// Each tree grows on a bootstrap sample until its leaves are pure, and takes at
// each node the cut with the least Gini impurity among √d random columns. A
// column's importance is the impurity that its cuts remove. For the same seed the
// trees are scikit-learn's.
//
// A tree of n rows and depth h takes O(√d·n·h) time and O(n + d) memory. On dense
// data h grows as log n. On sparse data it can near n, but a cut reads only the
// stored entries of its columns. The trees grow in parallel, on one transposed
// float32 copy of the data, which is sparse if the data is.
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
	if known.Len() > maxClasses {
		return nil, fmt.Errorf("%w: %d classes, want at most %d", matrix.ErrTooLarge, known.Len(), maxClasses)
	}
	columns, err := columnsOf(ctx, x)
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
	err = parallel.For(ctx, len(m.trees), func(_, i int) (err error) {
		m.trees[i], credits[i], err = growTree(ctx, columns, cols, codes, known.Len(), seeds[i])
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
