package backend

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/vec"
)

const (
	widenedUpTo = 160 // the order up to which float64 costs float32 data little more
	fewFrom     = 24  // the order from which bisection repays
)

// Eigen returns the k largest eigenvalues of a symmetric matrix, ascending, and
// their eigenvectors as rows. It reads the upper triangle and destroys A.
func Eigen[T Float](ctx context.Context, a Mat[T], k int) (values []float64, vectors Mat[T], err error) {
	if a.Rows != a.Cols || k < 1 || k > a.Rows {
		panic(fmt.Sprintf("backend: %d eigenvalues of a %d×%d matrix", k, a.Rows, a.Cols))
	}
	err = guard("eigendecomposition", a, func() (err error) {
		unit := normalize(a)
		if vec.Single[T]() && a.Rows <= widenedUpTo {
			values, vectors, err = eigenWidened(ctx, a, k)
		} else {
			values, vectors, err = eigen(ctx, a, k)
		}
		vec.Scale(values, float64(unit), values)
		return err
	})
	return values, vectors, err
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
	t, err := reduce(ctx, a)
	if err == nil && a.Rows >= fewFrom && 5*k <= 2*a.Rows {
		values, vectors, err = t.few(ctx, k)
	}
	if err == nil && values == nil {
		values, vectors, err = t.all(ctx, k)
	}
	if err != nil {
		return nil, Mat[T]{}, err
	}
	return values, vectors, t.restore(ctx, vectors)
}

// normalize divides an upper triangle by a power of two, which it returns, so that
// the squares of its larger entries are in range.
func normalize[T Float](a Mat[T]) (unit T) {
	var largest T
	for i := range a.Rows {
		largest = max(largest, vec.MaxAbs(a.Row(i)[i:]))
	}
	_, exponent := math.Frexp(float64(largest))
	limit := 1020
	if vec.Single[T]() {
		limit = 125
	}
	unit = T(math.Ldexp(1, max(-limit, min(limit, exponent))))
	a.scaleBy(1 / unit)
	return unit
}
