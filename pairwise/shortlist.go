package pairwise

import (
	"math"
	"math/bits"

	"github.com/lowrank-go/lowrank/matrix"
)

// Neighbor is a row, by its index from 0, and its distance from a query.
type Neighbor[T matrix.Float] struct {
	Index    int
	Distance T
}

func (n Neighbor[T]) before(other Neighbor[T]) bool {
	return n.Distance < other.Distance || n.Distance == other.Distance && n.Index < other.Index
}

// fewNeighbors is the most that are faster kept in order than sorted later.
const fewNeighbors = 24

// shortlist keeps the nearest of the rows that it is offered. A short one stays in
// order. A long one takes rows until its room is full, and then drops the farther ones.
type shortlist[T matrix.Float] struct {
	kept  []Neighbor[T]
	limit int
	worst Neighbor[T] // only a row before this can enter
}

// roomFor returns how many rows a list holds that keeps the given number.
func roomFor(limit int) int {
	switch {
	case limit == unlimited:
		return 0
	case limit > fewNeighbors:
		return limit + limit/2
	}
	return limit
}

func newShortlist[T matrix.Float](room []Neighbor[T], limit int, radius T) shortlist[T] {
	return shortlist[T]{kept: room[:0], limit: limit, worst: Neighbor[T]{math.MaxInt, radius}}
}

// bound returns the distance beyond which no row can enter.
func (s *shortlist[T]) bound() T { return s.worst.Distance }

func (s *shortlist[T]) takes(n Neighbor[T]) bool { return n.before(s.worst) }

func (s *shortlist[T]) offer(n Neighbor[T]) {
	switch {
	case !s.takes(n):
	case s.limit <= fewNeighbors:
		s.kept = s.kept[:min(len(s.kept)+1, s.limit)]
		if insert(s.kept, n); len(s.kept) == s.limit {
			s.worst = s.kept[s.limit-1]
		}
	default:
		if s.kept = append(s.kept, n); len(s.kept) == roomFor(s.limit) {
			selectFirst(s.kept, s.limit-1)
			s.kept, s.worst = s.kept[:s.limit], s.kept[s.limit-1]
		}
	}
}

// sorted returns the rows, nearest first, and ends the list's use.
func (s *shortlist[T]) sorted() []Neighbor[T] {
	count := min(len(s.kept), s.limit)
	if s.limit > fewNeighbors {
		sortFirst(s.kept, count)
	}
	return s.kept[:count:count]
}

// insert overwrites the last of rows, and puts n in its place among the others, which are in order.
func insert[T matrix.Float](rows []Neighbor[T], n Neighbor[T]) {
	at := len(rows) - 1
	for ; at > 0 && n.before(rows[at-1]); at-- {
		rows[at] = rows[at-1]
	}
	rows[at] = n
}

// partition moves the rows that are before a random one to the front, and returns its place after them.
func partition[T matrix.Float](rows []Neighbor[T]) (below int) {
	last := len(rows) - 1
	at, _ := bits.Mul64(scramble(uint32(last+rows[0].Index)), uint64(len(rows)))
	pivot := rows[at]
	rows[at] = rows[last]
	for i, row := range rows[:last] {
		rows[i], rows[below] = rows[below], row // swapping always spares a branch that cannot be predicted
		step := 0
		if row.Distance < pivot.Distance {
			step = 1
		}
		if below += step; row.Distance == pivot.Distance && row.Index < pivot.Index {
			below++
		}
	}
	rows[last], rows[below] = rows[below], pivot
	return below
}

// selectFirst moves the count nearest rows to the front, and the next one after them.
func selectFirst[T matrix.Float](rows []Neighbor[T], count int) {
	for len(rows) > 1 && count >= 0 && count < len(rows) {
		if below := partition(rows); count < below {
			rows = rows[:below]
		} else {
			rows, count = rows[below+1:], count-below-1
		}
	}
}

// sortFirst moves the count nearest rows to the front, in order. Its partitions have
// no branch to mispredict, which makes it several times faster than slices.SortFunc.
func sortFirst[T matrix.Float](rows []Neighbor[T], count int) {
	for len(rows) > 12 && count > 0 {
		below := partition(rows)
		sortFirst(rows[:below], count)
		rows, count = rows[below+1:], count-below-1
	}
	for i := 1; i < len(rows) && count > 0; i++ {
		insert(rows[:i+1], rows[i])
	}
}
