package forest

import (
	"cmp"
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Model is a fitted forest. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	classes     *labels.Classes
	trees       []tree
	importances []float64
	selected    []int
	gapsRight   []int32 // 1 for each node, of all trees, that sends NaN to the right; nil if NaN is an error
}

func (m *Model[T]) keep(count int) {
	if m.selected = m.allColumns(); count < len(m.selected) {
		m.selected = slices.Sorted(slices.Values(m.Top(count)))
	}
}

func (m *Model[T]) allColumns() []int {
	columns := make([]int, len(m.importances))
	for j := range columns {
		columns[j] = j
	}
	return columns
}

// Dims returns the numbers of columns that [Model.Transform] takes and keeps.
func (m *Model[T]) Dims() (in, out int) { return len(m.importances), len(m.selected) }

// Classes returns the classes, in the order that the other methods use.
func (m *Model[T]) Classes() *labels.Classes { return m.classes }

// Importances returns each column's share of the impurity removed. They sum to 1, unless no tree has a cut.
func (m *Model[T]) Importances() []float64 { return slices.Clone(m.importances) }

// Top returns up to n columns, the most important first.
func (m *Model[T]) Top(n int) []int {
	columns := m.allColumns()
	slices.SortFunc(columns, func(a, b int) int { return cmp.Or(cmp.Compare(m.importances[b], m.importances[a]), a-b) })
	return columns[:min(max(n, 0), len(columns))]
}

// Selected returns the columns that [Model.Transform] keeps, in ascending order.
func (m *Model[T]) Selected() []int { return slices.Clone(m.selected) }

// Transform returns the selected columns of x.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Model.Transform] into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	in, out := m.Dims()
	rows, _ := check.Dims(x)
	if err := cmp.Or(check.Rows(ctx, x, in), check.Destination(dst, rows, out)); err != nil {
		return named(err)
	}
	return named(parallel.Each(ctx, rows, out, func(lo, hi int) { m.pickRows(dst, x, lo, hi) }))
}

func (m *Model[T]) pickRows(dst *matrix.Dense[T], x matrix.Matrix[T], lo, hi int) {
	switch x := x.(type) {
	case *matrix.Dense[T]:
		for i := lo; i < hi; i++ {
			m.pick(dst.Row(i), x.Row(i))
		}
	case *sparse.CSR[T]:
		for i := lo; i < hi; i++ {
			clear(dst.Row(i))
			indices, values := x.Row(i)
			for e, j := range indices {
				if to, kept := slices.BinarySearch(m.selected, int(j)); kept {
					dst.Set(i, to, values[e])
				}
			}
		}
	default:
		row := make([]T, len(m.importances))
		for i := lo; i < hi; i++ {
			x.CopyRow(row, i)
			m.pick(dst.Row(i), row)
		}
	}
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
	if x, err = denseOrSparse(ctx, x); err != nil {
		return nil, err
	}
	whole := make([][]float32, parallel.Workers(ctx)) // for each worker, a row of zeros
	return shares, parallel.Ranges(ctx, rows, walkRows, func(worker, lo, hi int) error {
		own := linalg.Raw(shares.Slice(lo, hi, 0, shares.Cols()))
		if err := checkRange(ctx, x, lo, hi); err != nil { // which also brings the rows into the cache
			if m.TakesMissing() {
				err = m.voteWithGaps(ctx, own, x, lo)
			}
			if err != nil {
				return err
			}
		} else if csr, ok := x.(*sparse.CSR[T]); ok {
			if whole[worker] == nil {
				whole[worker] = make([]float32, len(m.importances))
			}
			m.voteSparse(own, csr, lo, whole[worker])
		} else {
			m.voteDense(own, linalg.Raw(x.(*matrix.Dense[T])).Slice(lo, hi, 0, len(m.importances)))
		}
		for i := range own.Rows * own.Cols {
			own.Data[i] /= float64(len(m.trees))
		}
		return nil
	})
}

func (m *Model[T]) voteDense(votes backend.Mat[float64], rows backend.Mat[T]) {
	var leaves [walkRows]int32
	for _, t := range m.trees { // outermost, so that a tree stays in cache
		findLeaves(t, &leaves, rows)
		for i, at := range leaves[:rows.Rows] {
			t.vote(votes.Data[i*votes.Stride:], int(at))
		}
	}
}

// voteSparse spreads each row from first on over whole, and leaves zeros there again.
func (m *Model[T]) voteSparse(votes backend.Mat[float64], x *sparse.CSR[T], first int, whole []float32) {
	const treesAtOnce = 8 // that stay in cache
	for trees := range slices.Chunk(m.trees, treesAtOnce) {
		for i := range votes.Rows {
			indices, values := x.Row(first + i)
			for e, j := range indices {
				whole[j] = float32(values[e])
			}
			for _, t := range trees {
				t.vote(votes.Row(i), t.leaf(whole))
			}
			for _, j := range indices {
				whole[j] = 0
			}
		}
	}
}
