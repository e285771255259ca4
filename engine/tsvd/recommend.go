package tsvd

import (
	"context"

	"github.com/lowrank-go/lowrank/engine/internal/ranking"
	"github.com/lowrank-go/lowrank/matrix"
)

// Prediction is the score of one column for a row.
type Prediction = struct {
	Column int
	Value  float64
}

// Recommend returns, for each row of x, up to n unobserved columns with the highest scores
// x·V·Vᵀ, largest first and ties by column. Unobserved are the zeros of a dense matrix, and
// the cells that a sparse one does not store. A row of which the model can tell nothing gets
// the first component's weights, which put popular columns first. It takes O(dk) time a row.
//
// This is PureSVD (Cremonesi, Koren and Turrin, RecSys 2010). Its scores rank, but are no ratings.
func (m *Model[T]) Recommend(ctx context.Context, x matrix.Matrix[T], n int) ([][]Prediction, error) {
	z, err := m.Transform(ctx, x)
	if err != nil {
		return nil, err
	}
	ranking.StandIn(z, 1)
	score := func(dst *matrix.Dense[T], first int) { ranking.Product(dst, z, first, m.projection.Weights()) }
	best, err := ranking.Top(ctx, x, n, true, func() ranking.Scorer[T] { return score })
	return best, named(err)
}
