package backend

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// tridiagonal is the B of a symmetric matrix A = Q·B·Qᵀ.
type tridiagonal[T Float] struct {
	diagonal, beside []float64 // beside[i] is right of diagonal[i], and the last is 0
	// restore multiplies each row by Q, which turns B's eigenvectors into A's.
	restore func(ctx context.Context, rows Mat[T]) error
}

// reduceInOnePass is Householder's reduction (Golub and Van Loan, Matrix Computations,
// section 8.3.1) of an upper triangle whose largest entry is near 1. It applies each
// reflection while it multiplies by the next, so that a step reads the matrix once.
func reduceInOnePass[T Float](ctx context.Context, upper Mat[T]) (*tridiagonal[T], error) {
	n, padded := upper.Rows, simd.Padded[T](upper.Rows)
	a := NewMat[T](padded, padded|simd.Lanes[T]()) // an odd number of vectors spreads the rows over the cache
	a.Cols = padded
	for i := range n {
		copy(a.Row(i)[i:], upper.Row(i)[i:])
		for j := i &^ (simd.Lanes[T]() - 1); j < i; j++ {
			a.Row(i)[j] = a.Row(j)[i]
		}
	}
	t := &tridiagonal[T]{make([]float64, n), make([]float64, n), reflections[T](a.Slice(0, n, 0, n)).apply}
	v, w, y := make([]T, padded), make([]T, padded), make([]T, padded) // v·wᵀ + w·vᵀ has yet to be taken from A
	for i := range n {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		u := a.Row(i)
		vec.Axpy(u[i:], -v[i], w[i:])
		vec.Axpy(u[i:], -w[i], v[i:])
		t.diagonal[i], v[i], w[i] = float64(u[i]), 0, 0
		if clear(u[:i+1]); i == n-1 {
			break
		}
		t.beside[i] = toReflection(u[i+1:])
		first := (i + 1) &^ (simd.Lanes[T]() - 1)
		clear(y)
		simd.Downdate(a.from(first, first), v[first:], w[first:], u[first:], y[first:])
		clear(y[:i+1])
		vec.Axpy(y[first:], -vec.Dot(y[first:], u[first:])/2, u[first:])
		copy(v, u)
		w, y = y, w
	}
	return t, nil
}

// toReflection replaces x with the u for which (I - u·uᵀ)·x is 0 after its first entry, which it returns.
func toReflection[T Float](x []T) float64 {
	negligible := 0x1p-400
	if vec.Single[T]() {
		negligible = 0x1p-90
	}
	first, rest := float64(x[0]), float64(vec.Dot(x[1:], x[1:]))
	if rest < negligible {
		clear(x)
		return first
	}
	length := math.Copysign(math.Sqrt(first*first+rest), first)
	x[0] = T(first + length)
	vec.Scale(x, T(1/math.Sqrt(length*(first+length))), x)
	return -length
}

// reflections is the product of I - u·uᵀ over its rows u, which are 0 up to the diagonal.
type reflections[T Float] Mat[T]

func (q reflections[T]) apply(ctx context.Context, rows Mat[T]) error {
	n, width := q.Rows, simd.ReflectWidth[T]()
	return parallel.Each(ctx, (rows.Rows+width-1)/width, 4*n*n, func(lo, hi int) {
		columns, weights := NewMat[T](n, width), make([]T, width)
		for panel := lo; panel < hi; panel++ {
			own := rows.Slice(panel*width, min(rows.Rows, (panel+1)*width), 0, n)
			Transpose(columns, own)
			for i := n - 1; i >= 0; i-- { // the last row is 0, so its step only starts the weights
				simd.Reflect(columns.Data[i*width:], weights, Mat[T](q).Row(i)[i:], Mat[T](q).Row(max(0, i-1))[i:])
			}
			Transpose(own, columns.Slice(0, n, 0, own.Rows))
		}
	})
}
