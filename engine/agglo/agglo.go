// Package agglo reduces columns by merging those that are alike. It clusters the
// d columns bottom-up, and pools each cluster's values into one output column.
//
// Without connectivity a fit on n rows takes O(nd²) time and O(d²) memory beside a
// transposed copy of the data. With it, memory grows only with the data and the
// edges. On a grid, Ward and single linkage then take about O(nd + d log d) time.
// Complete and average linkage are defined by all pairs of columns, and so still
// take O(nd²) unless the tree stops early.
//
// Reference: Müllner, "Modern hierarchical, agglomerative clustering algorithms",
// arXiv:1109.2378, 2011.
package agglo

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// Config controls Fit. The zero value averages two clusters found by Ward linkage.
type Config struct {
	Components int // the number of clusters; 0 means 2, unless Threshold is set
	// Threshold, in place of Components, undoes as many of the last merges as are
	// that high or higher.
	Threshold float64
	Linkage   Linkage
	Metric    pairwise.Metric
	Pooling   Pooling
	// Connectivity, a d×d matrix such as [Grid] makes, lets two clusters merge only if
	// an entry that is not zero links them, in either direction.
	Connectivity matrix.Matrix[float64] `json:"-"`
}

func (c Config) resolve(cols int) (Config, error) {
	_, metricErr := c.Metric.MarshalText()
	if err := cmp.Or(linkages.Check(c.Linkage), poolings.Check(c.Pooling), metricErr); err != nil {
		return c, err
	}
	if c.Threshold == 0 {
		c.Components = cmp.Or(c.Components, min(2, cols))
	}
	switch {
	case !(c.Threshold >= 0):
		return c, setting.Errorf("%w: {Threshold} is %g, want 0 or more", matrix.ErrConfig, c.Threshold)
	case c.Threshold > 0 && c.Components != 0:
		return c, setting.Errorf("%w: {Threshold} chooses {Components}, so set only one of them", matrix.ErrConfig)
	case c.Components < 0 || c.Components > cols:
		return c, setting.Errorf("%w: {Components} is %d, want 1 to %d clusters, since the data has %[3]d columns", matrix.ErrConfig, c.Components, cols)
	case c.Metric == pairwise.Dot:
		return c, setting.Errorf("%w: {Metric} is dot, which is not a distance", matrix.ErrConfig)
	case c.Linkage == Ward && c.Metric != pairwise.Euclidean:
		return c, setting.Errorf("%w: {Metric} is %s, but ward linkage takes only euclidean", matrix.ErrConfig, c.Metric)
	}
	return c, nil
}

// Fit clusters the columns of x.
func Fit[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], error) {
	m, err := fit(ctx, x, config)
	return m, named(err)
}

func fit[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], error) {
	rows, cols, err := check.Data(x, 1)
	if err != nil {
		return nil, err
	}
	if config, err = config.resolve(cols); err != nil {
		return nil, err
	}
	links, err := newGraph(config, cols)
	if err == nil && links == nil {
		err = checkFree[T](cols)
	}
	if err != nil {
		return nil, err
	}
	columns, scale, err := columnsOf(ctx, x, links != nil)
	if err != nil {
		return nil, err
	}
	if dense, ok := columns.(*matrix.Dense[T]); ok {
		defer memory.Release(linalg.Raw(dense).Data)
	}
	// scikit-learn's rule for leaving out the top of the tree, which its labels depend on.
	stopEarly := config.Connectivity != nil && float64(config.Components) >= max(100, 0.02*float64(cols))
	merges := cols - 1
	if stopEarly {
		merges = cols - config.Components
	}
	var tree []Merge
	if links == nil {
		tree, err = freeTree(ctx, columns, config)
	} else {
		tree, err = constrainedTree(ctx, columns.(*matrix.Dense[T]), links, config, merges)
	}
	if err != nil {
		return nil, err
	}
	tree = tree[:min(len(tree), merges)]
	clusters := cols - len(tree)
	for i := range tree {
		if tree[i].Height = unscale(tree[i].Height, scale, config.Metric); tree[i].Height >= config.Threshold {
			clusters++
		}
	}
	var labels []int
	if stopEarly {
		labels = labelRoots(tree, cols, roots(tree, cols))
	} else {
		labels = cut(tree, cols, cmp.Or(config.Components, clusters))
	}
	return newModel[T](settings{rows, config.Linkage, config.Metric, config.Pooling}, tree, labels), nil
}

// columnsOf returns Xᵀ/scale, where scale is 1 unless squares would leave T's range.
func columnsOf[T matrix.Float](ctx context.Context, x matrix.Matrix[T], needDense bool) (columns matrix.Matrix[T], scale float64, err error) {
	largest, err := x.MaxAbs(ctx)
	if err != nil {
		return nil, 0, err
	}
	var values []T
	if csr, ok := x.(*sparse.CSR[T]); ok && !needDense {
		if csr, err = csr.Transpose(ctx); err != nil {
			return nil, 0, err
		}
		_, _, values = csr.Raw() // of our own copy
		columns = csr
	} else {
		dense, err := transposed(ctx, x)
		if err != nil {
			return nil, 0, err
		}
		columns, values = dense, linalg.Raw(dense).Data
	}
	if largest == 0 || 0x1p-30 < largest && largest < 0x1p30 {
		return columns, 1, nil
	}
	scale = math.Ldexp(1, math.Ilogb(largest))
	for i, v := range values {
		values[i] = T(float64(v) / scale)
	}
	return columns, scale, nil
}

func transposed[T matrix.Float](ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	rows, cols := x.Dims()
	t, err := matrix.Allocate[T](cols, rows)
	if err != nil {
		return nil, err
	}
	if dense, ok := x.(*matrix.Dense[T]); ok {
		// A strip of columns fills its own pages, and reads whole cache lines.
		return t, parallel.Ranges(ctx, cols, max(64, parallel.Grain(rows)), func(_, lo, hi int) error {
			backend.Transpose(linalg.Raw(t).Slice(lo, hi, 0, rows), linalg.Raw(dense).Slice(0, rows, lo, hi))
			return nil
		})
	}
	row := make([]T, cols)
	for i := 0; i < rows && ctx.Err() == nil; i++ {
		x.CopyRow(row, i)
		for j, v := range row {
			if v != 0 {
				t.Set(j, i, v)
			}
		}
	}
	return t, ctx.Err()
}

func unscale(height, scale float64, metric pairwise.Metric) float64 {
	if metric == pairwise.Cosine {
		return height
	}
	if metric == pairwise.SquaredEuclidean {
		height *= scale
	}
	return min(height*scale, math.MaxFloat64)
}

func named(err error) error { return check.Named("agglo", err) }
