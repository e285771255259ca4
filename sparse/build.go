package sparse

import (
	"cmp"
	"fmt"
	"slices"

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
		return m.sortedAndSummed(), nil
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

func (m *CSR[T]) sortedAndSummed() *CSR[T] {
	type entry struct {
		col   uint32
		value T
	}
	out := &CSR[T]{m.cols, make([]int64, len(m.offsets)), make([]uint32, 0, m.NNZ()), make([]T, 0, m.NNZ())}
	var row []entry
	for i := range m.Rows() {
		indices, values := m.Row(i)
		row = row[:0]
		for e, j := range indices {
			row = append(row, entry{j, values[e]})
		}
		slices.SortFunc(row, func(a, b entry) int { return cmp.Compare(a.col, b.col) })
		for e, entry := range row {
			if e > 0 && entry.col == row[e-1].col {
				out.values[len(out.values)-1] += entry.value
			} else {
				out.indices, out.values = append(out.indices, entry.col), append(out.values, entry.value)
			}
		}
		out.offsets[i+1] = int64(len(out.indices))
	}
	return out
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
	next := make([]int64, rows+2) // next[i+1] is where row i's next entry goes, and in the end its end
	for e, i := range is {
		if i < 0 || i >= rows || js[e] < 0 || js[e] >= cols {
			return nil, malformed("entry %d is in row %d, column %d of a %d×%d matrix", e, i, js[e], rows, cols)
		}
		next[i+2]++
	}
	for i := range rows {
		next[i+2] += next[i+1]
	}
	indices, byRow := make([]uint32, len(values)), make([]T, len(values))
	for e, i := range is {
		indices[next[i+1]], byRow[next[i+1]] = uint32(js[e]), values[e]
		next[i+1]++
	}
	return New(rows, cols, next[:rows+1], indices, byRow)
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
