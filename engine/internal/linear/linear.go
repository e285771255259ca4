// Package linear is the map z = (x - mean)·W·scale that PCA, truncated SVD, LDA
// and random projection share, and the rule that fixes the signs of W.
package linear

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/engine/internal/columns"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/sparse"
)

// Map is an immutable affine map of rows. Its errors lack the model's name.
type Map[T matrix.Float] struct {
	weights *matrix.Dense[T] // in × out: a row for each input column, as sparse rows want it
	mean    []float64
	scale   []float64

	centring *columns.Map[T] // nil without a mean

	center  []T // the mean as near as T can hold it
	rest    []T // (mean - center)·W
	offset  []T // mean·W, for rows that are not centred first
	factors []T // scale

	cancelsBelow float64   // the size of scores that have lost too many digits to the offset
	exactOffset  []twofold // -mean·W, found on first use
	findExact    sync.Once
}

// New returns the map with the given in × out weights, which it keeps. mean, one
// for each input column, and scale, one for each output column, may be nil.
func New[T matrix.Float](weights *matrix.Dense[T], mean, scale []float64) *Map[T] {
	m := &Map[T]{weights: weights, mean: mean, scale: scale, factors: linalg.Vector[T](scale)}
	if mean == nil {
		return m
	}
	m.center, m.centring = linalg.Vector[T](mean), columns.New[T](mean, slices.Repeat([]float64{1}, len(mean)), false)
	lossAllowed := 0x1p-12
	if simd.Single[T]() {
		lossAllowed = 0x1p-6
	}
	offset, rest, row := make([]float64, weights.Cols()), make([]float64, weights.Cols()), make([]float64, weights.Cols())
	for j, mu := range mean {
		simd.Convert(row, weights.Row(j))
		simd.Axpy(offset, mu, row)
		m.cancelsBelow = max(m.cancelsBelow, math.Abs(mu)*simd.MaxAbs(row)*lossAllowed)
		if lost := mu - float64(m.center[j]); lost != 0 {
			simd.Axpy(rest, lost, row)
		}
	}
	m.offset, m.rest = linalg.Vector[T](offset), linalg.Vector[T](rest)
	return m
}

// Dims returns the numbers of input and output columns.
func (m *Map[T]) Dims() (in, out int) { return m.weights.Dims() }

// Weights returns a view of the in × out weights.
func (m *Map[T]) Weights() *matrix.Dense[T] { return m.weights }

// Components returns a copy of the weights with one output column in each row.
func (m *Map[T]) Components() *matrix.Dense[T] { return m.weights.Transpose() }

// Mean returns a copy of the mean, or nil.
func (m *Map[T]) Mean() []float64 { return slices.Clone(m.mean) }

// Scale returns a copy of the output's scale, or nil.
func (m *Map[T]) Scale() []float64 { return slices.Clone(m.scale) }

// Transform maps the rows of x.
func (m *Map[T]) Transform(ctx context.Context, x matrix.Source[T]) (*matrix.Dense[T], error) {
	in, out := m.Dims()
	if err := check.Width(x, in); err != nil {
		return nil, err
	}
	rows, _ := x.Dims()
	z, err := matrix.Allocate[T](rows, out)
	if err != nil {
		return nil, err
	}
	err = matrix.Visit(ctx, x, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		return m.TransformInto(ctx, z.Slice(first, first+n, 0, out), block)
	})
	if err != nil {
		return nil, err
	}
	return z, nil
}

// TransformInto maps the rows of x into dst.
func (m *Map[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	in, out := m.Dims()
	if err := check.Width(x, in); err != nil {
		return err
	}
	rows, _ := x.Dims()
	if err := check.Destination(dst, rows, out); err != nil {
		return err
	}
	if dense, ok := x.(*matrix.Dense[T]); ok {
		return m.transformDense(ctx, dst, dense)
	}
	csr, ok := x.(*sparse.CSR[T])
	if !ok { // a Matrix of the caller's own
		dense, err := matrix.Collect(ctx, x)
		if err != nil {
			return err
		}
		return m.transformDense(ctx, dst, dense)
	}
	if _, err := x.MaxAbs(ctx); err != nil {
		return err
	}
	if err := x.Mul(ctx, dst, m.weights); err != nil || m.mean == nil && m.scale == nil {
		return err
	}
	return parallel.Each(ctx, rows, out, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			indices, values := csr.Row(i)
			m.finishSparse(dst.Row(i), indices, values)
		}
	})
}

// transformDense checks, centres and multiplies one tile at a time, so that x is
// read from memory once and an offset costs no digits.
func (m *Map[T]) transformDense(ctx context.Context, dst, x *matrix.Dense[T]) error {
	rows, in := x.Dims()
	out := dst.Cols()
	tileRows := max(min(4*out, 384, rows/parallel.Workers(ctx)+1), 1<<13/in, 1)
	return parallel.Ranges(ctx, rows, tileRows, func(_, lo, hi int) error {
		tile, z := x.Raw().Slice(lo, hi, 0, in), dst.Raw().Slice(lo, hi, 0, out)
		var err error
		if m.centring == nil {
			_, err = matrix.FromRaw(tile).MaxAbs(ctx)
		} else {
			scratch := tilePool.Get().(*[]float64)
			defer tilePool.Put(scratch)
			*scratch = slices.Grow((*scratch)[:0], tile.Rows*in)[:tile.Rows*in]
			centred := native.Mat[T]{Rows: tile.Rows, Cols: in, Stride: in, Data: simd.Reinterpret[T](*scratch)}
			tile, err = centred, m.centring.Tile(centred, tile)
		}
		if cell, ok := errors.AsType[*matrix.CellError](err); ok {
			cell.Row += lo
		}
		if err != nil {
			return err
		}
		native.Gemm(false, false, 1, tile, m.weights.Raw(), 0, z)
		for i := 0; i < z.Rows && m.scale != nil; i++ {
			simd.Multiply(z.Row(i), m.factors)
		}
		return nil
	})
}

var tilePool = sync.Pool{New: func() any { return new([]float64) }}

// TransformRow maps one row into dst, which must not overlap it. It does not allocate.
func (m *Map[T]) TransformRow(dst, row []T) error {
	in, out := m.Dims()
	if err := check.Row(dst, row, in, out); err != nil {
		return err
	}
	clear(dst)
	weights := m.weights.Raw()
	for j, v := range row {
		if m.mean != nil {
			v -= m.center[j]
		}
		if v != 0 {
			simd.Axpy(dst, v, weights.Row(j))
		}
	}
	simd.Axpy(dst, -1, m.rest)
	simd.Multiply(dst, m.factors)
	return nil
}

// TransformEntries is TransformRow for a sparse row, whose entries may be in any order.
func (m *Map[T]) TransformEntries(dst []T, indices []uint32, values []T) error {
	in, out := m.Dims()
	if err := check.Entries(dst, indices, values, in, out); err != nil {
		return err
	}
	weights, offsets := m.weights.Raw(), [2]int64{0, int64(len(indices))}
	simd.Gather(dst, out, simd.Rows[T]{Offsets: offsets[:], Indices: indices, Values: values}, weights.Data, weights.Stride, out)
	m.finishSparse(dst, indices, values)
	return nil
}

// Inverse maps scores back, for weights whose columns are orthonormal.
func (m *Map[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	in, out := m.Dims()
	if err := check.Rows(ctx, z, out); err != nil {
		return nil, err
	}
	x, err := matrix.Allocate[T](z.Rows(), in)
	if err != nil {
		return nil, err
	}
	if m.scale != nil {
		undo := make([]float64, out)
		for c, s := range m.scale {
			if s != 0 {
				undo[c] = 1 / s
			}
		}
		z = z.Clone()
		if err := linalg.ScaleColumns(ctx, z, undo); err != nil {
			return nil, err
		}
	}
	tileRows := max(min(384, z.Rows()/parallel.Workers(ctx)+1), parallel.Grain(in*out))
	return x, parallel.Ranges(ctx, z.Rows(), tileRows, func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			copy(x.Row(i), m.center)
		}
		native.Gemm(false, true, 1, z.Raw().Slice(lo, hi, 0, out), m.weights.Raw(), 1, x.Raw().Slice(lo, hi, 0, in))
		return nil
	})
}
