package adapter

import (
	"math"

	"gonum.org/v1/gonum/blas"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// These are levels 1 and 2 of BLAS. Each reports whether it took the call.

// adjacent reports whether x holds n adjacent elements, and enough of them to gain.
func adjacent[T backend.Float](n int, x []T, inc int) bool {
	return n >= From.Vector && inc == 1 && len(x) >= n
}

// norm is nrm2 where the squares neither overflow nor underflow.
func norm(n int, x []float64, inc int) (float64, bool) {
	if !adjacent(n, x, inc) {
		return 0, false
	}
	squares := vec.Dot(x[:n], x)
	return math.Sqrt(squares), squares > 0x1p-900 && squares < 0x1p900
}

// packed returns a column whose elements are adjacent: the column itself, or a copy.
func packed[T backend.Float](column backend.Mat[T]) backend.Mat[T] {
	if column.Stride == 1 {
		return column
	}
	own := backend.NewMat[T](column.Rows, 1)
	backend.Copy(own, column)
	return own
}

// update lets change work on the elements of a column as a slice.
func update[T backend.Float](column backend.Mat[T], change func(packed backend.Mat[T])) {
	own := packed(column)
	if change(own); column.Stride != 1 {
		backend.Copy(column, own)
	}
}

func gemv[T backend.Float](t blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	if t != blas.NoTrans {
		m, n = n, m
	}
	matrix, okA := operand(t, m, n, a, lda)
	in, okX := view(n, 1, x, incX)
	out, okY := view(m, 1, y, incY)
	if !okA || !okX || !okY || alpha == 0 {
		return false
	}
	update(out, func(out backend.Mat[T]) {
		must(backend.Multiply(background, t != blas.NoTrans, false, alpha, matrix, packed(in), beta, out))
	})
	return true
}

func ger[T backend.Float](m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) bool {
	matrix, okA := view(m, n, a, lda)
	left, okX := view(m, 1, x, incX)
	right, okY := view(n, 1, y, incY)
	if !okA || !okX || !okY || alpha == 0 {
		return false
	}
	row := packed(right).Data
	must(parallel.Each(background, m, n/2, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			vec.Axpy(matrix.Row(i), alpha*left.Data[i*incX], row)
		}
	}))
	return true
}

func symv[T backend.Float](uplo blas.Uplo, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) bool {
	half, okA := triangle(uplo, blas.NoTrans, blas.NonUnit, n, a, lda)
	in, okX := view(n, 1, x, incX)
	out, okY := view(n, 1, y, incY)
	if !okA || !okX || !okY || alpha == 0 {
		return false
	}
	x = packed(in).Data
	update(out, func(out backend.Mat[T]) {
		if beta == 0 {
			clear(out.Data)
		}
		vec.Scale(out.Data, beta, out.Data)
		for i, own := range x {
			entries, first := offDiagonal(half, i)
			out.Data[i] += alpha * (half.A.Row(i)[i]*own + vec.Dot(entries, x[first:]))
			vec.Axpy(out.Data[first:], alpha*own, entries)
		}
	})
	return true
}

// triangularVector is trmv, or with inverse trsv.
func triangularVector[T backend.Float](inverse bool, uplo blas.Uplo, t blas.Transpose, diag blas.Diag, n int, a []T, lda int, x []T, incX int) bool {
	factor, okA := triangle(uplo, t, diag, n, a, lda)
	column, okX := view(n, 1, x, incX)
	if okA && okX {
		update(column, func(column backend.Mat[T]) { factor.ApplyToVector(inverse, column.Data) })
	}
	return okA && okX
}
