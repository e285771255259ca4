package screen

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
)

// StripRows is the size of a strip whose products with a few queries stay in the L1 cache.
const StripRows = 512

const siftRows = 2 * simd.TileHeight

// A query finds its level by keeping accounts, in columns of a strip's product. It is allowed a
// share of what the level saves over the next, and pays for the rows that pass in vain.
const (
	comparisonShare = 3  // comparing a pair in full costs a third of a strip at the top level,
	skipShare       = 90 // and skipping one much less
	allowanceShare  = 3  // the level below lets several times as many rows pass
)

// Visitor is told of the pairs that a [Sifter] cannot rule out, by their places in the band and the strip.
type Visitor interface {
	// Skips reports whether a pair is not wanted, however near.
	Skips(query, row int) bool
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
			for at, i := range group {
				s.offer(int(i), level, s.products.Row(at)[:len(strip.lengths)], strip.lengths, v)
			}
		}
		s.byLevel[level] = s.byLevel[level][:0]
	}
}

// offer shows the visitor the rows that a query's products at a level do not rule out.
// If comparing them would cost more than the top level, it leaves the strip to that.
func (s *Sifter) offer(i, level int, products, lengths []float32, v Visitor) {
	q, weight, whole := &s.states[i], s.weight(), s.ends[s.top()]
	next := func(j int) int {
		return j + simd.FirstCandidate(products[j:], lengths[j:], weight, q.scale, q.shift, q.cutoff)
	}
	first, cost, wasted := next(0), 0, 0
	for j := first; j < len(products) && level < s.top(); j = next(j + 1) {
		if v.Skips(i, j) {
			cost += 1 + whole/skipShare
		} else {
			cost += whole / comparisonShare
		}
		if cost > whole {
			s.byLevel[s.top()] = append(s.byLevel[s.top()], int32(i))
			q.raise(whole)
			return
		}
	}
	taken := 0
	for j := first; j < len(products) && !q.closed; j = next(j + 1) {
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
	case q.balance < -whole/2 && level < s.top():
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

// Bound calls visit for each of some queries, in a frame of distances that is not rotated.
// It gives lower bounds on the squared distances to the strip's rows, in units of [layout.Unit] squared.
// They may be negative, and visit may overwrite them.
func (s *Sifter) Bound(strip *Strip, queries []int, visit func(query int, squared []float32)) {
	const most = 8 * simd.TileHeight
	for len(queries) > 0 {
		group := queries[:min(len(queries), most)]
		queries = queries[len(group):]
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
			a, squared := s.Queries.lengths[i], s.products.Row(at)[:len(strip.lengths)]
			scale, shift := s.factors(a)
			own := a*a*float32(1-s.slack) - negligible/0x1p-24
			for j, b := range strip.lengths {
				squared[j] = b*(b+scale*squared[j]+shift) + own
			}
			visit(i, squared)
		}
	}
}

// Unit returns the distance that 1 stands for in a lower bound.
func (l *layout) Unit() float64 { return 1 / l.unit / math.Sqrt(1+l.slack) }
