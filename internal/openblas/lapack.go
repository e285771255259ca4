//go:build openblas && cgo

package openblas

/*
#include <lapacke.h>

// The _work routines in column-major order make no copy and return LAPACK's info.
#define EITHER(routine, ...) (single ? LAPACKE_s##routine##_work(LAPACK_COL_MAJOR, __VA_ARGS__) \
                                     : LAPACKE_d##routine##_work(LAPACK_COL_MAJOR, __VA_ARGS__))

static int gesdd(int single, int m, int n, void *a, int lda, void *s, void *u, int ldu, void *vt, int ldvt, void *work, int lwork, int *iwork) {
	return EITHER(gesdd, 'S', m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork, iwork);
}
static int sytrd(int single, int n, void *a, int lda, void *d, void *e, void *tau, void *work, int lwork) {
	return EITHER(sytrd, 'L', n, a, lda, d, e, tau, work, lwork);
}
static int ormtr(int single, int n, int k, void *a, int lda, void *tau, void *z, void *work, int lwork) {
	return EITHER(ormtr, 'L', 'L', 'N', n, k, a, lda, tau, z, n, work, lwork);
}
static int stedc(int single, int n, void *d, void *e, void *z, void *work, int lwork, int *iwork, int liwork) {
	return EITHER(stedc, 'I', n, d, e, z, n, work, lwork, iwork, liwork);
}
static int potrf(int single, int n, void *a, int lda) {
	return EITHER(potrf, 'L', n, a, lda);
}
static int geqrt(int single, int m, int n, int nb, void *a, int lda, void *t, void *work) {
	return EITHER(geqrt, m, n, nb, a, lda, t, nb, work);
}
static int orgqr(int single, int m, int n, int k, void *a, int lda, void *tau, void *work, int lwork) {
	return EITHER(orgqr, m, n, k, a, lda, tau, work, lwork);
}
*/
import "C"

import "unsafe"

// Float is an element type that LAPACK has routines for.
type Float interface{ float32 | float64 }

// block is the panel width that workspaces allow for. Sizes are computed here and
// not queried, because LAPACK's answer is rounded in float32 and overflows int32.
const block = 64

func single[T Float]() C.int { return C.int(2 - unsafe.Sizeof(T(0))/4) }

func data[T Float](x []T) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(x)) }

func ints(n int) *C.int { return unsafe.SliceData(make([]C.int, n)) }

// GesddWork returns the elements of workspace that [Gesdd] takes.
func GesddWork(m, n int) int {
	r := min(m, n)
	return 4*r*r + 7*r + (2*r+min(max(m, n), 2*r))*block
}

// Gesdd computes the thin SVD of a column-major m×n matrix and returns LAPACK's info.
func Gesdd[T Float](m, n int, a []T, lda int, s, u []T, ldu int, vt []T, ldvt int) int {
	work := make([]T, GesddWork(m, n))
	return int(C.gesdd(single[T](), C.int(m), C.int(n), data(a), C.int(lda), data(s), data(u), C.int(ldu),
		data(vt), C.int(ldvt), data(work), C.int(len(work)), ints(8*min(m, n))))
}

// Sytrd reduces a symmetric matrix, given by its column-major lower triangle, to Q·B·Qᵀ
// with a tridiagonal B. It leaves Q in a and tau.
func Sytrd[T Float](n int, a []T, lda int) (diagonal, beside, tau []T) {
	diagonal, beside, tau = make([]T, n), make([]T, n), make([]T, n)
	work := make([]T, n*block)
	C.sytrd(single[T](), C.int(n), data(a), C.int(lda), data(diagonal), data(beside), data(tau), data(work), C.int(len(work)))
	return diagonal, beside, tau
}

// Ormtr multiplies k adjacent vectors by the Q of [Sytrd] and returns LAPACK's info.
func Ormtr[T Float](a []T, lda int, tau []T, k int, z []T) int {
	size := k
	if len(tau) > block {
		size = (k + block + 1) * block
	}
	return int(C.ormtr(single[T](), C.int(len(tau)), C.int(k), data(a), C.int(lda), data(tau), data(z), data(make([]T, size)), C.int(size)))
}

// StedcWork returns the elements of workspace that [Stedc] takes.
func StedcWork(n int) int { return 1 + 4*n + n*n }

// Stedc replaces the diagonal of a tridiagonal matrix with its ascending eigenvalues,
// puts their vectors in z, and returns LAPACK's info.
func Stedc[T Float](diagonal, beside, z []T) int {
	n := len(diagonal)
	work, integers := make([]T, StedcWork(n)), 3+5*n
	return int(C.stedc(single[T](), C.int(n), data(diagonal), data(beside), data(z), data(work), C.int(len(work)), ints(integers), C.int(integers)))
}

// Potrf replaces a column-major lower triangle with its Cholesky factor and returns LAPACK's info.
func Potrf[T Float](n int, a []T, lda int) int {
	return int(C.potrf(single[T](), C.int(n), data(a), C.int(lda)))
}

// Geqrf leaves what LAPACK's geqrf does in a and tau, and returns LAPACK's info.
// It calls geqrt, whose recursive panels are matrix products too.
func Geqrf[T Float](m, n int, a []T, lda int, tau []T) int {
	width := min(block, m, n)
	factors, work := make([]T, width*len(tau)), make([]T, width*n)
	info := C.geqrt(single[T](), C.int(m), C.int(n), C.int(width), data(a), C.int(lda), data(factors), data(work))
	for i := range tau {
		tau[i] = factors[i*width+i%width]
	}
	return int(info)
}

// Orgqr expands the reflectors of [Geqrf] into orthonormal columns and returns LAPACK's info.
func Orgqr[T Float](m int, a []T, lda int, tau []T) int {
	n := C.int(len(tau))
	work := make([]T, len(tau)*block)
	return int(C.orgqr(single[T](), C.int(m), n, n, data(a), C.int(lda), data(tau), data(work), C.int(len(work))))
}
