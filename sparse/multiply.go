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
	if err := checkLeastEntries(a, b); err != nil {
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
	return assemble(ctx, a.Rows(), cols, a.NNZ()*(8+2*b.NNZ()/max(1, b.Rows())), func(worker, i int) int {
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

// checkLeastEntries refuses at once most products that are too large, where counting their entries would take long.
func checkLeastEntries[T matrix.Float](a, b *CSR[T]) error {
	var widest, entries int64
	for k := range b.Rows() {
		widest = max(widest, b.offsets[k+1]-b.offsets[k])
	}
	if checkEntries[T](a.Rows(), b.cols, widest*int64(a.Rows())) == nil {
		return nil
	}
	for i := range a.Rows() { // a row is no shorter than the longest of its terms
		var longest int64
		terms, _ := a.Row(i)
		for _, k := range terms {
			longest = max(longest, b.offsets[int(k)+1]-b.offsets[k])
		}
		entries += longest
	}
	return checkEntries[T](a.Rows(), b.cols, entries)
}

// accumulator adds up rows of B in a dense row.
type accumulator[T matrix.Float] struct {
	b       *CSR[T]
	sums    []T      // all 0 between rows
	found   []uint32 // the columns that this visit has met
	visits  []uint32 // for each column, the last visit that met it
	visit   uint32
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
	offsets, indices := c.b.offsets, c.b.indices
	if len(rows) == 1 {
		return int(offsets[int(rows[0])+1] - offsets[rows[0]])
	}
	visit, visits := c.nextVisit(), c.visits
	for _, k := range rows {
		for _, j := range indices[offsets[k]:offsets[int(k)+1]] {
			n += oneIf(visits[j] != visit)
			visits[j] = visit
		}
	}
	return n
}

// sum writes the weighted sum of rows of B, given room for exactly their columns, and returns its length without zeros.
func (c *accumulator[T]) sum(rows []uint32, weights []T, indices []uint32, values []T) int {
	if len(rows) == 1 || len(rows) <= 8 && len(indices) <= 32 {
		n := 0
		for e, k := range rows {
			lo, hi := c.b.offsets[k], c.b.offsets[int(k)+1]
			n = insert(indices, values, n, weights[e], c.b.indices[lo:hi], c.b.values[lo:hi])
		}
	} else {
		n, visit := 0, c.nextVisit()
		for e, k := range rows {
			lo, hi := c.b.offsets[k], c.b.offsets[int(k)+1]
			n = c.scatter(n, visit, weights[e], c.b.indices[lo:hi], c.b.values[lo:hi])
		}
		c.sort(c.found[:n])
		for e, j := range c.found[:n] {
			indices[e], values[e], c.sums[j] = j, c.sums[j], 0
		}
	}
	n := slices.Index(values, 0)
	if n < 0 {
		return len(values)
	}
	for e := n; e < len(values); e++ {
		indices[n], values[n] = indices[e], values[e]
		n += oneIf(values[e] != 0)
	}
	return n
}

// insert adds a weighted row to the n sorted entries of a short one, and returns their new number.
func insert[T matrix.Float](indices []uint32, values []T, n int, weight T, columns []uint32, entries []T) int {
	at := 0
	for f, j := range columns {
		for at < n && indices[at] < j {
			at++
		}
		if at < n && indices[at] == j {
			values[at] += weight * entries[f]
		} else {
			for e := n; e > at; e-- {
				indices[e], values[e] = indices[e-1], values[e-1]
			}
			indices[at], values[at] = j, weight*entries[f]
			n++
		}
		at++
	}
	return n
}

// scatter adds a weighted row to the sums, and its new columns to the n found so far. It returns their new number.
func (c *accumulator[T]) scatter(n int, visit uint32, weight T, columns []uint32, entries []T) int {
	found, sums, visits, entries := c.found, c.sums, c.visits[:len(c.sums)], entries[:len(columns)]
	for f, j := range columns {
		sums[j] += weight * entries[f]
		found[n] = j
		n += oneIf(visits[j] != visit)
		visits[j] = visit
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
