package backend

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// byRotations finds all of B's eigenpairs by QR steps with Wilkinson's shift (Golub and
// Van Loan, Matrix Computations, section 8.3), and returns the k largest. It destroys B.
func (t *tridiagonal[T]) byRotations(ctx context.Context, k int) (values []float64, vectors Mat[T], err error) {
	n, diagonal, beside := len(t.diagonal), t.diagonal, t.beside
	q := NewMat[float64](n, simd.Padded[float64](n))
	for i := range n {
		q.Row(i)[i] = 1
	}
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
		if err := ctx.Err(); err != nil {
			return nil, vectors, err
		}
		if lo > 0 {
			beside[lo-1] = 0
		}
		chaseBulge(diagonal[lo:hi+1], beside[lo:hi], turns)
		simd.RotateRows(q.from(lo, 0), q.Cols, turns[:2*(hi-lo)])
	}
	order := make([]int, n)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(diagonal[i], diagonal[j]), i-j) })
	values, vectors = make([]float64, k), NewMat[T](k, n)
	for to, from := range order[n-k:] {
		values[to] = diagonal[from]
		vec.Convert(vectors.Row(to), q.Row(from)[:n])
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
