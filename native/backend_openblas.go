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

// threadedFrom is the order from which a near-square factorisation gains from threads.
const threadedFrom = 640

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

func syevd[T Float](a Mat[T], values []T) error {
	if err := checkWorkspace(openblas.SyevdWork(a.Rows)); err != nil {
		return err
	}
	return status(openblas.Syevd(a.Rows, a.Data, a.Stride, values))
}

// fewEigen finds a small share of the eigenpairs faster than syevd finds all.
// It works on a copy, because syevr can come up short among repeated values.
func fewEigen[T Float](a Mat[T], k int) (values []T, vectors Mat[T], ok bool) {
	n := a.Rows
	if 6*k > n {
		return nil, vectors, false
	}
	scratch := NewMat[T](n, n)
	Copy(scratch, a)
	values, vectors = make([]T, n), NewMat[T](k, n)
	found, info := openblas.Syevr(n, scratch.Data, n, k, values, vectors.Data, n)
	return values[:k], vectors, found == k && info == 0
}

func gelqf[T Float](a Mat[T], tau []T) error {
	return status(openblas.Geqrf(a.Cols, a.Rows, a.Data, a.Stride, tau))
}

func orglq[T Float](a Mat[T], tau []T) error {
	return status(openblas.Orgqr(a.Cols, a.Data, a.Stride, tau))
}

func potrf[T Float](a Mat[T]) bool { return openblas.Potrf(a.Rows, a.Data, a.Stride) == 0 }
