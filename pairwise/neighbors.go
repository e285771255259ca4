package pairwise

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	bandQueries = 32 * tileRows // the most queries that go through the rows together
	unlimited   = math.MaxInt   // the limit of a search by radius
)

// Nearest returns for each query its k nearest rows of x, nearest first and with
// ties by index. If queries is nil, each row of x is a query and is left out of
// its own neighbours.
func Nearest[T matrix.Float](ctx context.Context, x, queries matrix.Matrix[T], k int, m Metric) ([][]Neighbor[T], error) {
	s, err := newSearch(x, queries, m)
	if err != nil {
		return nil, named(err)
	}
	most := s.cols
	if s.self {
		most--
	}
	if k < 1 || k > most {
		return nil, fmt.Errorf("pairwise: %w: %d neighbours asked among %d rows, want 1 to %d", matrix.ErrConfig, k, s.cols, most)
	}
	if err := checkNeighbors[T](float64(s.rows) * float64(min(roomFor(k), s.cols))); err != nil {
		return nil, named(err)
	}
	s.limit, s.radius = k, T(math.Inf(1))
	found, err := s.run(ctx)
	return found, named(err)
}

// Within is [Nearest] for all rows at a distance of at most radius. It stops with
// an error if they are too many for memory. Under [Dot] the radius is minus the least inner product.
func Within[T matrix.Float](ctx context.Context, x, queries matrix.Matrix[T], radius T, m Metric) ([][]Neighbor[T], error) {
	s, err := newSearch(x, queries, m)
	if err != nil {
		return nil, named(err)
	}
	if math.IsNaN(float64(radius)) || radius < 0 && m != Dot {
		return nil, fmt.Errorf("pairwise: %w: the radius is %g, want 0 or more", matrix.ErrConfig, radius)
	}
	s.limit, s.radius = unlimited, radius
	found, err := s.run(ctx)
	return found, named(err)
}

func checkNeighbors[T matrix.Float](count float64) error {
	if need, have := count*float64(unsafe.Sizeof(Neighbor[T]{})), float64(memory.Limit()); need > have {
		return fmt.Errorf("%w: the neighbours take %s, and memory is %s", matrix.ErrTooLarge, memory.Format(need), memory.Format(have))
	}
	return nil
}

// search is a job whose x is the queries, and what to keep for each.
type search[T matrix.Float] struct {
	*job[T]
	limit  int
	radius T
	height int          // queries that a selector visits at once
	room   atomic.Int64 // neighbours for which a search by radius has taken memory
}

func newSearch[T matrix.Float](x, queries matrix.Matrix[T], m Metric) (*search[T], error) {
	if queries == nil {
		x, queries = nil, x
	} else if x == nil {
		x = (*matrix.Dense[T])(nil) // empty, which is not the same as itself
	}
	j, err := newJob(queries, x, m)
	return &search[T]{job: j, height: tileRows}, err
}

// selector offers to the lists of a band of queries, which starts at first, the
// rows of each strip that may belong there. It serves one goroutine.
type selector[T matrix.Float] interface {
	Begin(first int, lists []shortlist[T])
	Visit(tile region)
}

// selective reports whether few enough rows are wanted for ruling out the others to pay.
func (s *search[T]) selective() bool { return s.limit == unlimited || s.limit <= s.cols/32 }

func (s *search[T]) chooseSelector(ctx context.Context) (func() selector[T], error) {
	switch {
	case s.suitsTree():
		t, err := newTree(ctx, s.job)
		return t.newSelector, err
	case s.suitsScreen():
		return s.screened(ctx)
	}
	return func() selector[T] { return &tileSelector[T]{worker: s.newWorker()} }, s.plan(ctx)
}

func (s *search[T]) run(ctx context.Context) ([][]Neighbor[T], error) {
	if err := s.scan(ctx, "queries", "x"); err != nil {
		return nil, err
	}
	if s.basis == product {
		if err := checkProducts[T](s.largestX, s.largestY, s.depth); err != nil {
			return nil, err
		}
	}
	newSelector, err := s.chooseSelector(ctx)
	if err != nil {
		return nil, err
	}
	return s.collect(ctx, newSelector)
}

// checkProducts refuses rows whose inner products may overflow, and then have no order.
func checkProducts[T matrix.Float](a, b float64, cols int) error {
	if math.IsInf(float64(T(a*b*float64(cols))), 0) {
		return fmt.Errorf("%w: inner products of values as large as %.3g and %.3g overflow %T", matrix.ErrData, a, b, T(0))
	}
	return nil
}

// collect cuts the queries into bands and, if they are too few to occupy all workers,
// the rows into parts, whose lists are merged at the end.
func (s *search[T]) collect(ctx context.Context, newSelector func() selector[T]) ([][]Neighbor[T], error) {
	selectors, strips := make([]selector[T], parallel.Workers(ctx)), ceilDiv(s.cols, s.width)
	workers := min(len(selectors), 1+s.rows*s.cols/max(1, taskWork/(s.pairWork+entryWork)))
	band := min(bandQueries, ceilDiv(s.rows, roundUp(ceilDiv(s.rows, bandQueries), workers)))
	band = roundUp(band, tileRows/2)
	bands := ceilDiv(s.rows, band)
	parts := min(strips, max(1, workers/bands))
	lists, progress := make([][]shortlist[T], bands*parts), newProgress(s.job, "finding neighbours", bands*strips, true)

	err := parallel.For(ctx, len(lists), func(worker, task int) error {
		if selectors[worker] == nil {
			selectors[worker] = newSelector()
		}
		first := task / parts * band
		lists[task] = s.newLists(min(band, s.rows-first))
		lo, hi := parallel.Part(strips, parts, task%parts)
		return s.selectFrom(ctx, selectors[worker], first, lists[task], lo, hi, progress)
	})
	if err != nil {
		return nil, err
	}
	found := make([][]Neighbor[T], s.rows)
	return found, parallel.Each(ctx, s.rows, 64*min(s.limit, 64), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			found[i] = merge(lists[i/band*parts:][:parts], i%band)
		}
	})
}

// selectFrom takes one band of queries through strips lo to hi-1.
func (s *search[T]) selectFrom(ctx context.Context, with selector[T], first int, lists []shortlist[T], lo, hi int, p *progress) error {
	with.Begin(first, lists)
	for strip := lo; strip < hi; strip++ {
		columns := region{j0: strip * s.width, j1: min(s.cols, (strip+1)*s.width)}
		err := eachTile(ctx, columns, first, first+len(lists), s.height, func(tile region) error {
			if s.limit != unlimited {
				with.Visit(tile)
				return nil
			}
			own := lists[tile.i0-first : tile.i1-first]
			before := capacity(own)
			with.Visit(tile)
			const garbage = 2 // growing lists leave as much again for the collector
			return checkNeighbors[T](garbage * float64(s.room.Add(capacity(own)-before)))
		})
		if err != nil {
			return err
		}
		p.step(ctx)
	}
	return nil
}

func capacity[T matrix.Float](lists []shortlist[T]) (sum int64) {
	for i := range lists {
		sum += int64(cap(lists[i].kept))
	}
	return sum
}

func (s *search[T]) newLists(queries int) []shortlist[T] {
	each := min(roomFor(s.limit), s.cols)
	lists, room := make([]shortlist[T], queries), make([]Neighbor[T], queries*each)
	for i := range lists {
		lists[i] = newShortlist(room[i*each:(i+1)*each:(i+1)*each], s.limit, s.radius)
	}
	return lists
}

// merge returns the nearest rows in the i-th lists of all parts.
func merge[T matrix.Float](parts [][]shortlist[T], i int) []Neighbor[T] {
	list := &parts[0][i]
	for _, part := range parts[1:] {
		for _, n := range part[i].kept {
			list.offer(n)
		}
	}
	return list.sorted()
}

// tileSelector computes every distance.
type tileSelector[T matrix.Float] struct {
	*worker[T]
	first int
	lists []shortlist[T]
}

func (t *tileSelector[T]) Begin(first int, lists []shortlist[T]) { t.first, t.lists = first, lists }

func (t *tileSelector[T]) Visit(r region) {
	tile := t.tile(r)
	for i := r.i0; i < r.i1; i++ {
		list, row := &t.lists[i-t.first], tile.Row(i-r.i0)
		for j := simd.FirstWithin(row, list.bound()); j < len(row); j += 1 + simd.FirstWithin(row[j+1:], list.bound()) {
			if !t.job.self || r.j0+j != i {
				list.offer(Neighbor[T]{r.j0 + j, row[j]})
			}
		}
	}
}
