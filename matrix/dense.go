package matrix

import (
	"context"
	"fmt"
	"math"
	"slices"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Dense is a row-major matrix. Like a slice it may be a view of other memory,
// and indexing outside it panics.
type Dense[T Float] struct{ raw backend.Mat[T] }

// New returns a matrix of zeros. Use [Allocate] for a shape that comes from outside.
func New[T Float](rows, cols int) *Dense[T] { return &Dense[T]{backend.NewMat[T](rows, cols)} }

// Allocate is [New] with an error for a shape that the machine cannot hold.
func Allocate[T Float](rows, cols int) (*Dense[T], error) {
	if err := CheckSize[T](rows, cols); err != nil {
		return nil, err
	}
	return New[T](rows, cols), nil
}

// CheckSize returns an error unless a dense matrix of this shape fits in the
// machine's or the container's memory.
func CheckSize[T Float](rows, cols int) error {
	if rows < 0 || cols < 0 {
		return fmt.Errorf("%w: %d×%d", ErrShape, rows, cols)
	}
	need, have := float64(rows)*float64(cols)*float64(unsafe.Sizeof(T(0))), float64(memory.Limit())
	if need > have {
		return fmt.Errorf("%w: a %d×%d matrix takes %s, and memory is %s", ErrTooLarge, rows, cols, memory.Format(need), memory.Format(have))
	}
	return nil
}

// FromSlice returns a view of data, which holds the rows one after another.
func FromSlice[T Float](rows, cols int, data []T) (*Dense[T], error) {
	if rows < 0 || cols < 0 || float64(rows)*float64(cols) != float64(len(data)) {
		return nil, fmt.Errorf("%w: %d values for a %d×%d matrix", ErrShape, len(data), rows, cols)
	}
	return &Dense[T]{backend.Mat[T]{Rows: rows, Cols: cols, Stride: cols, Data: data}}, nil
}

// FromRows returns a copy of rows, which must be of one length.
func FromRows[T Float](rows [][]T) (*Dense[T], error) {
	if len(rows) == 0 {
		return New[T](0, 0), nil
	}
	for i, row := range rows {
		if len(row) != len(rows[0]) {
			return nil, fmt.Errorf("%w: row %d has %d values, and row 0 has %d", ErrShape, i, len(row), len(rows[0]))
		}
	}
	return FromSlice(len(rows), len(rows[0]), slices.Concat(rows...))
}

// View returns a view of data in which row i starts at i·stride. Like a slice
// expression it checks nothing in advance: use [FromSlice] for a shape that comes from outside.
func View[T Float](rows, cols, stride int, data []T) *Dense[T] {
	return &Dense[T]{backend.Mat[T]{Rows: rows, Cols: cols, Stride: stride, Data: data}}
}

// Data returns a view of the storage, in which row i starts at i·stride.
func (m *Dense[T]) Data() (data []T, stride int) { return m.raw.Data, m.raw.Stride }

// Dims returns the numbers of rows and columns. A nil matrix has none.
func (m *Dense[T]) Dims() (rows, cols int) {
	if m == nil {
		return 0, 0
	}
	return m.raw.Rows, m.raw.Cols
}

// Rows returns the number of rows.
func (m *Dense[T]) Rows() int { return m.raw.Rows }

// Cols returns the number of columns.
func (m *Dense[T]) Cols() int { return m.raw.Cols }

// Row returns a view of row i.
func (m *Dense[T]) Row(i int) []T { return m.raw.Row(i) }

// At returns the entry in row i and column j.
func (m *Dense[T]) At(i, j int) T { return m.raw.Row(i)[j] }

// Set sets the entry in row i and column j.
func (m *Dense[T]) Set(i, j int, v T) { m.raw.Row(i)[j] = v }

// Col returns a copy of column j.
func (m *Dense[T]) Col(j int) []T {
	col := make([]T, m.Rows())
	for i := range col {
		col[i] = m.At(i, j)
	}
	return col
}

// Slice returns a view of rows i0 to i1-1 and columns j0 to j1-1.
func (m *Dense[T]) Slice(i0, i1, j0, j1 int) *Dense[T] { return &Dense[T]{m.raw.Slice(i0, i1, j0, j1)} }

// Clone returns a copy.
func (m *Dense[T]) Clone() *Dense[T] { return Convert[T](m) }

// Convert returns a copy of m in precision U.
func Convert[U, T Float](m *Dense[T]) *Dense[U] {
	converted := New[U](m.Dims())
	backend.Copy(converted.raw, m.raw)
	return converted
}

// Transpose returns a transposed copy.
func (m *Dense[T]) Transpose() *Dense[T] {
	t := New[T](m.Cols(), m.Rows())
	backend.Transpose(t.raw, m.raw)
	return t
}

// SelectRows returns a copy of the given rows, in that order.
func (m *Dense[T]) SelectRows(rows []int) *Dense[T] {
	selected := New[T](len(rows), m.Cols())
	for to, from := range rows {
		copy(selected.Row(to), m.Row(from))
	}
	return selected
}

// Mul implements [Operator].
func (m *Dense[T]) Mul(ctx context.Context, dst, b *Dense[T]) error {
	if err := CheckProduct(m.Rows(), m.Cols(), dst, b); err != nil {
		return err
	}
	return backend.Multiply(ctx, false, false, 1, m.raw, b.raw, 0, dst.raw)
}

// MulTrans implements [Operator].
func (m *Dense[T]) MulTrans(ctx context.Context, dst, b *Dense[T]) error {
	if err := CheckProduct(m.Cols(), m.Rows(), dst, b); err != nil {
		return err
	}
	return backend.Multiply(ctx, true, false, 1, m.raw, b.raw, 0, dst.raw)
}

// Blocks implements [Source].
func (m *Dense[T]) Blocks(_ context.Context, visit func(first int, block Matrix[T]) error) error {
	return visit(0, m)
}

// RowRange implements [Matrix]. The view is a *Dense.
func (m *Dense[T]) RowRange(lo, hi int) Matrix[T] { return m.Slice(lo, hi, 0, m.Cols()) }

// CopyRow implements [Matrix].
func (m *Dense[T]) CopyRow(dst []T, i int) { copy(dst, m.Row(i)) }

// MaxAbs implements [Matrix].
func (m *Dense[T]) MaxAbs(ctx context.Context) (float64, error) {
	largest := make([]T, parallel.Workers(ctx))
	err := parallel.Ranges(ctx, m.Rows(), parallel.Grain(m.Cols()/4), func(worker, lo, hi int) error {
		block := m.raw.Slice(lo, hi, 0, m.Cols())
		var found T
		if block.Stride == block.Cols {
			found = vec.MaxAbs(block.Data)
		} else {
			for i := range block.Rows {
				found = max(found, vec.MaxAbs(block.Row(i)))
			}
		}
		largest[worker] = max(largest[worker], found)
		for i := lo; i < hi && math.IsNaN(float64(found)); i++ {
			if j := FirstNotFinite(m.Row(i)); j >= 0 {
				return &CellError{Row: i, Col: j, Value: float64(m.At(i, j)), Err: ErrNotFinite}
			}
		}
		return nil
	})
	return float64(slices.Max(largest)), err
}

// FirstNotFinite returns the index of the first NaN or infinity in x, or -1.
func FirstNotFinite[T Float](x []T) int {
	if !math.IsNaN(float64(vec.MaxAbs(x))) {
		return -1
	}
	return slices.IndexFunc(x, func(v T) bool { return math.IsNaN(float64(v * 0)) })
}
