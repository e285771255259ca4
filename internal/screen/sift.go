package screen

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// StripRows is the size of a strip whose products with a few queries stay in the L1 cache.
const StripRows = 512

const siftRows = 2 * simd.TileHeight

// A query finds its level by keeping accounts, in columns of a strip's product. It is allowed a
// share of what the level saves over the next, and pays for the rows that pass in vain.
const (
	comparisonShare = 8  // comparing a pair in full costs an eighth of a strip at the top level,
	skipShare       = 90 // and skipping one much less
	allowanceShare  = 2  // the level below lets several times as many rows pass
)

// Visitor is told of the pairs that a [Sifter] cannot rule out, by their places in the band and the strip.
type Visitor interface {
	// Skips reports whether a pair is not wanted, however near.
	Skips(query, row int) bool
	// Expects is told that a row is compared soon.
	Expects(row int)
	// Takes compares a pair, and reports whether it is within the limit.
	Takes(query, row int) bool
}

// Sifter takes a band of queries through strips of rows, for one goroutine.
type Sifter struct {
	*layout
	Queries Codes // the caller sets these before [Sifter.Begin]

	states          []state
	byLevel         [][]int32
	taken, products backend.Mat[float32]
}

// state is how far one query has come.
type state struct {
	scale, shift, cutoff float32 // of [simd.FirstCandidate]
	level                int
	balance, patience    int // it goes down a level once it has so much to spare
	closed               bool
}

// NewSifter returns a sifter for the frame.
func (l *layout) NewSifter() *Sifter {
	return &Sifter{layout: l, byLevel: make([][]int32, len(l.ends))}
}

// Begin starts on new queries with one limit for all, at the mean level of those before.
func (s *Sifter) Begin(limit float64) {
	level := s.top()
	if len(s.states) > 0 && !math.IsInf(limit, 1) {
		level = 0
		for _, q := range s.states {
			level += q.level
		}
		level = (level + len(s.states)/2) / len(s.states)
	}
	s.states = resized(s.states, len(s.Queries.lengths))
	for i, a := range s.Queries.lengths {
		scale, shift := s.factors(a)
		s.states[i] = state{scale: scale, shift: shift, cutoff: s.cutoff(a, limit), level: level}
	}
}

// factors returns what turns a product of codes into -2a(c + ε).
func (l *layout) factors(a float32) (scale, shift float32) {
	return -2 * a / (codeLength * codeLength), -2 * a * float32(l.margin)
}

// Limit lowers the limit of query i.
func (s *Sifter) Limit(i int, limit float64) {
	s.states[i].cutoff = s.cutoff(s.Queries.lengths[i], limit)
}

// Close ends query i.
func (s *Sifter) Close(i int) { s.states[i].closed = true }

// Sift shows the visitor, for each of the first n queries, every row of the strip that
// may be within its limit. A query's rows come in order.
func (s *Sifter) Sift(strip *Strip, n int, v Visitor) {
	for i := range s.states[:n] {
		if q := &s.states[i]; !q.closed {
			s.byLevel[q.level] = append(s.byLevel[q.level], int32(i))
		}
	}
	for level := range s.byLevel {
		for queue := s.byLevel[level]; len(queue) > 0; {
			group := queue[:min(len(queue), siftRows)]
			queue = queue[len(group):]
			s.taken, s.products = reshaped(s.taken, len(group), s.depth(level)), reshaped(s.products, len(group), strip.width)
			for at, i := range group {
				s.take(s.taken.Row(at), s.Queries.directions.Row(int(i)), level)
			}
			s.multiply(s.products, s.taken, strip)
			var firsts [siftRows]int
			for at, i := range group {
				firsts[at] = s.survey(int(i), level, s.products.Data[at*strip.width:][:len(strip.lengths)], strip.lengths, v)
			}
			for at, i := range group {
				if firsts[at] >= 0 {
					s.offer(int(i), level, firsts[at], s.products.Data[at*strip.width:][:len(strip.lengths)], strip.lengths, v)
				}
			}
		}
		s.byLevel[level] = s.byLevel[level][:0]
	}
}

// next returns the first row from j on that a query's products do not rule out.
func (s *Sifter) next(q *state, j int, products, lengths []float32) int {
	return j + simd.FirstCandidate(products[j:], lengths[j:], s.weight(), q.scale, q.shift, q.cutoff)
}

// survey returns the first row that passes for a query at a level. If comparing all of
// them would cost half as much as the top level, it leaves the strip to that and returns -1.
func (s *Sifter) survey(i, level int, products, lengths []float32, v Visitor) int {
	q, whole := &s.states[i], s.ends[s.top()]
	first, cost := s.next(q, 0, products, lengths), 0
	for j := first; j < len(products) && level < s.top(); j = s.next(q, j+1, products, lengths) {
		if v.Skips(i, j) {
			cost += 1 + whole/skipShare
		} else {
			cost += whole / comparisonShare
			v.Expects(j)
		}
		if cost > whole/2 {
			s.byLevel[s.top()] = append(s.byLevel[s.top()], int32(i))
			q.raise(whole)
			return -1
		}
	}
	return first
}

// offer shows the visitor the rows from first on that pass for a query, and settles its accounts.
func (s *Sifter) offer(i, level, first int, products, lengths []float32, v Visitor) {
	q, whole, taken, wasted := &s.states[i], s.ends[s.top()], 0, 0
	for j := first; j < len(products) && !q.closed; j = s.next(q, j+1, products, lengths) {
		switch {
		case v.Skips(i, j):
			wasted += 1 + whole/skipShare
		case v.Takes(i, j):
			taken++
		default:
			wasted += whole / comparisonShare
		}
	}
	if level != q.level || taken > 1 { // such a strip says nothing of the level
		return
	}
	below := max(0, level-1)
	switch q.balance += (s.ends[min(s.top(), below+1)]-s.ends[below])/allowanceShare - wasted; {
	case q.balance < -whole/4 && level < s.top():
		q.raise(whole)
	case q.balance > q.patience:
		q.level, q.balance = below, 0
	case level == s.top():
		q.balance = max(0, q.balance)
	}
}

// raise moves a query up a level, from which it will wait longer to come down again.
func (q *state) raise(whole int) {
	q.level, q.balance, q.patience = q.level+1, 0, q.patience+q.patience/2+whole/comparisonShare
}

// Bound gives, for each of some ascending queries, lower bounds on its squared distances from the
// strip's rows, and the least of them. The frame is of distances and not rotated. Bounds are in
// units of [layout.Unit] squared, and may be negative. visit may overwrite them.
//
// If skips is not nil, it has for each query a row whose bound is +Inf, or -1.
func (s *Sifter) Bound(strip *Strip, queries, skips []int, visit func(query int, squared []float32, least float32)) {
	const most = 8 * simd.TileHeight
	tooFar := math.IsNaN(float64(vec.MaxAbs(strip.lengths)))
	for lo := 0; lo < len(queries); lo += most {
		group := queries[lo:min(len(queries), lo+most)]
		taken := s.Queries.directions.Slice(group[0], group[0]+len(group), 0, s.depth(0))
		if group[len(group)-1] != group[0]+len(group)-1 {
			s.taken = reshaped(s.taken, len(group), s.depth(0))
			for at, i := range group {
				copy(s.taken.Row(at), s.Queries.directions.Row(i))
			}
			taken = s.taken
		}
		s.products = reshaped(s.products, len(group), strip.width)
		s.multiply(s.products, taken, strip)
		for at, i := range group {
			a, squared, lengths := s.Queries.lengths[i], s.products.Data[at*strip.width:][:len(strip.lengths)], strip.lengths
			scale, shift := s.factors(a)
			own := a*a*float32(1-s.slack) - negligible/0x1p-24
			if tooFar || math.IsNaN(float64(a)) { // these make every bound negative
				lengths, scale, shift, own = slices.Repeat([]float32{1}, len(lengths)), -negligible, 0, -2
			}
			if skips != nil && skips[lo+at] >= 0 {
				squared[skips[lo+at]] = float32(math.Inf(-1))
			}
			visit(i, squared, simd.LowerBounds(squared, lengths, scale, shift, own))
		}
	}
}

// Unit returns the distance that 1 stands for in a lower bound.
func (l *layout) Unit() float64 { return 1 / l.unit / math.Sqrt(1+l.slack) }
