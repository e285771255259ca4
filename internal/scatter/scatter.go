// Package scatter sums (x - m)(x - m)ᵀ over the rows x of a source, where m is the
// mean of the row's group. That is a covariance matrix for one group, and the
// within-class scatter for several.
//
// Rows are centred and scaled as they are packed into small tiles, so there is no
// copy of the data and no cancellation. It takes one pass, n·d²/2 multiply-adds
// and O(d²) memory. Sparse rows cost less, since only their entries are multiplied.
package scatter

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// partialBytes bounds the memory of the workers' partial sums, beyond the first.
const partialBytes = 128 << 20

// Terms says what to sum.
type Terms struct {
	Groups  []*moments.Stats // of the source's rows, which are therefore finite
	Codes   []int            // each row's group, or -1 to leave it out; nil for a single group
	Weights []float64        // of a row in each group; nil for 1
	Units   []float64        // what to divide each column by: about its deviation, or 0 to erase it
	Rough   bool             // dense rows may be multiplied in float32, at most 512 of them to a sum
}

func (t *Terms) group(row int) int {
	if t.Codes == nil {
		return 0
	}
	return t.Codes[row]
}

// factors returns what multiplies each column of the centred rows of a group.
func (t *Terms) factors(group int) []float64 {
	factors := moments.Reciprocals(t.Units)
	if t.Weights != nil {
		vec.Scale(factors, math.Sqrt(t.Weights[group]), factors)
	}
	return factors
}

// method is one way to sum the products of rows about origins near their means.
type method[T matrix.Float] struct {
	origins [][]float64 // by group
	rough   bool
	newSum  func(rows int) partial[T]
}

// partial is one worker's sum.
type partial[T matrix.Float] interface {
	// Add takes in a block whose first row has the given index in the source.
	Add(ctx context.Context, first int, block matrix.Matrix[T]) error
	// Finish adds the sum to the upper triangle of total.
	Finish(ctx context.Context, total *matrix.Dense[float64]) error
}

// Sum returns the symmetric matrix of sums, and whether it has the rounding of float32.
func Sum[T matrix.Float](ctx context.Context, src matrix.Source[T], terms Terms) (sum *matrix.Dense[float64], rough bool, err error) {
	rows, cols := src.Dims()
	if err := matrix.CheckSize[float64](3*cols, cols); err != nil {
		return nil, false, err
	}
	partials := make([]staged[T], partCount(ctx, rows, cols))
	var chosen *method[T]
	err = src.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		if n == 0 {
			return nil
		}
		if chosen == nil {
			chosen = choose(block, &terms)
		}
		defer work.Report(ctx, "covariance", first+n, rows)
		return parallel.For(ctx, len(partials), func(_, part int) error {
			if partials[part].start == nil {
				partials[part] = staged[T]{start: func() partial[T] { return chosen.newSum(rows/len(partials) + 1) }}
			}
			lo, hi := parallel.Part(n, len(partials), part)
			return partials[part].Add(ctx, first+lo, block.RowRange(lo, hi))
		})
	})
	if err != nil {
		return nil, false, err
	}
	if chosen == nil {
		return nil, false, matrix.ErrEmpty
	}
	total := matrix.New[float64](cols, cols)
	for _, p := range partials {
		if err := p.Finish(ctx, total); err != nil {
			return nil, false, err
		}
	}
	return total, chosen.rough, recentre(ctx, total, &terms, chosen.origins)
}

// partCount returns how many workers get a sum of their own.
func partCount(ctx context.Context, rows, cols int) int {
	return min(parallel.Parts(ctx, rows, cols+cols*cols/8), 1+rows/128, 1+partialBytes/(8*cols*cols))
}

// stageRows is the fewest rows after which a sum is set aside. Tests lower it.
var stageRows = 1 << 18

// staged sums in two stages, so that even float64 loses no digits to the number of rows.
type staged[T matrix.Float] struct {
	start   func() partial[T]
	current partial[T]
	rows    int                    // in current
	earlier *matrix.Dense[float64] // the sum of the stages before it
}

func (s *staged[T]) Add(ctx context.Context, first int, block matrix.Matrix[T]) error {
	rows, cols := block.Dims()
	stage := max(stageRows, 2*cols*cols) // enough to repay a pass over the sums
	for lo, hi := 0, 0; lo < rows; lo = hi {
		if s.rows == stage {
			if s.earlier == nil {
				s.earlier = matrix.New[float64](cols, cols)
			}
			if err := s.current.Finish(ctx, s.earlier); err != nil {
				return err
			}
			s.rows = 0
		}
		if s.rows == 0 {
			s.current = s.start()
		}
		hi = min(rows, lo+stage-s.rows)
		if err := s.current.Add(ctx, first+lo, block.RowRange(lo, hi)); err != nil {
			return err
		}
		s.rows += hi - lo
	}
	return nil
}

func (s *staged[T]) Finish(ctx context.Context, total *matrix.Dense[float64]) error {
	if s.earlier != nil {
		vec.Axpy(linalg.Raw(total).Data, 1, linalg.Raw(s.earlier).Data)
	}
	if s.current == nil {
		return nil
	}
	return s.current.Finish(ctx, total)
}

// choose picks the cheapest method that suits a source's first block.
func choose[T matrix.Float](block matrix.Matrix[T], terms *Terms) *method[T] {
	if m := byEntries(block, terms); m != nil {
		return m
	}
	return byTiles[T](terms)
}

// recentre moves a sum from the origins to the means, and fills in its lower triangle.
func recentre(ctx context.Context, sum *matrix.Dense[float64], terms *Terms, origins [][]float64) error {
	offsets := matrix.New[float64](len(origins), sum.Cols())
	for g, stats := range terms.Groups {
		root := math.Sqrt(float64(stats.Rows))
		for j, factor := range terms.factors(g) {
			c := stats.Columns[j]
			offsets.Set(g, j, root*factor*(c.Mean-origins[g][j]+c.Low))
		}
	}
	defer backend.Mirror(linalg.Raw(sum))
	return linalg.Gemm(ctx, true, false, -1, offsets, offsets, 1, sum)
}

// Correlation returns the correlation matrix of the rows that stats describes. A
// column that does not vary has zeros, on the diagonal too.
func Correlation[T matrix.Float](ctx context.Context, src matrix.Source[T], stats *moments.Stats, allowRough bool) (r *matrix.Dense[float64], rough bool, err error) {
	units := stats.Devs()
	for j, dev := range units {
		if dev < 0x1p-1022 {
			units[j] = 0
		}
	}
	r, rough, err = Sum(ctx, src, Terms{Groups: []*moments.Stats{stats}, Units: units, Rough: allowRough})
	if err != nil {
		return nil, false, err
	}
	return r, rough, linalg.ScaleColumns(ctx, r, slices.Repeat([]float64{1 / float64(stats.Rows)}, len(units)))
}

// Rescale multiplies entry (i, j) of a square matrix by factors[i]·factors[j].
func Rescale(a *matrix.Dense[float64], factors []float64) {
	for i, factor := range factors {
		vec.Scale(a.Row(i), factor, a.Row(i))
		vec.Multiply(a.Row(i), factors)
	}
}

// Select returns a copy of the given rows and columns, which ascend, of a square matrix.
func Select(a *matrix.Dense[float64], indices []int) *matrix.Dense[float64] {
	if len(indices) == a.Rows() {
		return a.Clone()
	}
	selected := matrix.New[float64](len(indices), len(indices))
	for to, i := range indices {
		dst, src := selected.Row(to), a.Row(i)
		for at, j := range indices {
			dst[at] = src[j]
		}
	}
	return selected
}
