package kmeans

import (
	"context"
	"math"
	"slices"
	"sync"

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
	// For each chunk of rows and each proposal, the rows to which it was nearer than any centre when it was drawn.
	claims [][][]claim
}

// proposal is a row that may become a centre.
type proposal struct {
	row    int
	weight float64 // when it was drawn
}

// claim is a row, and the weight that it would have.
type claim struct {
	row    int
	weight float64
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
	scratch := sync.Pool{New: func() any { return new(make([][]claim, len(proposals))) }}
	s.claims = nil
	return s.x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		size, earlier := chunkSize(block), len(s.claims)
		s.claims = append(s.claims, make([][][]claim, (n+size-1)/size)...)
		return t.eachChunk(ctx, block, func(c comparer, lo, hi int) {
			lists, _ := scratch.Get().(*[][]claim)
			defer scratch.Put(lists)
			weights := s.weights[first+lo : first+hi]
			if table, ok := c.(*tableComparer[T]); ok {
				for p, list := range *lists {
					(*lists)[p] = table.claims(list, p, first+lo, weights, s.spread)
				}
			} else {
				claimByBounds(c.(bounder), *lists, first+lo, weights, s.spread)
			}
			s.claims[earlier+lo/size] = packed(*lists)
		})
	})
}

// packed copies lists into one array.
func packed(lists [][]claim) [][]claim {
	all, copies := slices.Concat(lists...), make([][]claim, len(lists))
	for p, list := range lists {
		copies[p], all = all[:len(list)], all[len(list):]
	}
	return copies
}

// claimByBounds lists for each target the rows whose squared distance from it, in the given unit, is below their weight.
func claimByBounds(c bounder, claims [][]claim, first int, weights []float64, unit float64) {
	for p := range claims {
		claims[p] = claims[p][:0]
	}
	open := make([]int, 0, len(weights))
	for i, weight := range weights {
		if weight > 0 {
			c.expect(min(len(weights)-1, i+rowsAhead))
			c.load(i)
			open = append(open, i)
		}
	}
	units := unit / c.unit()
	c.bound(0, open, nil, func(i int, squared []float32, least float32) {
		limit := float32(weights[i] * units * units * (1 + 1e-6))
		if least > limit {
			return
		}
		for p, bound := range squared {
			if bound > limit {
				continue
			}
			if distance := c.distance(i, p) / unit; distance*distance < weights[i] {
				claims[p] = append(claims[p], claim{first + i, distance * distance})
			}
		}
	})
}

// choose takes a step for each so many trials that the proposals yield.
func (s *seeder[T]) choose(proposals []proposal, rows *matrix.Dense[T], trials int) {
	best, bestGain, tried := 0, 0.0, 0
	for i, p := range proposals {
		if weight := s.weights[p.row]; weight < p.weight && s.random.Float64()*p.weight >= weight {
			continue
		}
		var gain float64
		for _, chunk := range s.claims {
			for _, c := range chunk[i] {
				gain += max(0, s.weights[c.row]-c.weight)
			}
		}
		if tried++; tried == 1 || gain > bestGain {
			best, bestGain = i, gain
		}
		if tried < trials {
			continue
		}
		for _, chunk := range s.claims {
			for _, c := range chunk[best] {
				s.weights[c.row] = min(s.weights[c.row], c.weight)
			}
		}
		copy(s.centers.Row(s.chosen), rows.Row(best))
		if s.chosen, tried = s.chosen+1, 0; s.chosen == s.Clusters {
			return
		}
	}
}
