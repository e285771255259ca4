package logistic

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

const kind = "logistic"

// Model is a fitted classifier. It is immutable and safe for concurrent use.
type Model[T matrix.Float] struct {
	classes  *labels.Classes
	scorer   *linear.Map[T]
	bias     []float64 // the scores of the mean row
	settings settings

	plain      *linear.Map[T] // scorer without its centring, for sparse rows; nil if that would cost digits
	intercepts []float64
}

func newModel[T matrix.Float](known *labels.Classes, weights *matrix.Dense[T], mean, bias []float64, s settings) *Model[T] {
	const mostCancelled = 64
	m := &Model[T]{classes: known, scorer: linear.New(weights, mean, nil), bias: bias, settings: s, intercepts: slices.Clone(bias)}
	sizes := make([]float64, len(bias))
	for j, mu := range mean {
		for c, w := range weights.Row(j) {
			m.intercepts[c] -= mu * float64(w)
			sizes[c] += math.Abs(mu * float64(w))
		}
	}
	if slices.Max(sizes) <= mostCancelled {
		m.plain = linear.New(weights, nil, nil)
	}
	return m
}

type settings struct {
	Iterations int `json:"n_iter"`
}

// Dims returns the numbers of columns and classes.
func (m *Model[T]) Dims() (in, out int) { return m.scorer.Weights().Rows(), m.classes.Len() }

// Classes returns the classes, in the order that the other methods use.
func (m *Model[T]) Classes() *labels.Classes { return m.classes }

// Coefficients returns a row of weights for each class. Two classes have one row, which is the second's.
func (m *Model[T]) Coefficients() *matrix.Dense[T] { return m.scorer.Components() }

// Intercepts returns the constant that goes with each row of [Model.Coefficients].
func (m *Model[T]) Intercepts() []float64 { return slices.Clone(m.intercepts) }

// Iterations returns the number of L-BFGS iterations that the fit completed.
func (m *Model[T]) Iterations() int { return m.settings.Iterations }

// scores returns a score for each class, which for the first of two is 0, after finish has seen it.
func (m *Model[T]) scores(ctx context.Context, x matrix.Matrix[T], finish func(scores []T, classes int)) (*matrix.Dense[T], error) {
	rows, _ := check.Dims(x)
	count, bias, score := m.classes.Len(), m.bias, m.scorer.TransformInto
	if _, isSparse := x.(*sparse.CSR[T]); isSparse && m.plain != nil {
		bias, score = m.intercepts, m.plain.TransformInto
	}
	scores, err := matrix.Allocate[T](rows, count)
	if err != nil {
		return nil, err
	}
	data := linalg.Raw(scores).Data
	if err := score(ctx, linalg.FromRaw(backend.Mat[T]{Rows: rows, Cols: len(bias), Stride: len(bias), Data: data}), x); err != nil {
		return nil, err
	}
	for i := rows - 1; i >= 0 && len(bias) == 1; i-- { // one contiguous column was faster to compute
		data[2*i], data[2*i+1] = 0, data[i]
	}
	if err := classes.AddBiases(ctx, scores, slices.Concat(make([]T, count-len(bias)), linalg.Vector[T](bias)), finish); err != nil {
		return nil, err
	}
	return scores, nil
}

// Predict returns the likeliest class of each row, as a position in [Model.Classes].
func (m *Model[T]) Predict(ctx context.Context, x matrix.Matrix[T]) ([]int, error) {
	scores, err := m.scores(ctx, x, func([]T, int) {})
	if err != nil {
		return nil, named(err)
	}
	best, err := classes.Best(ctx, scores)
	return best, named(err)
}

// Probabilities returns each row's probability of each class.
func (m *Model[T]) Probabilities(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	probabilities, err := m.scores(ctx, x, classes.Softmax[T])
	return probabilities, named(err)
}

// Kind returns "logistic", the model's name in a file.
func (*Model[T]) Kind() string { return kind }

// Encode implements [archive.Model].
func (m *Model[T]) Encode(e *archive.Encoder) {
	e.Settings(m.settings)
	m.classes.Encode(e)
	archive.PutDense(e, "weights", m.scorer.Weights())
	archive.PutVector(e, "mean", m.scorer.Mean())
	archive.PutVector(e, "bias", m.bias)
}

// Decode reads what [Model.Encode] stored.
func Decode[T matrix.Float](d *archive.Decoder) (*Model[T], error) {
	var s settings
	d.Expect(kind)
	d.Settings(&s)
	known := labels.Decode(d)
	weights := archive.Dense[T](d, "weights", archive.Any, outputs(known.Len()))
	mean, bias := archive.Vector[float64](d, "mean", weights.Rows()), archive.Vector[float64](d, "bias", weights.Cols())
	d.Check(weights.Rows() > 0 && known.Len() >= 2, "%d columns and %d classes", weights.Rows(), known.Len())
	if err := d.Err(); err != nil {
		return nil, err
	}
	return newModel(known, weights, mean, bias, s), nil
}

// Save writes the model to a file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }

// Load reads a model that was saved in either precision.
func Load[T matrix.Float](path string) (*Model[T], error) { return archive.Load(path, Decode[T]) }
