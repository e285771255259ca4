// Package sparse holds the compressed sparse row matrix and its threaded
// products with dense blocks.
//
// A product with a block of w columns costs O(w) for each stored entry. Row
// offsets have 64 bits, so a matrix may hold more than 2³¹ entries; column
// indices have 32, so it may have up to 2³² columns.
package sparse

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// CSR is an immutable sparse matrix whose rows list their columns in ascending
// order, each at most once. Stored values may be zero.
type CSR[T matrix.Float] struct {
	cols    int
	offsets []int64 // row i is entries offsets[i] to offsets[i+1]; a view's do not start at 0
	indices []uint32
	values  []T
}

// Dims returns the numbers of rows and columns. A nil matrix has none.
func (m *CSR[T]) Dims() (rows, cols int) {
	if m == nil || m.offsets == nil {
		return 0, 0
	}
	return m.Rows(), m.cols
}

// Rows returns the number of rows.
func (m *CSR[T]) Rows() int { return len(m.offsets) - 1 }

// Cols returns the number of columns.
func (m *CSR[T]) Cols() int { return m.cols }

// NNZ returns the number of stored entries.
func (m *CSR[T]) NNZ() int { return int(m.offsets[m.Rows()] - m.offsets[0]) }

// Row returns the columns and values of row i. The caller must not change them.
func (m *CSR[T]) Row(i int) (indices []uint32, values []T) {
	lo, hi := m.offsets[i], m.offsets[i+1]
	return m.indices[lo:hi:hi], m.values[lo:hi:hi]
}

// At returns the entry in row i and column j.
func (m *CSR[T]) At(i, j int) T {
	indices, values := m.Row(i)
	if at, found := slices.BinarySearch(indices, uint32(j)); found {
		return values[at]
	}
	return 0
}

// Raw returns the arrays that [New] takes. The caller must not change them.
func (m *CSR[T]) Raw() (offsets []int64, indices []uint32, values []T) {
	offsets = m.offsets
	lo, hi := offsets[0], offsets[m.Rows()]
	if lo != 0 {
		offsets = make([]int64, len(m.offsets))
		for i, offset := range m.offsets {
			offsets[i] = offset - lo
		}
	}
	return offsets, m.indices[lo:hi:hi], m.values[lo:hi:hi]
}

// Slice returns a view of rows lo to hi-1.
func (m *CSR[T]) Slice(lo, hi int) *CSR[T] {
	return &CSR[T]{m.cols, m.offsets[lo : hi+1 : len(m.offsets)], m.indices, m.values}
}

// WithValues returns a matrix that shares m's pattern and holds the given values,
// in the order of [CSR.Raw]. It panics unless there is one for each stored entry.
func WithValues[U, T matrix.Float](m *CSR[T], values []U) *CSR[U] {
	if len(values) != m.NNZ() {
		panic("sparse: the values do not match the pattern")
	}
	offsets, indices, _ := m.Raw()
	return &CSR[U]{m.cols, offsets, indices, values}
}

// Convert returns m in precision U. The two share their pattern.
func Convert[U, T matrix.Float](m *CSR[T]) *CSR[U] {
	_, _, values := m.Raw()
	converted := memory.Make[U](len(values))
	vec.Convert(converted, values)
	return WithValues(m, converted)
}

// SelectRows returns a copy of the given rows, in that order.
func (m *CSR[T]) SelectRows(rows []int) *CSR[T] {
	selected := &CSR[T]{cols: m.cols, offsets: make([]int64, 1, len(rows)+1)}
	for _, i := range rows {
		indices, values := m.Row(i)
		selected.indices, selected.values = append(selected.indices, indices...), append(selected.values, values...)
		selected.offsets = append(selected.offsets, int64(len(selected.indices)))
	}
	return selected
}

// Blocks implements [matrix.Source].
func (m *CSR[T]) Blocks(_ context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	return visit(0, m)
}

// RowRange implements [matrix.Matrix]. The view is a *CSR.
func (m *CSR[T]) RowRange(lo, hi int) matrix.Matrix[T] { return m.Slice(lo, hi) }

// CopyRow implements [matrix.Matrix].
func (m *CSR[T]) CopyRow(dst []T, i int) {
	clear(dst[:m.cols])
	indices, values := m.Row(i)
	for e, j := range indices {
		dst[j] = values[e]
	}
}

// MaxAbs implements [matrix.Matrix].
func (m *CSR[T]) MaxAbs(ctx context.Context) (float64, error) {
	largest := float64(vec.MaxAbs(m.values[m.offsets[0]:m.offsets[m.Rows()]]))
	for i := 0; i < m.Rows() && math.IsNaN(largest); i++ {
		indices, values := m.Row(i)
		if e := matrix.FirstNotFinite(values); e >= 0 {
			return 0, &matrix.CellError{Row: i, Col: int(indices[e]), Value: float64(values[e]), Err: matrix.ErrNotFinite}
		}
	}
	return largest, ctx.Err()
}

// Part returns the bounds of one of parts runs of rows that are about equal in
// work: in entries, with each row counting as one more.
func (m *CSR[T]) Part(parts, part int) (lo, hi int) { return m.rows().Part(parts, part) }

// Transpose returns a transposed copy. m may have at most 2³² rows.
func (m *CSR[T]) Transpose(ctx context.Context) (*CSR[T], error) {
	if err := checkShape(m.cols, m.Rows()); err != nil {
		return nil, err
	}
	t := &CSR[T]{m.Rows(), make([]int64, m.cols+1), memory.Make[uint32](m.NNZ()), memory.Make[T](m.NNZ())}
	parts := spmm.SumParts(ctx, m.NNZ(), m.cols, 1)
	next, err := spmm.Places(ctx, t.offsets, parts, func(part int) []uint32 {
		lo, hi := m.Part(parts, part)
		return m.indices[m.offsets[lo]:m.offsets[hi]]
	})
	if err != nil {
		return nil, err
	}
	return t, parallel.For(ctx, len(next), func(_, part int) error {
		lo, hi := m.Part(len(next), part)
		at := next[part]
		for i := lo; i < hi; i++ {
			indices, values := m.Row(i)
			for e, j := range indices {
				t.indices[at[j]], t.values[at[j]] = uint32(i), values[e]
				at[j]++
			}
		}
		return nil
	})
}
