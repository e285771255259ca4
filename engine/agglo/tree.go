package agglo

import (
	"cmp"
	"slices"
)

// Merge joins two nodes of the tree. The d columns are nodes 0 to d-1, and merge i
// makes node d+i.
type Merge struct {
	Left, Right int
	Height      float64 // the linkage between the two
}

// sets is a union-find structure whose sets are named by their nodes in the tree.
type sets struct{ parent []int }

func newSets(leaves int) *sets {
	s := &sets{make([]int, leaves, 2*leaves)}
	for i := range s.parent {
		s.parent[i] = i
	}
	return s
}

func (s *sets) find(node int) int {
	for s.parent[node] != node {
		s.parent[node] = s.parent[s.parent[node]]
		node = s.parent[node]
	}
	return node
}

// join merges two sets, and returns the new node.
func (s *sets) join(a, b int) int {
	node := len(s.parent)
	s.parent[a], s.parent[b] = node, node
	s.parent = append(s.parent, node)
	return node
}

// treeOf turns pairs of leaves into a tree: from the lowest up, each pair merges
// its leaves' clusters, unless they are one already. It reuses the memory of pairs.
func treeOf(pairs []Merge, leaves int, smallerFirst bool) []Merge {
	slices.SortStableFunc(pairs, func(a, b Merge) int { return cmp.Compare(a.Height, b.Height) })
	tree, clusters := pairs[:0], newSets(leaves)
	for _, pair := range pairs {
		a, b := clusters.find(pair.Left), clusters.find(pair.Right)
		if a == b {
			continue
		}
		if smallerFirst && a > b {
			a, b = b, a
		}
		clusters.join(a, b)
		tree = append(tree, Merge{a, b, pair.Height})
	}
	return tree
}

// roots returns the nodes that no merge has used, in ascending order.
func roots(tree []Merge, leaves int) (nodes []int) {
	used := make([]bool, leaves+len(tree))
	for _, m := range tree {
		used[m.Left], used[m.Right] = true, true
	}
	for node, isUsed := range used {
		if !isUsed {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// labelRoots gives the leaves under nodes[i] the label i.
func labelRoots(tree []Merge, leaves int, nodes []int) []int {
	labels := slices.Repeat([]int{-1}, leaves+len(tree))
	for label, node := range nodes {
		labels[node] = label
	}
	for i, m := range slices.Backward(tree) {
		if label := labels[leaves+i]; label >= 0 {
			labels[m.Left], labels[m.Right] = label, label
		}
	}
	return labels[:leaves:leaves]
}

// cut undoes the last merges until there are that many clusters. As in
// scikit-learn, a cluster's label is its place in the heap that this leaves.
func cut(tree []Merge, leaves, clusters int) []int {
	var latest queue // of nodes, by their negated numbers
	entry := func(node int) candidate { return candidate{cost: -float64(node), a: node} }
	for _, node := range roots(tree, leaves) {
		latest.push(entry(node))
	}
	for len(latest) < clusters {
		undone := tree[latest[0].a-leaves]
		latest.push(entry(undone.Left))
		latest.sink(0, entry(undone.Right))
	}
	nodes := make([]int, clusters)
	for label, c := range latest {
		nodes[label] = c.a
	}
	return labelRoots(tree, leaves, nodes)
}

// candidate is a possible merge of nodes a > b.
type candidate struct {
	cost float64
	a, b int
}

// before breaks ties in favour of the older nodes.
func (c candidate) before(d candidate) bool {
	return c.cost < d.cost || c.cost == d.cost && (c.a < d.a || c.a == d.a && c.b < d.b)
}

// queue is a binary heap. container/heap would allocate for each candidate.
type queue []candidate

func (q *queue) push(c candidate) {
	h := append(*q, c)
	at := len(h) - 1
	for ; at > 0 && c.before(h[(at-1)/2]); at = (at - 1) / 2 {
		h[at] = h[(at-1)/2]
	}
	h[at], *q = c, h
}

func (q *queue) pop() candidate {
	h := *q
	first, last := h[0], len(h)-1
	if *q = h[:last]; last > 0 {
		q.sink(0, h[last])
	}
	return first
}

// sink replaces the entry at the given place by c, which may belong further down.
func (q *queue) sink(at int, c candidate) {
	h := *q
	for child := 2*at + 1; child < len(h); at, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(c) {
			break
		}
		h[at] = h[child]
	}
	h[at] = c
}
