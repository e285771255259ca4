package lda

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// within returns the common covariance of the classes.
func (p *problem[T]) within(ctx context.Context) (*dense, error) {
	return p.covariance(ctx, p.groups, p.codes, p.pooling)
}

// total returns the covariance of all rows, shrunk as within was.
func (p *problem[T]) total(ctx context.Context, within *dense) (*dense, error) {
	if p.LedoitWolf || p.Priors != nil {
		return p.covariance(ctx, []*moments.Stats{p.all}, make([]int, p.rows), []float64{1})
	}
	gaps, _ := p.gaps(p.shares)
	total := matrix.New[float64](p.cols, p.cols)
	if err := backend.Gram(ctx, true, linalg.Raw(scaleRows(gaps, moments.Roots(p.shares))), 0, linalg.Raw(total)); err != nil {
		return nil, err
	}
	shrink(total, p.Shrinkage)
	vec.Axpy(linalg.Raw(total).Data, 1, linalg.Raw(within).Data)
	return total, nil
}

// covariance returns the weighted sum of the groups' shrunk covariances, each with divisor n.
func (p *problem[T]) covariance(ctx context.Context, groups []*moments.Stats, codes []int, weights []float64) (*dense, error) {
	if p.LedoitWolf {
		return p.ledoitWolf(ctx, groups, codes, weights)
	}
	terms := scatter.Terms{Groups: groups, Codes: codes, Units: p.units}
	if len(groups) > 1 && !slices.Equal(weights, p.shares) {
		for g, stats := range groups {
			terms.Weights = append(terms.Weights, weights[g]*float64(p.rows)/float64(stats.Rows))
		}
	}
	sum, _, err := scatter.Sum(ctx, p.x, terms)
	if err != nil {
		return nil, err
	}
	vec.Scale(linalg.Raw(sum).Data, 1/float64(p.rows), linalg.Raw(sum).Data)
	shrink(sum, p.Shrinkage)
	return sum, nil
}

func trace(a *dense) (sum float64) {
	for j := range a.Rows() {
		sum += a.At(j, j)
	}
	return sum
}

// shrink moves a covariance towards the multiple of the identity with its trace.
func shrink(covariance *dense, amount float64) {
	target := trace(covariance) / float64(covariance.Rows())
	for j := 0; j < covariance.Rows() && amount != 0; j++ {
		vec.Scale(covariance.Row(j), 1-amount, covariance.Row(j))
		covariance.Row(j)[j] += amount * target
	}
}

// ledoitWolf shrinks each group's correlation matrix by an amount of its own. It
// takes a pass for each group, so as to hold only one of them.
func (p *problem[T]) ledoitWolf(ctx context.Context, groups []*moments.Stats, codes []int, weights []float64) (*dense, error) {
	if err := matrix.CheckSize[float64](4*p.cols, p.cols); err != nil {
		return nil, err
	}
	spreads := make([][]float64, len(groups))
	for g, stats := range groups {
		spreads[g] = stats.Devs()
		for j, c := range stats.Columns {
			if moments.Constant[T](c) {
				spreads[g][j] = 0
			}
		}
	}
	fourths, err := fourthPowers(ctx, newResiduals(p.x, groups, codes, func(g int) []float64 { return moments.Reciprocals(spreads[g]) }))
	if err != nil {
		return nil, err
	}
	total, members := matrix.New[float64](p.cols, p.cols), make([]int, len(codes))
	for g, stats := range groups {
		for i, code := range codes {
			if members[i] = 0; code != g {
				members[i] = -1
			}
		}
		own, _, err := scatter.Sum(ctx, p.x, scatter.Terms{Groups: groups[g : g+1], Codes: members, Units: spreads[g]})
		if err != nil {
			return nil, err
		}
		n, d, entries := float64(stats.Rows), float64(p.cols), linalg.Raw(own).Data
		vec.Scale(entries, 1/n, entries)
		squares := vec.Dot(entries, entries)
		if noise, distance := (fourths[g]/n-squares)/n, squares-trace(own)*trace(own)/d; noise > 0 && distance > 0 {
			shrink(own, min(1, noise/distance))
		}
		factors := moments.Divisors[T](stats) // as in scikit-learn, a constant column has scale 1
		floats.Div(factors, p.units)
		for j := range factors {
			factors[j] = min(factors[j], 1e100)
		}
		scatter.Rescale(own, factors)
		vec.Axpy(linalg.Raw(total).Data, weights[g], entries)
	}
	return total, nil
}

// fourthPowers returns Σ‖row‖⁴ for each group.
func fourthPowers[T matrix.Float](ctx context.Context, r residuals[T]) ([]float64, error) {
	sums := make([]float64, len(r.means))
	return sums, r.Blocks(ctx, func(first int, block matrix.Matrix[float64]) error {
		rows := block.(*dense)
		for i := range rows.Rows() {
			squares := vec.Dot(rows.Row(i), rows.Row(i))
			sums[r.codes[first+i]] += squares * squares
		}
		return nil
	})
}

// residuals is a source whose rows are (x - mean)·factors, with those of the row's group.
type residuals[T matrix.Float] struct {
	x              matrix.Source[T]
	codes          []int
	means, factors [][]float64
}

func newResiduals[T matrix.Float](x matrix.Source[T], groups []*moments.Stats, codes []int, factors func(group int) []float64) residuals[T] {
	r := residuals[T]{x: x, codes: codes}
	for g, stats := range groups {
		r.means, r.factors = append(r.means, stats.Means()), append(r.factors, factors(g))
	}
	return r
}

func (r residuals[T]) Dims() (rows, cols int) { return r.x.Dims() }

func (r residuals[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[float64]) error) error {
	rows, cols := r.Dims()
	tile := matrix.New[float64](min(rows, 1+1<<20/cols), cols)
	return matrix.Chunks(r.x, tile.Rows()).Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		err := parallel.Each(ctx, n, cols, func(lo, hi int) {
			row := make([]T, cols)
			for i := lo; i < hi; i++ {
				block.CopyRow(row, i)
				vec.Convert(tile.Row(i), row)
				vec.Standardize(tile.Row(i), tile.Row(i), r.means[r.codes[first+i]], r.factors[r.codes[first+i]])
			}
		})
		if err != nil {
			return err
		}
		return visit(first, tile.Slice(0, n, 0, cols))
	})
}
