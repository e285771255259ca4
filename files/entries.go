package files

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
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

// matrix is sparse.FromTriplets on every thread, for checked entries whose slices
// it may change and keep. Entries that come by rows are not moved at all.
func (t *triplets[T]) matrix(ctx context.Context, rows, cols int) (*sparse.CSR[T], error) {
	offsets := memory.Make[int64](rows + 1)
	if !slices.IsSorted(t.rows) {
		indices, values, err := t.scatter(ctx, offsets)
		if err != nil {
			return nil, err
		}
		return ownedCSR(ctx, rows, cols, offsets, indices, values)
	}
	for e, i := range t.rows {
		offsets[int(i)+1] = int64(e + 1)
	}
	for i := range rows { // an empty row ends where the one above does
		offsets[i+1] = max(offsets[i+1], offsets[i])
	}
	return ownedCSR(ctx, rows, cols, offsets, t.cols, t.values)
}

// scatter groups the entries by row, keeping their order, and fills in offsets.
func (t *triplets[T]) scatter(ctx context.Context, offsets []int64) (indices []uint32, values []T, err error) {
	n, rows := len(t.rows), len(offsets)-1
	parts := min(parallel.Parts(ctx, n, 4), 1+n/rows/4)
	next := make([][]int64, parts) // for each run of entries, where its next one in each row goes
	err = parallel.For(ctx, parts, func(_, part int) error {
		lo, hi := parallel.Part(n, parts, part)
		counts := memory.Make[int64](rows)
		for _, i := range t.rows[lo:hi] {
			counts[i]++
		}
		next[part] = counts
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	for i := range rows {
		at := offsets[i]
		for _, counts := range next {
			counts[i], at = at, at+counts[i]
		}
		offsets[i+1] = at
	}
	indices, values = memory.Uncleared[uint32](n), memory.Uncleared[T](n)
	return indices, values, parallel.For(ctx, parts, func(_, part int) error {
		lo, hi := parallel.Part(n, parts, part)
		place(indices, next[part], t.rows[lo:hi], t.cols[lo:hi], values, t.values[lo:hi])
		return nil
	})
}

func place[T matrix.Float](indices []uint32, next []int64, is, js []uint32, values, from []T) {
	for e, i := range is {
		at := next[i]
		indices[at], values[at], next[i] = js[e], from[e], at+1
	}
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
		err := parallel.Each(ctx, rows, 16*(1+len(indices)/rows), func(lo, hi int) {
			var sorter rowSorter[T]
			for i := lo; i < hi; i++ {
				sorter.sort(indices[offsets[i]:offsets[i+1]], values[offsets[i]:offsets[i+1]])
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return sparse.New(rows, cols, offsets, indices, values)
}

// rowSorter is the scratch space for putting a row's entries in the order of their columns.
type rowSorter[T matrix.Float] struct {
	keys   []uint64 // column<<32 | place in the row
	values []T
}

func (s *rowSorter[T]) sort(indices []uint32, values []T) {
	const short = 48 // up to here, counting each entry's rank beats a sort's missed branches
	if len(indices) > sparse.MaxCols || slices.IsSorted(indices) {
		return
	}
	keys := resize(&s.keys, len(indices))
	for e, j := range indices {
		keys[e] = uint64(j)<<32 | uint64(e)
	}
	s.values = append(s.values[:0], values...)
	if len(keys) > short {
		slices.Sort(keys)
	}
	for rank, key := range keys {
		if len(keys) <= short {
			rank = countBelow(keys, key)
		}
		indices[rank], values[rank] = uint32(key>>32), s.values[uint32(key)]
	}
}

func countBelow(keys []uint64, limit uint64) (n int) {
	for _, key := range keys {
		if key < limit {
			n++
		}
	}
	return n
}
