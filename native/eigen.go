package native

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/native/simd"
)

// Eigen returns the k largest eigenvalues of a symmetric matrix, ascending, and
// their eigenvectors as rows. It reads the upper triangle and destroys A.
func Eigen[T Float](ctx context.Context, a Mat[T], k int) (values []T, vectors Mat[T], err error) {
	if a.Rows != a.Cols || k < 1 || k > a.Rows {
		panic(fmt.Sprintf("native: %d eigenvalues of a %d×%d matrix", k, a.Rows, a.Cols))
	}
	err = factor(ctx, "eigendecomposition", a, func() (err error) {
		unit := normalize(a)
		values, vectors, err = eigen(a, k)
		simd.Scale(values, unit, values)
		return err
	})
	return values, vectors, err
}

// normalize divides an upper triangle by a power of two, which it returns, so that
// the squares of its larger entries are in range.
func normalize[T Float](a Mat[T]) (unit T) {
	var largest T
	for i := range a.Rows {
		largest = max(largest, simd.MaxAbs(a.Row(i)[i:]))
	}
	_, exponent := math.Frexp(float64(largest))
	limit := 1020
	if simd.Single[T]() {
		limit = 125
	}
	unit = T(math.Ldexp(1, max(-limit, min(limit, exponent))))
	a.scaleBy(1 / unit)
	return unit
}

// eigenByRotations finishes [Eigen] for A = Qᵀ·B·Q, where B is tridiagonal, by QR steps
// with Wilkinson's shift (Golub and Van Loan, Matrix Computations, section 8.3).
// Q's rows must have room for whole vectors. It destroys its arguments.
func eigenByRotations[T Float](diagonal, beside []float64, q Mat[float64], k int) (values []T, vectors Mat[T], err error) {
	n := len(diagonal)
	turns, stepsLeft := make([]float64, 2*n), 30*n
	for hi := n - 1; hi > 0; {
		lo := hi
		for lo > 0 && math.Abs(beside[lo-1]) > 0x1p-53*(math.Abs(diagonal[lo-1])+math.Abs(diagonal[lo]))+0x1p-200 {
			lo--
		}
		if lo == hi {
			hi--
			continue
		}
		if stepsLeft--; stepsLeft < 0 {
			return nil, vectors, ErrNoConvergence
		}
		if lo > 0 {
			beside[lo-1] = 0
		}
		chaseBulge(diagonal[lo:hi+1], beside[lo:hi], turns)
		simd.RotateRows(q.from(lo, 0), simd.Padded[float64](n), turns[:2*(hi-lo)])
	}
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(diagonal[i], diagonal[j]), i-j) })
	values, vectors = make([]T, k), NewMat[T](k, n)
	for to, from := range order[n-k:] {
		values[to] = T(diagonal[from])
		simd.Convert(vectors.Row(to), q.Row(from))
	}
	return values, vectors, nil
}

// chaseBulge takes one QR step on a tridiagonal matrix, and notes its rotations in turns.
func chaseBulge(diagonal, beside, turns []float64) {
	last := len(beside)
	half, corner := (diagonal[last-1]-diagonal[last])/2, beside[last-1]
	shift := diagonal[last] - corner*corner/(half+math.Copysign(math.Sqrt(half*half+corner*corner), half))
	x, bulge, b := diagonal[0]-shift, beside[0], beside[0]
	for i := range beside {
		r := math.Sqrt(x*x + bulge*bulge)
		c, s := x/r, bulge/r
		if r < 0x1p-450 { // the squares have underflowed
			s, c = math.Sincos(math.Atan2(bulge, x))
			r = c*x + s*bulge
		}
		if i > 0 {
			beside[i-1] = r
		}
		t := s*(diagonal[i+1]-diagonal[i]) + 2*c*b
		diagonal[i], diagonal[i+1], x = diagonal[i]+s*t, diagonal[i+1]-s*t, c*t-b
		if i+1 < last {
			bulge, b = s*beside[i+1], c*beside[i+1]
		}
		turns[2*i], turns[2*i+1] = c, s
	}
	beside[last-1] = x
}

// paddedSquare returns zeros in rows that have room for whole vectors.
func paddedSquare(n int) Mat[float64] {
	m := NewMat[float64](n, simd.Padded[float64](n))
	m.Cols = n
	return m
}
