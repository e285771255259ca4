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
	err = checked("SVD", a, func() error {
		u, s, vt = NewMat[T](a.Rows, r), make([]T, r), NewMat[T](r, a.Cols)
		if r <= librarySVDUpTo {
			return librarySVD(ctx, a, u, s, vt)
		}
		return FactorSVD(ctx, a, u, s, vt)
	})
	return u, s, vt, err
}

// LQ factors A = L·Q by Householder reflections, which is the QR of its transpose.
// L is lower triangular with r = min(rows, cols) columns. With wantQ, the first r
// rows of A become Q's orthonormal rows; otherwise A is destroyed.
func LQ[T Float](ctx context.Context, a Mat[T], wantQ bool) (l Mat[T], err error) {
	r := min(a.Rows, a.Cols)
	err = checked("QR factorisation", a, func() error {
		tau := make([]T, r)
		if err := FactorLQ(ctx, a, tau); err != nil {
			return err
		}
		if l = lowerTriangle(a); !wantQ {
			return nil
		}
		return Reflectors[T]{a.Slice(0, r, 0, a.Cols), tau}.Expand(ctx)
	})
	return l, err
}

// Cholesky replaces a symmetric matrix, given by its upper triangle, with the
// upper triangular R of A = RᵀR. It reports whether A was positive definite.
func Cholesky[T Float](ctx context.Context, a Mat[T]) (definite bool, err error) {
	if a.Rows != a.Cols {
		panic(fmt.Sprintf("backend: Cholesky factor of a %d×%d matrix", a.Rows, a.Cols))
	}
	err = checked("Cholesky factorisation", a, func() (err error) {
		definite, err = FactorCholesky(ctx, a)
		for i := range a.Rows {
			clear(a.Row(i)[:i])
		}
		return err
	})
	return definite, err
}

// checked checks the operand of a factorisation, since LAPACK checks no lengths, counts
// in 32 bits, and can report success on input that is not finite.
func checked[T Float](name string, a Mat[T], run func() error) error {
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
