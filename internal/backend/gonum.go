//go:build !openblas || !cgo

package backend

import (
	"context"

	"gonum.org/v1/gonum/blas"
	gonumblas "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/lapack"
	gonumlapack "gonum.org/v1/gonum/lapack/gonum"
)

// Name names the library under this build.
const Name = "gonum"

var (
	library  gonumblas.Implementation
	routines gonumlapack.Implementation
)

// Core names the CPU type whose kernels OpenBLAS chose, if it is linked.
func Core() string { return "" }

func enter() func() { return func() {} }

func inLibrary(ctx context.Context, _ int, run func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return run()
}

// widen returns m in float64, the only precision of gonum's LAPACK, and the
// function that writes changes back.
func widen[T Float](m Mat[T]) (wide Mat[float64], writeBack func()) {
	if same, ok := any(m).(Mat[float64]); ok {
		return same, func() {}
	}
	wide = NewMat[float64](m.Rows, m.Cols)
	Copy(wide, m)
	return wide, func() { Copy(m, wide) }
}

func widenVector[T Float](x []T) (wide []float64, writeBack func()) {
	m, writeBack := widen(Mat[T]{1, len(x), len(x), x})
	return m.Data, writeBack
}

// withWorkspace calls run to learn the best workspace, then again with it.
func withWorkspace(run func(work []float64, size int) bool) error {
	var query [1]float64
	run(query[:], -1)
	if size := int(query[0]); !run(make([]float64, size), size) {
		return ErrNoConvergence
	}
	return nil
}

func gesdd[T Float](a, u Mat[T], s []T, vt Mat[T]) error {
	wideA, _ := widen(a)
	wideU, writeU := widen(u)
	wideS, writeS := widenVector(s)
	wideVT, writeVT := widen(vt)
	defer writeU()
	defer writeS()
	defer writeVT()
	return withWorkspace(func(work []float64, size int) bool {
		return routines.Dgesvd(lapack.SVDStore, lapack.SVDStore, a.Rows, a.Cols, wideA.Data, wideA.Stride,
			wideS, wideU.Data, wideU.Stride, wideVT.Data, wideVT.Stride, work, size)
	})
}

func reduce[T Float](ctx context.Context, a Mat[T]) (*tridiagonal[T], error) {
	return reduceInOnePass(ctx, a)
}

func (t *tridiagonal[T]) all(ctx context.Context, k int) ([]float64, Mat[T], error) {
	return t.byRotations(ctx, k)
}

func gelqf[T Float](a Mat[T], tau []T) error {
	return reflect(a, tau, func(a Mat[float64], tau, work []float64, size int) {
		routines.Dgelqf(a.Rows, a.Cols, a.Data, a.Stride, tau, work, size)
	})
}

func orglq[T Float](a Mat[T], tau []T) error {
	return reflect(a, tau, func(a Mat[float64], tau, work []float64, size int) {
		routines.Dorglq(a.Rows, a.Cols, len(tau), a.Data, a.Stride, tau, work, size)
	})
}

// reflect runs a routine on Householder reflectors, which cannot fail.
func reflect[T Float](a Mat[T], tau []T, run func(a Mat[float64], tau, work []float64, size int)) error {
	wideA, writeA := widen(a)
	wideTau, writeTau := widenVector(tau)
	defer writeA()
	defer writeTau()
	return withWorkspace(func(work []float64, size int) bool {
		run(wideA, wideTau, work, size)
		return true
	})
}

func potrf[T Float](a Mat[T]) bool {
	wide, writeBack := widen(a)
	defer writeBack()
	return routines.Dpotrf(blas.Upper, a.Rows, wide.Data, wide.Stride)
}
