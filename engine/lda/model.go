package lda

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Model is a fitted LDA. It is immutable and safe for concurrent use. Whatever it
// holds for each class is in the order of [Model.Classes].
type Model[T matrix.Float] struct {
	settings            settings
	projection          *linear.Map[T]
	eigenvalues, ratios []float64

	classes *labels.Classes
	counts  []int
	priors  []float64
	means   *dense
	// A row's score for a class is its product by scores, the offset, and the log of the prior.
	scores  *linear.Map[T]
	offsets []float64

	within *dense // the common covariance, with column j in units[j]; nil if not kept
	units  []float64
}

type settings struct {
	Solver       Solver `json:"solver"`
	EqualWeights bool   `json:"equal_weights"`
	Samples      int    `json:"n_samples"`
}

func (m *Model[T]) setMaps(directions, coefficients *matrix.Dense[T], center []float64) {
	if m.scores = linear.New(coefficients, center, nil); m.settings.Solver == Eigen {
		center = nil
	}
	m.projection = linear.New(directions, center, nil)
}

// Dims returns the numbers of input columns and of discriminants.
func (m *Model[T]) Dims() (in, out int) { return m.projection.Dims() }

// Samples returns the number of rows that the model was fitted on.
func (m *Model[T]) Samples() int { return m.settings.Samples }

// Solver returns the solver that ran, which is never Auto.
func (m *Model[T]) Solver() Solver { return m.settings.Solver }

// Classes returns the sorted classes.
func (m *Model[T]) Classes() *labels.Classes { return m.classes }

// Priors returns each class's prior probability.
func (m *Model[T]) Priors() []float64 { return slices.Clone(m.priors) }

// Means returns the mean of each class, one in each row.
func (m *Model[T]) Means() *matrix.Dense[float64] { return m.means.Clone() }

// Components returns the k × d directions. In each, the entry of largest magnitude is positive.
func (m *Model[T]) Components() *matrix.Dense[T] { return m.projection.Components() }

// Eigenvalues returns the λ of each direction. Without priors or shrinkage they are
// those of [Model.BetweenScatter] over [Model.WithinScatter]. A model exported from
// scikit-learn has none of the three.
func (m *Model[T]) Eigenvalues() []float64 { return slices.Clone(m.eigenvalues) }

// ExplainedVarianceRatio returns each eigenvalue's share of the sum of them all.
func (m *Model[T]) ExplainedVarianceRatio() []float64 { return slices.Clone(m.ratios) }

// withinWeight returns the within-class scatter over the common covariance.
func (m *Model[T]) withinWeight() float64 {
	if m.settings.EqualWeights {
		return float64(m.classes.Len())
	}
	return float64(m.settings.Samples)
}

// WithinScatter returns Sw, the sum over the rows of (x - m)(x - m)ᵀ for their class
// means m, as weighted and shrunk for the fit. With EqualWeights it is the sum of the
// classes' sample covariances. A fit on over 1024 columns and no more rows may not keep it.
func (m *Model[T]) WithinScatter() (*matrix.Dense[float64], error) {
	if m.within == nil {
		return nil, fmt.Errorf("lda: %w: the model does not hold the within-class scatter", matrix.ErrEmpty)
	}
	within, factors := m.within.Clone(), make([]float64, len(m.units))
	vec.Scale(factors, math.Sqrt(m.withinWeight()), m.units)
	scatter.Rescale(within, factors)
	return within, nil
}

// BetweenScatter returns Sb, the sum over the rows of (m - g)(m - g)ᵀ for their class
// means m and the grand mean g.
func (m *Model[T]) BetweenScatter(ctx context.Context) (*matrix.Dense[float64], error) {
	if m.counts == nil {
		return nil, fmt.Errorf("lda: %w: the model does not hold the class sizes for the between-class scatter", matrix.ErrEmpty)
	}
	between, err := matrix.Allocate[float64](m.means.Cols(), m.means.Cols())
	if err != nil {
		return nil, named(err)
	}
	gaps, grand := m.Means(), make([]float64, m.means.Cols())
	for c, count := range m.counts {
		vec.Axpy(grand, float64(count)/float64(m.settings.Samples), gaps.Row(c))
	}
	for c, count := range m.counts {
		vec.Axpy(gaps.Row(c), -1, grand)
		vec.Scale(gaps.Row(c), math.Sqrt(float64(count)), gaps.Row(c))
	}
	return between, named(backend.Gram(ctx, true, linalg.Raw(gaps), 0, linalg.Raw(between)))
}

// Transform returns the discriminant scores of the rows of x.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	z, err := m.projection.Transform(ctx, x)
	return z, named(err)
}

// TransformInto is [Model.Transform] into dst.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	return named(m.projection.TransformInto(ctx, dst, x))
}

// TransformRow writes the scores of one row to dst. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	return named(m.projection.TransformRow(dst, row))
}

// Kind returns "lda", the model's name in a file.
func (m *Model[T]) Kind() string { return "lda" }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.settings)
	m.classes.Encode(e)
	archive.PutDense(e, "weights", m.projection.Weights())
	archive.PutVector(e, "mean", m.scores.Mean())
	archive.PutVector(e, "explained_variance_ratio", m.ratios)
	archive.PutVector(e, "priors", m.priors)
	archive.PutDense(e, "means", m.means)
	archive.PutDense(e, "coefficients", m.scores.Weights())
	archive.PutVector(e, "offsets", m.offsets)
	if m.counts != nil {
		archive.PutInts(e, "counts", m.counts)
		archive.PutVector(e, "eigenvalues", m.eigenvalues)
	}
	if m.within != nil {
		archive.PutVector(e, "units", m.units)
		archive.PutDense(e, "within", m.within)
	}
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	d.Expect("lda")
	m := &Model[T]{classes: labels.Decode(d)}
	d.Settings(&m.settings)
	directions := archive.Dense[T](d, "weights", archive.Any, archive.Any)
	cols, k, classes := directions.Rows(), directions.Cols(), m.classes.Len()
	center, coefficients := archive.Vector[float64](d, "mean", cols), archive.Dense[T](d, "coefficients", cols, classes)
	m.ratios, m.priors = archive.Vector[float64](d, "explained_variance_ratio", k), archive.Vector[float64](d, "priors", classes)
	m.means, m.offsets = archive.Dense[float64](d, "means", classes, cols), archive.Vector[float64](d, "offsets", classes)
	d.Check(k > 0 && k <= cols && k < classes, "it has %d directions for %d columns and %d classes", k, cols, classes)
	d.Check(validPriors(m.priors) && m.settings.Samples >= 0 && m.settings.Solver != Auto, "its priors or settings are impossible")
	if d.Has("counts") { // a model exported from scikit-learn has none
		m.counts, m.eigenvalues = archive.Ints[int](d, "counts", classes), archive.Vector[float64](d, "eigenvalues", k)
		d.Check(len(m.counts) > 0 && slices.Min(m.counts) > 0 && m.settings.Samples > classes, "its counts are impossible")
	}
	if d.Has("within") {
		m.units, m.within = archive.Vector[float64](d, "units", cols), archive.Dense[float64](d, "within", cols, cols)
	}
	if err := d.Err(); err != nil {
		return nil, err
	}
	m.setMaps(directions, coefficients, center)
	return m, nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
