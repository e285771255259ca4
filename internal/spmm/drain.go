package spmm

import (
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// A sum of n terms can be off by n roundings, and sums of equal terms come close to
// that. So no sum here runs for long before it is moved into a total in float64.

// runLength returns the most terms that are summed in precision T.
func runLength[T simd.Float]() int {
	if vec.Single[T]() {
		return 1 << 12
	}
	return 1 << 17
}

// Counts is the number of entries in each column.
type Counts []uint32

// Add counts the entries with the given columns.
func (c Counts) Add(indices []uint32) {
	for _, j := range indices {
		c[j] = min(c[j]+1, 1<<30)
	}
}

// HasLongSums reports whether a column of so many rows can be [Frequent].
func HasLongSums[T simd.Float](rows int) bool { return rows > runLength[T]() }

// Frequent returns the columns that have too many entries for one sum in precision T.
func Frequent[T simd.Float](counts Counts) (columns []uint32) {
	for j, count := range counts {
		if HasLongSums[T](int(count)) {
			columns = append(columns, uint32(j))
		}
	}
	return columns
}

// drain moves the sums of the frequent columns into their totals.
func (p *partSum[T]) drain(frequent []uint32) {
	width := p.sum.Cols
	if len(p.totals) < len(frequent)*width {
		p.totals = make([]float64, len(frequent)*width)
	}
	for f, j := range frequent {
		sums, totals := p.sum.Row(int(j)), p.totals[f*width:][:width]
		for c, sum := range sums {
			totals[c] += float64(sum)
		}
		clear(sums)
	}
	p.rows, p.drained = 0, true
}

// restore moves the totals back, so that the sums are complete.
func (p *partSum[T]) restore(frequent []uint32) {
	if p.drained {
		p.drain(frequent)
		for f, j := range frequent {
			vec.Convert(p.sum.Row(int(j)), p.totals[f*p.sum.Cols:][:p.sum.Cols])
		}
		clear(p.totals)
	}
	p.rows, p.drained = 0, false
}
