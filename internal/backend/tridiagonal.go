package backend

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// tridiagonal is a symmetric matrix in the form Qᵀ·B·Q, with a tridiagonal B.
type tridiagonal[T Float] struct {
	diagonal, offDiagonal []float64     // offDiagonal[i] is right of diagonal[i], and the last is 0
	q                     Reflectors[T] // they act from column 1 on
}

// negligible is a size, among entries near 1, that is far below their rounding but whose square does not underflow.
func negligible[T Float]() float64 {
	if vec.Single[T]() {
		return 0x1p-35
	}
	return 0x1p-300
}

// tridiagonalize is Householder's reduction (Golub and Van Loan, Matrix Computations,
// section 8.3.1) of an upper triangle whose largest entry is near 1. It applies each
// reflector while it multiplies by the next, so that a step reads the matrix once.
func tridiagonalize[T Float](ctx context.Context, upper Mat[T]) (*tridiagonal[T], error) {
	n, lanes, padded := upper.Rows, simd.Lanes[T](), simd.Padded[T](upper.Rows)
	a := NewMat[T](padded, padded|lanes) // an odd number of vectors spreads the rows over the cache
	a.Cols = padded
	for i := range n {
		copy(a.Row(i)[i:], upper.Row(i)[i:])
		for j := i &^ (lanes - 1); j < i; j++ {
			a.Row(i)[j] = a.Row(j)[i]
		}
	}
	t := &tridiagonal[T]{make([]float64, n), make([]float64, n), Reflectors[T]{a.Slice(0, n-1, 1, n), make([]T, n-1)}}
	return t, withTeam(ctx, n, func(workers *team) error { return t.reduce(ctx, workers, a) })
}

// reduce works on a copy of the triangle that is padded to whole vectors.
func (t *tridiagonal[T]) reduce(ctx context.Context, workers *team, a Mat[T]) error {
	n, lanes, padded := len(t.diagonal), simd.Lanes[T](), a.Cols
	vectors := NewMat[T](2+workers.size, padded)
	v, w, sums := vectors.Row(0), vectors.Row(1), vectors.Slice(2, vectors.Rows, 0, padded) // v·wᵀ + w·vᵀ has yet to be taken from A
	for i := range n {
		u := a.Row(i)
		vec.Axpy(u[i:], -v[i], w[i:])
		vec.Axpy(u[i:], -w[i], v[i:])
		t.diagonal[i], v[i], w[i] = float64(u[i]), 0, 0
		if clear(u[:i+1]); i == n-1 {
			break
		}
		beta, tau := makeReflector(u[i+1:n], negligible[T]())
		t.offDiagonal[i], t.q.Tau[i], u[i+1] = float64(beta), tau, 1
		first := (i + 1) &^ (lanes - 1)
		if err := ctx.Err(); err != nil {
			return err
		}
		updateAndMultiply(workers, a, first, v, w, u, sums)
		y := sums.Row(0)
		vec.Scale(w[i+1:], tau, y[i+1:])
		vec.Axpy(w[first:], -tau/2*vec.Dot(w[first:], u[first:]), u[first:])
		copy(v, u)
	}
	return nil
}

// updateAndMultiply takes v·wᵀ + w·vᵀ from the trailing part of A that starts at
// (first, first), and leaves that part's product with u in the first row of sums.
func updateAndMultiply[T Float](workers *team, a Mat[T], first int, v, w, u []T, sums Mat[T]) {
	order := a.Rows - first
	parts := workers.parts(order)
	if parts == 1 {
		clear(sums.Row(0)[first:])
		simd.Downdate(a.from(first, first), order, v[first:], w[first:], u[first:], sums.Row(0)[first:])
		return
	}
	start := func(part int) int { // of runs of rows with equal shares of the triangle
		return a.Rows - simd.Padded[T](int(float64(order)*math.Sqrt(1-float64(part)/float64(parts))))
	}
	workers.step(parts, func(part int) {
		lo, sum := start(part), sums.Row(part)
		clear(sum[first:])
		simd.Downdate(a.from(lo, lo), start(part+1)-lo, v[lo:], w[lo:], u[lo:], sum[lo:])
	})
	for part := 1; part < parts; part++ {
		vec.Axpy(sums.Row(0)[first:], 1, sums.Row(part)[first:])
	}
}
