// Package backend is BLAS and LAPACK in float32 and float64, on row-major matrices.
//
// With the openblas build tag and cgo it calls OpenBLAS where that is faster than
// package simd; routes.go has the table. OpenBLAS always stays at one thread: products
// and factorisations are cut into blocks and threaded from Go, in both builds.
//
// Its functions panic on shapes that do not fit together.
package backend

import (
	"errors"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Float is the element type of every matrix.
type Float = simd.Float

// The errors that package matrix publishes under the same names.
var (
	ErrNotFinite     = errors.New("not a finite number")
	ErrTooLarge      = errors.New("too large")
	ErrNoConvergence = errors.New("did not converge")
)

// Mat is a row-major matrix: element (i, j) is Data[i·Stride + j].
type Mat[T Float] struct {
	Rows, Cols, Stride int
	Data               []T
}

// NewMat returns a matrix of zeros.
func NewMat[T Float](rows, cols int) Mat[T] {
	return Mat[T]{rows, cols, cols, memory.Make[T](rows * cols)}
}

// Row returns a view of row i.
func (m Mat[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// Slice returns a view of rows i0 to i1-1 and columns j0 to j1-1.
func (m Mat[T]) Slice(i0, i1, j0, j1 int) Mat[T] {
	if i0 < 0 || i1 < i0 || i1 > m.Rows || j0 < 0 || j1 < j0 || j1 > m.Cols {
		panic(fmt.Sprintf("backend: slice [%d:%d, %d:%d] of a %d×%d matrix", i0, i1, j0, j1, m.Rows, m.Cols))
	}
	if i0 == i1 || j0 == j1 {
		return Mat[T]{Rows: i1 - i0, Cols: j1 - j0}
	}
	return Mat[T]{i1 - i0, j1 - j0, m.Stride, m.Data[i0*m.Stride+j0 : (i1-1)*m.Stride+j1]}
}

// zeros turns the kernel that shifts short rows into one that copies them.
var zeros [24]float64

// Copy copies src into dst, which has the same shape, in dst's precision.
func Copy[U, T Float](dst Mat[U], src Mat[T]) {
	if dst.Stride == src.Cols && src.Stride == src.Cols {
		vec.Convert(dst.Data, src.Data[:src.Rows*src.Cols])
		return
	}
	if src.Cols <= 8 { // too few to repay a call for each row
		for i := range src.Rows {
			to := dst.Data[i*dst.Stride:][:src.Cols]
			for j, v := range src.Data[i*src.Stride:][:src.Cols] {
				to[j] = U(v)
			}
		}
		return
	}
	for i := range src.Rows {
		vec.Convert(dst.Row(i), src.Row(i))
	}
}

// Transpose sets dst to the transpose of src, which it must not overlap.
func Transpose[T Float](dst, src Mat[T]) {
	simd.Transpose(dst.Data, dst.Stride, src.Data, src.Stride, src.Rows, src.Cols)
}

// Mirror copies the upper triangle of a square matrix onto the lower.
func Mirror[T Float](a Mat[T]) {
	const tile = 32
	for lo := 0; lo < a.Rows; lo += tile {
		hi := min(a.Rows, lo+tile)
		for i := lo; i < hi; i++ {
			for j := lo; j < i; j++ {
				a.Data[i*a.Stride+j] = a.Data[j*a.Stride+i]
			}
		}
		Transpose(a.Slice(hi, a.Rows, lo, hi), a.Slice(lo, hi, hi, a.Cols))
	}
}

// scaleBy multiplies m by beta. As in BLAS, zero also erases NaN.
func (m Mat[T]) scaleBy(beta T) {
	for i := 0; i < m.Rows && beta != 1; i++ {
		if row := m.Row(i); beta == 0 {
			simd.Clear(row)
		} else {
			vec.Scale(row, beta, row)
		}
	}
}

// dims returns the shape of m, or of its transpose.
func (m Mat[T]) dims(transposed bool) (rows, cols int) {
	if transposed {
		return m.Cols, m.Rows
	}
	return m.Rows, m.Cols
}

// part returns a view that is rows i0 to i1-1 and columns j0 to j1-1 of m or of its transpose.
func (m Mat[T]) part(transposed bool, i0, i1, j0, j1 int) Mat[T] {
	if transposed {
		return m.Slice(j0, j1, i0, i1)
	}
	return m.Slice(i0, i1, j0, j1)
}
