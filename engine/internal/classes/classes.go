// Package classes holds what the classifiers share. Its errors lack the model's name.
package classes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native/simd"
)

// Code returns the classes of a fit and each row's code. There must be a label
// for each row, and at least two classes.
func Code[L cmp.Ordered](y []L, rows int) (*labels.Classes, []int, error) {
	if len(y) != rows {
		return nil, nil, fmt.Errorf("%w: %d labels for %d rows", matrix.ErrShape, len(y), rows)
	}
	classes, codes, err := labels.New(y)
	if err == nil && classes.Len() < 2 {
		err = fmt.Errorf("%w: all rows are of one class, want at least 2 classes", matrix.ErrData)
	}
	return classes, codes, err
}

// AddBiases adds a bias to each class's score, and then shows each row to finish.
func AddBiases[T matrix.Float](ctx context.Context, scores *matrix.Dense[T], biases []T, finish func(row []T)) error {
	return parallel.Ranges(ctx, scores.Rows(), parallel.Grain(16*len(biases)), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			row := scores.Row(i)
			if matrix.FirstNotFinite(row) >= 0 {
				return fmt.Errorf("%w: the scores of row %d overflow", matrix.ErrData, i)
			}
			simd.Axpy(row, 1, biases)
			finish(row)
		}
		return nil
	})
}

// Best returns the position of the first largest score in each row.
func Best[T matrix.Float](ctx context.Context, scores *matrix.Dense[T]) ([]int, error) {
	best := make([]int, scores.Rows())
	return best, parallel.Each(ctx, len(best), 4*scores.Cols(), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			for class, score := range scores.Row(i) {
				if score > scores.At(i, best[i]) {
					best[i] = class
				}
			}
		}
	})
}

// Softmax replaces one row's scores with probabilities.
func Softmax[T matrix.Float](scores []T) {
	largest := slices.Max(scores)
	for j, score := range scores {
		scores[j] = largest - score
	}
	simd.Decay(scores, 1)
	simd.Scale(scores, 1/simd.SumAbs(scores), scores)
}
