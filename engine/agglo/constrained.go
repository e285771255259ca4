package agglo

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// constrainedTree makes up to limit merges along the edges of g. It overwrites columns.
func constrainedTree[T matrix.Float](ctx context.Context, columns *matrix.Dense[T], g graph, config Config, limit int) ([]Merge, error) {
	var edges []edge
	for i, later := range g {
		for _, j := range later {
			edges = append(edges, edge{slots: [2]int32{int32(i), int32(j)}})
		}
	}
	c := newClusters(columns, config)
	err := parallel.Ranges(ctx, len(edges), parallel.Grain(columns.Cols()), func(_, lo, hi int) (err error) {
		r := &measurer[T]{clusters: c}
		for e := lo; e < hi && err == nil; e++ {
			err = r.update(ctx, &edges[e])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if config.Linkage != Single {
		return newMerger(c, edges, len(g)).run(ctx, limit)
	}
	pairs := make([]Merge, len(edges))
	for i, e := range edges {
		pairs[i] = Merge{int(e.slots[0]), int(e.slots[1]), e.value}
	}
	return treeOf(pairs, len(g), false), nil // Kruskal's algorithm
}

// merger always merges the linked clusters of least linkage. A cluster lives in the
// slot of one of its columns, and takes a new node number at each merge. The queue
// holds one candidate for each node: its best link to an older one.
//
// A cluster that grows a column at a time can have thousands of links. Each is
// brought up to date only when it might be the best.
type merger[T matrix.Float] struct {
	measurer[T]
	links [][]*edge // by slot, with some that are dropped
	node  []int     // by slot
	slot  []int32   // by node, and -1 once it is merged
	queue queue
}

func newMerger[T matrix.Float](c *clusters[T], edges []edge, d int) *merger[T] {
	m := &merger[T]{
		measurer: measurer[T]{clusters: c}, links: make([][]*edge, d), node: make([]int, d), slot: make([]int32, d, 2*d), queue: make(queue, 0, d),
	}
	degrees, room := make([]int, d), make([]*edge, 2*len(edges))
	for _, e := range edges {
		degrees[e.slots[0]]++
		degrees[e.slots[1]]++
	}
	for i, degree := range degrees {
		m.node[i], m.slot[i], m.links[i], room = i, int32(i), room[:0:degree], room[degree:]
	}
	for i := range edges {
		for _, slot := range edges[i].slots {
			m.links[slot] = append(m.links[slot], &edges[i])
		}
	}
	return m
}

func (e *edge) dropped() bool { return e.slots[0] < 0 }
func (e *edge) drop()         { e.slots = [2]int32{-1, -1} }

// other returns the slot at the far end from the given one.
func (e *edge) other(slot int32) int32 { return e.slots[0] + e.slots[1] - slot }

// propose queues the candidate of the cluster in a slot, if it has one.
func (m *merger[T]) propose(ctx context.Context, slot int32) error {
	best, links := candidate{math.Inf(1), m.node[slot], -1}, m.links[slot]
	for at := len(links) - 1; at >= 0; at-- {
		e := links[at]
		if e.dropped() {
			links[at], links = links[len(links)-1], links[:len(links)-1]
			continue
		}
		if m.least(e) > best.cost || m.node[e.other(slot)] > best.a {
			continue
		}
		if err := m.update(ctx, e); err != nil {
			return err
		}
		if c := (candidate{e.value, best.a, m.node[e.other(slot)]}); c.before(best) {
			best = c
		}
	}
	if m.links[slot] = links; best.b >= 0 {
		m.queue.push(best)
	}
	return nil
}

func (m *merger[T]) run(ctx context.Context, limit int) (tree []Merge, err error) {
	for slot := 0; slot < len(m.node) && err == nil; slot++ {
		err = m.propose(ctx, int32(slot))
	}
	for tree = make([]Merge, 0, limit); len(tree) < limit && len(m.queue) > 0 && err == nil; {
		switch best := m.queue.pop(); {
		case m.slot[best.a] < 0:
		case m.slot[best.b] < 0:
			err = m.propose(ctx, m.slot[best.a])
		default:
			err = cmp.Or(progress(ctx, len(tree), limit), m.merge(ctx, m.slot[best.a], m.slot[best.b]))
			tree = append(tree, Merge{best.b, best.a, best.cost})
		}
	}
	return tree, err
}

// merge moves the smaller of the clusters in two slots into the larger.
func (m *merger[T]) merge(ctx context.Context, x, y int32) error {
	if m.sizes[x] < m.sizes[y] {
		x, y = y, x
	}
	for _, e := range m.links[y] {
		if e.dropped() {
			continue
		}
		if e.other(y) == x {
			e.drop()
		} else if err := m.handOver(ctx, e, x, y); err != nil {
			return err
		}
	}
	m.unite(x, y)
	m.slot[m.node[x]], m.slot[m.node[y]], m.node[x] = -1, -1, len(m.slot)
	m.slot, m.links[y] = append(m.slot, x), nil
	return m.propose(ctx, x)
}

// handOver turns an edge of y into one of the union that x is about to be.
func (m *merger[T]) handOver(ctx context.Context, e *edge, x, y int32) error {
	neighbour := e.other(y)
	united, twin := edge{slots: [2]int32{x, neighbour}}, m.find(x, neighbour)
	if m.linkage != Ward {
		ofX := united
		if twin != nil {
			ofX = *twin
		}
		if err := cmp.Or(m.update(ctx, &ofX), m.update(ctx, e)); err != nil {
			return err
		}
		size := m.sizes[x] + m.sizes[y]
		united.covered, united.value = [2]int32{size, m.sizes[neighbour]}, m.join(ofX.value, e.value, float64(m.sizes[y])/float64(size))
	}
	if twin != nil {
		*twin = united
		e.drop()
	} else {
		*e, m.links[x] = united, append(m.links[x], e)
	}
	return nil
}

// find returns the edge between two slots, or nil.
func (m *merger[T]) find(a, b int32) *edge {
	if len(m.links[a]) > len(m.links[b]) {
		a, b = b, a
	}
	for _, e := range m.links[a] {
		if !e.dropped() && e.other(a) == b {
			return e
		}
	}
	return nil
}
