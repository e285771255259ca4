package sparse

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// Mul returns the sparse product A·B, whose bits do not depend on the number of threads. Entries that come to
// 0 are not stored. It counts the entries first, and returns [matrix.ErrTooLarge] if memory cannot hold them.
//
// Each row is a sum of rows of B (Gustavson, "Two fast algorithms for sparse matrices", 1978),
// so the time is that of the multiplications. Each thread takes 16 bytes for a column of B.
func Mul[T matrix.Float](ctx context.Context, a, b *CSR[T]) (*CSR[T], error) {
	a, b = orEmpty(a), orEmpty(b)
	if a.cols != b.Rows() {
		return nil, fmt.Errorf("sparse: %w: %d×%d times %d×%d", matrix.ErrShape, a.Rows(), a.cols, b.Rows(), b.cols)
	}
	var multiplications, leastEntries int64
	for i := range a.Rows() {
		var longest int64
		indices, _ := a.Row(i)
		for _, k := range indices {
			length := b.offsets[int(k)+1] - b.offsets[k]
			multiplications, longest = multiplications+length, max(longest, length)
		}
		leastEntries += longest
	}
	if err := checkEntries[T](a.Rows(), b.cols, leastEntries); err != nil {
		return nil, err
	}
	cols := b.cols
	var used []uint32
	if cols > 1<<16+8*b.NNZ() { // as with hashed features: the accumulators would be far larger than B
		b, used = b.withoutEmptyCols()
	}
	accumulators := make([]*accumulator[T], parallel.Workers(ctx))
	of := func(worker int) *accumulator[T] {
		if accumulators[worker] == nil {
			accumulators[worker] = newAccumulator(b)
		}
		return accumulators[worker]
	}
	return assemble(ctx, a.Rows(), cols, 2*int(multiplications)+a.NNZ(), func(worker, i int) int {
		terms, _ := a.Row(i)
		return of(worker).count(terms)
	}, func(worker, i int, indices []uint32, values []T) int {
		terms, weights := a.Row(i)
		n := of(worker).sum(terms, weights, indices, values)
		for e := 0; e < n && used != nil; e++ {
			indices[e] = used[indices[e]]
		}
		return n
	})
}

// accumulator adds up rows of B in a dense row.
type accumulator[T matrix.Float] struct {
	b       *CSR[T]
	sums    []T      // all 0 between rows
	visits  []uint32 // for each column, the last visit that met it
	visit   uint32
	found   []uint32 // the columns that this visit has met
	columns []uint64 // a bit for each column, for sorting them
	words   []uint64 // a bit for each word of columns
}

func newAccumulator[T matrix.Float](b *CSR[T]) *accumulator[T] {
	return &accumulator[T]{
		b: b, sums: make([]T, b.cols), visits: make([]uint32, b.cols), found: make([]uint32, b.cols+1),
		columns: make([]uint64, b.cols>>6+1), words: make([]uint64, b.cols>>12+1),
	}
}

func (c *accumulator[T]) nextVisit() uint32 {
	if c.visit++; c.visit == 0 {
		clear(c.visits)
		c.visit = 1
	}
	return c.visit
}

// count returns the number of columns in which the given rows of B have entries.
func (c *accumulator[T]) count(rows []uint32) (n int) {
	visit := c.nextVisit()
	for _, k := range rows {
		indices, _ := c.b.Row(int(k))
		n += markColumns(c.visits, visit, indices)
	}
	return n
}

func markColumns(visits []uint32, visit uint32, indices []uint32) (fresh int) {
	for _, j := range indices {
		fresh += oneIf(visits[j] != visit)
		visits[j] = visit
	}
	return fresh
}

// sum writes the weighted sum of rows of B, which has room for all their columns, and returns its length without zeros.
func (c *accumulator[T]) sum(rows []uint32, weights []T, indices []uint32, values []T) (n int) {
	visit, sums, visits, found := c.nextVisit(), c.sums, c.visits[:len(c.sums)], c.found
	for e, k := range rows {
		columns, entries := c.b.Row(int(k))
		weight, entries := weights[e], entries[:len(columns)]
		for f, j := range columns {
			sums[j] += weight * entries[f]
			found[n] = j
			n += oneIf(visits[j] != visit)
			visits[j] = visit
		}
	}
	found, n = found[:n], 0
	c.sort(found)
	for _, j := range found {
		indices[n], values[n] = j, sums[j]
		n += oneIf(sums[j] != 0)
		sums[j] = 0
	}
	return n
}

// sort orders distinct columns. Unless they are few, it sets their bits and reads those back.
func (c *accumulator[T]) sort(found []uint32) {
	if len(found) <= 16 || len(c.words) > 32*len(found) {
		slices.Sort(found)
		return
	}
	columns, first, last := c.columns, found[0], found[0]
	for _, j := range found {
		columns[j>>6] |= 1 << (j & 63)
		c.words[j>>12] |= 1 << (j >> 6 & 63)
		first, last = min(first, j), max(last, j)
	}
	n := 0
	for group := first >> 12; group <= last>>12; group++ {
		for words := c.words[group]; words != 0; words &= words - 1 {
			word := group<<6 + uint32(bits.TrailingZeros64(words))
			for set := columns[word]; set != 0; set &= set - 1 {
				found[n] = word<<6 + uint32(bits.TrailingZeros64(set))
				n++
			}
			columns[word] = 0
		}
		c.words[group] = 0
	}
}
