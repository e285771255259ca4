// Package classes holds what the classifiers share. Its errors lack the model's name.
package classes

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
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

// AddBiases adds a bias to each class's score, and then shows the scores to finish,
// a run of whole rows at a time. The rows must be contiguous.
func AddBiases[T matrix.Float](ctx context.Context, scores *matrix.Dense[T], biases []T, finish func(scores []T, classes int)) error {
	classes := len(biases)
	grain := max(1, min(scores.Rows(), 4096/classes))
	repeated := slices.Repeat(biases, grain)
	return parallel.Ranges(ctx, scores.Rows(), grain, func(_, lo, hi int) error {
		run := linalg.Raw(scores).Data[lo*classes : hi*classes]
		if at := matrix.FirstNotFinite(run); at >= 0 {
			return fmt.Errorf("%w: the scores of row %d overflow", matrix.ErrData, lo+at/classes)
		}
		vec.Axpy(run, 1, repeated[:len(run)])
		finish(run, classes)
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

// Softmax replaces the scores of a run of rows with probabilities.
func Softmax[T matrix.Float](scores []T, classes int) {
	for at := 0; at < len(scores); at += classes {
		row := scores[at : at+classes]
		largest := row[0]
		for _, score := range row[1:] {
			largest = max(largest, score)
		}
		for j, score := range row {
			row[j] = largest - score
		}
	}
	vec.ExpNegative(scores)
	for at := 0; at < len(scores); at += classes {
		row := scores[at : at+classes]
		var sum T
		for _, v := range row {
			sum += v
		}
		for j, v := range row {
			row[j] = v / sum
		}
	}
}
