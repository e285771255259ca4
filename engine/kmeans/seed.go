package kmeans

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/work"
)

// A pass over the rows for each centre follows scikit-learn's random draws, but on a large
// problem takes longer than all iterations. Beyond both of these, a pass serves many centres.
const (
	stepwiseClusters = 16
	stepwisePairs    = 1 << 21 // of a row and a cluster

	mostSteps = 32 // that one pass serves
)

// seeder is greedy k-means++. Each step draws a few rows, by their squared distance from
// the centres so far, and takes the one that lowers the inertia most.
//
// A pass may draw for several steps at once. A later step accepts such a row with the ratio of its
// present weight to the one that it was drawn by, which gives the distribution of a fresh draw.
type seeder[T matrix.Float] struct {
	*problem[T]
	random  *nprand.Rand
	centers *matrix.Dense[T]
	chosen  int
	weights []float64 // each row's squared distance from its nearest centre, in units of the spread
}

// proposal is a row that may become a centre.
type proposal struct {
	row    int
	weight float64 // when it was drawn
	nearer []claim // the rows to which it was then nearer than any centre, in order
}

type claim struct {
	row, proposal int32
	weight        float64
}

func (p *problem[T]) seed(ctx context.Context, random *nprand.Rand) (*matrix.Dense[T], error) {
	k := p.Clusters
	s := &seeder[T]{problem: p, random: random, centers: matrix.New[T](k, p.cols), weights: slices.Repeat([]float64{math.Inf(1)}, p.rows)}
	proposals := []proposal{{row: int(random.Float64() * float64(p.rows)), weight: math.Inf(1)}}
	trials, cumulative := 1, make([]float64, p.rows)
	for {
		rows, err := s.fetch(ctx, proposals)
		if err != nil {
			return nil, err
		}
		if err := s.compare(ctx, proposals, rows); err != nil {
			return nil, err
		}
		if s.choose(proposals, rows, trials); s.chosen == k {
			return s.centers, nil
		}
		work.Report(ctx, "picking centres", s.chosen, k)
		steps := 1
		if trials = 2 + int(math.Log(float64(k))); k > stepwiseClusters && k*p.rows > stepwisePairs {
			steps = max(1, min(mostSteps, s.chosen/2, k/trials, (k-s.chosen)*5/4+1))
		}
		proposals = s.draw(steps*trials, cumulative)
	}
}

func (s *seeder[T]) draw(n int, cumulative []float64) []proposal {
	var total float64
	for row, weight := range s.weights {
		total += weight
		cumulative[row] = total
	}
	proposals := make([]proposal, n)
	for i := range proposals {
		row, _ := slices.BinarySearch(cumulative[:s.rows-1], s.random.Float64()*total)
		proposals[i] = proposal{row: row, weight: s.weights[row]}
	}
	return proposals
}

func (s *seeder[T]) fetch(ctx context.Context, proposals []proposal) (*matrix.Dense[T], error) {
	rows := matrix.New[T](len(proposals), s.cols)
	return rows, s.x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		for i, p := range proposals {
			if p.row >= first && p.row < first+n {
				block.CopyRow(rows.Row(i), p.row-first)
			}
		}
		return ctx.Err()
	})
}

// compare finds for each proposal the rows that it would take from their centres.
func (s *seeder[T]) compare(ctx context.Context, proposals []proposal, rows *matrix.Dense[T]) error {
	t := newTargets(rows, oneGroup(len(proposals)))
	return s.x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		size := chunkSize(block)
		chunks := make([][]claim, (n+size-1)/size)
		err := t.eachChunk(ctx, block, func(c comparer, lo, hi int) { chunks[lo/size] = s.claims(c, first+lo, hi-lo) })
		counts := make([]int, len(proposals))
		for _, claims := range chunks {
			for _, c := range claims {
				counts[c.proposal]++
			}
		}
		for i, count := range counts {
			proposals[i].nearer = slices.Grow(proposals[i].nearer, count)
		}
		for _, claims := range chunks {
			for _, c := range claims {
				proposals[c.proposal].nearer = append(proposals[c.proposal].nearer, c)
			}
		}
		return err
	})
}

func (s *seeder[T]) claims(c comparer, first, rows int) []claim {
	claims, open := make([]claim, 0, 4*rows), make([]int, 0, rows)
	for i, weight := range s.weights[first : first+rows] {
		if weight > 0 {
			c.expect(min(rows-1, i+rowsAhead))
			c.load(i)
			open = append(open, i)
		}
	}
	units := s.spread / c.unit()
	c.bound(0, open, nil, func(i int, squared []float32, least float32) {
		weight := s.weights[first+i]
		limit := float32(weight * units * units * (1 + 1e-6))
		if least > limit {
			return
		}
		for at, bound := range squared {
			if bound > limit {
				continue
			}
			if distance := c.distance(i, at) / s.spread; distance*distance < weight {
				claims = append(claims, claim{int32(first + i), int32(at), distance * distance})
			}
		}
	})
	return claims
}

// choose takes a step for each so many trials that the proposals yield.
func (s *seeder[T]) choose(proposals []proposal, rows *matrix.Dense[T], trials int) {
	best, bestGain, tried := 0, 0.0, 0
	for i, p := range proposals {
		if weight := s.weights[p.row]; weight < p.weight && s.random.Float64()*p.weight >= weight {
			continue
		}
		var gain float64
		for _, c := range p.nearer {
			gain += max(0, s.weights[c.row]-c.weight)
		}
		if tried++; tried == 1 || gain > bestGain {
			best, bestGain = i, gain
		}
		if tried < trials {
			continue
		}
		for _, c := range proposals[best].nearer {
			s.weights[c.row] = min(s.weights[c.row], c.weight)
		}
		copy(s.centers.Row(s.chosen), rows.Row(best))
		if s.chosen, tried = s.chosen+1, 0; s.chosen == s.Clusters {
			return
		}
	}
}
