package matrix

import (
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/backend"
	_ "github.com/lowrank-go/lowrank/internal/backend/adapter" // the OpenBLAS build installs gonum's back end
)

// FromGonum returns a view of a *mat.Dense, or a copy of any other gonum matrix.
func FromGonum(m mat.Matrix) *Dense[float64] {
	dense, ok := m.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(m)
	}
	raw := dense.RawMatrix()
	return &Dense[float64]{backend.Mat[float64]{Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride, Data: raw.Data}}
}

// Gonum returns a view of a float64 matrix, or a copy of a float32 one.
func (m *Dense[T]) Gonum() *mat.Dense {
	wide, ok := any(m).(*Dense[float64])
	if !ok {
		wide = Convert[float64](m)
	}
	dense := new(mat.Dense)
	if raw := wide.raw; raw.Rows > 0 && raw.Cols > 0 {
		dense.SetRawMatrix(blas64.General{Rows: raw.Rows, Cols: raw.Cols, Stride: raw.Stride, Data: raw.Data})
	}
	return dense
}

// T returns the transpose of [Dense.Gonum], as a view. With it a *Dense[float64] is a [mat.Matrix].
func (m *Dense[T]) T() mat.Matrix { return m.Gonum().T() }

// RawMatrix returns the storage of [Dense.Gonum]. It lets gonum hand a *Dense[float64] straight to BLAS.
func (m *Dense[T]) RawMatrix() blas64.General { return m.Gonum().RawMatrix() }
