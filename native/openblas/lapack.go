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
static int orgtr(int single, int n, void *a, int lda, void *tau, void *work, int lwork) {
	return EITHER(orgtr, 'L', n, a, lda, tau, work, lwork);
}
static int ormtr(int single, int n, int k, void *a, int lda, void *tau, void *z, void *work, int lwork) {
	return EITHER(ormtr, 'L', 'L', 'N', n, k, a, lda, tau, z, n, work, lwork);
}
static int stedc(int single, int n, void *d, void *e, void *z, void *work, int lwork, int *iwork, int liwork) {
	return EITHER(stedc, 'I', n, d, e, z, n, work, lwork, iwork, liwork);
}
static int stebz(int single, int n, int k, void *d, void *e, int *found, void *w, int *blocks, int *splits, void *work, int *iwork) {
	int count;
	return single ? LAPACKE_sstebz_work('I', 'B', n, 0, 0, n-k+1, n, 0, d, e, found, &count, w, blocks, splits, work, iwork)
	              : LAPACKE_dstebz_work('I', 'B', n, 0, 0, n-k+1, n, 0, d, e, found, &count, w, blocks, splits, work, iwork);
}
static int stein(int single, int n, int k, void *d, void *e, void *w, int *blocks, int *splits, void *z, void *work, int *iwork, int *failed) {
	return EITHER(stein, n, d, e, k, w, blocks, splits, z, n, work, iwork, failed);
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

import (
	"slices"
	"unsafe"
)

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

// Tridiagonal is a symmetric matrix as Q·B·Qᵀ. Vectors are columns of n adjacent values.
type Tridiagonal[T Float] struct {
	Diagonal, Beside []T // of B
	reflectors, tau  []T // of Q
	n, stride        C.int
	work             []T
}

// Sytrd reduces a symmetric matrix, given by its column-major lower triangle, and keeps Q there.
func Sytrd[T Float](n int, a []T, lda int) *Tridiagonal[T] {
	t := &Tridiagonal[T]{make([]T, n), make([]T, n), a, make([]T, n), C.int(n), C.int(lda), make([]T, n*block)}
	C.sytrd(single[T](), t.n, data(a), t.stride, data(t.Diagonal), data(t.Beside), data(t.tau), data(t.work), C.int(len(t.work)))
	return t
}

// Expand replaces the matrix given to [Sytrd] with Q.
func (t *Tridiagonal[T]) Expand() {
	C.orgtr(single[T](), t.n, data(t.reflectors), t.stride, data(t.tau), data(t.work), C.int(len(t.work)))
}

// Restore multiplies k vectors by Q.
func (t *Tridiagonal[T]) Restore(k int, z []T) {
	work := t.work[:k]
	if t.n > block {
		work = make([]T, (k+block+1)*block)
	}
	C.ormtr(single[T](), t.n, C.int(k), data(t.reflectors), t.stride, data(t.tau), data(z), data(work), C.int(len(work)))
}

// StedcWork returns the elements of workspace that [Tridiagonal.All] takes.
func StedcWork(n int) int { return 1 + 4*n + n*n }

// All replaces Diagonal with B's ascending eigenvalues, puts their vectors in z, and returns LAPACK's info.
func (t *Tridiagonal[T]) All(z []T) int {
	work, integers := make([]T, StedcWork(int(t.n))), 3+5*t.n
	return int(C.stedc(single[T](), t.n, data(t.Diagonal), data(t.Beside), data(z), data(work), C.int(len(work)), ints(int(integers)), integers))
}

// Few returns B's k largest eigenvalues, ascending, and puts their vectors in z, by
// bisection and inverse iteration. Among repeated values it can fail, and then B is as it was.
func (t *Tridiagonal[T]) Few(k int, z []T) (values []T, ok bool) {
	n := int(t.n)
	values = make([]T, n)
	blocks := &make([]C.int, 1+n)[1] // among tied values, stebz clears IBLOCK(0), one place before the start
	splits, integers := ints(n), ints(3*n)
	var found C.int
	if C.stebz(single[T](), t.n, C.int(k), data(t.Diagonal), data(t.Beside), &found, data(values), blocks, splits, data(t.work), integers) != 0 || int(found) != k ||
		C.stein(single[T](), t.n, found, data(t.Diagonal), data(t.Beside), data(values), blocks, splits, data(z), data(t.work), integers, ints(k)) != 0 {
		return nil, false
	}
	for i := range k { // they ascend only within each block of B
		if least := i + slices.Index(values[i:k], slices.Min(values[i:k])); least > i {
			values[i], values[least] = values[least], values[i]
			for j := range n {
				z[i*n+j], z[least*n+j] = z[least*n+j], z[i*n+j]
			}
		}
	}
	return values[:k], true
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
