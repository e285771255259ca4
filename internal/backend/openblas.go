//go:build openblas && cgo

package backend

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

	"github.com/lowrank-go/lowrank/internal/openblas"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Name names the library under this build.
const Name = "openblas"

const (
	threadedFrom  = 640 // the order from which a near-square factorisation gains from threads
	onePassUpTo   = 900 // the order up to which reduceInOnePass beats LAPACK, whose blocks write less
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

// Core names the CPU type whose kernels OpenBLAS chose, if it is linked.
func Core() string { return openblas.Core() }

// enter waits for a turn in OpenBLAS and returns the function that ends it.
func enter() func() {
	_ = callers.Acquire(context.Background(), 1) // fails only when its context ends
	return leave
}

// inLibrary runs a call into LAPACK on a matrix whose shorter side is order. A large
// one gets the library to itself, since the thread count is process-wide.
func inLibrary(ctx context.Context, order int, run func() error) error {
	threads, turns := parallel.Threads(ctx), int64(1)
	if threads > 1 && order >= threadedFrom {
		turns = maxCallers
	}
	if err := callers.Acquire(ctx, turns); err != nil {
		return err
	}
	defer callers.Release(turns)
	if turns > 1 {
		openblas.SetThreads(threads)
		defer openblas.SetThreads(1)
	}
	return run()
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

func reduce[T Float](ctx context.Context, a Mat[T]) (*tridiagonal[T], error) {
	n := a.Rows
	if n <= onePassUpTo && simd.Kernels() == "avx2" {
		return reduceInOnePass(ctx, a)
	}
	t := &tridiagonal[T]{diagonal: make([]float64, n), beside: make([]float64, n)}
	return t, inLibrary(ctx, n, func() error {
		diagonal, beside, tau := openblas.Sytrd(n, a.Data, a.Stride)
		vec.Convert(t.diagonal, diagonal)
		vec.Convert(t.beside, beside)
		t.restore = func(ctx context.Context, rows Mat[T]) error {
			return inLibrary(ctx, n, func() error { return status(openblas.Ormtr(a.Data, a.Stride, tau, rows.Rows, rows.Data)) })
		}
		return nil
	})
}

// all finds all of B's eigenpairs, and returns the k largest.
func (t *tridiagonal[T]) all(ctx context.Context, k int) ([]float64, Mat[T], error) {
	n := len(t.diagonal)
	if n <= rotationsUpTo {
		return t.byRotations(ctx, k)
	}
	if err := checkWorkspace(openblas.StedcWork(n)); err != nil {
		return nil, Mat[T]{}, err
	}
	diagonal, beside, vectors := make([]T, n), make([]T, n), NewMat[T](n, n)
	vec.Convert(diagonal, t.diagonal)
	vec.Convert(beside, t.beside)
	err := inLibrary(ctx, n, func() error { return status(openblas.Stedc(diagonal, beside, vectors.Data)) })
	vec.Convert(t.diagonal, diagonal)
	return t.diagonal[n-k:], vectors.Slice(n-k, n, 0, n), err
}

func gelqf[T Float](a Mat[T], tau []T) error {
	return status(openblas.Geqrf(a.Cols, a.Rows, a.Data, a.Stride, tau))
}

func orglq[T Float](a Mat[T], tau []T) error {
	return status(openblas.Orgqr(a.Cols, a.Data, a.Stride, tau))
}

func potrf[T Float](a Mat[T]) bool { return openblas.Potrf(a.Rows, a.Data, a.Stride) == 0 }
