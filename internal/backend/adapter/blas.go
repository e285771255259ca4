package adapter

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/lowrank-go/lowrank/internal/vec"
)

// BLAS implements gonum's BLAS interfaces.
type BLAS struct{ gonum.Implementation }

func (g BLAS) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if m*n*k < From.Product || !gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		g.Implementation.Dgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (g BLAS) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if m*n*k < From.Product || !gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		g.Implementation.Sgemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (g BLAS) Dsymm(side blas.Side, uplo blas.Uplo, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !symm(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		g.Implementation.Dsymm(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (g BLAS) Ssymm(side blas.Side, uplo blas.Uplo, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !symm(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc) {
		g.Implementation.Ssymm(side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (g BLAS) Dsyrk(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	if !rankUpdate(false, uplo, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		g.Implementation.Dsyrk(uplo, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

func (g BLAS) Ssyrk(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float32, a []float32, lda int, beta float32, c []float32, ldc int) {
	if !rankUpdate(false, uplo, t, n, k, alpha, a, lda, a, lda, beta, c, ldc) {
		g.Implementation.Ssyrk(uplo, t, n, k, alpha, a, lda, beta, c, ldc)
	}
}

func (g BLAS) Dsyr2k(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	if !rankUpdate(true, uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		g.Implementation.Dsyr2k(uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (g BLAS) Ssyr2k(uplo blas.Uplo, t blas.Transpose, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	if !rankUpdate(true, uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc) {
		g.Implementation.Ssyr2k(uplo, t, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

func (g BLAS) Dtrmm(side blas.Side, uplo blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !triangular(false, side, uplo, t, diag, m, n, alpha, a, lda, b, ldb) {
		g.Implementation.Dtrmm(side, uplo, t, diag, m, n, alpha, a, lda, b, ldb)
	}
}

func (g BLAS) Strmm(side blas.Side, uplo blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if !triangular(false, side, uplo, t, diag, m, n, alpha, a, lda, b, ldb) {
		g.Implementation.Strmm(side, uplo, t, diag, m, n, alpha, a, lda, b, ldb)
	}
}

func (g BLAS) Dtrsm(side blas.Side, uplo blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	if !triangular(true, side, uplo, t, diag, m, n, alpha, a, lda, b, ldb) {
		g.Implementation.Dtrsm(side, uplo, t, diag, m, n, alpha, a, lda, b, ldb)
	}
}

func (g BLAS) Strsm(side blas.Side, uplo blas.Uplo, t blas.Transpose, diag blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	if !triangular(true, side, uplo, t, diag, m, n, alpha, a, lda, b, ldb) {
		g.Implementation.Strsm(side, uplo, t, diag, m, n, alpha, a, lda, b, ldb)
	}
}

func (g BLAS) Dgemv(t blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if n < 4*From.Vector || !gemv(t, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		g.Implementation.Dgemv(t, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (g BLAS) Sgemv(t blas.Transpose, m, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if n < 4*From.Vector || !gemv(t, m, n, alpha, a, lda, x, incX, beta, y, incY) {
		g.Implementation.Sgemv(t, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (g BLAS) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if n < 2*From.Vector || !ger(m, n, alpha, x, incX, y, incY, a, lda) {
		g.Implementation.Dger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

func (g BLAS) Sger(m, n int, alpha float32, x []float32, incX int, y []float32, incY int, a []float32, lda int) {
	if n < 2*From.Vector || !ger(m, n, alpha, x, incX, y, incY, a, lda) {
		g.Implementation.Sger(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

func (g BLAS) Dsymv(uplo blas.Uplo, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if n < From.Vector || !symv(uplo, n, alpha, a, lda, x, incX, beta, y, incY) {
		g.Implementation.Dsymv(uplo, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (g BLAS) Ssymv(uplo blas.Uplo, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	if n < From.Vector || !symv(uplo, n, alpha, a, lda, x, incX, beta, y, incY) {
		g.Implementation.Ssymv(uplo, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

func (g BLAS) Dtrmv(uplo blas.Uplo, t blas.Transpose, diag blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if n < 2*From.Vector || !triangularVector(false, uplo, t, diag, n, a, lda, x, incX) {
		g.Implementation.Dtrmv(uplo, t, diag, n, a, lda, x, incX)
	}
}

func (g BLAS) Strmv(uplo blas.Uplo, t blas.Transpose, diag blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	if n < 2*From.Vector || !triangularVector(false, uplo, t, diag, n, a, lda, x, incX) {
		g.Implementation.Strmv(uplo, t, diag, n, a, lda, x, incX)
	}
}

func (g BLAS) Dtrsv(uplo blas.Uplo, t blas.Transpose, diag blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	if n < From.Vector || !triangularVector(true, uplo, t, diag, n, a, lda, x, incX) {
		g.Implementation.Dtrsv(uplo, t, diag, n, a, lda, x, incX)
	}
}

func (g BLAS) Strsv(uplo blas.Uplo, t blas.Transpose, diag blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	if n < From.Vector || !triangularVector(true, uplo, t, diag, n, a, lda, x, incX) {
		g.Implementation.Strsv(uplo, t, diag, n, a, lda, x, incX)
	}
}

func (g BLAS) Ddot(n int, x []float64, incX int, y []float64, incY int) float64 {
	if adjacent(n, x, incX) && adjacent(n, y, incY) {
		return vec.Dot(x[:n], y)
	}
	return g.Implementation.Ddot(n, x, incX, y, incY)
}

func (g BLAS) Sdot(n int, x []float32, incX int, y []float32, incY int) float32 {
	if adjacent(n, x, incX) && adjacent(n, y, incY) {
		return vec.Dot(x[:n], y)
	}
	return g.Implementation.Sdot(n, x, incX, y, incY)
}

func (g BLAS) Dnrm2(n int, x []float64, incX int) float64 {
	if length, ok := norm(n, x, incX); ok {
		return length
	}
	return g.Implementation.Dnrm2(n, x, incX)
}
