package nmf

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/nnls"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

type rowScratch[T matrix.Float] struct {
	rowProblem
	products []T
	tiles    []float64
}

// mostSwept is the number of components up to which rows are first swept together, a tile at a time.
const mostSwept = 24

// Transform returns the W that fits x best while H is held. Each row is solved on
// its own and to full accuracy, under the model's loss, penalty and missing cells.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is Transform into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	x, err := m.observe(ctx, x)
	if err != nil {
		return named(err)
	}
	rows, _ := x.Dims()
	if err := check.Destination(dst, rows, m.basis.Cols()); err != nil {
		return named(err)
	}
	return named(m.solveRows(ctx, dst, x))
}

func (m *Model[T]) observe(ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[T], error) {
	if err := check.Width(x, m.basis.Rows()); err != nil {
		return nil, err
	}
	x, _, err := observe(ctx, x, m.summary.Missing, m.summary.Loss)
	return x, err
}

// solveRows is TransformInto for checked data.
func (m *Model[T]) solveRows(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	k := m.basis.Cols()
	return eachBlock(ctx, x, taskCount(x, 4*k), func(_, _, lo, hi int) {
		s := m.scratch.Get().(*rowScratch[T])
		defer m.scratch.Put(s)
		if m.gram.Data == nil {
			for i := lo; i < hi && ctx.Err() == nil; i++ {
				indices, values := cells(x, i)
				m.solveCells(s, dst.Row(i), indices, values)
			}
			return
		}
		products := growMat(&s.products, hi-lo, k)
		product(products, x, lo, hi, linalg.Raw(m.basis))
		for i := lo; i < hi && ctx.Err() == nil; i += nnls.TileRows[float64]() {
			end := min(hi, i+nnls.TileRows[float64]())
			m.solveTile(s, rowsOf(linalg.Raw(dst), i, end), rowsOf(products, i-lo, end-lo))
		}
	})
}

// solveTile solves a tile of rows under the Gram matrix that all rows share, given their products
// with the basis. Coordinate descent on the whole tile solves most. The rest are finished one by one.
func (m *Model[T]) solveTile(s *rowScratch[T], dst, products backend.Mat[T]) {
	const sweeps = 16
	k, tileRows := dst.Cols, nnls.TileRows[float64]()
	if s.w = grow(&s.w, k); m.descent == nil || dst.Rows == 1 {
		for i := range dst.Rows {
			clear(s.w)
			m.finishRow(s, dst.Row(i), products.Row(i), false)
		}
		return
	}
	tiles := growMat(&s.tiles, 3, k*tileRows)
	b, w, before := tiles.Row(0), tiles.Row(1), tiles.Row(2)
	clear(tiles.Data)
	for i := range dst.Rows {
		for t, v := range products.Row(i) {
			b[t*tileRows+i] = float64(v)
		}
	}
	m.descent.Sweep(w, b, sweeps)
	copy(before, w)
	m.descent.Sweep(w, b, 1)
	for i := range dst.Rows {
		var size, moved float64
		for t := range k {
			v, length := w[t*tileRows+i], m.descent.Length(t)
			s.w[t], size, moved = v, size+length*v, moved+length*math.Abs(v-before[t*tileRows+i])
		}
		m.finishRow(s, dst.Row(i), products.Row(i), moved <= 0x1p-49*size)
	}
}

// finishRow writes s.w to dst, after improving it to the minimum unless it is there already.
func (m *Model[T]) finishRow(s *rowScratch[T], dst, product []T, solved bool) {
	if !solved {
		s.b = grow(&s.b, len(dst))
		vec.Convert(s.b, product)
		vec.Axpy(s.b, -1, m.penalty.linear)
		s.Solve(s.w, m.gram, s.b)
	}
	unit := 1 / m.summary.Scale
	for t, v := range s.w {
		dst[t] = T(v * unit)
	}
}

// solveCells solves a row whose Gram matrix depends on its cells.
func (m *Model[T]) solveCells(s *rowScratch[T], dst []T, indices []uint32, values []T) {
	keep := func(v float64) bool { return !m.summary.Missing.hides(v) && (v != 0 || m.sums == nil) }
	load(&s.rowProblem, len(dst), linalg.Raw(m.basis), indices, values, keep)
	if m.summary.Loss == Frobenius {
		s.formGram(s.design)
		clear(s.w)
		s.leastSquares(m.penalty)
	} else {
		s.divergence(m.summary.Loss, m.penalty, m.sums)
	}
	vec.Scale(s.w, 1/m.summary.Scale, s.w)
	vec.Convert(dst, s.w)
}

// TransformRow is Transform for one row. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	in, k := m.Dims()
	if len(row) != in || len(dst) != k {
		return fmt.Errorf("nmf: %w: a row of %d values into %d, want %d into %d", matrix.ErrShape, len(row), len(dst), in, k)
	}
	for j, v := range row {
		if err := checkValue(float64(v), m.summary.Loss); err != nil && !m.summary.Missing.hides(float64(v)) {
			return named(&matrix.CellError{Col: j, Value: float64(v), Err: err})
		}
	}
	s := m.scratch.Get().(*rowScratch[T])
	defer m.scratch.Put(s)
	if m.gram.Data == nil {
		m.solveCells(s, dst, nil, row)
		return nil
	}
	product := growMat(&s.products, 1, k)
	backend.Gemm(false, false, 1, oneRow(row), linalg.Raw(m.basis), 0, product)
	m.solveTile(s, oneRow(dst), product)
	return nil
}

// Inverse returns W·H: the model's prediction of every cell, the missing ones too.
func (m *Model[T]) Inverse(ctx context.Context, w *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, w, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, w *matrix.Dense[T]) error {
	return named(m.product.InverseInto(ctx, dst, w))
}
