package forest

import (
	"cmp"
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// Model is a fitted forest. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	classes     *labels.Classes
	trees       []tree
	importances []float64
	selected    []int
}

func (m *Model[T]) keep(columns int) { m.selected = slices.Sorted(slices.Values(m.Top(columns))) }

// Dims returns the numbers of columns that [Model.Transform] takes and keeps.
func (m *Model[T]) Dims() (in, out int) { return len(m.importances), len(m.selected) }

// Classes returns the classes, in the order that the other methods use.
func (m *Model[T]) Classes() *labels.Classes { return m.classes }

// Importances returns each column's share of the impurity removed. They sum to 1, unless no tree has a cut.
func (m *Model[T]) Importances() []float64 { return slices.Clone(m.importances) }

// Top returns up to n columns, the most important first.
func (m *Model[T]) Top(n int) []int {
	columns := make([]int, len(m.importances))
	for j := range columns {
		columns[j] = j
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(m.importances[b], m.importances[a]) })
	return columns[:min(max(n, 0), len(columns))]
}

// Selected returns the columns that [Model.Transform] keeps, in ascending order.
func (m *Model[T]) Selected() []int { return slices.Clone(m.selected) }

// Transform returns the selected columns of x.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	z, err := check.Transform(ctx, x, m.Dims, m.TransformInto)
	return z, named(err)
}

// TransformInto is [Model.Transform] into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	in, out := m.Dims()
	rows, _ := check.Dims(x)
	if err := cmp.Or(check.Rows(ctx, x, in), check.Destination(dst, rows, out)); err != nil {
		return named(err)
	}
	return named(parallel.Each(ctx, rows, in, func(lo, hi int) {
		row := make([]T, in)
		for i := lo; i < hi; i++ {
			x.CopyRow(row, i)
			m.pick(dst.Row(i), row)
		}
	}))
}

// TransformRow copies the selected entries of one row into dst. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if err := check.Row(dst, row, len(m.importances), len(m.selected)); err != nil {
		return named(err)
	}
	m.pick(dst, row)
	return nil
}

func (m *Model[T]) pick(dst, row []T) {
	for to, from := range m.selected {
		dst[to] = row[from]
	}
}

// Predict returns the likeliest class of each row, as a position in [Model.Classes].
// Like the fit, it takes every column.
func (m *Model[T]) Predict(ctx context.Context, x matrix.Matrix[T]) ([]int, error) {
	shares, err := m.vote(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	best, err := classes.Best(ctx, shares)
	return best, named(err)
}

// Probabilities returns each class's share of the trees' votes, for each row.
func (m *Model[T]) Probabilities(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	shares, err := m.vote(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	return linalg.As[T](shares), nil
}

func (m *Model[T]) vote(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[float64], error) {
	if err := check.Width(x, len(m.importances)); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	shares, err := matrix.Allocate[float64](rows, m.classes.Len())
	if err != nil {
		return nil, err
	}
	return shares, eachBlock(ctx, x, func(first int, block *matrix.Dense[float32]) {
		for _, t := range m.trees { // outermost, so that a tree stays in cache
			for i := range block.Rows() {
				t.vote(shares.Row(first+i), block.Row(i))
			}
		}
		for i := range block.Rows() {
			for class := range shares.Row(first + i) {
				shares.Row(first + i)[class] /= float64(len(m.trees))
			}
		}
	})
}

func (t tree) vote(votes []float64, row []float32) {
	at := 0
	for t[at].column >= 0 {
		if float64(row[t[at].column]) <= t[at].value {
			at++
		} else {
			at += int(t[at].skip)
		}
	}
	for more := true; more; at++ {
		votes[-1-t[at].column] += t[at].value
		more = t[at].skip > 0
	}
}
