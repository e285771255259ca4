package pairwise

import "math"

// Top keeps the k best of the matches that it is offered, with ties by index. It
// joins the results of several indexes, or ranks by a score of the caller's.
type Top struct{ list shortlist[float64] }

// NewTop returns an empty Top that takes similarities above least. k must be positive.
func NewTop(k int, least float64) *Top {
	t := &Top{newShortlist(make([]Neighbor[float64], min(roomFor(k), 1024)), k, -least)}
	t.list.worst.Index = math.MinInt
	return t
}

// Offer considers one more match, and returns [Top.Floor].
func (t *Top) Offer(index int, similarity float64) float64 {
	t.list.offer(Neighbor[float64]{index, -similarity})
	return t.Floor()
}

// Floor returns a similarity below which no match can enter any more. One that
// equals it can enter only by a lower index than a match that was kept.
func (t *Top) Floor() float64 { return 0 - t.list.bound() }

// Matches returns those kept, best first, and ends the Top's use.
func (t *Top) Matches() []Match { return matchesOf(t.list.sorted()) }

func matchesOf(nearest []Neighbor[float64]) []Match {
	matches := make([]Match, len(nearest))
	for rank, found := range nearest {
		matches[rank] = Match{found.Index, 0 - found.Distance}
	}
	return matches
}
