package backend

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/simd"
)

// diagonalizeByRotations takes QR steps with Wilkinson's shift on a small tridiagonal matrix (Golub and Van Loan,
// Matrix Computations, section 8.3). It leaves the eigenvalues in diagonal, unsorted, and their vectors as rows.
func diagonalizeByRotations[T Float](diagonal, offDiagonal []float64, vectors Mat[T]) error {
	n := len(diagonal)
	q, loan := borrowMat[float64](n+2, simd.Padded[float64](n))
	defer scratchPool.Put(loan)
	clear(q.Data)
	for i := range n {
		q.Row(i)[i] = 1
	}
	rotations, stepsLeft := q.Data[n*q.Stride:], 30*n
	for hi := n - 1; hi > 0; {
		lo := hi
		for lo > 0 && math.Abs(offDiagonal[lo-1]) > 0x1p-53*(math.Abs(diagonal[lo-1])+math.Abs(diagonal[lo]))+0x1p-200 {
			lo--
		}
		if lo == hi {
			hi--
			continue
		}
		if stepsLeft--; stepsLeft < 0 {
			return ErrNoConvergence
		}
		if lo > 0 {
			offDiagonal[lo-1] = 0
		}
		chaseBulge(diagonal[lo:hi+1], offDiagonal[lo:hi], rotations)
		simd.RotateRows(q.from(lo, 0), q.Cols, rotations[:2*(hi-lo)])
	}
	Copy(vectors, q.Slice(0, n, 0, n))
	return nil
}

// chaseBulge takes one QR step on a tridiagonal matrix, and records the cosine and sine of each rotation.
func chaseBulge(diagonal, offDiagonal, rotations []float64) {
	last := len(offDiagonal)
	half, corner := (diagonal[last-1]-diagonal[last])/2, offDiagonal[last-1]
	shift := diagonal[last] - corner*corner/(half+math.Copysign(math.Sqrt(half*half+corner*corner), half))
	x, bulge, b := diagonal[0]-shift, offDiagonal[0], offDiagonal[0]
	for i := range offDiagonal {
		r := math.Sqrt(x*x + bulge*bulge)
		c, s := x/r, bulge/r
		if r < 0x1p-450 { // the squares have underflowed
			s, c = math.Sincos(math.Atan2(bulge, x))
			r = c*x + s*bulge
		}
		if i > 0 {
			offDiagonal[i-1] = r
		}
		t := s*(diagonal[i+1]-diagonal[i]) + 2*c*b
		diagonal[i], diagonal[i+1], x = diagonal[i]+s*t, diagonal[i+1]-s*t, c*t-b
		if i+1 < last {
			bulge, b = s*offDiagonal[i+1], c*offDiagonal[i+1]
		}
		rotations[2*i], rotations[2*i+1] = c, s
	}
	offDiagonal[last-1] = x
}
