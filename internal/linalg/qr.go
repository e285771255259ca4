package linalg

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// GramFactor is the Cholesky factor R of a Gram matrix AᵀA, so that A·R⁻¹ has
// orthonormal columns but for rounding.
type GramFactor struct {
	R, Inverse *matrix.Dense[float64]
	// Growth is how much that rounding is magnified: about 1 for orthogonal
	// columns of any lengths, and otherwise the square of their condition number.
	Growth float64
}

// Accurate reports whether A·R⁻¹ is orthonormal to working precision.
func (f *GramFactor) Accurate() bool { return f != nil && f.Growth <= 32 }

// FactorGram factors a Gram matrix. It returns nil if A's columns were too
// nearly dependent, too large or too small for their squares to tell them apart.
func FactorGram[T matrix.Float](ctx context.Context, gram *matrix.Dense[T]) (*GramFactor, error) {
	n, eps := gram.Rows(), Epsilon[T]()
	tiny := 0x1p-900
	if vec.Single[T]() {
		tiny = 0x1p-90
	}
	for i := range n {
		if !(float64(gram.At(i, i)) > tiny) || matrix.FirstNotFinite(gram.Row(i)) >= 0 {
			return nil, nil
		}
	}
	f := &GramFactor{R: matrix.Convert[float64](gram), Inverse: Identity[float64](n), Growth: 1}
	if definite, err := Cholesky(ctx, f.R); !definite {
		return nil, err
	}
	if err := backend.Solve(ctx, false, Raw(f.R), Raw(f.Inverse)); err != nil {
		return nil, err
	}
	unit := make([]float64, n)
	for i := range n {
		vec.Scale(unit, math.Sqrt(float64(gram.At(i, i))), f.Inverse.Row(i))
		f.Growth += vec.Dot(unit, unit) - 1
	}
	if !(f.Growth < 0.05/eps) {
		return nil, nil
	}
	return f, nil
}

// FactorColumns is [FactorGram] of AᵀA.
func FactorColumns[T matrix.Float](ctx context.Context, a *matrix.Dense[T]) (*GramFactor, error) {
	gram, err := Gram(ctx, a)
	if err != nil {
		return nil, err
	}
	return FactorGram(ctx, gram)
}

// QR replaces A, which is no wider than tall, with the orthonormal Q of A = Q·R,
// and returns R. Q is orthonormal whatever A's rank.
func QR[T matrix.Float](ctx context.Context, a *matrix.Dense[T]) (*matrix.Dense[float64], error) {
	r, pending, err := DeferredQR(ctx, a)
	if err == nil {
		_, err = Rotate(ctx, a, pending)
	}
	return r, err
}

// DeferredQR is [QR] less its last pass: Q is the new A times pending, which the
// caller folds into a product of its own.
//
// It is Cholesky QR, repeated until it is accurate (Fukaya et al., 2014), and
// Householder QR where that cannot work.
func DeferredQR[T matrix.Float](ctx context.Context, a *matrix.Dense[T]) (r, pending *matrix.Dense[float64], err error) {
	r = Identity[float64](a.Cols())
	for range 3 {
		f, err := FactorColumns(ctx, a)
		if err != nil {
			return nil, nil, err
		}
		if f == nil {
			break
		}
		if r = Small(f.R, r); f.Accurate() {
			return r, f.Inverse, nil
		}
		if _, err := Rotate(ctx, a, f.Inverse); err != nil {
			return nil, nil, err
		}
	}
	transposed := a.Transpose()
	l, err := backend.LQ(ctx, Raw(transposed), true)
	if err != nil {
		return nil, nil, err
	}
	backend.Transpose(Raw(a), Raw(transposed))
	return Small(As[float64](FromRaw(l).Transpose()), r), Identity[float64](a.Cols()), nil
}
