package adapter

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Package mat estimates the condition number after every LU, Cholesky and QR factorisation. gonum's
// solves for that guard against overflow column by column, which takes longer than the factorisation does here.

func (g LAPACK) Dgecon(norm lapack.MatrixNorm, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if lu, ok := view(n, n, a, lda); ok && repays(n, n) && len(work) >= 4*n {
		l, u := backend.Triangular[float64]{A: lu, Unit: true}, backend.Triangular[float64]{A: lu, Upper: true}
		if estimate, ok := g.reciprocalCondition(norm, anorm, work, iwork, l, u); ok {
			return estimate
		}
	}
	return g.Implementation.Dgecon(norm, n, a, lda, anorm, work, iwork)
}

func (g LAPACK) Dpocon(uplo blas.Uplo, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if factor, ok := view(n, n, a, lda); ok && repays(n, n) && isUplo(uplo) {
		first := backend.Triangular[float64]{A: factor, Upper: uplo == blas.Upper}
		second := first
		first.Trans, second.Trans = first.Upper, !first.Upper
		if estimate, ok := g.reciprocalCondition(lapack.MaxColumnSum, anorm, work, iwork, first, second); ok {
			return estimate
		}
	}
	return g.Implementation.Dpocon(uplo, n, a, lda, anorm, work, iwork)
}

func (g LAPACK) Dtrcon(norm lapack.MatrixNorm, uplo blas.Uplo, diag blas.Diag, n int, a []float64, lda int, work []float64, iwork []int) float64 {
	if repays(n, n) && len(work) >= 3*n {
		if t, ok := triangle(uplo, blas.NoTrans, diag, n, a, lda); ok {
			if estimate, ok := g.reciprocalCondition(norm, g.Dlantr(norm, uplo, diag, n, n, a, lda, work), work, iwork, t); ok {
				return estimate
			}
		}
	}
	return g.Implementation.Dtrcon(norm, uplo, diag, n, a, lda, work, iwork)
}

// reciprocalCondition runs gonum's estimator on a product of triangular factors whose
// norm is anorm. It gives up on any number that comes near the ends of the range.
func (g LAPACK) reciprocalCondition(norm lapack.MatrixNorm, anorm float64, work []float64, iwork []int, factors ...backend.Triangular[float64]) (float64, bool) {
	inRange := func(x float64) bool { return x > 0x1p-500 && x < 0x1p500 }
	n := factors[0].A.Rows
	if norm != lapack.MaxColumnSum && norm != lapack.MaxRowSum || !inRange(anorm) || len(work) < 3*n || len(iwork) < n {
		return 0, false
	}
	var inverseNorm float64
	var request int
	var state [3]int
	for x := work[:n]; ; {
		if inverseNorm, request = g.Dlacn2(n, work[n:], x, iwork, inverseNorm, request, &state); request == 0 {
			return 1 / inverseNorm / anorm, true
		}
		for i, factor := range factors {
			if (request == 1) != (norm == lapack.MaxColumnSum) { // the transpose of the product
				factor = factors[len(factors)-1-i]
				factor.Trans = !factor.Trans
			}
			if factor.ApplyToVector(true, x); !inRange(vec.MaxAbs(x)) {
				return 0, false
			}
		}
	}
}

func (g LAPACK) Dlange(norm lapack.MatrixNorm, m, n int, a []float64, lda int, work []float64) float64 {
	if matrix, ok := view(m, n, a, lda); ok && n >= From.Vector && norm == lapack.MaxRowSum {
		var largest float64
		for i := range m {
			largest = math.Max(largest, simd.SumAbs(matrix.Row(i)))
		}
		return largest
	}
	return g.Implementation.Dlange(norm, m, n, a, lda, work)
}

func (g LAPACK) Dlansy(norm lapack.MatrixNorm, uplo blas.Uplo, n int, a []float64, lda int, work []float64) float64 {
	if n >= From.Vector && (norm == lapack.MaxRowSum || norm == lapack.MaxColumnSum) && len(work) >= n {
		if half, ok := triangle(uplo, blas.NoTrans, blas.NonUnit, n, a, lda); ok {
			return symmetricNorm(half, work[:n])
		}
	}
	return g.Implementation.Dlansy(norm, uplo, n, a, lda, work)
}

// symmetricNorm returns the largest sum of magnitudes in a row of the symmetric matrix of which t is one triangle.
func symmetricNorm(t backend.Triangular[float64], sums []float64) float64 {
	clear(sums)
	for i := range sums {
		entries, first := offDiagonal(t, i)
		sums[i] += math.Abs(t.A.Row(i)[i]) + simd.SumAbs(entries)
		mirrored := sums[first:][:len(entries)]
		for j, v := range entries {
			mirrored[j] += math.Abs(v)
		}
	}
	return slices.Max(sums)
}
