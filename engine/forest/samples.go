package forest

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/nprand"
)

// searchFrom is how many times longer than a node a sparse column must be to be searched, and not read through.
const searchFrom = 16

type sample struct {
	row int32
	tag tag
}

// span is a node's samples: those from lo to hi-1.
type span struct{ lo, hi int }

// bootstrap is the rows that one tree grows on, ordered so that each node's are a span.
type bootstrap struct {
	columns columns
	samples []sample
	places  []int32 // for sparse data: where each row is in samples, or -1
	entries []entry
}

type entry struct {
	row   int32
	value float32
}

func newBootstrap(c columns, codes []int, rng *nprand.Rand) bootstrap {
	weights := make([]int32, len(codes))
	for range codes {
		weights[rng.IntN(len(codes))]++
	}
	b := bootstrap{columns: c, samples: make([]sample, 0, len(codes)), places: weights}
	for row, weight := range weights {
		if b.places[row] = -1; weight > 0 {
			b.places[row] = int32(len(b.samples))
			b.samples = append(b.samples, sample{int32(row), tag(codes[row])<<weightBits | tag(weight)})
		}
	}
	return b
}

// nonzeros returns, in the memory of keys, those of the samples that are not 0 in a column.
func (b *bootstrap) nonzeros(keys []key, s span, column int) []key {
	n := 0
	if b.columns.dense == nil {
		for _, e := range b.stored(s, column) {
			keys[n] = keyOf(e.value, b.samples[b.places[e.row]].tag)
			n += oneIf(e.value != 0)
		}
		return keys[:n]
	}
	// Reading comes first, so that no cache miss waits for another.
	values, samples := b.columns.dense.Row(column), b.samples[s.lo:s.hi]
	keys = keys[:len(samples)]
	for i, sample := range samples {
		keys[i] = keyOf(values[sample.row], sample.tag)
	}
	for _, k := range keys {
		keys[n] = k
		n += oneIf(uint32(k>>32)-math.MaxInt32 > 1) // neither -0 nor 0
	}
	return keys[:n]
}

// stored returns the entries that a span has in a sparse column, valid until the next call.
func (b *bootstrap) stored(s span, column int) []entry {
	rows, values := b.columns.sparse.Row(column)
	if len(rows) > searchFrom*(s.hi-s.lo) {
		b.entries = b.entries[:0]
		for _, sample := range b.samples[s.lo:s.hi] {
			if at, found := slices.BinarySearch(rows, uint32(sample.row)); found {
				b.entries = append(b.entries, entry{sample.row, values[at]})
			}
		}
		return b.entries
	}
	entries, n := slices.Grow(b.entries[:0], len(rows))[:len(rows)], 0
	for at, row := range rows {
		entries[n] = entry{int32(row), values[at]}
		n += oneIf(uint(int(b.places[row])-s.lo) < uint(s.hi-s.lo))
	}
	b.entries = entries
	return entries[:n]
}

// split reorders a span, and returns its samples that are at most the cut's threshold, and the others.
func (b *bootstrap) split(s span, c cut) (left, right span) {
	middle := s.lo
	if b.columns.dense != nil {
		values := b.columns.dense.Row(c.column)
		for i := s.lo; i < s.hi; i++ {
			sample := b.samples[i]
			b.samples[i], b.samples[middle] = b.samples[middle], sample
			middle += oneIf(float64(values[sample.row]) <= c.threshold)
		}
		return span{s.lo, middle}, span{middle, s.hi}
	}
	zerosGoLeft := c.threshold >= 0 // they stay where they are
	if zerosGoLeft {
		middle = s.hi
	}
	for _, e := range b.stored(s, c.column) {
		switch goesLeft := float64(e.value) <= c.threshold; {
		case goesLeft == zerosGoLeft:
		case goesLeft:
			b.move(e.row, middle)
			middle++
		default:
			middle--
			b.move(e.row, middle)
		}
	}
	return span{s.lo, middle}, span{middle, s.hi}
}

func (b *bootstrap) move(row int32, to int) {
	from, other := b.places[row], b.samples[to]
	b.samples[from], b.samples[to] = other, b.samples[from]
	b.places[other.row], b.places[row] = from, int32(to)
}
