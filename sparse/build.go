package sparse

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
)

// MaxCols is the most columns that a matrix can have.
const MaxCols = 1 << 32

// New returns the matrix whose row i holds values[offsets[i]:offsets[i+1]] in
// the columns indices[offsets[i]:offsets[i+1]], as in scipy's CSR format.
//
// It keeps the slices, which the caller must then leave unchanged. If a row is
// unsorted or repeats a column, it sorts and sums a copy instead.
func New[T matrix.Float](rows, cols int, offsets []int64, indices []uint32, values []T) (*CSR[T], error) {
	if err := checkShape(rows, cols); err != nil {
		return nil, err
	}
	switch {
	case len(offsets)-1 != rows:
		return nil, malformed("%d row offsets for %d rows, want one more than rows", len(offsets), rows)
	case len(indices) != len(values):
		return nil, malformed("%d column indices for %d values", len(indices), len(values))
	case offsets[0] != 0 || offsets[rows] != int64(len(values)):
		return nil, malformed("row offsets run from %d to %d, want 0 to %d", offsets[0], offsets[rows], len(values))
	}
	m, canonical := &CSR[T]{cols, offsets, indices, values}, true
	for i := range rows {
		if offsets[i+1] < offsets[i] || offsets[i+1] > offsets[rows] {
			return nil, malformed("row %d runs from entry %d to %d of %d", i, offsets[i], offsets[i+1], len(values))
		}
		previous := -1
		for _, j := range indices[offsets[i]:offsets[i+1]] {
			if int(j) >= cols {
				return nil, malformed("row %d has an entry in column %d of %d", i, j, cols)
			}
			if int(j) <= previous {
				canonical = false
			}
			previous = int(j)
		}
	}
	if !canonical {
		return sortedAndSummed(cols, spmm.Rows[T]{Offsets: slices.Clone(offsets), Indices: slices.Clone(indices), Values: slices.Clone(values)})
	}
	return m, nil
}

func checkShape(rows, cols int) error {
	switch {
	case rows < 0 || cols < 0:
		return fmt.Errorf("sparse: %w: %d×%d", matrix.ErrShape, rows, cols)
	case cols > MaxCols:
		return fmt.Errorf("sparse: %w: %d columns, and the limit is %d", matrix.ErrTooLarge, cols, MaxCols)
	}
	return matrix.CheckSize[float64](rows, 1)
}

func malformed(format string, args ...any) error {
	return fmt.Errorf("sparse: %w: %s", matrix.ErrData, fmt.Sprintf(format, args...))
}

// alone is the context of constructors, which take none and so borrow no threads.
func alone() context.Context { return parallel.WithLimit(context.Background(), 1) }

// sortedAndSummed makes a matrix of entries that it may change.
func sortedAndSummed[T matrix.Float](cols int, a spmm.Rows[T]) (*CSR[T], error) {
	if err := a.Sort(alone()); err != nil {
		return nil, err
	}
	var from, to int64
	for i, end := range a.Offsets[1:] {
		if end-from > MaxCols {
			return nil, fmt.Errorf("sparse: %w: row %d has %d entries, and the limit is %d", matrix.ErrTooLarge, i, end-from, MaxCols)
		}
		for first := to; from < end; from++ {
			if to > first && a.Indices[from] == a.Indices[to-1] {
				a.Values[to-1] += a.Values[from]
			} else {
				a.Indices[to], a.Values[to] = a.Indices[from], a.Values[from]
				to++
			}
		}
		a.Offsets[i+1] = to
	}
	return &CSR[T]{cols, a.Offsets, a.Indices[:to], a.Values[:to]}, nil
}

// FromTriplets returns the matrix with values[e] in row is[e] and column js[e],
// in any order. Values for the same cell are summed.
func FromTriplets[T matrix.Float](rows, cols int, is, js []int, values []T) (*CSR[T], error) {
	if err := checkShape(rows, cols); err != nil {
		return nil, err
	}
	if len(is) != len(values) || len(js) != len(values) {
		return nil, malformed("%d row indices and %d column indices for %d values", len(is), len(js), len(values))
	}
	for e, i := range is {
		if i < 0 || i >= rows || js[e] < 0 || js[e] >= cols {
			return nil, malformed("entry %d is in row %d, column %d of a %d×%d matrix", e, i, js[e], rows, cols)
		}
	}
	grouped, err := spmm.Group(alone(), rows, is, js, values)
	if err != nil {
		return nil, err
	}
	return sortedAndSummed(cols, grouped)
}

// FromDense returns the entries of x that are not zero.
func FromDense[T matrix.Float](x *matrix.Dense[T]) *CSR[T] {
	m := &CSR[T]{cols: x.Cols(), offsets: make([]int64, x.Rows()+1)}
	for i := range x.Rows() {
		for j, v := range x.Row(i) {
			if v != 0 {
				m.indices, m.values = append(m.indices, uint32(j)), append(m.values, v)
			}
		}
		m.offsets[i+1] = int64(len(m.indices))
	}
	return m
}
