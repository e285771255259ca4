package pca

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Model is a fitted PCA. It is immutable and safe for concurrent use. With
// Standardize, its components, variances and errors are those of the scaled columns.
type Model[T matrix.Float] struct {
	settings      settings
	vectors       *matrix.Dense[T] // d × k
	values        []float64
	mean, scale   []float64 // scale is nil without Standardize
	forward, back *linear.Map[T]
}

// settings holds deviations, since a variance can overflow.
type settings struct {
	Whiten         bool          `json:"whiten"`
	Solver         solver.Solver `json:"solver"`
	Residual       float64       `json:"residual"`
	Samples        int           `json:"n_samples"`
	TotalDeviation float64       `json:"total_deviation"` // with divisor n
	NoiseDeviation float64       `json:"noise_deviation"` // with divisor n-1
}

// newModel keeps its arguments. epsilon is that of the data it was fitted on.
func newModel[T matrix.Float](vectors *matrix.Dense[T], values, mean, scale []float64, epsilon float64, s settings) *Model[T] {
	m := &Model[T]{settings: s, vectors: vectors, values: values, mean: mean, scale: scale}
	var gains []float64
	if s.Whiten {
		gains = m.whitening(epsilon)
	}
	m.forward = linear.New(scaledRows(vectors, moments.Reciprocals(scale)), mean, gains)
	if m.back = m.forward; scale != nil {
		m.back = linear.New(scaledRows(vectors, scale), mean, gains)
	}
	return m
}

// scaledRows returns a copy of v with row j times factors[j], or v itself if there are none.
func scaledRows[T matrix.Float](v *matrix.Dense[T], factors []float64) *matrix.Dense[T] {
	if len(factors) == 0 {
		return v
	}
	scaled := matrix.New[T](v.Dims())
	for j, factor := range factors {
		vec.Scale(scaled.Row(j), T(factor), v.Row(j))
	}
	return scaled
}

// whitening returns 1/deviation for each component, or 0 where the deviation is no
// more than the rounding of the data, which whitening would only amplify.
func (m *Model[T]) whitening(epsilon float64) []float64 {
	rounding, row := make([]float64, len(m.values)), make([]float64, len(m.values))
	for j, mean := range m.mean {
		if m.scale != nil {
			mean /= m.scale[j]
		}
		vec.Convert(row, m.vectors.Row(j))
		for c, weight := range row {
			rounding[c] = max(rounding[c], math.Abs(weight*mean))
		}
	}
	deviations := m.deviations()
	for c, deviation := range deviations {
		if deviation <= epsilon*rounding[c] {
			deviations[c] = 0
		}
	}
	return moments.Reciprocals(deviations)
}

// deviations returns the standard deviation of each component's scores.
func (m *Model[T]) deviations() []float64 {
	deviations := make([]float64, len(m.values))
	vec.Scale(deviations, 1/math.Sqrt(float64(m.settings.Samples-1)), m.values)
	return deviations
}

// Dims returns the numbers of input columns and of components.
func (m *Model[T]) Dims() (in, out int) { return m.vectors.Dims() }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Solver returns the solver that ran, which is never Auto.
func (m *Model[T]) Solver() solver.Solver { return m.settings.Solver }

// Residual returns an iterative solver's largest relative residual. It is 0 for the others.
func (m *Model[T]) Residual() float64 { return m.settings.Residual }

// Components returns the k × d orthonormal components. In each, the entry of largest
// magnitude is positive.
func (m *Model[T]) Components() *matrix.Dense[T] { return m.vectors.Transpose() }

// Mean returns the mean of each column.
func (m *Model[T]) Mean() []float64 { return slices.Clone(m.mean) }

// Scale returns what Standardize divides each column by, or nil without it.
func (m *Model[T]) Scale() []float64 { return slices.Clone(m.scale) }

// SingularValues returns those of the centred data.
func (m *Model[T]) SingularValues() []float64 { return slices.Clone(m.values) }

// ExplainedVariance returns the variance along each component, with divisor n-1.
func (m *Model[T]) ExplainedVariance() []float64 {
	variances := m.deviations()
	vec.Multiply(variances, variances)
	return variances
}

// ExplainedVarianceRatio returns each component's share of the total variance.
func (m *Model[T]) ExplainedVarianceRatio() []float64 {
	return ratios(m.values, m.settings.Samples, m.settings.TotalDeviation)
}

// Eigenvalues returns those of the covariance matrix, which are the explained variances.
// With Standardize it returns those of the correlation matrix, (n-1)/n times as large.
func (m *Model[T]) Eigenvalues() []float64 {
	if m.scale != nil {
		return ratios(m.values, m.settings.Samples, 1)
	}
	return m.ExplainedVariance()
}

// Loadings returns the components times the roots of their eigenvalues, k × d. With
// Standardize, each is the correlation of a component's scores with a column.
func (m *Model[T]) Loadings() *matrix.Dense[T] {
	roots := m.deviations()
	if m.scale != nil {
		vec.Scale(roots, 1/math.Sqrt(float64(m.settings.Samples)), m.values)
	}
	return scaledRows(m.Components(), roots)
}

// NoiseVariance returns the variance left over, averaged over the d-k other directions.
func (m *Model[T]) NoiseVariance() float64 {
	return m.settings.NoiseDeviation * m.settings.NoiseDeviation
}

// Transform returns the scores of the rows of x.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	z, err := m.forward.Transform(ctx, x)
	return z, named(err)
}

// TransformInto is [Model.Transform] into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	return named(m.forward.TransformInto(ctx, dst, x))
}

// TransformRow writes the scores of one row to dst. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error { return named(m.forward.TransformRow(dst, row)) }

// Inverse maps scores back to the data's columns and units.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, z, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	return named(m.back.InverseInto(ctx, dst, z))
}

// Kind returns "pca", the model's name in a file.
func (m *Model[T]) Kind() string { return "pca" }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.settings)
	archive.PutDense(e, "weights", m.vectors)
	archive.PutVector(e, "singular_values", m.values)
	archive.PutVector(e, "mean", m.mean)
	if m.scale != nil {
		archive.PutVector(e, "scale", m.scale)
	}
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect("pca")
	d.Settings(&s)
	vectors := archive.Dense[T](d, "weights", archive.Any, archive.Any)
	values, mean := archive.Vector[float64](d, "singular_values", vectors.Cols()), archive.Vector[float64](d, "mean", vectors.Rows())
	d.Check(len(values) > 0 && len(values) <= len(mean) && slices.Min(values) >= 0, "its singular values are impossible")
	d.Check(s.Samples >= 2 && s.TotalDeviation >= 0 && s.NoiseDeviation >= 0, "its settings are impossible")
	var scale []float64
	if d.Has("scale") {
		scale = archive.Vector[float64](d, "scale", len(mean))
		d.Check(len(scale) > 0 && slices.Min(scale) >= 0x1p-1022, "it needs a positive scale for each column")
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	epsilon := linalg.Epsilon[float64]()
	if d.Float32() {
		epsilon = linalg.Epsilon[float32]()
	}
	return newModel(vectors, values, mean, scale, epsilon, s), nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
