//go:build openblas && cgo

package native

import (
	"context"
	"fmt"
	"math"
	"runtime"

	"golang.org/x/sync/semaphore"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	netblas "gonum.org/v1/netlib/blas/netlib"
	netlapack "gonum.org/v1/netlib/lapack/netlib"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/native/openblas"
)

const backend = "openblas"

const (
	threadedFrom  = 640 // the order from which a near-square factorisation gains from threads
	rotationsUpTo = 160 // the order up to which plane rotations beat divide and conquer
)

var (
	library netblas.Implementation

	// OpenBLAS crashes when its callers outnumber its buffers, of which Debian's build has 128.
	maxCallers = int64(min(64, max(8, runtime.NumCPU())))
	callers    = semaphore.NewWeighted(maxCallers)
	leave      = func() { callers.Release(1) }
)

func init() {
	openblas.SetThreads(1)
	blas32.Use(library)
	blas64.Use(library)
	lapack64.Use(netlapack.Implementation{})
}

func core() string { return openblas.Core() }

// enter waits for a turn in OpenBLAS and returns the function that ends it.
func enter() func() {
	_ = callers.Acquire(context.Background(), 1) // fails only when its context ends
	return leave
}

// enterFactorisation is enter for LAPACK. A large factorisation gets the library
// to itself, since the thread count is process-wide.
func enterFactorisation(ctx context.Context, rows, cols int) (func(), error) {
	threads := parallel.Workers(ctx)
	if threads == 1 || min(rows, cols) < threadedFrom {
		return leave, callers.Acquire(ctx, 1)
	}
	if err := callers.Acquire(ctx, maxCallers); err != nil {
		return nil, err
	}
	openblas.SetThreads(threads)
	return func() {
		openblas.SetThreads(1)
		callers.Release(maxCallers)
	}, nil
}

func status(info int) error {
	switch {
	case info < 0:
		return fmt.Errorf("LAPACK refused argument %d", -info)
	case info > 0:
		return fmt.Errorf("LAPACK %w (info %d)", ErrNoConvergence, info)
	}
	return nil
}

func checkWorkspace(elements int) error {
	if elements > math.MaxInt32 {
		return fmt.Errorf("%w for LAPACK's 32-bit workspace", ErrTooLarge)
	}
	return nil
}

// LAPACK sees each row-major matrix as its transpose, so below U and V, rows and
// columns, upper and lower, and LQ and QR change places.

func gesdd[T Float](a, u Mat[T], s []T, vt Mat[T]) error {
	if err := checkWorkspace(openblas.GesddWork(a.Cols, a.Rows)); err != nil {
		return err
	}
	return status(openblas.Gesdd(a.Cols, a.Rows, a.Data, a.Stride, s, vt.Data, vt.Stride, u.Data, u.Stride))
}

// eigen reduces A to a tridiagonal matrix, and takes the fastest way on from there.
func eigen[T Float](a Mat[T], k int) (values []T, vectors Mat[T], err error) {
	n := a.Rows
	if n <= rotationsUpTo && 4*k > n {
		q := paddedSquare(n)
		Copy(q, a)
		t := openblas.Sytrd(n, q.Data, q.Stride)
		t.Expand()
		return eigenByRotations[T](t.Diagonal, t.Beside, q, k)
	}
	t, found := openblas.Sytrd(n, a.Data, a.Stride), false
	if 8*k <= n || n <= rotationsUpTo {
		vectors = NewMat[T](k, n)
		values, found = t.Few(k, vectors.Data)
	}
	if !found {
		if err := checkWorkspace(openblas.StedcWork(n)); err != nil {
			return nil, vectors, err
		}
		vectors = NewMat[T](n, n)
		if err := status(t.All(vectors.Data)); err != nil {
			return nil, vectors, err
		}
		values, vectors = t.Diagonal[n-k:], vectors.Slice(n-k, n, 0, n)
	}
	t.Restore(k, vectors.Data)
	return values, vectors, nil
}

func gelqf[T Float](a Mat[T], tau []T) error {
	return status(openblas.Geqrf(a.Cols, a.Rows, a.Data, a.Stride, tau))
}

func orglq[T Float](a Mat[T], tau []T) error {
	return status(openblas.Orgqr(a.Cols, a.Data, a.Stride, tau))
}

func potrf[T Float](a Mat[T]) bool { return openblas.Potrf(a.Rows, a.Data, a.Stride) == 0 }
