package nmf

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native/simd"
)

type rowScratch[T matrix.Float] struct {
	rowProblem
	products []T
}

// Transform returns the W that fits x best while H is held. Each row is solved on
// its own and to full accuracy, under the model's loss, penalty and missing cells.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	z, err := check.Transform(ctx, x, m.Dims, m.TransformInto)
	return z, named(err)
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
		product(products, x, lo, hi, m.basis.Raw())
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			m.solveProduct(s, dst.Row(i), products.Row(i-lo))
		}
	})
}

// solveProduct solves a row under the shared Gram matrix, given its product with the basis.
func (m *Model[T]) solveProduct(s *rowScratch[T], dst, product []T) {
	s.b, s.w = grow(&s.b, len(dst)), grow(&s.w, len(dst))
	simd.Convert(s.b, product)
	simd.Axpy(s.b, -1, m.penalty.linear)
	clear(s.w)
	s.solve(s.w, m.gram, s.b)
	m.emit(dst, s.w)
}

// solveCells solves a row whose Gram matrix depends on its cells.
func (m *Model[T]) solveCells(s *rowScratch[T], dst []T, indices []uint32, values []T) {
	keep := func(v float64) bool { return !m.summary.Missing.hides(v) && (v != 0 || m.sums == nil) }
	load(&s.rowProblem, len(dst), m.basis.Raw(), indices, values, keep)
	if m.summary.Loss == Frobenius {
		s.multiplyOut(s.panel)
		clear(s.w)
		s.leastSquares(m.penalty)
	} else {
		s.divergence(m.summary.Loss, m.penalty, m.sums)
	}
	m.emit(dst, s.w)
}

func (m *Model[T]) emit(dst []T, w []float64) {
	simd.Scale(w, 1/m.summary.Scale, w)
	simd.Convert(dst, w)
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
	product := grow(&s.products, k)
	clear(product)
	for j, v := range row {
		if v != 0 {
			simd.Axpy(product, v, m.basis.Row(j))
		}
	}
	m.solveProduct(s, dst, product)
	return nil
}

// Inverse returns W·H: the model's prediction of every cell, the missing ones too.
func (m *Model[T]) Inverse(ctx context.Context, w *matrix.Dense[T]) (*matrix.Dense[T], error) {
	in, k := m.Dims()
	if err := check.Rows(ctx, w, k); err != nil {
		return nil, named(err)
	}
	x, err := matrix.Allocate[T](w.Rows(), in)
	if err == nil {
		err = linalg.Gemm(ctx, false, true, 1, scaled(w, m.summary.Scale), m.basis, 0, x)
	}
	if err != nil {
		return nil, named(err)
	}
	return x, nil
}
