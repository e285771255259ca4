package backend

import (
	"context"
	"fmt"
	"math"

	gonumlapack "gonum.org/v1/gonum/lapack/gonum"

	"github.com/lowrank-go/lowrank/internal/vec"
)

const (
	widenedUpTo   = 160 // the order up to which float64 costs float32 data little more
	bisectionFrom = 24  // the order from which bisection repays
	rotationsUpTo = 64  // the order up to which plane rotations beat divide and conquer
)

// Eigen returns the k largest eigenvalues of a symmetric matrix, ascending, and
// their eigenvectors as rows. It reads the upper triangle and destroys A.
func Eigen[T Float](ctx context.Context, a Mat[T], k int) (values []float64, vectors Mat[T], err error) {
	if a.Rows != a.Cols || k < 1 || k > a.Rows {
		panic(fmt.Sprintf("backend: %d eigenvalues of a %d×%d matrix", k, a.Rows, a.Cols))
	}
	err = checked("eigendecomposition", a, func() (err error) {
		unit := normalize(a, true)
		if vec.Single[T]() && a.Rows <= widenedUpTo {
			values, vectors, err = eigenWidened(ctx, a, k)
		} else {
			values, vectors, err = eigen(ctx, a, k)
		}
		vec.Scale(values, unit, values)
		return err
	})
	return values, vectors, err
}

// Eigenvalues is [Eigen] for all the values and no vectors, of a matrix that is known to be finite.
func Eigenvalues(ctx context.Context, a Mat[float64]) ([]float64, error) {
	unit := normalize(a, true)
	t, err := reduce(ctx, a)
	if err != nil {
		return nil, err
	}
	if !(gonumlapack.Implementation{}).Dsterf(a.Rows, t.diagonal, t.offDiagonal) {
		return nil, ErrNoConvergence
	}
	vec.Scale(t.diagonal, unit, t.diagonal)
	return t.diagonal, nil
}

func eigenWidened[T Float](ctx context.Context, a Mat[T], k int) ([]float64, Mat[T], error) {
	wide, vectors := NewMat[float64](a.Rows, a.Cols), NewMat[T](k, a.Cols)
	Copy(wide, a)
	values, wide, err := eigen(ctx, wide, k)
	Copy(vectors, wide)
	return values, vectors, err
}

// eigen reduces A to a tridiagonal matrix, and takes the fastest way on from there.
func eigen[T Float](ctx context.Context, a Mat[T], k int) (values []float64, vectors Mat[T], err error) {
	n := a.Rows
	t, err := reduce(ctx, a)
	if err == nil && n >= bisectionFrom && 4*k <= n {
		values, vectors, err = t.largestByBisection(ctx, k)
	}
	if err == nil && values == nil {
		values, vectors, err = t.largestOfAll(ctx, k)
	}
	if err != nil {
		return nil, Mat[T]{}, err
	}
	if n > 1 {
		err = t.q.Apply(ctx, false, vectors.Slice(0, k, 1, n))
	}
	return values, vectors, err
}

// largestOfAll finds all of B's eigenpairs, and returns the k largest. It destroys B.
func (t *tridiagonal[T]) largestOfAll(ctx context.Context, k int) (values []float64, vectors Mat[T], err error) {
	n := len(t.diagonal)
	p := &divideAndConquer[T]{d: t.diagonal, e: t.offDiagonal, right: NewMat[T](n, n)}
	if n > rotationsUpTo {
		p.copies, p.weights = NewMat[T](n, n), NewMat[T](n, n)
	}
	if err := p.eigen(ctx, 0, n); err != nil {
		return nil, vectors, err
	}
	if values, vectors = make([]float64, k), p.copies; vectors.Rows != k {
		vectors = NewMat[T](k, n)
	}
	for to, from := range ascending(t.diagonal)[n-k:] {
		values[to] = t.diagonal[from]
		copy(vectors.Row(to), p.right.Row(from))
	}
	return values, vectors, nil
}

// normalize divides A, or only its upper triangle, by a power of two, which it
// returns, so that the squares of its larger entries are in range.
func normalize[T Float](a Mat[T], upper bool) (unit float64) {
	row := func(i int) []T {
		if upper {
			return a.Row(i)[i:]
		}
		return a.Row(i)
	}
	var largest T
	for i := range a.Rows {
		largest = max(largest, vec.MaxAbs(row(i)))
	}
	unit = powerOfTwoNear[T](float64(largest))
	for i := range a.Rows {
		vec.Scale(row(i), T(1/unit), row(i))
	}
	return unit
}

// powerOfTwoNear returns the power of two just above x, as far as T holds it and its reciprocal.
func powerOfTwoNear[T Float](x float64) float64 {
	_, exponent := math.Frexp(x)
	limit := 1020
	if vec.Single[T]() {
		limit = 125
	}
	return math.Ldexp(1, max(-limit, min(limit, exponent)))
}
