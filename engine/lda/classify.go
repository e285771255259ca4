package lda

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/engine/internal/classes"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// Coefficients returns a row of weights for each class. A row x has the score
// x·weights + intercept for a class, and its probabilities are the softmax of its scores.
func (m *Model[T]) Coefficients() *matrix.Dense[T] { return m.scores.Components() }

// Intercepts returns the constant that goes with each row of [Model.Coefficients].
func (m *Model[T]) Intercepts() []float64 {
	weights, intercepts, center := m.Coefficients(), m.biases(), m.scores.Mean()
	for c := range intercepts {
		for j, weight := range weights.Row(c) {
			intercepts[c] -= float64(weight) * center[j]
		}
	}
	return intercepts
}

func (m *Model[T]) biases() []float64 {
	biases := make([]float64, len(m.priors))
	for c, prior := range m.priors {
		biases[c] = m.offsets[c] + math.Log(prior)
	}
	return biases
}

// Predict returns the code of each row's most probable class. labels.Values turns codes into labels.
func (m *Model[T]) Predict(ctx context.Context, x matrix.Matrix[T]) ([]int, error) {
	scores, err := m.classify(ctx, x, func([]T, int) {})
	if err != nil {
		return nil, err
	}
	codes, err := classes.Best(ctx, scores)
	return codes, named(err)
}

// Probabilities returns, for each row of x, the probability of each class.
func (m *Model[T]) Probabilities(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return m.classify(ctx, x, classes.Softmax[T])
}

// classify returns each row's scores, as finish leaves them.
func (m *Model[T]) classify(ctx context.Context, x matrix.Matrix[T], finish func(scores []T, classes int)) (*matrix.Dense[T], error) {
	scores, err := m.scores.Transform(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	if err := classes.AddBiases(ctx, scores, linalg.Vector[T](m.biases()), finish); err != nil {
		return nil, named(err)
	}
	return scores, nil
}
