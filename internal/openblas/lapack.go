//go:build openblas && cgo

package openblas

/*
#include <stddef.h>

// Fortran takes every argument by address, and then the length of each string.
typedef void gesdd_f(char *, int *, int *, void *, int *, void *, void *, int *, void *, int *, void *, int *, int *, int *, size_t);
typedef void sytrd_f(char *, int *, void *, int *, void *, void *, void *, void *, int *, int *, size_t);
gesdd_f sgesdd_, dgesdd_;
sytrd_f ssytrd_, dsytrd_;
void dgeev_(char *, char *, int *, void *, int *, void *, void *, void *, int *, void *, int *, void *, int *, int *, size_t, size_t);

static int gesdd(int single, int m, int n, void *a, int lda, void *s, void *u, int ldu, void *vt, int ldvt, void *work, int lwork, int *iwork) {
	int info;
	(single ? sgesdd_ : dgesdd_)("S", &m, &n, a, &lda, s, u, &ldu, vt, &ldvt, work, &lwork, iwork, &info, 1);
	return info;
}
static void sytrd(int single, int n, void *a, int lda, void *d, void *e, void *tau, void *work, int lwork) {
	int info;
	(single ? ssytrd_ : dsytrd_)("L", &n, a, &lda, d, e, tau, work, &lwork, &info, 1);
}
static int geev(int n, void *a, void *wr, void *wi, void *vl, void *vr, void *work, int lwork) {
	int info;
	dgeev_(vl ? "V" : "N", vr ? "V" : "N", &n, a, &n, wr, wi, vl, &n, vr, &n, work, &lwork, &info, 1, 1);
	return info;
}
*/
import "C"

import "unsafe"

// Float is an element type that LAPACK has routines for.
type Float interface{ float32 | float64 }

// block is the panel width that workspaces allow for. Sizes are computed here and
// not queried, because LAPACK's answer is rounded in float32.
const block = 64

func single[T Float]() C.int { return C.int(2 - unsafe.Sizeof(T(0))/4) }

func data[T Float](x []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(x)) }

// Gesdd computes the thin SVD of a column-major m×n matrix and returns LAPACK's info.
// Its workspace overflows 32 bits if both sides are above 23,000.
func Gesdd[T Float](m, n int, a []T, lda int, s, u []T, ldu int, vt []T, ldvt int) int {
	r := min(m, n)
	work, integers := make([]T, 4*r*r+7*r+(2*r+min(max(m, n), 2*r))*block), make([]C.int, 8*r)
	return int(C.gesdd(single[T](), C.int(m), C.int(n), data(a), C.int(lda), data(s), data(u), C.int(ldu),
		data(vt), C.int(ldvt), data(work), C.int(len(work)), unsafe.SliceData(integers)))
}

// Sytrd reduces a symmetric matrix, given by its column-major lower triangle, to Q·B·Qᵀ
// with a tridiagonal B. It leaves Q in a and tau.
func Sytrd[T Float](n int, a []T, lda int) (diagonal, offDiagonal, tau []T) {
	diagonal, offDiagonal, tau = make([]T, n), make([]T, n), make([]T, n)
	work := make([]T, n*block)
	C.sytrd(single[T](), C.int(n), data(a), C.int(lda), data(diagonal), data(offDiagonal), data(tau), data(work), C.int(len(work)))
	return diagonal, offDiagonal, tau[:n-1]
}

// Geev finds the eigenvalues of a column-major matrix of order n, and its left and
// right vectors where those slices are not nil. It returns LAPACK's info.
func Geev(n int, a, reals, imaginaries, left, right []float64) int {
	work := make([]float64, (n+block)*(2*block+4))
	return int(C.geev(C.int(n), data(a), data(reals), data(imaginaries), data(left), data(right), data(work), C.int(len(work))))
}
