package search

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/pairwise"
)

const (
	// window is the number of rows whose scores are summed at a time, a term after another.
	window = 2048
	// slack makes up for rounding in a bound.
	slack = 1 + 1e-5
	// seekCost is that of looking a row up in a term's postings, in postings read in order.
	seekCost = 12
)

// scratch is the memory that searches reuse.
type scratch struct {
	sums    [window]float64
	touched [window / 64]uint64
	graph   graph
	// prefetched keeps the compiler from dropping the reads of prefetch.
	prefetched uint32
}

// A search that panics in the caller's filter returns its scratch too, so whatever must be
// zero is cleared before the filter runs, or again before it is used.
var scratches = sync.Pool{New: func() any { return new(scratch) }}

// cursor is a place in the postings of a query term in one part.
type cursor struct {
	rows   []uint32
	counts []uint16
	at     int
	weight float32
	upTo   float64 // no document gets more from this term and those before it

	term   uint32 // its number in the part
	source *queryTerm
}

// openCursors gives the view a cursor for each term that it has, in rising order of their bounds.
func (v *view) openCursors(r *ranker) {
	v.cursors = make([]cursor, 0, len(r.terms))
	for i := range r.terms {
		if t := &r.terms[i]; t.numbers[v.number] >= 0 {
			c, top := cursor{weight: t.weight, term: uint32(t.numbers[v.number]), source: t}, v.peaks[t.numbers[v.number]]
			c.rows, c.counts = v.ofTerms.row(t.numbers[v.number])
			c.upTo = slack * float64(t.weight/(1+k1*(1-b)/top.count+float32(r.saturation)*top.density))
			v.cursors = append(v.cursors, c)
		}
	}
	slices.SortFunc(v.cursors, func(x, y cursor) int { return cmp.Compare(x.upTo, y.upTo) })
	for i := 1; i < len(v.cursors); i++ {
		v.cursors[i].upTo += v.cursors[i-1].upTo
	}
}

func (v *view) rewind() {
	for i := range v.cursors {
		v.cursors[i].at = 0
	}
}

// seek moves to the first posting at or after a row, and reports whether it is that row's.
func (c *cursor) seek(row uint32) bool {
	rows, at := c.rows, c.at
	if at < len(rows) && rows[at] < row {
		step := 8
		for at+step < len(rows) && rows[at+step] < row {
			at, step = at+step, 2*step
		}
		for n := min(step, len(rows)-at); n > 1; n -= n / 2 { // rows[at] stays below row
			at += n / 2 & int((int64(rows[at+n/2])-int64(row))>>63)
		}
		at++
		c.at = at
	}
	return at < len(rows) && rows[at] == row
}

// scoreAt returns what the term gives a row, which must not be before the last one.
func (c *cursor) scoreAt(v *view, s saturation, row int) float64 {
	if !c.seek(uint32(row)) {
		return 0
	}
	return float64(s.of(c.weight, float32(c.counts[c.at]), v.lengths[row]))
}

// scoreOf returns the BM25 score of a row, which must not be before the last one since a rewind.
// A score is a sum of float32 values in float64, so their order does not change it.
func (r *ranker) scoreOf(v *view, row int) (score float64) {
	for i := range v.cursors {
		score += v.cursors[i].scoreAt(v, r.saturation, row)
	}
	return score
}

// byTerms returns the n documents with the best BM25 scores.
func (r *ranker) byTerms(ctx context.Context, n int) ([]pairwise.Match, error) {
	top := pairwise.NewTop(n, 0)
	if err := r.above(ctx, 0, func(v *view, row int, score float64) float64 { return top.Offer(v.first+row, score) }); err != nil {
		return nil, err
	}
	return top.Matches(), nil
}

// above visits in order the documents that may be hits and whose BM25 score is above
// floor. visit returns the floor for those after it.
//
// It is MaxScore: terms whose bounds together do not pass the floor cannot make a hit
// alone, so they are only looked up for documents that have one of the others.
func (r *ranker) above(ctx context.Context, floor float64, visit func(v *view, row int, score float64) float64) error {
	r.sums, r.touched = [window]float64{}, [window / 64]uint64{}
	for i := range r.views {
		v := &r.views[i]
		v.rewind()
		for minor, windows := 0, 0; v.kept > 0; windows++ {
			if windows%16 == 0 && ctx.Err() != nil {
				return ctx.Err()
			}
			for minor < len(v.cursors) && v.cursors[minor].upTo <= floor {
				minor++
			}
			start := math.MaxInt
			for k := minor; k < len(v.cursors); k++ {
				if c := &v.cursors[k]; c.at < len(c.rows) {
					start = min(start, int(c.rows[c.at])&^63)
				}
			}
			if start == math.MaxInt {
				break
			}
			for k := minor; k < len(v.cursors); k++ {
				r.accumulate(v, &v.cursors[k], start)
			}
			floor = r.complete(v, v.cursors[:minor], start, floor, visit)
		}
	}
	return nil
}

// accumulate adds a term's scores to the sums of the window, and moves its cursor past that.
func (r *ranker) accumulate(v *view, c *cursor, start int) {
	sums, touched, s := &r.sums, &r.touched, r.saturation
	if len(c.rows) > seekCost*v.kept && v.allowed != nil {
		for w, word := range v.allowed[start/64 : min(len(v.allowed), (start+window)/64)] {
			for ; word != 0; word &= word - 1 {
				i := 64*w + bits.TrailingZeros64(word)
				if score := c.scoreAt(v, s, start+i); score > 0 {
					sums[i] += score
					touched[w] |= word & -word
				}
			}
		}
		c.seek(uint32(start + window))
		return
	}
	rows, counts, allowed, lengths, at := c.rows, c.counts[:len(c.rows)], v.allowed, v.lengths, c.at
	for ; at < len(rows); at++ {
		row := int(rows[at])
		i := uint(row - start)
		if i >= window {
			break
		}
		if allowed.has(row) {
			sums[i] += float64(s.of(c.weight, float32(counts[at]), lengths[row]))
			touched[i/64] |= 1 << (i % 64)
		}
	}
	c.at = at
}

// complete adds the minor terms to the window's sums while those can still pass the
// floor, visits the rows that do, and clears the window. It returns the new floor.
func (r *ranker) complete(v *view, minor []cursor, start int, floor float64, visit func(v *view, row int, score float64) float64) float64 {
	for w, word := range &r.touched {
		if word == 0 {
			continue
		}
		for r.touched[w] = 0; word != 0; word &= word - 1 {
			i := 64*w + bits.TrailingZeros64(word)
			score, k := r.sums[i], len(minor)
			r.sums[i] = 0
			for ; k > 0 && score+minor[k-1].upTo > floor; k-- {
				score += minor[k-1].scoreAt(v, r.saturation, start+i)
			}
			if k == 0 && score > floor && r.accepts(v, start+i) {
				floor = visit(v, start+i, score)
			}
		}
	}
	return floor
}
