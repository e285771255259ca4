// Package linalg is threaded dense linear algebra on matrix.Dense.
//
// Vectors are columns, and spectra are float64 and descend. Shapes that do not
// fit together are a bug in the caller, and panic.
package linalg

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Epsilon returns the gap between 1 and the next number of type T.
func Epsilon[T matrix.Float]() float64 {
	if vec.Single[T]() {
		return 0x1p-23
	}
	return 0x1p-52
}

// Vector returns a copy of x in precision U.
func Vector[U, T matrix.Float](x []T) []U {
	y := make([]U, len(x))
	vec.Convert(y, x)
	return y
}

// As returns m itself if it has precision U, and otherwise a converted copy.
func As[U, T matrix.Float](m *matrix.Dense[T]) *matrix.Dense[U] {
	if same, ok := any(m).(*matrix.Dense[U]); ok {
		return same
	}
	return matrix.Convert[U](m)
}

// Raw returns m as the back end sees it.
func Raw[T matrix.Float](m *matrix.Dense[T]) backend.Mat[T] {
	data, stride := m.Data()
	return backend.Mat[T]{Rows: m.Rows(), Cols: m.Cols(), Stride: stride, Data: data}
}

// FromRaw is the inverse of [Raw].
func FromRaw[T matrix.Float](raw backend.Mat[T]) *matrix.Dense[T] {
	return matrix.View(raw.Rows, raw.Cols, raw.Stride, raw.Data)
}

// Copy copies src into dst, which has the same shape, in dst's precision.
func Copy[U, T matrix.Float](ctx context.Context, dst *matrix.Dense[U], src *matrix.Dense[T]) error {
	cols := src.Cols()
	return parallel.Each(ctx, src.Rows(), cols, func(lo, hi int) {
		backend.Copy(Raw(dst).Slice(lo, hi, 0, cols), Raw(src).Slice(lo, hi, 0, cols))
	})
}

// Columns returns a view of columns lo to hi-1.
func Columns[T matrix.Float](m *matrix.Dense[T], lo, hi int) *matrix.Dense[T] {
	return m.Slice(0, m.Rows(), lo, hi)
}

// Identity returns the n×n identity.
func Identity[T matrix.Float](n int) *matrix.Dense[T] {
	m := matrix.New[T](n, n)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}

// ScaleColumns multiplies column j of m by factors[j].
func ScaleColumns[T matrix.Float](ctx context.Context, m *matrix.Dense[T], factors []float64) error {
	row := Vector[T](factors)
	return parallel.Each(ctx, m.Rows(), m.Cols(), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			vec.Multiply(m.Row(i), row)
		}
	})
}

// Gemm sets C = alpha·op(A)·op(B) + beta·C, where op transposes if asked.
func Gemm[T matrix.Float](ctx context.Context, transA, transB bool, alpha T, a, b *matrix.Dense[T], beta T, c *matrix.Dense[T]) error {
	return backend.Multiply(ctx, transA, transB, alpha, Raw(a), Raw(b), beta, Raw(c))
}

// Mul returns A·B.
func Mul[T matrix.Float](ctx context.Context, a, b *matrix.Dense[T]) (*matrix.Dense[T], error) {
	c := matrix.New[T](a.Rows(), b.Cols())
	return c, Gemm(ctx, false, false, 1, a, b, 0, c)
}

// MulTrans returns Aᵀ·B.
func MulTrans[T matrix.Float](ctx context.Context, a, b *matrix.Dense[T]) (*matrix.Dense[T], error) {
	c := matrix.New[T](a.Cols(), b.Cols())
	return c, Gemm(ctx, true, false, 1, a, b, 0, c)
}

// Gram returns Aᵀ·A.
func Gram[T matrix.Float](ctx context.Context, a *matrix.Dense[T]) (*matrix.Dense[T], error) {
	c := matrix.New[T](a.Cols(), a.Cols())
	return c, backend.Gram(ctx, true, Raw(a), 0, Raw(c))
}

// Rotate overwrites the first columns of a tall A with A·S, which must be no
// wider than A, and returns a view of them.
func Rotate[T, U matrix.Float](ctx context.Context, a *matrix.Dense[T], s *matrix.Dense[U]) (*matrix.Dense[T], error) {
	small, width := Raw(As[T](s)), s.Cols()
	tileRows := min(a.Rows(), max(384, parallel.Grain(a.Cols()*width/8)))
	tiles := make([]backend.Mat[T], parallel.Workers(ctx))
	return Columns(a, 0, width), parallel.Ranges(ctx, a.Rows(), tileRows, func(worker, lo, hi int) error {
		if tiles[worker].Data == nil {
			tiles[worker] = backend.NewMat[T](tileRows, width)
		}
		tile := tiles[worker].Slice(0, hi-lo, 0, width)
		backend.Gemm(false, false, 1, Raw(a).Slice(lo, hi, 0, a.Cols()), small, 0, tile)
		backend.Copy(Raw(a).Slice(lo, hi, 0, width), tile)
		return nil
	})
}

// Small returns A·B on the calling goroutine, for factors too small to share out.
func Small(a, b *matrix.Dense[float64]) *matrix.Dense[float64] {
	c := matrix.New[float64](a.Rows(), b.Cols())
	backend.Gemm(false, false, 1, Raw(a), Raw(b), 0, Raw(c))
	return c
}

// MulWidened computes A·B in float64 a few rows at a time, on any of the context's
// threads, and hands each piece to use with the index of its first row.
func MulWidened[T matrix.Float](ctx context.Context, a *matrix.Dense[T], b *matrix.Dense[float64], use func(first int, piece *matrix.Dense[float64])) error {
	tileRows := min(a.Rows(), max(64, 1<<14/a.Cols()))
	tiles := make([]backend.Mat[float64], parallel.Workers(ctx))
	return parallel.Ranges(ctx, a.Rows(), tileRows, func(worker, lo, hi int) error {
		if tiles[worker].Data == nil {
			tiles[worker] = backend.NewMat[float64](tileRows, a.Cols()+b.Cols())
		}
		rows, piece := Raw(a).Slice(lo, hi, 0, a.Cols()), tiles[worker].Slice(0, hi-lo, 0, b.Cols())
		widened, same := any(rows).(backend.Mat[float64])
		if !same {
			widened = tiles[worker].Slice(0, hi-lo, b.Cols(), b.Cols()+a.Cols())
			backend.Copy(widened, rows)
		}
		backend.Gemm(false, false, 1, widened, Raw(b), 0, piece)
		use(lo, FromRaw(piece))
		return nil
	})
}
