package adapter

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/lowrank-go/lowrank/internal/backend"
)

func (g LAPACK) Dsyev(job lapack.EVJob, uplo blas.Uplo, n int, a []float64, lda int, w, work []float64, lwork int) (ok bool) {
	if n >= From.Spectrum && enough(work, lwork, 3*n-1) && len(w) >= n {
		g.Implementation.Dsyev(job, uplo, n, a, lda, w, work, -1)
		if half, ok := triangle(uplo, blas.NoTrans, blas.NonUnit, n, a, lda); ok && finiteTriangle(half) && symmetricEigen(job, half, w) {
			return true
		}
	}
	return g.Implementation.Dsyev(job, uplo, n, a, lda, w, work, lwork)
}

// symmetricEigen leaves A as it is if it fails.
func symmetricEigen(job lapack.EVJob, half backend.Triangular[float64], w []float64) (ok bool) {
	if job == lapack.EVNone {
		values, err := backend.Eigenvalues(background, symmetric(half))
		copy(w, values)
		return err == nil
	}
	values, vectors, err := backend.Eigen(background, symmetric(half), half.A.Rows)
	if err != nil {
		return false
	}
	copy(w, values)
	backend.Transpose(half.A, vectors)
	return true
}

func (g LAPACK) Dgesvd(jobU, jobVT lapack.SVDJob, m, n int, a []float64, lda int, s, u []float64, ldu int, vt []float64, ldvt int, work []float64, lwork int) (ok bool) {
	r, from := min(m, n), From.SVD
	if jobU == lapack.SVDNone && jobVT == lapack.SVDNone {
		from *= 3
	}
	if r >= from && enough(work, lwork, max(3*r+max(m, n), 5*r)) && len(s) >= r {
		g.Implementation.Dgesvd(jobU, jobVT, m, n, a, lda, s, u, ldu, vt, ldvt, work, -1)
		matrix, okA := view(m, n, a, lda)
		left, okU := view(m, vectorCount(jobU, m, r), u, ldu)
		right, okVT := view(vectorCount(jobVT, n, r), n, vt, ldvt)
		if okA && (okU || jobU == lapack.SVDNone) && (okVT || jobVT == lapack.SVDNone) && finite(matrix) {
			return backend.FactorSVD(background, matrix, left, s[:r], right) == nil
		}
	}
	return g.Implementation.Dgesvd(jobU, jobVT, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork)
}

// vectorCount returns how many singular vectors a job asks for.
func vectorCount(job lapack.SVDJob, all, thin int) int {
	switch job {
	case lapack.SVDAll:
		return all
	case lapack.SVDStore:
		return thin
	}
	return 0
}

func (g LAPACK) Dgeev(jobL lapack.LeftEVJob, jobR lapack.RightEVJob, n int, a []float64, lda int, wr, wi, vl []float64, ldvl int, vr []float64, ldvr int, work []float64, lwork int) (first int) {
	matrix, ok := view(n, n, a, lda)
	if ok && n >= From.Spectrum && enough(work, lwork, 4*n) && len(wr) == n && len(wi) == n {
		g.Implementation.Dgeev(jobL, jobR, n, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, -1)
		var left, right backend.Mat[float64]
		if jobL == lapack.LeftEVCompute {
			left, ok = view(n, n, vl, ldvl)
		}
		if jobR == lapack.RightEVCompute && ok {
			right, ok = view(n, n, vr, ldvr)
		}
		if ok && finite(matrix) && backend.GeneralEigen(background, matrix, wr, wi, left, right) {
			return 0
		}
	}
	return g.Implementation.Dgeev(jobL, jobR, n, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, lwork)
}
