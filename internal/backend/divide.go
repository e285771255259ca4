package backend

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// divideAndConquer diagonalises a tridiagonal or a bidiagonal matrix. It solves two halves, and joins
// them through a [secular] equation (Demmel, Applied Numerical Linear Algebra, sections 5.3.3 and 5.4).
// A subproblem owns one diagonal block of each matrix here, and leaves its values in d, in any order.
type divideAndConquer[T Float] struct {
	d, e            []float64 // the diagonal and the off-diagonal
	right, left     Mat[T]    // the vectors, as rows; only singular vectors have a left
	copies, weights Mat[T]    // scratch
}

// both solves two subproblems of about this order.
func both(ctx context.Context, order int, solve func(half int) error) error {
	if order >= 64 {
		return parallel.For(ctx, 2, func(_, half int) error { return solve(half) })
	}
	if err := solve(0); err != nil {
		return err
	}
	return solve(1)
}

// eigen solves rows lo to hi-1 of a symmetric tridiagonal matrix, which is two such matrices plus z·zᵀ.
func (p *divideAndConquer[T]) eigen(ctx context.Context, lo, hi int) error {
	if hi-lo <= rotationsUpTo {
		return diagonalizeByRotations(p.d[lo:hi], p.e[lo:hi], p.right.Slice(lo, hi, lo, hi))
	}
	mid := (lo + hi) / 2
	coupling, ends := p.e[mid-1], [3]int{lo, mid, hi}
	p.d[mid-1] -= math.Abs(coupling)
	p.d[mid] -= math.Abs(coupling)
	if err := both(ctx, mid-lo, func(half int) error { return p.eigen(ctx, ends[half], ends[half+1]) }); err != nil {
		return err
	}
	root := math.Sqrt(math.Abs(coupling))
	return p.newJoin(lo, mid, hi, hi, root, math.Copysign(root, coupling)).run(ctx)
}

// singular solves rows lo to hi-1 of an upper bidiagonal matrix, which is two such matrices and the row
// between them. Unless they are the last rows they have one more column, whose null vector goes to row hi.
func (p *divideAndConquer[T]) singular(ctx context.Context, lo, hi int) error {
	end := min(hi+1, len(p.d))
	if lo == hi {
		if lo < end {
			p.right.Row(lo)[lo] = 1
		}
		return nil
	}
	mid := (lo + hi) / 2
	halves := [2][2]int{{lo, mid}, {mid + 1, hi}}
	if err := both(ctx, mid-lo, func(half int) error { return p.singular(ctx, halves[half][0], halves[half][1]) }); err != nil {
		return err
	}
	j := p.newJoin(lo, mid+1, hi, end, p.d[mid], p.e[mid])
	p.d[mid], p.left.Row(mid)[mid] = 0, 1
	if end > hi {
		j.rotate(mid-lo, hi-lo, false)
	}
	return j.run(ctx)
}

// The halves of the columns in which a vector may be other than 0.
const (
	firstHalf = 1 + iota
	secondHalf
	bothHalves
)

// join is the step that joins two solved halves. What is left to diagonalise is diag(d) + z·zᵀ or,
// for singular values, diag(d) with z in place of row split-1.
type join[T Float] struct {
	divideAndConquer[T] // cut to the subproblem
	split               int
	z                   []float64
	halves              []int
}

// newJoin takes z from the two columns on either side of the split, times a factor for each.
func (p *divideAndConquer[T]) newJoin(lo, split, hi, end int, before, after float64) *join[T] {
	j := &join[T]{split: split - lo, z: make([]float64, end-lo), halves: make([]int, end-lo)}
	j.d, j.right = p.d[lo:hi], p.right.Slice(lo, end, lo, end)
	j.copies, j.weights = p.copies.Slice(lo, hi, lo, end), p.weights.Slice(lo, hi, lo, hi)
	if p.left.Rows > 0 {
		j.left = p.left.Slice(lo, hi, lo, hi)
	}
	for i := range j.z {
		if row := j.right.Row(i); i < j.split {
			j.z[i], j.halves[i] = before*float64(row[j.split-1]), firstHalf
		} else {
			j.z[i], j.halves[i] = after*float64(row[j.split]), secondHalf
		}
	}
	return j
}

// rotate turns two vectors so that z[drop] becomes 0.
func (j *join[T]) rotate(keep, drop int, leftToo bool) {
	if j.z[drop] == 0 {
		return
	}
	scale := max(math.Abs(j.z[keep]), math.Abs(j.z[drop]))
	x, y := j.z[keep]/scale, j.z[drop]/scale
	r := math.Sqrt(x*x + y*y)
	c, s := T(x/r), T(y/r)
	j.z[keep], j.z[drop] = r*scale, 0
	j.halves[keep] |= j.halves[drop]
	turn := func(u, v []T) {
		for i := range u {
			u[i], v[i] = c*u[i]+s*v[i], c*v[i]-s*u[i]
		}
	}
	turn(j.right.Row(keep), j.right.Row(drop))
	if leftToo {
		turn(j.left.Row(keep), j.left.Row(drop))
	}
}

// deflate sets aside the vectors that are already accurate: those whose z is negligible, and all but one
// of those whose values tie. It returns the others by ascending value, and their equation divided by unit.
func (j *join[T]) deflate() (kept []int, s secular, unit float64) {
	n, singular := len(j.d), j.left.Rows > 0
	z, tolerance := j.z[:n], 0x1p-51
	if vec.Single[T]() {
		tolerance = 0x1p-24
	}
	// Dropping z[i] changes the matrix by z[i]·influence.
	influence := 1.0
	if !singular {
		influence = math.Sqrt(vec.Dot(z, z))
	}
	unit = powerOfTwoNear[float64](max(vec.MaxAbs(j.d), vec.MaxAbs(z)*influence))
	zUnit := unit
	if !singular {
		zUnit = math.Sqrt(unit)
	}
	tolerance *= unit
	kept = make([]int, 0, n)
	if singular { // the pole at 0 always stays
		kept = append(kept, j.split-1)
	}
	for _, i := range ascending(j.d) {
		switch last := len(kept) - 1; {
		case singular && i == kept[0], math.Abs(z[i])*influence <= tolerance:
		case last >= 0 && j.d[i]-j.d[kept[last]] <= tolerance:
			j.rotate(kept[last], i, singular && last > 0)
		default:
			kept = append(kept, i)
		}
	}
	s = secular{d: make([]float64, len(kept)), z: make([]float64, len(kept)), squared: singular}
	for at, i := range kept {
		s.d[at], s.z[at] = j.d[i]/unit, z[i]/zUnit
	}
	if singular && len(kept) > 1 {
		s.z[0] = math.Copysign(max(math.Abs(s.z[0]), tolerance/unit), s.z[0])
	}
	return kept, s, unit
}

// ascending returns the indices of x in the order of its values.
func ascending(x []float64) []int {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(x[i], x[j]), i-j) })
	return order
}

func (j *join[T]) run(ctx context.Context) error {
	kept, s, unit := j.deflate()
	k := len(kept)
	if k == 1 && s.squared { // the row is (z, 0, …, 0), where z may be too small to square
		i := kept[0]
		j.d[i] = math.Abs(j.z[i])
		j.left.Row(i)[i] = T(math.Copysign(1, j.z[i]))
		return nil
	}
	if err := s.solve(ctx); err != nil || k == 0 {
		return err
	}
	// With the old vectors grouped by their halves, two products skip the zeros.
	places, starts, placed := make([]int, k), [bothHalves + 1]int{}, 0
	for _, group := range [...]int{firstHalf, bothHalves, secondHalf} {
		starts[group] = placed
		for at, i := range kept {
			if j.halves[i] == group {
				places[at] = placed
				placed++
			}
		}
	}
	// The new vectors take the first k rows, so the deflated ones there move to rows that come free.
	isKept, moves := make([]bool, len(j.d)), make([][2]int, 0, len(j.d)-k)
	for _, i := range kept {
		isKept[i] = true
	}
	for from, to := 0, k; from < k; from++ {
		if !isKept[from] {
			to += slices.Index(isKept[to:], true)
			moves, j.d[to] = append(moves, [2]int{from, to}), j.d[from]
			to++
		}
	}
	for i := range k {
		j.d[i] = s.value(i) * unit
	}
	for side, vectors := range [...]Mat[T]{j.right, j.left} {
		if vectors.Rows == 0 {
			break
		}
		for at, i := range kept {
			copy(j.copies.Row(places[at]), vectors.Row(i))
		}
		for _, move := range moves {
			copy(vectors.Row(move[1]), vectors.Row(move[0]))
		}
		if err := j.weigh(ctx, &s, places, side == 1); err != nil {
			return err
		}
		for _, part := range [...][4]int{{0, starts[secondHalf], 0, j.split}, {starts[bothHalves], k, j.split, vectors.Cols}} {
			lo, hi, j0, j1 := part[0], part[1], part[2], part[3]
			err := Multiply(ctx, false, false, 1, j.weights.Slice(0, k, lo, hi), j.copies.Slice(lo, hi, j0, j1), 0, vectors.Slice(0, k, j0, j1))
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// weigh sets row i of the weights to the vector of root i, with its entry for each pole at that pole's place.
func (j *join[T]) weigh(ctx context.Context, s *secular, places []int, left bool) error {
	k := len(places)
	return parallel.Each(ctx, k, 4*k, func(lo, hi int) {
		x, loan := borrow[float64](k)
		defer scratchPool.Put(loan)
		for i := lo; i < hi; i++ {
			for pole, place := range places {
				if x[place] = s.z[pole] / s.distance(pole, i); left {
					x[place] *= s.d[pole]
				}
			}
			if left {
				x[places[0]] = -1
			}
			toUnitLength(x)
			vec.Convert(j.weights.Row(i)[:k], x)
		}
	})
}
