package backend

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/vec"
)

// SVD returns the thin decomposition A = U·diag(s)·Vᵀ, with s descending. It destroys A.
func SVD[T Float](ctx context.Context, a Mat[T]) (u Mat[T], s []T, vt Mat[T], err error) {
	r := min(a.Rows, a.Cols)
	err = factor(ctx, "SVD", a, func() error {
		u, s, vt = NewMat[T](a.Rows, r), make([]T, r), NewMat[T](r, a.Cols)
		return gesdd(a, u, s, vt)
	})
	return u, s, vt, err
}

// LQ factors A = L·Q by Householder reflections, which is the QR of its transpose.
// L is lower triangular with r = min(rows, cols) columns. With wantQ, the first r
// rows of A become Q's orthonormal rows; otherwise A is destroyed.
func LQ[T Float](ctx context.Context, a Mat[T], wantQ bool) (l Mat[T], err error) {
	r := min(a.Rows, a.Cols)
	err = factor(ctx, "QR factorisation", a, func() error {
		tau := make([]T, r)
		if err := gelqf(a, tau); err != nil {
			return err
		}
		l = NewMat[T](a.Rows, r)
		for i := range a.Rows {
			copy(l.Row(i), a.Row(i)[:min(i+1, r)])
		}
		if !wantQ {
			return nil
		}
		return orglq(a.Slice(0, r, 0, a.Cols), tau)
	})
	return l, err
}

// Cholesky replaces a symmetric matrix, given by its upper triangle, with the
// upper triangular R of A = RᵀR. It reports whether A was positive definite.
func Cholesky[T Float](ctx context.Context, a Mat[T]) (definite bool, err error) {
	if a.Rows != a.Cols {
		panic(fmt.Sprintf("backend: Cholesky factor of a %d×%d matrix", a.Rows, a.Cols))
	}
	err = factor(ctx, "Cholesky factorisation", a, func() error {
		definite = potrf(a)
		for i := range a.Rows {
			clear(a.Row(i)[:i])
		}
		return nil
	})
	return definite, err
}

// factor makes one call into LAPACK.
func factor[T Float](ctx context.Context, name string, a Mat[T], run func() error) error {
	return guard(name, a, func() error { return inLibrary(ctx, min(a.Rows, a.Cols), run) })
}

// guard checks the operand of a factorisation, since LAPACK checks no lengths, counts
// in 32 bits, and can report success on input that is not finite.
func guard[T Float](name string, a Mat[T], run func() error) error {
	if min(a.Rows, a.Cols) == 0 {
		panic("backend: " + name + " of an empty matrix")
	}
	if a.Rows*a.Stride > math.MaxInt32 {
		return fmt.Errorf("%s of a %d×%d matrix: %w for LAPACK's 32-bit indices", name, a.Rows, a.Cols, ErrTooLarge)
	}
	for i := range a.Rows {
		if math.IsNaN(float64(vec.MaxAbs(a.Row(i)))) {
			return fmt.Errorf("%s: an entry overflowed or is %w", name, ErrNotFinite)
		}
	}
	if err := run(); err != nil {
		return fmt.Errorf("%s of a %d×%d matrix: %w", name, a.Rows, a.Cols, err)
	}
	return nil
}
