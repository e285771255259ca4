// Package ranking picks the best unobserved columns of each row, for the models that recommend.
package ranking

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Prediction is a column of a row, with a value.
type Prediction = struct {
	Column int
	Value  float64
}

// A Scorer sets dst to the scores of as many rows as it has, from first on. One goroutine uses it.
type Scorer[T matrix.Float] func(dst *matrix.Dense[T], first int)

// Top returns, for each row of x, up to n unobserved columns with the highest scores, largest
// first and ties by column. Zeros are unobserved, unless x is sparse and storedZerosCount is set.
func Top[T matrix.Float](ctx context.Context, x matrix.Matrix[T], n int, storedZerosCount bool, newScorer func() Scorer[T]) ([][]Prediction, error) {
	rows, cols := x.Dims()
	if n < 1 {
		return nil, fmt.Errorf("%w: %d recommendations asked for, want 1 or more", matrix.ErrConfig, n)
	}
	n = min(n, cols)
	if err := matrix.CheckSize[float64](rows, 2*n); err != nil {
		return nil, err
	}
	type state struct {
		score      Scorer[T]
		scores     *matrix.Dense[T]
		row        []T
		candidates []Prediction
	}
	best, states := make([][]Prediction, rows), make([]state, parallel.Workers(ctx))
	height := max(1, min(48, 1<<22/cols)) // enough rows to repay reading the components
	err := parallel.Ranges(ctx, rows, height, func(worker, lo, hi int) error {
		s := &states[worker]
		if s.score == nil {
			s.score, s.scores, s.row = newScorer(), matrix.New[T](height, cols), make([]T, cols)
		}
		for ; lo < hi; lo += height {
			scores := s.scores.Slice(0, min(height, hi-lo), 0, cols)
			s.score(scores, lo)
			for i := range scores.Rows() {
				hideObserved(scores.Row(i), x, lo+i, storedZerosCount, s.row)
				s.candidates = highest(s.candidates[:0], scores.Row(i), n)
				best[lo+i] = append(best[lo+i], s.candidates...)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return best, nil
}

// hideObserved gives the observed columns of row i the score -∞.
func hideObserved[T matrix.Float](scores []T, x matrix.Matrix[T], i int, storedZerosCount bool, buffer []T) {
	hidden := T(math.Inf(-1))
	if csr, ok := x.(*sparse.CSR[T]); ok {
		indices, values := csr.Row(i)
		for e, j := range indices {
			if storedZerosCount || values[e] != 0 {
				scores[j] = hidden
			}
		}
		return
	}
	x.CopyRow(buffer, i)
	for j, v := range buffer {
		if v != 0 {
			scores[j] = hidden
		}
	}
}

// highest appends the n highest scores above -∞ to the empty list. Whenever that has
// grown to 2n it keeps the better half, whose last score then turns most columns away.
func highest[T matrix.Float](list []Prediction, scores []T, n int) []Prediction {
	trim := func() {
		slices.SortFunc(list, func(a, b Prediction) int { return cmp.Or(cmp.Compare(b.Value, a.Value), a.Column-b.Column) })
		list = list[:min(n, len(list))]
	}
	least := T(math.Inf(-1))
	for j, score := range scores {
		if score > least {
			if list = append(list, Prediction{j, float64(score)}); len(list) == 2*n {
				trim()
				least = T(list[n-1].Value)
			}
		}
	}
	trim()
	return list
}

// Product sets dst to rows of w·hᵀ from first on, on the calling goroutine.
func Product[T matrix.Float](dst, w *matrix.Dense[T], first int, h *matrix.Dense[T]) {
	backend.Gemm(false, true, 1, linalg.Raw(w.Slice(first, first+dst.Rows(), 0, w.Cols())), linalg.Raw(h), 0, linalg.Raw(dst))
}

// StandIn gives each row of scores that is all zeros a weight on the first singular vector,
// whose largest entries are the popular columns.
func StandIn[T matrix.Float](scores *matrix.Dense[T], weight T) {
	for i := range scores.Rows() {
		if row := scores.Row(i); vec.MaxAbs(row) == 0 {
			row[0] = weight
		}
	}
}
