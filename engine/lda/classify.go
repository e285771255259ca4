package lda

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native/simd"
)

// Coefficients returns the classifier: a row x has the score x·weights[c] + intercepts[c]
// for class c, and its probabilities are the softmax of its scores.
func (m *Model[T]) Coefficients() (weights *matrix.Dense[T], intercepts []float64) {
	weights, intercepts = m.scores.Components(), m.biases()
	center := m.scores.Mean()
	for c := range intercepts {
		for j, weight := range weights.Row(c) {
			intercepts[c] -= float64(weight) * center[j]
		}
	}
	return weights, intercepts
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
	rows, _ := check.Dims(x)
	codes := make([]int, rows)
	if _, err := m.classify(ctx, x, func(i, best int, _ []float64, _ []T) { codes[i] = best }); err != nil {
		return nil, err
	}
	return codes, nil
}

// Probabilities returns, for each row of x, the probability of each class.
func (m *Model[T]) Probabilities(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return m.classify(ctx, x, func(_, best int, scores []float64, dst []T) {
		top := scores[best]
		for c, score := range scores {
			scores[c] = math.Exp(score - top)
		}
		simd.Scale(scores, 1/floats.Sum(scores), scores)
		simd.Convert(dst, scores)
	})
}

// classify gives visit each row's scores and best class, and its row of the result to fill.
func (m *Model[T]) classify(ctx context.Context, x matrix.Matrix[T], visit func(row, best int, scores []float64, dst []T)) (*matrix.Dense[T], error) {
	result, err := m.scores.Transform(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	biases := m.biases()
	err = parallel.Ranges(ctx, result.Rows(), parallel.Grain(16*len(biases)), func(_, lo, hi int) error {
		scores := make([]float64, len(biases))
		for i := lo; i < hi; i++ {
			if matrix.FirstNotFinite(result.Row(i)) >= 0 {
				return fmt.Errorf("%w: the scores of row %d overflow", matrix.ErrData, i)
			}
			simd.Convert(scores, result.Row(i))
			simd.Axpy(scores, 1, biases)
			visit(i, floats.MaxIdx(scores), scores, result.Row(i))
		}
		return nil
	})
	if err != nil {
		return nil, named(err)
	}
	return result, nil
}
