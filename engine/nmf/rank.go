package nmf

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// TopColumns returns, for each component, the n columns of largest weight, largest
// first: for text, the terms of a topic.
func (m *Model[T]) TopColumns(n int) [][]int { return linalg.TopRows(m.basis, n) }

// Weight returns one entry of [Model.Components].
func (m *Model[T]) Weight(component, column int) T {
	return T(float64(m.basis.At(column, component)) * m.summary.Scale)
}

// Prediction is the value that a model expects in one column of a row.
type Prediction struct {
	Column int
	Value  float64
}

// Recommend returns, for each row of x, up to n unobserved columns with the highest
// predictions, largest first and ties by column. For a model without missing cells,
// the candidates are the row's zeros. It takes O(dk) time a row.
func (m *Model[T]) Recommend(ctx context.Context, x matrix.Matrix[T], n int) ([][]Prediction, error) {
	if n < 1 {
		return nil, named(badConfig("%d recommendations asked for, want 1 or more", n))
	}
	x, err := m.observe(ctx, x)
	if err != nil {
		return nil, named(err)
	}
	rows, cols := x.Dims()
	if err := matrix.CheckSize[float64](rows, 2*min(n, cols)+m.basis.Cols()); err != nil {
		return nil, named(err)
	}
	w := matrix.New[T](rows, m.basis.Cols())
	if err := m.solveRows(ctx, w, x); err != nil {
		return nil, named(err)
	}
	best, buffers := make([][]Prediction, rows), make([][]T, parallel.Workers(ctx))
	err = parallel.Ranges(ctx, rows, max(1, min(32, 1<<22/cols)), func(worker, lo, hi int) error {
		const observed = -1
		predicted := linalg.FromRaw(growMat(&buffers[worker], cols, hi-lo)) // a column for each row of x
		backend.Gemm(false, true, 1, linalg.Raw(m.basis), rowsOf(linalg.Raw(w), lo, hi), 0, linalg.Raw(predicted))
		for i := lo; i < hi; i++ {
			indices, values := cells(x, i)
			for e, v := range values {
				if v != 0 || m.summary.Missing != NoneMissing {
					predicted.Set(column(indices, e), i-lo, observed)
				}
			}
		}
		for i, columns := range linalg.TopRows(predicted, n) {
			for _, j := range columns {
				if v := predicted.At(j, i); v != observed {
					best[lo+i] = append(best[lo+i], Prediction{j, float64(v) * m.summary.Scale})
				}
			}
		}
		return nil
	})
	if err != nil {
		return nil, named(err)
	}
	return best, nil
}
