package pairwise

import (
	"slices"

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

// shortlist keeps the nearest of the rows that it is offered, in any order.
type shortlist[T matrix.Float] struct {
	kept  []Neighbor[T] // once full, a heap with the farthest first
	limit int
	bound T // no farther row can enter
}

func (s *shortlist[T]) offer(n Neighbor[T]) {
	switch {
	case n.Distance > s.bound:
	case len(s.kept) < s.limit:
		if s.kept = append(s.kept, n); len(s.kept) == s.limit {
			for at := s.limit / 2; at >= 0; at-- {
				s.sink(at, s.kept[at])
			}
			s.bound = s.kept[0].Distance
		}
	case n.before(s.kept[0]):
		s.sink(0, n)
		s.bound = s.kept[0].Distance
	}
}

// sink puts n in the heap at or below the given place.
func (s *shortlist[T]) sink(at int, n Neighbor[T]) {
	heap := s.kept
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child].before(heap[child+1]) {
			child++
		}
		if !n.before(heap[child]) {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = n
}

// sorted returns the rows, nearest first, and ends the list's use.
func (s *shortlist[T]) sorted() []Neighbor[T] {
	slices.SortFunc(s.kept, func(a, b Neighbor[T]) int {
		if a.before(b) {
			return -1
		}
		return 1 // no row is listed twice
	})
	return s.kept
}
