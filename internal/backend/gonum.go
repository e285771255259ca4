//go:build !openblas || !cgo

package backend

import (
	"context"

	gonumblas "gonum.org/v1/gonum/blas/gonum"
	"gonum.org/v1/gonum/lapack"
	gonumlapack "gonum.org/v1/gonum/lapack/gonum"
)

// Name names the library under this build.
const Name = "gonum"

// librarySVDUpTo is the shorter side up to which gonum's SVD beats [FactorSVD].
const librarySVDUpTo = 32

// oneCaller is set if the library takes one call at a time.
const oneCaller = false

var library gonumblas.Implementation

// Core names the CPU type whose kernels OpenBLAS chose, if it is linked.
func Core() string { return "" }

// admit lets every call in, since gonum takes any number of callers.
func admit(ctx context.Context, _ int) (admission, error) { return admission{}, ctx.Err() }

type admission struct{}

func (admission) leave() {}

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

func librarySVD[T Float](ctx context.Context, a, u Mat[T], s []T, vt Mat[T]) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	wideA, _ := widen(a)
	wideU, writeU := widen(u)
	wideS, writeS := widen(Mat[T]{1, len(s), len(s), s})
	wideVT, writeVT := widen(vt)
	defer writeU()
	defer writeS()
	defer writeVT()
	run := func(work []float64, size int) bool {
		return gonumlapack.Implementation{}.Dgesvd(lapack.SVDStore, lapack.SVDStore, a.Rows, a.Cols, wideA.Data, wideA.Stride,
			wideS.Data, wideU.Data, wideU.Stride, wideVT.Data, wideVT.Stride, work, size)
	}
	var query [1]float64
	run(query[:], -1)
	if size := int(query[0]); !run(make([]float64, size), size) {
		return ErrNoConvergence
	}
	return nil
}

func reduce[T Float](ctx context.Context, a Mat[T]) (*tridiagonal[T], error) {
	return tridiagonalize(ctx, a)
}

// GeneralEigen reports false, since this build has no LAPACK.
func GeneralEigen(context.Context, Mat[float64], []float64, []float64, Mat[float64], Mat[float64]) bool {
	return false
}
