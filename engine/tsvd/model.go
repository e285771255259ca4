package tsvd

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// Model is a fitted truncated SVD. It is immutable, and safe for concurrent use.
type Model[T matrix.Float] struct {
	projection *linear.Map[T]
	values     []float64
	deviations []float64 // of the training scores; their squares could overflow
	settings   settings
}

type settings struct {
	Solver         solver.Solver `json:"solver"`
	Residual       float64       `json:"residual"`
	Samples        int           `json:"n_samples"`
	TotalDeviation float64       `json:"total_deviation"` // the root of the summed variances of the columns
}

// Dims returns the numbers of input columns and of components.
func (m *Model[T]) Dims() (in, out int) { return m.projection.Dims() }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Solver returns the solver that ran, which is never Auto.
func (m *Model[T]) Solver() solver.Solver { return m.settings.Solver }

// Residual returns the largest ‖XᵀX·v - σ²·v‖ / σ² among the components, which
// bounds the relative error of their singular values. It is measured on the data, and 0
// for a direct solver.
func (m *Model[T]) Residual() float64 { return m.settings.Residual }

// Components returns Vᵀ: one orthonormal row for each component, with its entry of
// largest magnitude positive.
func (m *Model[T]) Components() *matrix.Dense[T] { return m.projection.Components() }

// TopColumns returns, for each component, the n columns of largest weight, largest first.
// A component past [Model.Rank] has none.
func (m *Model[T]) TopColumns(n int) [][]int {
	top := linalg.TopRows(m.projection.Weights(), n)
	clear(top[m.Rank():])
	return top
}

// Weight returns one entry of [Model.Components].
func (m *Model[T]) Weight(component, column int) T {
	return m.projection.Weights().At(column, component)
}

// SingularValues returns the diagonal of S, descending. Past the rank it is exactly 0.
func (m *Model[T]) SingularValues() []float64 { return slices.Clone(m.values) }

// Rank returns how many of the singular values are not 0. The components after those are
// arbitrary directions in which the fitted data has nothing.
func (m *Model[T]) Rank() int {
	return floats.Count(func(value float64) bool { return value > 0 }, m.values)
}

// WithinRank returns the model with zeros for its components past [Model.Rank], so that
// they give every row scores of 0 and count in no cosine.
func (m *Model[T]) WithinRank() *Model[T] {
	rank := m.Rank()
	if rank == len(m.values) {
		return m
	}
	within, weights := *m, m.projection.Weights().Clone()
	for j := range weights.Rows() {
		clear(weights.Row(j)[rank:])
	}
	within.projection = linear.New(weights, nil, nil)
	return &within
}

// ExplainedVariance returns the variance, with divisor n, of the training rows
// along each component. It need not descend, since the data is not centred.
func (m *Model[T]) ExplainedVariance() []float64 { return m.variances(1) }

// ExplainedVarianceRatio returns each component's share of the total variance,
// which is 0 if there is none.
func (m *Model[T]) ExplainedVarianceRatio() []float64 { return m.variances(m.settings.TotalDeviation) }

func (m *Model[T]) variances(unit float64) []float64 {
	variances := make([]float64, len(m.deviations))
	for c, deviation := range m.deviations {
		if unit > 0 {
			variances[c] = (deviation / unit) * (deviation / unit)
		}
	}
	return variances
}

// Transform returns x·V.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	z, err := m.projection.Transform(ctx, x)
	return z, named(err)
}

// TransformInto is [Model.Transform] into the caller's matrix.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	return named(m.projection.TransformInto(ctx, dst, x))
}

// TransformRow maps one row into dst, without allocating.
func (m *Model[T]) TransformRow(dst, row []T) error {
	return named(m.projection.TransformRow(dst, row))
}

// TransformSparseRow is [Model.TransformRow] for a row given by its entries, in any order.
func (m *Model[T]) TransformSparseRow(dst []T, indices []uint32, values []T) error {
	return named(m.projection.TransformEntries(dst, indices, values))
}

// Inverse returns z·Vᵀ: for each row of scores, the nearest row that the components can make.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, z, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	return named(m.projection.InverseInto(ctx, dst, z))
}

// Kind returns "tsvd", the model's name in a file.
func (*Model[T]) Kind() string { return "tsvd" }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.settings)
	archive.PutDense(e, "weights", m.projection.Weights())
	archive.PutVector(e, "singular_values", m.values)
	archive.PutVector(e, "deviations", m.deviations)
}

// Decode reads what [Model.Encode] wrote.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	m := new(Model[T])
	d.Expect(m.Kind())
	d.Settings(&m.settings)
	weights := archive.Dense[T](d, "weights", archive.Any, archive.Any)
	d.Check(weights.Rows() > 0 && weights.Cols() > 0, "it has no components")
	m.values = archive.Vector[float64](d, "singular_values", weights.Cols())
	m.deviations = archive.Vector[float64](d, "deviations", weights.Cols())
	if err := d.Err(); err != nil {
		return nil, err
	}
	m.projection = linear.New(weights, nil, nil)
	return m, nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
