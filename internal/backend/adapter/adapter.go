// Package adapter puts package backend behind gonum's blas32, blas64 and lapack64.
//
// Each type embeds gonum's own implementation and overrides the routines that gain. An override
// takes a call only if it is valid, large enough to repay and, where gonum treats them in a way of
// its own, free of NaN and infinities. Every other call goes to gonum, so its panics and return
// values stay as they are. gonum's other LAPACK routines gain through the BLAS that they call.
package adapter

import (
	"context"
	"math"
	"sync"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Sizes are those from which the overrides take a call.
type Sizes struct {
	Vector        int // the length of a vector, or of a matrix's rows
	Product       int // multiply-adds
	Triangle      int // multiply-adds of a product or solve with a triangle, counted as if it were square
	Factorization int // the order for Cholesky and QR, and a third more for LU
	Spectrum      int // the order for eigenvalues
	SVD           int // the shorter side for singular vectors, and a third of that for the values alone
}

// From holds the sizes in use. Only tests change it.
var From = Sizes{Vector: 48, Product: 8 * 8 * 8, Triangle: 24 * 24 * 24, Factorization: 48, Spectrum: 24, SVD: 48}

func init() {
	if !simd.Accelerated { // then a product pays for a call into C
		From.Product = 16 * 16 * 16
	}
	if backend.Name == "openblas" {
		Install()
	}
}

var installing sync.Mutex

// Install makes this package gonum's back end. If it already is, Install writes nothing, and so is safe beside calls into gonum.
func Install() {
	installing.Lock()
	defer installing.Unlock()
	if _, ok := blas32.Implementation().(BLAS); !ok {
		blas32.Use(BLAS{})
	}
	if _, ok := blas64.Implementation().(BLAS); !ok {
		blas64.Use(BLAS{})
		lapack64.Use(LAPACK{})
	}
}

// gonum's calls have no context, so they use every core and cannot be cancelled.
var background = context.Background()

// must takes the result of a call that fails only when its context ends.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// view returns a matrix that is not empty, and reports whether data holds one of that shape.
func view[T backend.Float](rows, cols int, data []T, stride int) (backend.Mat[T], bool) {
	if rows < 1 || cols < 1 || stride < cols || len(data) < (rows-1)*stride+cols {
		return backend.Mat[T]{}, false
	}
	return backend.Mat[T]{Rows: rows, Cols: cols, Stride: stride, Data: data[:(rows-1)*stride+cols]}, true
}

// operand is view for a matrix that has this shape once it is transposed as t says.
func operand[T backend.Float](t blas.Transpose, rows, cols int, data []T, stride int) (backend.Mat[T], bool) {
	switch t {
	case blas.NoTrans:
		return view(rows, cols, data, stride)
	case blas.Trans, blas.ConjTrans:
		return view(cols, rows, data, stride)
	}
	return backend.Mat[T]{}, false
}

// triangle is view for a triangular matrix.
func triangle[T backend.Float](uplo blas.Uplo, t blas.Transpose, diag blas.Diag, n int, data []T, stride int) (backend.Triangular[T], bool) {
	a, ok := operand(t, n, n, data, stride)
	return backend.Triangular[T]{A: a, Upper: uplo == blas.Upper, Trans: t != blas.NoTrans, Unit: diag == blas.Unit},
		ok && isUplo(uplo) && (diag == blas.Unit || diag == blas.NonUnit)
}

func isUplo(uplo blas.Uplo) bool { return uplo == blas.Upper || uplo == blas.Lower }

func isSide(side blas.Side) bool { return side == blas.Left || side == blas.Right }

// onSide returns the order of a square matrix that multiplies an m×n one from that side.
func onSide(side blas.Side, m, n int) int {
	if side == blas.Left {
		return m
	}
	return n
}

// offDiagonal returns the part of row i that lies in the triangle and off the diagonal, and its first column.
func offDiagonal[T backend.Float](t backend.Triangular[T], i int) (entries []T, first int) {
	if t.Upper {
		return t.A.Row(i)[i+1:], i + 1
	}
	return t.A.Row(i)[:i], 0
}

// symmetric returns the whole symmetric matrix of which t is one triangle.
func symmetric[T backend.Float](t backend.Triangular[T]) backend.Mat[T] {
	whole := backend.NewMat[T](t.A.Rows, t.A.Cols)
	if t.Upper {
		backend.Copy(whole, t.A)
	} else {
		backend.Transpose(whole, t.A)
	}
	backend.Mirror(whole)
	return whole
}

func finiteVector[T backend.Float](x []T) bool { return !math.IsNaN(float64(vec.MaxAbs(x))) }

func finite[T backend.Float](a backend.Mat[T]) bool {
	if a.Stride == a.Cols {
		return finiteVector(a.Data)
	}
	for i := range a.Rows {
		if !finiteVector(a.Row(i)) {
			return false
		}
	}
	return true
}

func finiteTriangle[T backend.Float](t backend.Triangular[T]) bool {
	for i := range t.A.Rows {
		if entries, _ := offDiagonal(t, i); !finiteVector(entries) || !t.Unit && t.A.Row(i)[i]*0 != 0 {
			return false
		}
	}
	return true
}
