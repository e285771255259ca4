package adapter

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/lowrank-go/lowrank/internal/backend"
)

// LAPACK implements gonum's lapack.Float64.
//
// An override that takes a workspace first asks gonum for its best size. That checks
// the arguments that are not slices, and leaves the size in work[0] as gonum does.
type LAPACK struct{ gonum.Implementation }

// enough reports whether a call has the least workspace that gonum asks for, and so is not a query.
func enough(work []float64, lwork, least int) bool { return lwork >= least && len(work) >= lwork }

// repays reports whether an m×n matrix is large enough to factor here.
func repays(m, n int) bool {
	return m*n*min(m, n) >= From.Factorization*From.Factorization*From.Factorization
}

func (g LAPACK) Dgetrf(m, n int, a []float64, lda int, ipiv []int) (ok bool) {
	matrix, ok := view(m, n, a, lda)
	if !ok || !repays(3*m/4, 3*n/4) || len(ipiv) != min(m, n) || !finite(matrix) { // gonum's LU keeps up for longer
		return g.Implementation.Dgetrf(m, n, a, lda, ipiv)
	}
	must(backend.FactorLU(background, matrix, ipiv))
	for i := range ipiv {
		ok = ok && matrix.Row(i)[i] != 0
	}
	return ok
}

func (g LAPACK) Dpotrf(uplo blas.Uplo, n int, a []float64, lda int) (ok bool) {
	matrix, ok := view(n, n, a, lda)
	if !ok || !repays(n, n) || uplo != blas.Upper || !finiteTriangle(backend.Triangular[float64]{A: matrix, Upper: true}) {
		return g.Implementation.Dpotrf(uplo, n, a, lda)
	}
	ok, err := backend.FactorCholesky(background, matrix)
	must(err)
	return ok
}

// onTranspose lets change work on the transpose of A. The reflectors of QR are those of the transpose's LQ.
func onTranspose(a backend.Mat[float64], change func(backend.Mat[float64]) error) {
	transposed := backend.Transposed(a)
	must(change(transposed))
	backend.Transpose(a, transposed)
}

func (g LAPACK) Dgeqrf(m, n int, a []float64, lda int, tau, work []float64, lwork int) {
	matrix, ok := view(m, n, a, lda)
	if !ok || !repays(m, n) || !enough(work, lwork, n) || len(tau) != min(m, n) || !finite(matrix) {
		g.Implementation.Dgeqrf(m, n, a, lda, tau, work, lwork)
		return
	}
	g.Implementation.Dgeqrf(m, n, a, lda, tau, work, -1)
	onTranspose(matrix, func(t backend.Mat[float64]) error { return backend.FactorLQ(background, t, tau) })
}

func (g LAPACK) Dgelqf(m, n int, a []float64, lda int, tau, work []float64, lwork int) {
	matrix, ok := view(m, n, a, lda)
	if !ok || !repays(m, n) || !enough(work, lwork, m) || len(tau) < min(m, n) || !finite(matrix) {
		g.Implementation.Dgelqf(m, n, a, lda, tau, work, lwork)
		return
	}
	g.Implementation.Dgelqf(m, n, a, lda, tau, work, -1)
	must(backend.FactorLQ(background, matrix, tau[:min(m, n)]))
}

func (g LAPACK) Dorgqr(m, n, k int, a []float64, lda int, tau, work []float64, lwork int) {
	matrix, ok := view(m, n, a, lda)
	if !ok || !repays(m, n) || !enough(work, lwork, n) || len(tau) != k || !finiteVector(tau) {
		g.Implementation.Dorgqr(m, n, k, a, lda, tau, work, lwork)
		return
	}
	g.Implementation.Dorgqr(m, n, k, a, lda, tau, work, -1)
	onTranspose(matrix, func(t backend.Mat[float64]) error { return reflectors(t, tau).Expand(background) })
}

func (g LAPACK) Dorglq(m, n, k int, a []float64, lda int, tau, work []float64, lwork int) {
	matrix, ok := view(m, n, a, lda)
	if !ok || !repays(m, n) || !enough(work, lwork, m) || k < 0 || len(tau) < k || !finiteVector(tau[:k]) {
		g.Implementation.Dorglq(m, n, k, a, lda, tau, work, lwork)
		return
	}
	g.Implementation.Dorglq(m, n, k, a, lda, tau, work, -1)
	must(reflectors(matrix, tau[:k]).Expand(background))
}

func (g LAPACK) Dormqr(side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) {
	columns, okA := view(onSide(side, m, n), k, a, lda)
	matrix, okC := view(m, n, c, ldc)
	if !okA || !okC || !repays(columns.Rows, k) || !enough(work, lwork, onSide(side, n, m)) || len(tau) != k ||
		!finite(matrix) || !finite(columns) || !finiteVector(tau) {
		g.Implementation.Dormqr(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork)
		return
	}
	g.Implementation.Dormqr(side, trans, m, n, k, a, lda, tau, c, ldc, work, -1)
	apply(reflectors(backend.Transposed(columns), tau), side, trans == blas.NoTrans, matrix)
}

func (g LAPACK) Dormlq(side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) {
	rows, okA := view(k, onSide(side, m, n), a, lda)
	matrix, okC := view(m, n, c, ldc)
	if !okA || !okC || !repays(k, rows.Cols) || !enough(work, lwork, onSide(side, n, m)) || len(tau) < k ||
		!finite(matrix) || !finite(rows) || !finiteVector(tau[:k]) {
		g.Implementation.Dormlq(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork)
		return
	}
	g.Implementation.Dormlq(side, trans, m, n, k, a, lda, tau, c, ldc, work, -1)
	apply(reflectors(rows, tau[:k]), side, trans != blas.NoTrans, matrix)
}

func reflectors(v backend.Mat[float64], tau []float64) backend.Reflectors[float64] {
	return backend.Reflectors[float64]{V: v, Tau: tau}
}

// apply multiplies C by Q or its transpose, from either side.
func apply(q backend.Reflectors[float64], side blas.Side, trans bool, c backend.Mat[float64]) {
	if side == blas.Right {
		must(q.Apply(background, trans, c))
	} else {
		onTranspose(c, func(t backend.Mat[float64]) error { return q.Apply(background, !trans, t) })
	}
}
