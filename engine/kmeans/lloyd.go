package kmeans

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

// lloyd is the iteration from one start.
type lloyd[T matrix.Float] struct {
	*problem[T]
	*assignment
	centers *matrix.Dense[T]

	// The sums follow the rows that change cluster, which soon are few.
	sums    *matrix.Dense[float64]
	counts  []int
	counted []int32 // the cluster whose sum holds each row
	stale   []bool  // for each cluster, whether its sum has changed since its centre

	inertia    float64 // in units of the spread
	iterations int
	hitLimit   bool
}

func (p *problem[T]) newLloyd(centers *matrix.Dense[T]) *lloyd[T] {
	k := p.Clusters
	groups := oneGroup(k) // which is all that sparse rows gain from, and all that a stream has room for
	if _, ok := p.x.(*matrix.Dense[T]); ok {
		groups = groupsOf(centers)
	}
	sums := matrix.New[float64](k, p.cols+16).Slice(0, k, 0, p.cols) // apart, or their workers would share cache lines
	return &lloyd[T]{
		problem: p, assignment: newAssignment(p.rows, k, groups), centers: centers,
		sums: sums, counts: make([]int, k), counted: slices.Repeat([]int32{unassigned}, p.rows), stale: make([]bool, k),
	}
}

func (l *lloyd[T]) run(ctx context.Context) error {
	for done := false; !done; {
		l.iterations++
		if err := l.reassign(ctx); err != nil {
			return err
		}
		if l.iterations == 1 && slices.Max(l.upper) == 0 { // every row is a centre, and a mean of copies would only round
			return nil
		}
		if err := l.fillEmpty(ctx); err != nil {
			return err
		}
		done = l.moveCenters() <= l.Tolerance*l.variance
		if l.hitLimit = !done && l.iterations == l.MaxIterations; l.hitLimit {
			break
		}
		work.Report(ctx, "clustering", l.iterations, l.MaxIterations)
	}
	return l.finish(ctx)
}

// reassign gives each row to its nearest centre.
func (l *lloyd[T]) reassign(ctx context.Context) error {
	t := newTargets(l.centers, l.groups)
	err := l.x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		if err := assign(ctx, l.assignment, t, first, block); err != nil {
			return err
		}
		return l.tally(ctx, first, block)
	})
	clear(l.drift)
	clear(l.groupDrift)
	return err
}

// tally moves the rows of a block that have changed cluster to their new sums. Each
// sum has one worker and takes its rows in order, so the number of threads changes no bit.
func (l *lloyd[T]) tally(ctx context.Context, first int, block matrix.Matrix[T]) error {
	rows, _ := block.Dims()
	labels, counted := l.labels[first:first+rows], l.counted[first:first+rows]
	var changed []int32
	for i, c := range labels {
		if was := counted[i]; c != was {
			changed, l.counts[c], l.stale[c] = append(changed, int32(i)), l.counts[c]+1, true
			if was != unassigned {
				l.counts[was], l.stale[was] = l.counts[was]-1, true
			}
		}
	}
	parts := int32(min(l.Clusters, parallel.Parts(ctx, len(changed), min(l.cols, 1024))))
	err := parallel.For(ctx, int(parts), func(_, part int) error {
		add := adder(block)
		for _, i := range changed {
			if c := labels[i]; c%parts == int32(part) {
				add(l.sums.Row(int(c)), 1, int(i))
			}
			if c := counted[i]; c != unassigned && c%parts == int32(part) {
				add(l.sums.Row(int(c)), -1, int(i))
			}
		}
		return nil
	})
	copy(counted, labels)
	return err
}

// adder returns a function for one goroutine that adds a row of the block to a sum, or takes it away.
func adder[T matrix.Float](block matrix.Matrix[T]) func(sum []float64, sign float64, i int) {
	if csr, ok := block.(*sparse.CSR[T]); ok {
		return func(sum []float64, sign float64, i int) {
			columns, values := csr.Row(i)
			for e, column := range columns {
				sum[column] += sign * float64(values[e])
			}
		}
	}
	if dense, ok := any(block).(*matrix.Dense[float64]); ok {
		return func(sum []float64, sign float64, i int) { vec.Axpy(sum, sign, dense.Row(i)) }
	}
	_, cols := block.Dims()
	row, wide := make([]T, cols), make([]float64, cols)
	return func(sum []float64, sign float64, i int) {
		block.CopyRow(row, i)
		vec.Convert(wide, row)
		vec.Axpy(sum, sign, wide)
	}
}

// measure makes every upper bound the exact distance.
func (l *lloyd[T]) measure(ctx context.Context) error {
	t := newTargets(l.centers, l.groups)
	return l.x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		return t.eachChunk(ctx, block, func(c comparer, lo, hi int) {
			for row := first + lo; row < first+hi; row++ {
				l.upper[row] = c.distance(row-first-lo, int(l.labels[row]))
			}
		})
	})
}

// fillEmpty gives the rows that are farthest from their centres to the clusters that have none.
func (l *lloyd[T]) fillEmpty(ctx context.Context) error {
	if !slices.Contains(l.counts, 0) {
		return nil
	}
	if err := l.measure(ctx); err != nil {
		return err
	}
	counts, rounding := slices.Clone(l.counts), make([]float64, l.Clusters)
	for c, count := range counts { // copies may lie so far from their mean, and must stay together
		rounding[c] = (float64(count)*vec.Roundoff[float64]() + 4*vec.Roundoff[T]()) * float64(vec.SumAbs(l.centers.Row(c)))
	}
	rows := slices.DeleteFunc(upTo(l.rows), func(row int) bool { return l.upper[row] <= rounding[l.labels[row]] })
	slices.SortFunc(rows, func(a, b int) int { return cmp.Or(cmp.Compare(l.upper[b], l.upper[a]), a-b) })
	for _, row := range rows {
		empty := slices.Index(counts, 0)
		if empty < 0 {
			break
		}
		if from := l.labels[row]; counts[from] > 1 {
			counts[from], counts[empty] = counts[from]-1, 1
			l.labels[row], l.upper[row] = int32(empty), math.Inf(1)
			clear(l.lowerOf(row))
			clear(l.sums.Row(empty)) // of the rounding that its earlier rows have left
		}
	}
	return l.retally(ctx)
}

func (l *lloyd[T]) retally(ctx context.Context) error {
	return l.x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error { return l.tally(ctx, first, block) })
}

// moveCenters puts each centre at the mean of its rows, and returns the sum of their squared moves in units of the spread.
func (l *lloyd[T]) moveCenters() (shift float64) {
	mean, center, scratch := make([]float64, l.cols), make([]T, l.cols), make([]T, 1)
	for c, count := range l.counts {
		if !l.stale[c] || count == 0 {
			continue
		}
		l.stale[c] = false
		if !l.Spherical {
			for k, sum := range l.sums.Row(c) {
				mean[k] = sum / float64(count)
			}
		} else if !vec.Normalize(mean, l.sums.Row(c)) {
			continue
		}
		vec.Convert(center, mean)
		distance := between(center, l.centers.Row(c), scratch)
		copy(l.centers.Row(c), center)
		l.moved(c, distance*(1+1e-4)) // more than its rounding
		shift += distance / l.spread * (distance / l.spread)
	}
	return shift
}

// finish sums the clusters afresh, since a huge row leaves its rounding in each sum that
// it has passed through. It then assigns the rows to those centres, and measures the inertia.
func (l *lloyd[T]) finish(ctx context.Context) error {
	for c := range l.counts {
		clear(l.sums.Row(c))
	}
	for row := range l.counted {
		l.counted[row] = unassigned
	}
	clear(l.counts)
	if err := l.retally(ctx); err != nil {
		return err
	}
	l.moveCenters()
	if err := l.reassign(ctx); err != nil {
		return err
	}
	err := l.measure(ctx)
	for _, distance := range l.upper {
		l.inertia += distance / l.spread * (distance / l.spread)
	}
	l.sums, l.lower = nil, nil
	return err
}
