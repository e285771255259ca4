package pairwise

import (
	"context"
	"math"
	"math/bits"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	leafRows    = 48
	treeDepth   = 8   // columns beyond which boxes rule out too little
	treeQueries = 512 // that repay building a tree
)

// tree is a k-d tree, for many queries among rows of a few columns (Friedman,
// Bentley and Finkel, ACM TOMS 3(3), 1977). Node 1 is the root, node i has the
// children 2i and 2i+1, and the nodes of a level share the rows evenly.
type tree[T matrix.Float] struct {
	*job[T]
	queries, points backend.Mat[T] // points is the rows, leaf by leaf
	order           []Neighbor[T]  // each row, with its value in the column that its node is split on
	leaves          int
	low, high       backend.Mat[T] // the corners of each node's box
	earliest        []int          // each node's lowest index
}

func (s *search[T]) suitsTree() bool {
	_, _, dense := s.dense()
	return dense && s.basis >= squares && s.depth <= treeDepth && s.rows >= treeQueries && s.cols >= 128<<s.depth &&
		max(s.largestX, s.largestY) <= 1e10 && s.selective()
}

func newTree[T matrix.Float](ctx context.Context, j *job[T]) (*tree[T], error) {
	queries, data, _ := j.dense()
	j.width, j.pairWork = j.cols, 1
	leaves := 1 << bits.Len(uint((data.Rows-1)/leafRows))
	t := &tree[T]{
		job: j, queries: queries, points: backend.NewMat[T](data.Rows, data.Cols), order: make([]Neighbor[T], data.Rows), leaves: leaves,
		low: backend.NewMat[T](2*leaves, data.Cols), high: backend.NewMat[T](2*leaves, data.Cols), earliest: make([]int, 2*leaves),
	}
	for i := range t.order {
		t.order[i].Index = i
	}
	for nodes := 1; nodes <= leaves; nodes *= 2 {
		err := parallel.Each(ctx, nodes, 16*data.Rows/nodes, func(lo, hi int) {
			for node := nodes + lo; node < nodes+hi; node++ {
				if nodes < leaves {
					t.split(node, data)
				} else {
					t.fillLeaf(node, data)
				}
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for node := leaves - 1; node > 0; node-- {
		t.enclose(node, t.low.Row(2*node), t.high.Row(2*node), t.earliest[2*node], true)
		t.enclose(node, t.low.Row(2*node+1), t.high.Row(2*node+1), t.earliest[2*node+1], false)
	}
	return t, nil
}

func (t *tree[T]) span(node int) (lo, hi int) {
	nodes := 1 << (bits.Len(uint(node)) - 1)
	return parallel.Part(len(t.order), nodes, node-nodes)
}

// enclose widens a node to hold a box, or with first sets it to that box.
func (t *tree[T]) enclose(node int, low, high []T, index int, first bool) {
	ownLow, ownHigh := t.low.Row(node), t.high.Row(node)
	if first {
		copy(ownLow, low)
		copy(ownHigh, high)
		t.earliest[node] = index
	}
	for k := range ownLow {
		ownLow[k], ownHigh[k] = min(ownLow[k], low[k]), max(ownHigh[k], high[k])
	}
	t.earliest[node] = min(t.earliest[node], index)
}

// split halves a node along the column in which a sample of its rows is widest.
func (t *tree[T]) split(node int, data backend.Mat[T]) {
	lo, hi := t.span(node)
	for at := lo; at < hi; at += 1 + (hi-lo)/16 {
		row := data.Row(t.order[at].Index)
		t.enclose(node, row, row, 0, at == lo)
	}
	low, high, widest := t.low.Row(node), t.high.Row(node), 0
	for k := range low {
		if high[k]-low[k] > high[widest]-low[widest] {
			widest = k
		}
	}
	for at := lo; at < hi; at++ {
		t.order[at].Distance = data.Data[t.order[at].Index*data.Stride+widest]
	}
	_, middle := t.span(2 * node)
	selectFirst(t.order[lo:hi], middle-lo)
}

func (t *tree[T]) fillLeaf(node int, data backend.Mat[T]) {
	lo, hi := t.span(node)
	for at := lo; at < hi; at++ {
		row := data.Row(t.order[at].Index)
		copy(t.points.Row(at), row)
		t.enclose(node, row, row, t.order[at].Index, at == lo)
	}
}

type treeSelector[T matrix.Float] struct {
	*tree[T]
	exactPair exactPair[T]
	first     int
	lists     []shortlist[T]
	sums      [leafRows]T
}

func (t *tree[T]) newSelector() selector[T] {
	return &treeSelector[T]{tree: t, exactPair: exactPair[T]{formula: &t.formula}}
}

func (t *treeSelector[T]) Begin(first int, lists []shortlist[T]) { t.first, t.lists = first, lists }

func (t *treeSelector[T]) Visit(r region) {
	for i := r.i0; i < r.i1; i++ {
		t.exactPair.from(t.queries.Row(i))
		t.descend(i, 1, 0)
	}
}

// cutoff returns the largest sum, of squares or otherwise, that a row within bound can have, rounding included.
func (t *tree[T]) cutoff(bound T) T {
	if t.root {
		bound *= bound
	}
	if t.basis == squares {
		low, _ := vec.SafeSquares[T]()
		bound += low
	}
	return bound * T(1+8*treeDepth*vec.Roundoff[T]())
}

// boxDistance returns the least sum between the query and a point of a node's box.
func (t *tree[T]) boxDistance(query []T, node int) (sum T) {
	low, high := t.low.Data[node*len(query):][:len(query)], t.high.Data[node*len(query):][:len(query)]
	for k, v := range query {
		switch outside := max(0, low[k]-v, v-high[k]); t.basis {
		case squares:
			sum += outside * outside
		case absolutes:
			sum += outside
		default:
			sum = max(sum, outside)
		}
	}
	return sum
}

// descend offers query i the rows under a node, whose box is at least so far away.
func (t *treeSelector[T]) descend(i, node int, least T) {
	list, query := &t.lists[i-t.first], t.queries.Row(i)
	switch {
	case least > t.cutoff(list.bound()):
	case list.bound() == 0 && list.worst.Index < t.earliest[node]: // more copies would lose the tie
	case node >= t.leaves:
		t.searchLeaf(i, node, list)
	default:
		near, far := 2*node, 2*node+1
		toNear, toFar := t.boxDistance(query, near), t.boxDistance(query, far)
		if toFar < toNear {
			near, far, toNear, toFar = far, near, toFar, toNear
		}
		t.descend(i, near, toNear)
		t.descend(i, far, toFar)
	}
}

func (t *treeSelector[T]) searchLeaf(i, node int, list *shortlist[T]) {
	lo, hi := t.span(node)
	sums, cutoff := t.sums[:hi-lo], t.cutoff(list.bound())
	simd.Along(directPairings[t.basis], sums, t.queries.Row(i), 0, t.points.Data[lo*t.depth:], t.depth, t.depth)
	low, _ := vec.SafeSquares[T]()
	for j, distance := range sums {
		switch index := t.order[lo+j].Index; {
		case distance > cutoff || t.self && index == i:
			continue
		case distance <= low:
			distance = T(t.exactPair.to(t.points.Row(lo + j)))
		case t.root:
			distance = T(math.Sqrt(float64(distance)))
		}
		list.offer(Neighbor[T]{t.order[lo+j].Index, distance})
	}
}
