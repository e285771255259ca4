// Package columns is the map (x - shift)·factor, with a shift and a factor for
// each column, on rows, dense and sparse matrices, and streams.
package columns

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// runLength is about how many values of narrow, adjacent rows are mapped at once.
const runLength = 256

// Map is immutable. Its callers check shapes. It refuses an infinity, and NaN
// too unless it was made to pass that through.
type Map[T matrix.Float] struct {
	cols          int
	shift, factor []float64 // repeated for a run of rows
	shifts        bool      // whether any shift is not zero
	passNaN       bool
}

// New returns the map with the given shifts and factors.
func New[T matrix.Float](shift, factor []float64, passNaN bool) *Map[T] {
	m := &Map[T]{len(shift), shift, factor, vec.MaxAbs(shift) != 0, passNaN}
	if run := runLength / len(shift); run > 1 {
		m.shift, m.factor = slices.Repeat(shift, run), slices.Repeat(factor, run)
	}
	return m
}

// Row maps one row, without allocating. dst may be row.
func (m *Map[T]) Row(dst, row []T) error { return m.run(dst, row, 0) }

// run maps adjacent rows, of which the first has the given index.
func (m *Map[T]) run(dst, rows []T, first int) error {
	if vec.Standardize(dst, rows, m.shift, m.factor) {
		return nil
	}
	for at, v := range dst[:len(rows)] { // the output, since it may have replaced the input
		if m.refuses(v) {
			return &matrix.CellError{Row: first + at/m.cols, Col: at % m.cols, Value: float64(rows[at]), Err: matrix.ErrNotFinite}
		}
	}
	return nil
}

func (m *Map[T]) refuses(v T) bool {
	return math.IsInf(float64(v), 0) || !m.passNaN && math.IsNaN(float64(v))
}

// Tile maps the rows of x into dst, which may be x, on the calling goroutine.
func (m *Map[T]) Tile(dst, x backend.Mat[T]) error { return m.tile(dst, x, 0, x.Rows) }

func (m *Map[T]) tile(dst, x backend.Mat[T], lo, hi int) error {
	step := 1
	if x.Stride == m.cols && dst.Stride == m.cols {
		step = len(m.shift) / m.cols
	}
	for ; lo < hi; lo += step {
		if err := m.run(dst.Data[lo*dst.Stride:], x.Data[lo*x.Stride:][:min(step, hi-lo)*m.cols], lo); err != nil {
			return err
		}
	}
	return nil
}

// Into maps the rows of x into dst, which may be x.
func (m *Map[T]) Into(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	// Tasks of a huge page or more, or two workers would wait on one page fault.
	return parallel.Ranges(ctx, dst.Rows(), 4*parallel.Grain(m.cols), func(_, lo, hi int) error {
		if dense, ok := x.(*matrix.Dense[T]); ok {
			return m.tile(linalg.Raw(dst), linalg.Raw(dense), lo, hi)
		}
		for i := lo; i < hi; i++ {
			x.CopyRow(dst.Row(i), i)
			if err := m.run(dst.Row(i), dst.Row(i), i); err != nil {
				return err
			}
		}
		return nil
	})
}

// Sparse maps x and keeps it sparse, but for the columns that have a shift.
func (m *Map[T]) Sparse(ctx context.Context, x *sparse.CSR[T]) (*sparse.CSR[T], error) {
	x, err := m.storeShifted(x)
	if err != nil {
		return nil, err
	}
	offsets, indices, values := x.Raw()
	mapped := memory.Make[T](len(values))
	err = parallel.Ranges(ctx, len(values), parallel.Grain(2), func(_, lo, hi int) error {
		if m.entries(mapped[lo:hi], indices[lo:hi], values[lo:hi]); matrix.FirstNotFinite(values[lo:hi]) < 0 {
			return nil
		}
		e := slices.IndexFunc(values[lo:hi], m.refuses)
		if e < 0 {
			return nil
		}
		row, _ := slices.BinarySearch(offsets, int64(lo+e+1))
		return &matrix.CellError{Row: row - 1, Col: int(indices[lo+e]), Value: float64(values[lo+e]), Err: matrix.ErrNotFinite}
	})
	if err != nil {
		return nil, err
	}
	return sparse.WithValues(x, mapped), nil
}

func (m *Map[T]) entries(dst []T, indices []uint32, values []T) {
	dst, values, shift, factor := dst[:len(indices)], values[:len(indices)], m.shift, m.factor
	if !m.shifts {
		for e, j := range indices {
			dst[e] = T(float64(values[e]) * factor[j])
		}
		return
	}
	for e, j := range indices {
		dst[e] = T((float64(values[e]) - shift[j]) * factor[j])
	}
}

// storeShifted returns x with its zeros stored in every column that has a shift.
func (m *Map[T]) storeShifted(x *sparse.CSR[T]) (*sparse.CSR[T], error) {
	if !m.shifts {
		return x, nil
	}
	var shifted []uint32
	for j, shift := range m.shift[:m.cols] {
		if shift != 0 {
			shifted = append(shifted, uint32(j))
		}
	}
	offsets, indices, values := make([]int64, 1, x.Rows()+1), make([]uint32, 0, x.NNZ()), make([]T, 0, x.NNZ())
	for i := range x.Rows() {
		js, vs := x.Row(i)
		for _, j := range shifted {
			at, stored := slices.BinarySearch(js, j)
			indices, values = append(indices, js[:at]...), append(values, vs[:at]...)
			if js, vs = js[at:], vs[at:]; !stored {
				indices, values = append(indices, j), append(values, 0)
			}
		}
		indices, values = append(indices, js...), append(values, vs...)
		offsets = append(offsets, int64(len(indices)))
	}
	return sparse.New(x.Rows(), m.cols, offsets, indices, values)
}
