//go:build openblas && cgo

package backend

import (
	"context"
	"fmt"
	"runtime"

	netblas "gonum.org/v1/netlib/blas/netlib"

	"github.com/lowrank-go/lowrank/internal/openblas"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Name names the library under this build.
const Name = "openblas"

// librarySVDUpTo is the shorter side up to which LAPACK's SVD beats [FactorSVD].
const librarySVDUpTo = 100

var (
	library netblas.Implementation
	callers = newGuard(openblas.MaxCallers(), runtime.NumCPU())

	// oneCaller is set if OpenBLAS takes one call at a time. Then it gets no long call that can be avoided.
	oneCaller = openblas.MaxCallers() == 1
)

// Core names the CPU type whose kernels OpenBLAS chose, if it is linked.
func Core() string { return openblas.Core() }

// admission is a goroutine's place in OpenBLAS.
type admission struct{ class, threads int }

// admit waits until a call of so many multiply-adds may enter OpenBLAS, or the context
// ends. The same goroutine must then leave.
func admit(ctx context.Context, work int) (admission, error) {
	class, err := callers.enter(ctx, work)
	if err != nil {
		return admission{}, err
	}
	return admission{class, openblas.KeepToOneThread()}, nil
}

func (a admission) leave() {
	openblas.RestoreThreads(a.threads)
	callers.leave(a.class)
}

// LAPACK sees each row-major matrix as its transpose, so below U and V, rows and
// columns, and upper and lower change places.

func librarySVD[T Float](ctx context.Context, a, u Mat[T], s []T, vt Mat[T]) error {
	place, err := admit(ctx, 32*a.Rows*a.Cols*len(s))
	if err != nil {
		return err
	}
	defer place.leave()
	if info := openblas.Gesdd(a.Cols, a.Rows, a.Data, a.Stride, s, vt.Data, vt.Stride, u.Data, u.Stride); info != 0 {
		return fmt.Errorf("LAPACK %w (info %d)", ErrNoConvergence, info)
	}
	return nil
}

// reduce leaves the reduction to LAPACK on a CPU for which package simd has no kernels.
func reduce[T Float](ctx context.Context, a Mat[T]) (*tridiagonal[T], error) {
	n := a.Rows
	if simd.Accelerated {
		return tridiagonalize(ctx, a)
	}
	place, err := admit(ctx, 2*n*n*n)
	if err != nil {
		return nil, err
	}
	defer place.leave()
	diagonal, offDiagonal, tau := openblas.Sytrd(n, a.Data, a.Stride)
	t := &tridiagonal[T]{make([]float64, n), make([]float64, n), Reflectors[T]{a.Slice(0, n-1, 1, n), tau}}
	vec.Convert(t.diagonal, diagonal)
	vec.Convert(t.offDiagonal, offDiagonal)
	return t, nil
}

// GeneralEigen is LAPACK's geev on a finite A, which it leaves as it is. left and right are empty if they
// are not wanted. It reports whether it succeeded, which it never does in the build without LAPACK.
func GeneralEigen(ctx context.Context, a Mat[float64], reals, imaginaries []float64, left, right Mat[float64]) bool {
	if oneCaller {
		return false
	}
	n, columns := a.Rows, Transposed(a)
	var vectors [2]Mat[float64]
	for side, wanted := range [...]Mat[float64]{left, right} {
		if wanted.Rows > 0 {
			vectors[side] = NewMat[float64](n, n)
		}
	}
	place, err := admit(ctx, 32*n*n*n)
	if err != nil {
		return false
	}
	defer place.leave()
	if openblas.Geev(n, columns.Data, reals[:n], imaginaries[:n], vectors[0].Data, vectors[1].Data) != 0 {
		return false
	}
	Transpose(left, vectors[0])
	Transpose(right, vectors[1])
	return true
}
