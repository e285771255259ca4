// Package linear is the map z = (x - mean)·W·scale that PCA, truncated SVD, LDA
// and random projection share, and the rule that fixes the signs of W.
package linear

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Map is an immutable affine map of rows. Its errors lack the model's name.
type Map[T matrix.Float] struct {
	weights *matrix.Dense[T] // in × out: a row for each input column, as sparse rows want it
	mean    []float64
	scale   []float64

	forward, back onDemand[T] // for dense rows

	center  []T // the mean as near as T can hold it
	rest    []T // (mean - center)·W
	offset  []T // mean·W, for rows that are not centred first
	factors []T // scale

	cancelsBelow float64   // the size of scores that have lost too many digits to the offset
	exactOffset  []twofold // -mean·W, found on first use
	findExact    sync.Once
}

// onDemand is a map that is laid out on first use.
type onDemand[T matrix.Float] struct {
	once   sync.Once
	affine *backend.Affine[T]
}

func (d *onDemand[T]) get(build func() *backend.Affine[T]) *backend.Affine[T] {
	d.once.Do(func() { d.affine = build() })
	return d.affine
}

// New returns the map with the given in × out weights, which it keeps. mean, one
// for each input column, and scale, one for each output column, may be nil.
func New[T matrix.Float](weights *matrix.Dense[T], mean, scale []float64) *Map[T] {
	m := &Map[T]{weights: weights, mean: mean, scale: scale, factors: linalg.Vector[T](scale)}
	if mean == nil {
		return m
	}
	m.center = linalg.Vector[T](mean)
	lossAllowed := 0x1p-12
	if vec.Single[T]() {
		lossAllowed = 0x1p-6
	}
	offset, rest, row := make([]float64, weights.Cols()), make([]float64, weights.Cols()), make([]float64, weights.Cols())
	for j, mu := range mean {
		vec.Convert(row, weights.Row(j))
		vec.Axpy(offset, mu, row)
		m.cancelsBelow = max(m.cancelsBelow, math.Abs(mu)*vec.MaxAbs(row)*lossAllowed)
		if lost := mu - float64(m.center[j]); lost != 0 {
			vec.Axpy(rest, lost, row)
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

// Scores returns the mapped rows of x as a Source, which computes them whenever it is read.
func (m *Map[T]) Scores(x matrix.Source[T]) matrix.Source[T] {
	return linalg.Mapped(x, m.weights.Cols(), m.TransformInto)
}

// TransformInto maps the rows of x into dst.
func (m *Map[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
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
	return parallel.Each(ctx, dst.Rows(), dst.Cols(), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			indices, values := csr.Row(i)
			m.finishSparse(dst.Row(i), indices, values)
		}
	})
}

// transformDense centres each block before it multiplies, so that an offset costs no
// digits. A value that is not finite spoils its row's scores, which are fewer to check.
func (m *Map[T]) transformDense(ctx context.Context, dst, x *matrix.Dense[T]) error {
	return m.forward.get(m.newForward).Apply(ctx, linalg.Raw(dst), linalg.Raw(x), func(lo, hi int) error {
		if _, spoilt := dst.RowRange(lo, hi).MaxAbs(ctx); spoilt == nil {
			return nil
		}
		_, err := x.RowRange(lo, hi).MaxAbs(ctx)
		if cell, ok := errors.AsType[*matrix.CellError](err); ok {
			cell.Row += lo
		}
		return err
	})
}

func (m *Map[T]) newForward() *backend.Affine[T] {
	bias := make([]T, len(m.rest))
	vec.Axpy(bias, -1, m.rest)
	vec.Multiply(bias, m.factors[:min(len(bias), len(m.factors))])
	return backend.NewAffine(m.center, m.scaledWeights(m.factors), false, bias)
}

func (m *Map[T]) newBack() *backend.Affine[T] {
	return backend.NewAffine(nil, m.scaledWeights(linalg.Vector[T](moments.Reciprocals(m.scale))), true, m.center)
}

// scaledWeights returns the weights with column c times factors[c], if there are any.
func (m *Map[T]) scaledWeights(factors []T) backend.Mat[T] {
	if len(factors) == 0 {
		return linalg.Raw(m.weights)
	}
	scaled := m.weights.Clone()
	for j := range scaled.Rows() {
		vec.Multiply(scaled.Row(j), factors)
	}
	return linalg.Raw(scaled)
}

// TransformRow maps one row into dst, which must not overlap it. It does not allocate.
func (m *Map[T]) TransformRow(dst, row []T) error {
	in, out := m.Dims()
	if err := check.Row(dst, row, in, out); err != nil {
		return err
	}
	clear(dst)
	weights, stride := m.weights.Data()
	vec.AddRows(dst, row, m.center, weights, stride)
	vec.Axpy(dst, -1, m.rest)
	vec.Multiply(dst, m.factors)
	return nil
}

// TransformEntries is TransformRow for a sparse row, whose entries may be in any order.
func (m *Map[T]) TransformEntries(dst []T, indices []uint32, values []T) error {
	in, out := m.Dims()
	if err := check.Entries(dst, indices, values, in, out); err != nil {
		return err
	}
	offsets := [2]int64{0, int64(len(indices))}
	row := spmm.Rows[T]{Offsets: offsets[:], Indices: indices, Values: values}
	row.Gather(backend.Mat[T]{Rows: 1, Cols: out, Stride: out, Data: dst}, linalg.Raw(m.weights))
	m.finishSparse(dst, indices, values)
	return nil
}

// InverseInto sets dst = (z/scale)·Wᵀ + mean, which maps scores back if W's columns are orthonormal.
func (m *Map[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	if err := check.Into(dst, z, check.Backward(m.Dims)); err != nil {
		return err
	}
	if _, err := z.MaxAbs(ctx); err != nil {
		return err
	}
	return m.back.get(m.newBack).Apply(ctx, linalg.Raw(dst), linalg.Raw(z), nil)
}
