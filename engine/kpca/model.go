package kpca

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// Model is a fitted kernel PCA. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	settings settings
	values   []float64
	maps     maps[T]
}

type settings struct {
	Kernel      pairwise.Kernel `json:"kernel"`
	Precomputed bool            `json:"precomputed"`
	Solver      solver.Solver   `json:"solver"`
	Landmarks   int             `json:"landmarks"`
	Samples     int             `json:"samples"`
	Alpha       float64         `json:"alpha"`
	// Float64 says that float32 has too few digits for the kernel.
	Float64 bool `json:"float64,omitempty"`
}

// Dims returns the numbers of input and output columns.
func (m *Model[T]) Dims() (in, out int) { return m.maps.Dims() }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Eigenvalues returns those of the centred kernel matrix, descending and not
// divided by the number of rows. A component whose value is 0 scores 0 on every row.
func (m *Model[T]) Eigenvalues() []float64 { return slices.Clone(m.values) }

// Kernel returns the kernel with its defaults filled in. It means nothing for a
// [Model.Precomputed] one.
func (m *Model[T]) Kernel() pairwise.Kernel {
	kernel := m.settings.Kernel
	if kernel.Coef0 != nil {
		kernel.Coef0 = new(*kernel.Coef0)
	}
	return kernel
}

// Precomputed reports whether the model takes kernel values in place of rows.
func (m *Model[T]) Precomputed() bool { return m.settings.Precomputed }

// Solver returns the solver that found the components.
func (m *Model[T]) Solver() solver.Solver { return m.settings.Solver }

// Landmarks returns their number, or 0 for the exact method.
func (m *Model[T]) Landmarks() int { return m.settings.Landmarks }

// Transform returns the scores of the rows of x.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Model.Transform] into the caller's memory.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	return named(m.maps.Transform(ctx, dst, x))
}

// TransformRow writes the scores of one row to dst. Once warm, it does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error { return named(m.maps.TransformRow(dst, row)) }

// Inverse maps scores back to rows, approximately. The model must have been fitted with Config.Inverse.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, z, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	return named(m.maps.Inverse(ctx, dst, z))
}
