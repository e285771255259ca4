package lda

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

type dense = matrix.Dense[float64]

// problem is checked settings and what one pass has shown of the data. Every matrix
// derived from it measures column j in units[j].
type problem[T matrix.Float] struct {
	Config
	x          matrix.Source[T]
	rows, cols int
	classes    *labels.Classes
	codes      []int
	groups     []*moments.Stats // by class
	all        *moments.Stats

	shares, priors []float64 // by class; each sums to 1
	pooling        []float64 // the weight of each class's covariance in the common one
	units          []float64 // 0 for a column that takes no part
}

func newProblem[T matrix.Float](ctx context.Context, x matrix.Source[T], classes *labels.Classes, codes []int, config Config) (*problem[T], error) {
	groups, err := moments.ByGroup(ctx, x, codes, classes.Len())
	if err != nil {
		return nil, err
	}
	p := &problem[T]{Config: config, x: x, classes: classes, codes: codes, groups: groups}
	p.rows, p.cols = x.Dims()
	p.all = moments.New(p.cols)
	for _, g := range groups {
		p.all.Merge(g)
		p.shares = append(p.shares, float64(g.Rows)/float64(p.rows))
	}
	if p.priors, p.pooling = p.shares, p.shares; p.Priors != nil {
		p.priors = floats.ScaleTo(make([]float64, len(groups)), 1/floats.Sum(p.Priors), p.Priors)
	}
	if p.EqualWeights {
		p.pooling = make([]float64, len(groups))
		for c, g := range groups {
			if g.Rows < 2 {
				return nil, setting.Errorf("%w: class %.40q has one row, and {EqualWeights} needs two of each", matrix.ErrData, classes.Names()[c])
			}
			p.pooling[c] = float64(g.Rows) / float64(g.Rows-1) / float64(len(groups))
		}
	} else if p.Solver == Eigen {
		p.pooling = p.priors
	}
	return p, p.findUnits()
}

// findUnits takes each column's deviation within the classes, unless shrinkage,
// which mixes the columns' variances, calls for a larger unit.
func (p *problem[T]) findUnits() error {
	p.units = make([]float64, p.cols)
	var largest float64
	for j, column := range p.all.Columns {
		if math.IsNaN(0 * column.Dev) {
			return fmt.Errorf("%w: the values of column %d lie too far apart to subtract", matrix.ErrData, j)
		}
		if moments.Constant[T](column) {
			continue
		}
		var variance float64
		for c, g := range p.groups {
			if own := g.Columns[j]; !moments.Constant[T](own) {
				variance += p.pooling[c] * (own.Dev / column.Dev) * (own.Dev / column.Dev)
			}
		}
		if p.units[j], largest = column.Dev, max(largest, column.Dev); !p.shrinks() {
			if p.units[j] *= math.Sqrt(variance); variance == 0 {
				return errSeparates(j)
			}
		}
	}
	if largest == 0 {
		return fmt.Errorf("%w: every column is constant", matrix.ErrData)
	}
	for j, unit := range p.units {
		if p.Shrinkage != 0 || p.LedoitWolf && unit == 0 {
			p.units[j] = largest
		}
	}
	return nil
}

func errSeparates(column int) error {
	return fmt.Errorf("%w: column %d differs between the classes but has no variance within them; leave it out, or use shrinkage", matrix.ErrData, column)
}

// gaps returns each class mean less their average by the given weights, and that average.
func (p *problem[T]) gaps(weights []float64) (*dense, []float64) {
	gaps, center, factors := matrix.New[float64](len(p.groups), p.cols), p.all.Means(), moments.Reciprocals(p.units)
	for j, column := range p.all.Columns {
		var average float64
		for c, g := range p.groups {
			average += weights[c] * column.Gap(g.Columns[j])
		}
		for c, g := range p.groups {
			gaps.Set(c, j, (column.Gap(g.Columns[j])-average)*factors[j])
		}
		center[j] += column.Low + average
	}
	return gaps, center
}

// scaleRows multiplies row i of m by factors[i], and returns m.
func scaleRows(m *dense, factors []float64) *dense {
	for i, factor := range factors {
		vec.Scale(m.Row(i), factor, m.Row(i))
	}
	return m
}

// discriminants is the leading eigenpairs of the whitened between-class covariance.
type discriminants struct {
	values  []float64
	trace   float64 // what the values are shares of
	vectors *dense
}

func (p *problem[T]) solve(ctx context.Context) (*Model[T], error) {
	within, whitener, err := p.whiten(ctx)
	if err != nil {
		return nil, err
	}
	rank := whitener.Cols()
	if p.Components > rank {
		return nil, setting.Errorf("%w: {Components} is %d, and the classes vary in only %d directions", matrix.ErrConfig, p.Components, rank)
	}
	gaps, center := p.gaps(p.priors)
	means, err := linalg.Mul(ctx, gaps, whitener)
	if err != nil {
		return nil, err
	}
	var found *discriminants
	if k := cmp.Or(p.Components, min(len(p.groups)-1, rank)); p.Solver == Eigen && !p.EqualWeights && (p.shrinks() || p.Priors != nil) {
		found, err = p.fromTotal(ctx, within, whitener, k)
	} else {
		found, err = p.fromMeans(ctx, means.Clone(), k)
	}
	if err != nil {
		return nil, err
	}

	factors, coefficients := moments.Reciprocals(p.units), matrix.New[float64](p.cols, len(p.groups))
	directions, err := linalg.Mul(ctx, whitener, found.vectors)
	if err := cmp.Or(err, linalg.Gemm(ctx, false, true, 1, whitener, means, 0, coefficients)); err != nil {
		return nil, err
	}
	scaleRows(directions, factors)
	for c := 0; c < directions.Cols() && p.UnitLength; c++ {
		length := floats.Norm(directions.Col(c), 2)
		for j := range p.cols {
			directions.Row(j)[c] /= length
		}
	}
	m := &Model[T]{
		settings: settings{Solver: p.Solver, EqualWeights: p.EqualWeights, Samples: p.rows},
		classes:  p.classes, priors: p.priors, means: matrix.New[float64](len(p.groups), p.cols),
		within: within, units: p.units, eigenvalues: found.values, ratios: slices.Clone(found.values),
	}
	floats.Scale(1/cmp.Or(found.trace, 1), m.ratios)
	floats.Scale(float64(p.rows)/m.withinWeight(), m.eigenvalues)
	for c, g := range p.groups {
		copy(m.means.Row(c), g.Means())
		m.counts, m.offsets = append(m.counts, g.Rows), append(m.offsets, -vec.Dot(means.Row(c), means.Row(c))/2)
	}
	weights := linalg.As[T](directions)
	if err := linear.FixSigns(ctx, weights); err != nil {
		return nil, err
	}
	m.setMaps(weights, linalg.As[T](scaleRows(coefficients, factors)), center)
	return m, nil
}

// fromMeans takes the SVD of the whitened class means, which it destroys.
func (p *problem[T]) fromMeans(ctx context.Context, means *dense, k int) (*discriminants, error) {
	weights, average := p.priors, make([]float64, means.Cols())
	if p.EqualWeights {
		weights = p.shares
	}
	for c, weight := range weights {
		vec.Axpy(average, weight, means.Row(c))
	}
	for c := range weights {
		vec.Axpy(means.Row(c), -1, average)
	}
	_, values, vectors, err := linalg.SVD(ctx, scaleRows(means, moments.Roots(weights)))
	if err != nil {
		return nil, err
	}
	// The values are in units of the spread within classes. A first one far above that makes the others no less real.
	negligible := max(p.Tolerance*min(1, values[0]), max(0x1p-40, linalg.Epsilon[T]())*values[0])
	for p.Solver == SVD && p.Components == 0 && k > 1 && values[k-1] <= negligible {
		k--
	}
	floats.Mul(values, values)
	return &discriminants{values[:k], floats.Sum(values), linalg.Columns(vectors, 0, k)}, nil
}

// fromTotal takes the between-class covariance as the total less the within-class
// one. Under shrinkage or priors that has full rank.
func (p *problem[T]) fromTotal(ctx context.Context, within, whitener *dense, k int) (*discriminants, error) {
	total, err := p.total(ctx, within)
	if err != nil {
		return nil, err
	}
	vec.Axpy(linalg.Raw(total).Data, -1, linalg.Raw(within).Data)
	half, err := linalg.Mul(ctx, total, whitener)
	if err != nil {
		return nil, err
	}
	between, err := linalg.MulTrans(ctx, whitener, half)
	if err != nil {
		return nil, err
	}
	sum := trace(between)
	values, vectors, err := linalg.Eigh(ctx, between, min(len(p.groups)-1, between.Rows()))
	if err != nil {
		return nil, err
	}
	if sum < values[0] { // its negative eigenvalues would put the first share above 1 or below 0
		sum = 0
		for _, value := range values {
			sum += max(0, value)
		}
	}
	return &discriminants{values[:k], sum, linalg.Columns(vectors, 0, k)}, nil
}
