package nmf

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/ranking"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// TopColumns returns, for each component, the n columns of largest weight, largest
// first: for text, the terms of a topic.
func (m *Model[T]) TopColumns(n int) [][]int { return linalg.TopRows(m.basis, n) }

// TopRows returns, for each component, the n rows of W with the largest weight, largest first:
// for text, the documents of a topic. Rows without any weight are left out.
func TopRows[T matrix.Float](w *matrix.Dense[T], n int) [][]int {
	top := linalg.TopRows(w, n)
	for c := range top {
		top[c] = slices.DeleteFunc(top[c], func(i int) bool { return w.At(i, c) == 0 })
	}
	return top
}

// Weight returns one entry of [Model.Components].
func (m *Model[T]) Weight(component, column int) T {
	return T(float64(m.basis.At(column, component)) * m.summary.Scale)
}

// Prediction is the value that a model expects in one column of a row.
type Prediction = struct {
	Column int
	Value  float64
}

// Recommend returns, for each row of x, up to n unobserved columns, best first and ties by
// column. For a model without missing cells, the candidates are the row's zeros. It takes O(dk) time a row.
//
// With missing cells, each Value is within the range of the fitted data. The order is then by
// the prediction times the chance that the cell would be observed, unless the fitted data's gaps
// were random. The highest predictions alone go to obscure columns with a few good ratings.
func (m *Model[T]) Recommend(ctx context.Context, x matrix.Matrix[T], n int) ([][]Prediction, error) {
	best, err := m.recommend(ctx, x, n)
	return best, named(err)
}

func (m *Model[T]) recommend(ctx context.Context, x matrix.Matrix[T], n int) ([][]Prediction, error) {
	x, w, err := m.weigh(ctx, x)
	if err != nil {
		return nil, err
	}
	var habits *matrix.Dense[T] // each row's scores on m.pattern
	if m.pattern != nil {
		habits = matrix.New[T](w.Rows(), m.pattern.Cols())
		if err := patternOf(x).Mul(ctx, habits, m.pattern); err != nil {
			return nil, err
		}
		ranking.StandIn(habits, T(m.summary.Density*math.Sqrt(float64(m.pattern.Rows()))))
	}
	leastChance := T(m.summary.Density / 10) // where the pattern expects nothing, the predictions decide
	best, err := ranking.Top(ctx, x, n, m.summary.Missing != NoneMissing, func() ranking.Scorer[T] {
		var buffer []T
		return func(dst *matrix.Dense[T], first int) {
			if ranking.Product(dst, w, first, m.basis); habits == nil {
				return
			}
			chances := linalg.FromRaw(growMat(&buffer, dst.Rows(), dst.Cols()))
			ranking.Product(chances, habits, first, m.pattern)
			for i := range dst.Rows() {
				scores := dst.Row(i)
				for j, chance := range chances.Row(i) {
					scores[j] *= max(chance, leastChance)
				}
			}
		}
	})
	for i, list := range best {
		for at, p := range list {
			list[at].Value = m.predict(w.Row(i), p.Column)
		}
	}
	return best, err
}

// patternOf returns a 1 for each observed cell of masked data.
func patternOf[T matrix.Float](x matrix.Matrix[T]) *sparse.CSR[T] {
	csr := x.(*sparse.CSR[T])
	return sparse.WithValues(csr, slices.Repeat([]T{1}, csr.NNZ()))
}

// fitPattern returns the right singular vectors of the pattern of observed cells, which predict
// what a row is likely to have. It returns nil if the pattern may as well be random.
func fitPattern[T matrix.Float](ctx context.Context, x matrix.Matrix[T], density float64, seed uint32) (*matrix.Dense[T], error) {
	const mostVectors = 20 // more begin to reproduce the gaps themselves
	rows, cols := x.Dims()
	if density == 1 {
		return nil, nil
	}
	svd, err := tsvd.Fit(ctx, patternOf(x), tsvd.Config{Components: min(mostVectors, rows, cols), Solver: solver.Randomized, Seed: seed})
	if err != nil {
		return nil, err
	}
	// Beyond the first, the singular values of a random pattern end at this bound (Bai and Yin, 1988).
	random := math.Sqrt(density*(1-density)) * (math.Sqrt(float64(rows)) + math.Sqrt(float64(cols)))
	kept := slices.IndexFunc(append(svd.SingularValues(), 0), func(value float64) bool { return value <= 1.1*random })
	if kept < 2 {
		return nil, nil
	}
	return svd.Components().Slice(0, kept, 0, cols).Transpose(), nil
}
