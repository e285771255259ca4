package backend

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	gonumlapack "gonum.org/v1/gonum/lapack/gonum"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

const (
	halvings  = 56 // take the range of all eigenvalues below their rounding
	maxSolves = 5
)

// largestByBisection returns B's k largest eigenvalues, and their vectors by inverse
// iteration (Demmel, Applied Numerical Linear Algebra, section 5.3.4). Among values
// that tie that can fail, and then it returns none.
func (t *tridiagonal[T]) largestByBisection(ctx context.Context, k int) (values []float64, vectors Mat[T], err error) {
	n, norm := len(t.diagonal), vec.MaxAbs(t.diagonal)+2*vec.MaxAbs(t.offDiagonal)
	if values, err = t.bisect(ctx, k, norm); err != nil {
		return nil, vectors, err
	}
	search := inverseIteration{
		diagonal: t.diagonal, offDiagonal: t.offDiagonal[:n-1], rounding: 0x1p-52 * norm,
		found: NewMat[float64](k, n), scratch: NewMat[float64](4, n),
	}
	for i, value := range values {
		if ctx.Err() != nil || !search.find(i, value) {
			return nil, vectors, ctx.Err()
		}
	}
	vectors = NewMat[T](k, n)
	Copy(vectors, search.found)
	return values, vectors, nil
}

// bisect returns the k largest eigenvalues, ascending, given a bound on all magnitudes.
func (t *tridiagonal[T]) bisect(ctx context.Context, k int, norm float64) ([]float64, error) {
	n := len(t.diagonal)
	squares, values := make([]float64, n), make([]float64, k+simd.Shifts)
	for i, b := range t.offDiagonal[:n-1] {
		squares[i+1] = max(b*b, 0x1p-400)
	}
	err := parallel.Ranges(ctx, k, simd.Shifts, func(_, lo, _ int) error {
		shifts, step := (*[simd.Shifts]float64)(values[lo:]), math.Ldexp(1, math.Ilogb(max(norm, 1)))
		for range halvings {
			for s, below := range simd.CountBelow(shifts, t.diagonal, squares) {
				shifts[s] += math.Copysign(step, float64(n-k+lo+s-int(below)))
			}
			step /= 2
		}
		return nil
	})
	slices.Sort(values[:k]) // rounding may have swapped ties
	return values[:k], err
}

// inverseIteration finds the eigenvectors of a tridiagonal matrix in turn.
type inverseIteration struct {
	diagonal, offDiagonal []float64
	rounding              float64 // of the largest eigenvalue
	found, scratch        Mat[float64]
	starts                rand.PCG
}

// find sets row i of found to the vector of an eigenvalue, orthogonal to the rows
// before it. It reports whether its residual came down to rounding.
func (s *inverseIteration) find(i int, value float64) bool {
	x := s.found.Row(i)
	for j := range x {
		x[j] = float64(int64(s.starts.Uint64())) * 0x1p-63
	}
	for solves := 1; solves <= maxSolves; solves++ {
		if !s.solve(x, value) && !s.solve(x, value+s.rounding) {
			return false
		}
		if solves > 1 && s.orthonormalize(i) && s.residual(x, value) <= 8*s.rounding {
			return true
		}
	}
	return false
}

// solve replaces x with (B - shift·I)⁻¹·x at unit length, unless that is singular.
func (s *inverseIteration) solve(x []float64, shift float64) bool {
	below, diagonal, above, before := s.scratch.Row(0), s.scratch.Row(1), s.scratch.Row(2), s.scratch.Row(3)
	copy(before, x)
	copy(below, s.offDiagonal)
	copy(above, s.offDiagonal)
	copy(diagonal, s.diagonal)
	floats.AddConst(-shift, diagonal)
	if !(gonumlapack.Implementation{}).Dgtsv(len(x), 1, below, diagonal, above, x, 1) {
		copy(x, before)
		return false
	}
	toUnitLength(x)
	return true
}

// orthonormalize makes row i orthogonal to the rows before it. It reports whether enough was left to be accurate.
func (s *inverseIteration) orthonormalize(i int) bool {
	x := s.found.Row(i)
	for range 2 {
		for j := range i {
			vec.Axpy(x, -vec.Dot(s.found.Row(j), x), s.found.Row(j))
		}
		if toUnitLength(x) > 0.5 {
			return true
		}
	}
	return false
}

// residual returns ‖B·x - value·x‖.
func (s *inverseIteration) residual(x []float64, value float64) float64 {
	var squares, fromAbove float64
	for j, b := range s.offDiagonal {
		r := fromAbove + (s.diagonal[j]-value)*x[j] + b*x[j+1]
		squares, fromAbove = squares+r*r, b*x[j]
	}
	last := len(s.offDiagonal)
	return math.Hypot(math.Sqrt(squares), fromAbove+(s.diagonal[last]-value)*x[last])
}

// toUnitLength returns the length that x had.
func toUnitLength(x []float64) float64 {
	length := math.Sqrt(vec.Dot(x, x))
	vec.Scale(x, 1/length, x)
	return length
}
