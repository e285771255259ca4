package forest

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/nprand"
)

// credit is the weighted impurity that one cut removed.
type credit struct {
	column int
	gain   float64
}

type cut struct {
	column    int
	threshold float64
	impurity  float64 // of both sides, weighted
}

// share is the weight of one class in a node.
type share struct{ class, weight int }

// grower grows one tree.
type grower struct {
	bootstrap
	tree    tree
	credits []credit

	state       uint32  // of the xorshift generator that draws columns
	order       []int32 // a permutation of the columns, with the constant ones first
	swapped     []int   // the places of the constant ones that a node drew
	shares      []share // a stack, with those of the nodes that wait to be grown
	present     []share // those of the node being cut
	total, left []int   // the weight of each class in that node, and left of a cut
	keys, spare []key
}

func growTree(ctx context.Context, c columns, cols int, codes []int, classes int, seed uint32) (tree, []credit, error) {
	rng := nprand.New(seed)
	fresh := *rng
	g := &grower{
		bootstrap: newBootstrap(c, codes, rng), state: max(1, uint32(fresh.IntN(math.MaxInt32))),
		order: make([]int32, cols), total: make([]int, classes), left: make([]int, classes),
	}
	for j := range g.order {
		g.order[j] = int32(j)
	}
	g.keys, g.spare = make([]key, len(g.samples)+1), make([]key, len(g.samples)+1)
	for _, s := range g.samples {
		g.total[s.tag.class()] += s.tag.weight()
	}
	for class, weight := range g.total {
		g.push(class, weight)
	}
	err := g.grow(ctx, span{0, len(g.samples)}, g.shares, 0)
	return g.tree, g.credits, err
}

func (g *grower) push(class, weight int) {
	if weight > 0 {
		g.shares = append(g.shares, share{class, weight})
	}
}

// draw returns an integer from lo to hi-1.
func (g *grower) draw(lo, hi int) int {
	g.state ^= g.state << 13
	g.state ^= g.state >> 17
	g.state ^= g.state << 5
	return lo + int(g.state&math.MaxInt32%uint32(hi-lo))
}

// grow appends the subtree of a span, on which the first known columns of order are constant.
func (g *grower) grow(ctx context.Context, s span, present []share, known int) error {
	var weight, squares int
	for _, p := range present {
		g.total[p.class], weight, squares = p.weight, weight+p.weight, squares+p.weight*p.weight
	}
	best := cut{column: -1}
	if g.present = present; len(present) > 1 {
		if best, known = g.bestCut(ctx, s, known); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if best.column < 0 {
		for _, p := range present {
			g.tree = append(g.tree, node{int32(-1 - p.class), 1, float64(p.weight) / float64(weight)})
		}
		g.tree[len(g.tree)-1].skip = 0
		return nil
	}
	g.credits = append(g.credits, credit{best.column, max(0, impurity(weight, squares)-best.impurity)})
	at, height := len(g.tree), len(g.shares)
	left, right := g.split(s, best)
	inLeft, inRight := g.divide(left, right)
	g.tree = append(g.tree, node{column: int32(best.column), value: best.threshold})
	if err := g.grow(ctx, left, inLeft, known); err != nil {
		return err
	}
	g.tree[at].skip = int32(len(g.tree) - at)
	err := g.grow(ctx, right, inRight, known)
	g.shares = g.shares[:height]
	return err
}

// divide pushes the shares of a node's two sides. It counts only the smaller,
// since a cut of sparse data parts a few rows from all the others.
func (g *grower) divide(left, right span) (inLeft, inRight []share) {
	if left.hi-left.lo > right.hi-right.lo {
		inRight, inLeft = g.divide(right, left)
		return inLeft, inRight
	}
	g.clearLeft()
	for _, s := range g.samples[left.lo:left.hi] {
		g.left[s.tag.class()] += s.tag.weight()
	}
	first := len(g.shares)
	for _, p := range g.present {
		g.push(p.class, g.left[p.class])
	}
	second := len(g.shares)
	for _, p := range g.present {
		g.push(p.class, p.weight-g.left[p.class])
	}
	return g.shares[first:second], g.shares[second:]
}

func (g *grower) clearLeft() {
	for _, p := range g.present {
		g.left[p.class] = 0
	}
}

// impurity returns the Gini impurity times the weight. Ties between cuts hang on
// its rounding, so the conversion forbids a fused multiply-add.
func impurity(weight, squares int) float64 {
	w := float64(weight)
	return float64(w * (1 - float64(squares)/(w*w)))
}

// bestCut tries √d columns, or more until one varies, drawn as scikit-learn draws
// them. It also returns how many columns are now known to be constant.
func (g *grower) bestCut(ctx context.Context, s span, known int) (cut, int) {
	const cancelFrom = 1 << 12 // samples from which a single column is worth cancelling
	order, swapped, best := g.order, g.swapped[:0], cut{column: -1, impurity: math.Inf(1)}
	wanted, top, found := int(math.Sqrt(float64(len(order)))), len(order), 0
	for visits := 0; top > known+found && (visits < wanted || visits <= len(swapped)+found); visits++ {
		j := g.draw(len(swapped), top-found)
		if j < known {
			order[j], order[len(swapped)] = order[len(swapped)], order[j]
			swapped = append(swapped, j)
			continue
		}
		if j += found; g.try(&best, s, int(order[j])) {
			top--
			order[j], order[top] = order[top], order[j]
		} else {
			order[j], order[known+found] = order[known+found], order[j]
			found++
		}
		if s.hi-s.lo >= cancelFrom && ctx.Err() != nil {
			break
		}
	}
	for i, j := range slices.Backward(swapped) { // other nodes know only the first of them
		order[i], order[j] = order[j], order[i]
	}
	g.swapped = swapped
	return best, known + found
}

// try improves best with the cuts of one column, and reports whether the column varies.
// All zeros stand as one key, so that they are neither sorted nor read.
func (g *grower) try(best *cut, s span, column int) bool {
	keys := g.nonzeros(g.keys, s, column)
	if len(keys) == 0 {
		return false
	}
	hasZeros := len(keys) < s.hi-s.lo
	keys = sortKeys(keys, g.spare)
	if !hasZeros {
		g.clearLeft()
		g.scan(best, column, keys)
		return keys[0]>>32 != keys[len(keys)-1]>>32
	}
	negatives := 0
	if keys[0] < zeroKey {
		negatives, _ = slices.BinarySearch(keys, zeroKey)
	}
	keys = slices.Insert(keys, negatives, zeroKey) // of weight 0
	if negatives > 0 {
		g.clearLeft()
		g.scan(best, column, keys[:negatives+1])
	}
	for _, p := range g.present {
		g.left[p.class] = p.weight
	}
	for _, k := range keys[negatives+1:] {
		g.left[tag(k).class()] -= tag(k).weight()
	}
	g.scan(best, column, keys[negatives:])
	return true
}

// scan improves best with the cuts between neighbouring keys, given what lies left of them all.
func (g *grower) scan(best *cut, column int, keys []key) {
	var weight, leftWeight, leftSquares, rightSquares int
	left, total := g.left, g.total[:len(g.left)]
	for _, p := range g.present {
		l := left[p.class]
		weight, leftWeight = weight+p.weight, leftWeight+l
		leftSquares, rightSquares = leftSquares+l*l, rightSquares+(p.weight-l)*(p.weight-l)
	}
	// A better cut has leftSquares/leftWeight + rightSquares/rightWeight above this, which takes no division to test.
	const margin = 1 - 1e-12
	bar := margin*float64(weight) - best.impurity
	for i, k := range keys[:len(keys)-1] {
		class, w := tag(k).class(), tag(k).weight()
		l := left[class]
		leftWeight, left[class] = leftWeight+w, l+w
		leftSquares += w * (2*l + w)
		rightSquares -= w * (2*(total[class]-l) - w)
		a, b := float64(leftWeight), float64(weight-leftWeight)
		if float64(leftSquares)*b+float64(rightSquares)*a < bar*a*b || keys[i+1]>>32 == k>>32 {
			continue
		}
		if both := impurity(weight-leftWeight, rightSquares) + impurity(leftWeight, leftSquares); both < best.impurity {
			*best, bar = cut{column, k.value()/2 + keys[i+1].value()/2, both}, margin*float64(weight)-both
		}
	}
}
