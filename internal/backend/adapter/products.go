package adapter

import (
	"gonum.org/v1/gonum/blas"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// These are level 3 of BLAS. Each reports whether it took the call. gonum skips the terms of which
// one factor is 0, so that NaN and infinities spread less than they do here: such calls are left to it.

func gemm[T backend.Float](tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	left, okA := operand(tA, m, k, a, lda)
	right, okB := operand(tB, k, n, b, ldb)
	product, okC := view(m, n, c, ldc)
	if !okA || !okB || !okC || alpha == 0 || beta != 0 && !finite(right) {
		return false
	}
	must(backend.Multiply(background, tA != blas.NoTrans, tB != blas.NoTrans, alpha, left, right, beta, product))
	// Any row shows whether B was finite, and with beta = 0 gonum can still start afresh.
	return beta != 0 || finiteVector(product.Row(0))
}

func symm[T backend.Float](side blas.Side, uplo blas.Uplo, m, n int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	order := onSide(side, m, n)
	half, okA := triangle(uplo, blas.NoTrans, blas.NonUnit, order, a, lda)
	right, okB := view(m, n, b, ldb)
	product, okC := view(m, n, c, ldc)
	if !okA || !okB || !okC || !isSide(side) || alpha == 0 || m*n < 8*order || m*n*order < From.Triangle {
		return false
	}
	left := symmetric(half)
	if side == blas.Right {
		left, right = right, left
	}
	must(backend.Multiply(background, false, false, alpha, left, right, beta, product))
	return true
}

// rankUpdate is syrk, whose b is a, or with twice syr2k.
func rankUpdate[T backend.Float](twice bool, uplo blas.Uplo, t blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) bool {
	if n*n*k < From.Triangle {
		return false
	}
	left, okA := operand(t, n, k, a, lda)
	right, okB := operand(t, n, k, b, ldb)
	sum, okC := view(n, n, c, ldc)
	if !okA || !okB || !okC || !isUplo(uplo) || alpha == 0 || !finite(left) || twice && !finite(right) {
		return false
	}
	must(backend.UpdateTriangle(background, uplo == blas.Upper, t != blas.NoTrans, alpha, left, right, beta, sum))
	if twice {
		must(backend.UpdateTriangle(background, uplo == blas.Upper, t != blas.NoTrans, alpha, right, left, 1, sum))
	}
	return true
}

// triangular is trmm, or with inverse trsm.
func triangular[T backend.Float](inverse bool, side blas.Side, uplo blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int) bool {
	order := onSide(side, m, n)
	if m*n*order < From.Triangle {
		return false
	}
	factor, okA := triangle(uplo, t, diag, order, a, lda)
	other, okB := view(m, n, b, ldb)
	if !okA || !okB || !isSide(side) || alpha == 0 || !finite(other) || !finiteTriangle(factor) {
		return false
	}
	for i := 0; i < order && inverse && !factor.Unit; i++ {
		if 1/factor.A.Row(i)[i]*0 != 0 {
			return false
		}
	}
	for i := 0; i < m && alpha != 1; i++ {
		vec.Scale(other.Row(i), alpha, other.Row(i))
	}
	if inverse {
		must(factor.Solve(background, side == blas.Right, other))
	} else {
		must(factor.Multiply(background, side == blas.Right, other))
	}
	return true
}
