package forest

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// tree is its nodes in depth-first order.
type tree []node

// node is a cut or a vote. A row at a cut goes to the next node if its entry is at
// most value, and skip nodes on otherwise. A leaf is one vote for each class in it.
type node struct {
	column int32 // of a vote, -1 - class
	skip   int32 // of a vote, 1 if the leaf has another
	value  float64
}

// sample is a row that the bootstrap drew weight times.
type sample struct{ row, class, weight int32 }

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

// grower grows one tree.
type grower struct {
	columns *matrix.Dense[float32]
	samples []sample
	tree    tree
	credits []credit

	state            uint32 // of the xorshift generator that draws columns
	order, constants []int  // a permutation of the columns, and its constant ones as first found
	total, left      []int  // the weight of each class in the node, and left of a cut
	present          []int32
	keys, spare      []uint64
}

func newGrower(columns *matrix.Dense[float32], codes []int, classes int, seed uint32) *grower {
	cols, rows := columns.Dims()
	rng := nprand.New(seed)
	fresh, weights := *rng, make([]int32, rows)
	for range rows {
		weights[rng.IntN(rows)]++
	}
	g := &grower{
		columns: columns, samples: make([]sample, 0, rows), state: max(1, uint32(fresh.IntN(math.MaxInt32))),
		order: make([]int, cols), constants: make([]int, cols), total: make([]int, classes), left: make([]int, classes),
	}
	for row, weight := range weights {
		if weight > 0 {
			g.samples = append(g.samples, sample{int32(row), int32(codes[row]), weight})
		}
	}
	for j := range g.order {
		g.order[j] = j
	}
	g.keys, g.spare = make([]uint64, len(g.samples)), make([]uint64, len(g.samples))
	return g
}

// draw returns an integer from lo to hi-1.
func (g *grower) draw(lo, hi int) int {
	g.state ^= g.state << 13
	g.state ^= g.state >> 17
	g.state ^= g.state << 5
	return lo + int(g.state&math.MaxInt32%uint32(hi-lo))
}

// grow appends the subtree of the samples, on which the first known columns of order are constant.
func (g *grower) grow(ctx context.Context, samples []sample, known int) error {
	weight, squares := g.count(samples)
	best := cut{column: -1}
	if len(g.present) > 1 {
		if best, known = g.bestCut(ctx, samples, known, weight, squares); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if best.column < 0 {
		for _, class := range g.present {
			g.tree = append(g.tree, node{-1 - class, 1, float64(g.total[class]) / float64(weight)})
		}
		g.tree[len(g.tree)-1].skip = 0
		return nil
	}
	g.credits = append(g.credits, credit{best.column, max(0, impurity(weight, squares)-best.impurity)})
	column, middle := g.columns.Row(best.column), 0
	for i, s := range samples {
		if float64(column[s.row]) <= best.threshold {
			samples[i], samples[middle] = samples[middle], s
			middle++
		}
	}
	at := len(g.tree)
	g.tree = append(g.tree, node{column: int32(best.column), value: best.threshold})
	if err := g.grow(ctx, samples[:middle], known); err != nil {
		return err
	}
	g.tree[at].skip = int32(len(g.tree) - at)
	return g.grow(ctx, samples[middle:], known)
}

// count sets total and present, and returns the sum of the classes' weights and of their squares.
func (g *grower) count(samples []sample) (weight, squares int) {
	for _, class := range g.present {
		g.total[class] = 0
	}
	g.present = g.present[:0]
	for _, s := range samples {
		if g.total[s.class] == 0 {
			g.present = append(g.present, s.class)
		}
		g.total[s.class] += int(s.weight)
	}
	for _, class := range g.present {
		weight, squares = weight+g.total[class], squares+g.total[class]*g.total[class]
	}
	return weight, squares
}

// impurity returns the Gini impurity times the weight. Ties between cuts hang on
// its rounding, so the conversion forbids a fused multiply-add.
func impurity(weight, squares int) float64 {
	w := float64(weight)
	return float64(w * (1 - float64(squares)/(w*w)))
}

// bestCut tries √d columns, or more until one varies, drawn as scikit-learn draws
// them. It also returns how many columns are now known to be constant.
func (g *grower) bestCut(ctx context.Context, samples []sample, known, weight, squares int) (cut, int) {
	order, best := g.order, cut{column: -1, impurity: math.Inf(1)}
	wanted := int(math.Sqrt(float64(len(order))))
	top, drawn, found := len(order), 0, 0
	for visits := 0; top > known+found && (visits < wanted || visits <= drawn+found) && ctx.Err() == nil; visits++ {
		j := g.draw(drawn, top-found)
		if j < known {
			order[j], order[drawn] = order[drawn], order[j]
			drawn++
			continue
		}
		j += found
		keys := g.sorted(samples, order[j])
		if keys == nil {
			order[j], order[known+found] = order[known+found], order[j]
			found++
			continue
		}
		top--
		order[j], order[top] = order[top], order[j]
		g.scan(&best, order[top], samples, keys, weight, squares)
	}
	copy(order, g.constants[:known])
	copy(g.constants[known:], order[known:known+found])
	return best, known + found
}

// scan improves best with the cuts between neighbours in one sorted column.
func (g *grower) scan(best *cut, column int, samples []sample, keys []uint64, weight, rightSquares int) {
	for _, class := range g.present {
		g.left[class] = 0
	}
	var leftWeight, leftSquares int
	for i, key := range keys[:len(keys)-1] {
		s := samples[uint32(key)]
		w, left := int(s.weight), g.left[s.class]
		leftWeight, g.left[s.class] = leftWeight+w, left+w
		leftSquares += w * (2*left + w)
		rightSquares -= w * (2*(g.total[s.class]-left) - w)
		if next := keys[i+1]; next>>32 != key>>32 {
			if both := impurity(weight-leftWeight, rightSquares) + impurity(leftWeight, leftSquares); both < best.impurity {
				*best = cut{column, valueOf(key)/2 + valueOf(next)/2, both}
			}
		}
	}
}

// keyOf packs a value and a position into an integer that sorts as the value does.
func keyOf(value float32, position int) uint64 {
	bits := math.Float32bits(value)
	return uint64(bits^(uint32(int32(bits)>>31)|1<<31))<<32 | uint64(position)
}

func valueOf(key uint64) float64 {
	bits := uint32(key >> 32)
	return float64(math.Float32frombits(bits ^ (uint32(int32(^bits)>>31) | 1<<31)))
}

// sorted returns the samples' keys in one column in ascending order, or nil if
// the column is constant. Its radix sort skips the bytes that all values share.
func (g *grower) sorted(samples []sample, column int) []uint64 {
	const radixFrom = 48
	values, keys, spare := g.columns.Row(column), g.keys[:len(samples)], g.spare[:len(samples)]
	first, differing := keyOf(values[samples[0].row], 0), uint64(0)
	for i, s := range samples {
		keys[i] = keyOf(values[s.row], i)
		differing |= keys[i] ^ first
	}
	if differing>>32 == 0 {
		return nil
	}
	if len(keys) < radixFrom {
		slices.Sort(keys)
		return keys
	}
	for shift := uint(32); shift < 64; shift += 8 {
		if uint8(differing>>shift) == 0 {
			continue
		}
		var starts [256]uint32
		for _, key := range keys {
			starts[uint8(key>>shift)]++
		}
		var sum uint32
		for digit, count := range &starts {
			starts[digit], sum = sum, sum+count
		}
		for _, key := range keys {
			digit := uint8(key >> shift)
			spare[starts[digit]] = key
			starts[digit]++
		}
		keys, spare = spare, keys
	}
	return keys
}
