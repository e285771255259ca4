package files

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// triplets is entries in any order.
type triplets[T matrix.Float] struct {
	rows, cols []uint32
	values     []T
}

func (t *triplets[T]) clear() { t.rows, t.cols, t.values = t.rows[:0], t.cols[:0], t.values[:0] }

func (t *triplets[T]) add(i, j uint32, v T) {
	t.rows, t.cols, t.values = append(t.rows, i), append(t.cols, j), append(t.values, v)
}

// check refuses an entry that lies outside a matrix of the given shape.
func (t *triplets[T]) check(rows, cols int) error {
	for e, i := range t.rows {
		if j := t.cols[e]; int(i) >= rows || int(j) >= cols {
			return badData("it has an entry at row index %d and column index %d of a %d×%d matrix", i, j, rows, cols)
		}
	}
	return nil
}

// matrix is sparse.FromTriplets on every thread, for entries that have been checked.
func (t *triplets[T]) matrix(ctx context.Context, rows, cols int) (*sparse.CSR[T], error) {
	grouped, err := spmm.Group(ctx, rows, t.rows, t.cols, t.values)
	if err != nil {
		return nil, err
	}
	return ownedCSR(ctx, rows, cols, grouped.Offsets, grouped.Indices, grouped.Values)
}

// ownedCSR is sparse.New for slices that may be changed. If the rows look unsorted,
// as scikit-learn's vectorizers leave them, it sorts them in place on every thread.
func ownedCSR[T matrix.Float](ctx context.Context, rows, cols int, offsets []int64, indices []uint32, values []T) (*sparse.CSR[T], error) {
	const sampled = 256
	unsorted := false
	if len(offsets) == rows+1 && offsets[0] == 0 && offsets[rows] == int64(len(indices)) && slices.IsSorted(offsets) {
		for i := 0; i < rows && !unsorted; i += 1 + rows/sampled {
			unsorted = !slices.IsSorted(indices[offsets[i]:offsets[i+1]])
		}
	}
	if unsorted {
		if err := (spmm.Rows[T]{Offsets: offsets, Indices: indices, Values: values}).Sort(ctx); err != nil {
			return nil, err
		}
	}
	return sparse.New(rows, cols, offsets, indices, values)
}
