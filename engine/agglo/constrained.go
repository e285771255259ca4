package agglo

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// constrainedTree makes up to limit merges along the edges of g. It overwrites columns.
func constrainedTree[T matrix.Float](ctx context.Context, columns *matrix.Dense[T], g graph, config Config, limit int) ([]Merge, error) {
	var pairs []Merge
	for i, later := range g {
		for _, j := range later {
			pairs = append(pairs, Merge{Left: i, Right: j})
		}
	}
	c := newClusters(columns, config)
	err := parallel.Ranges(ctx, len(pairs), parallel.Grain(columns.Cols()), func(_, lo, hi int) (err error) {
		for e := lo; e < hi && err == nil; e++ {
			pairs[e].Height, err = c.measure(ctx, pairs[e].Left, pairs[e].Right)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if config.Linkage == Single {
		return treeOf(pairs, len(g), false), nil // Kruskal's algorithm
	}
	return newMerger(c, pairs, len(g)).run(ctx, limit)
}

// merger always merges the linked clusters of least linkage. A cluster lives in the
// slot of one of its columns, and takes a new node number at each merge. The queue
// holds one candidate for each node: its best link to an older one.
type merger[T matrix.Float] struct {
	*clusters[T]
	links      [][]link // by slot
	node, slot []int    // each other's inverse; the slot of a merged node is -1
	queue      queue
	around     []neighbour
	place      []int // by slot: 1 more than the place of a link to it in the list being built
}

// link is the linkage to the cluster in another slot.
type link struct {
	to    int
	value float64
}

func newMerger[T matrix.Float](c *clusters[T], pairs []Merge, d int) *merger[T] {
	m := &merger[T]{
		clusters: c, links: make([][]link, d), node: make([]int, d), slot: make([]int, d, 2*d),
		queue: make(queue, 0, d), place: make([]int, d),
	}
	for _, p := range pairs {
		m.place[p.Left]++
		m.place[p.Right]++
	}
	room := make([]link, 2*len(pairs))
	for i, degree := range m.place {
		m.node[i], m.slot[i], m.links[i], room = i, i, room[:0:degree], room[degree:]
	}
	clear(m.place)
	for _, p := range pairs {
		m.links[p.Left], m.links[p.Right] = append(m.links[p.Left], link{p.Right, p.Height}), append(m.links[p.Right], link{p.Left, p.Height})
	}
	for slot := range d {
		m.propose(slot)
	}
	return m
}

// propose queues the candidate of the cluster in a slot, if it has one.
func (m *merger[T]) propose(slot int) {
	best := candidate{math.Inf(1), m.node[slot], -1}
	for _, l := range m.links[slot] {
		if l.value > best.cost {
			continue
		}
		if c := (candidate{l.value, best.a, m.node[l.to]}); c.b < c.a && c.before(best) {
			best = c
		}
	}
	if best.b >= 0 {
		m.queue.push(best)
	}
}

func (m *merger[T]) run(ctx context.Context, limit int) ([]Merge, error) {
	tree := make([]Merge, 0, limit)
	for len(tree) < limit && len(m.queue) > 0 {
		best := m.queue.pop()
		if m.slot[best.a] < 0 {
			continue
		}
		if m.slot[best.b] < 0 {
			m.propose(m.slot[best.a])
			continue
		}
		if err := progress(ctx, len(tree), limit); err != nil {
			return nil, err
		}
		tree = append(tree, Merge{best.b, best.a, best.cost})
		if err := m.merge(ctx, m.slot[best.a], m.slot[best.b]); err != nil {
			return nil, err
		}
	}
	return tree, nil
}

// neighbour is a cluster linked to one or both of two that merge. NaN stands for no link.
type neighbour struct {
	slot     int
	toX, toY float64
}

// merge moves the cluster in slot y into that in slot x.
func (m *merger[T]) merge(ctx context.Context, x, y int) error {
	if m.sizes[x] < m.sizes[y] {
		x, y = y, x
	}
	around := m.neighbours(x, y)
	values, err := m.unite(ctx, x, y, around)
	if err != nil {
		return err
	}
	m.slot[m.node[x]], m.slot[m.node[y]], m.node[x] = -1, -1, len(m.slot)
	m.slot, m.links[x], m.links[y] = append(m.slot, x), m.links[x][:0], nil
	for i, n := range around {
		kept := m.links[n.slot][:0]
		for _, l := range m.links[n.slot] {
			if l.to != x && l.to != y {
				kept = append(kept, l)
			}
		}
		kept = append(kept, link{x, values[i]})
		m.links[n.slot], m.links[x] = kept, append(m.links[x], link{n.slot, values[i]})
	}
	m.propose(x)
	return nil
}

// neighbours lists the clusters around x and y. The list is valid until the next call.
func (m *merger[T]) neighbours(x, y int) []neighbour {
	around := m.around[:0]
	for _, l := range m.links[x] {
		if l.to != y {
			around = append(around, neighbour{l.to, l.value, math.NaN()})
			m.place[l.to] = len(around)
		}
	}
	for _, l := range m.links[y] {
		if at := m.place[l.to]; at > 0 {
			around[at-1].toY = l.value
		} else if l.to != x {
			around = append(around, neighbour{l.to, math.NaN(), l.value})
		}
	}
	for _, l := range m.links[x] {
		m.place[l.to] = 0
	}
	m.around = around
	return around
}
