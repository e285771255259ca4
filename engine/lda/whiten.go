package lda

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// leastResolved is the least eigenvalue of a correlation matrix that rounding leaves nine digits of.
const leastResolved = 1e-7

// needsCovariance reports whether the settings are defined on the covariance itself.
func (c Config) needsCovariance() bool { return c.shrinks() || c.Solver == Eigen && c.Priors != nil }

// whiten returns the within-class covariance C, or nil if that is too large to keep,
// and a W with Wᵀ·C·W = I that spans the directions in which the classes vary.
func (p *problem[T]) whiten(ctx context.Context) (within, whitener *dense, err error) {
	routes := plan.Whitening(p.rows, p.cols, len(p.groups), p.needsCovariance())
	if routes[0] == plan.Cholesky || plan.KeepsCovariance(p.cols) {
		within, err = p.within(ctx)
	}
	for ; whitener == nil && err == nil; routes = routes[1:] {
		whitener, err = p.whitenBy(ctx, routes[0], within)
	}
	return within, whitener, err
}

// whitenBy takes one route. All but an SVD return nil if they would lose too many digits.
func (p *problem[T]) whitenBy(ctx context.Context, route plan.Route, within *dense) (*dense, error) {
	switch route {
	case plan.Cholesky:
		return p.whitenCovariance(ctx, within)
	case plan.Gram:
		rows, err := matrix.Collect(ctx, p.weightedResiduals())
		if err != nil {
			return nil, err
		}
		return p.whitenIndependent(ctx, p.contrasts(rows))
	default:
		return p.whitenBySVD(ctx, route)
	}
}

// whitenCovariance returns nil if only the rows themselves can resolve C's small eigenvalues.
func (p *problem[T]) whitenCovariance(ctx context.Context, within *dense) (*dense, error) {
	var varying []int
	var factors []float64
	for j := range p.cols {
		if variance := within.At(j, j); variance > 0 {
			varying, factors = append(varying, j), append(factors, 1/math.Sqrt(variance))
		} else if !moments.Constant[T](p.all.Columns[j]) {
			return nil, errSeparates(j)
		}
	}
	correlation := scatter.Select(within, varying)
	scatter.Rescale(correlation, factors)
	small, err := p.whitenCorrelation(ctx, correlation)
	if small == nil {
		return nil, err
	}
	if scaleRows(small, factors); len(varying) == p.cols {
		return small, nil
	}
	whitener := matrix.New[float64](p.cols, small.Cols())
	for i, j := range varying {
		copy(whitener.Row(j), small.Row(i))
	}
	return whitener, nil
}

func (p *problem[T]) whitenCorrelation(ctx context.Context, correlation *dense) (*dense, error) {
	least := p.Tolerance * p.Tolerance
	factor, err := linalg.FactorGram(ctx, correlation)
	if err != nil {
		return nil, err
	}
	// The trace of the inverse is at least 1 over the least eigenvalue.
	if factor != nil && (factor.Growth+float64(correlation.Rows()-1))*max(least, leastResolved) < 1 {
		return factor.Inverse, nil
	}
	values, vectors, err := linalg.Eigh(ctx, correlation, correlation.Rows())
	if err != nil {
		return nil, err
	}
	doubtful := func(v float64) bool { return v+0x1p-46*values[0] > least && v < leastResolved*values[0] }
	if !p.shrinks() && slices.ContainsFunc(values, doubtful) {
		return nil, nil
	}
	if !p.shrinks() && values[len(values)-1] <= least {
		if shares, err := p.ordinarySpreads(ctx); shares != nil || err != nil {
			return nil, err
		}
	}
	return p.invert(ctx, moments.Roots(values), vectors, nil)
}

// weightedResiduals returns the rows less their class means, scaled so that their Gram matrix is C.
func (p *problem[T]) weightedResiduals() matrix.Source[float64] {
	return newResiduals(p.x, p.groups, p.codes, func(class int) []float64 {
		factors := moments.Reciprocals(p.units)
		floats.Scale(math.Sqrt(p.pooling[class]/float64(p.groups[class].Rows)), factors)
		return factors
	})
}

// whitenBySVD works on those rows, and so keeps the digits that squaring them loses.
func (p *problem[T]) whitenBySVD(ctx context.Context, route plan.Route) (*dense, error) {
	rows, err := decompose.Of(ctx, p.weightedResiduals(), decompose.AsGiven)
	if err != nil {
		return nil, err
	}
	// StreamMemory allows for one thread's triangle, or for several small ones.
	options := decompose.Options{Components: min(p.rows, p.cols), DirectMemory: 8 << 20}
	svd, err := rows.By(ctx, options, []plan.Step{{Route: route}})
	if err != nil {
		return nil, err
	}
	values, vectors := svd.Values, svd.Vectors
	var shares []float64
	if values[len(values)-1] <= p.Tolerance {
		if shares, err = p.ordinarySpreads(ctx); err != nil {
			return nil, err
		}
	}
	return p.invert(ctx, values, vectors, shares)
}

// contrasts folds each class's first residual, which the others determine, into them.
// That leaves their scatter as it is. It returns a view of the rows that remain.
func (p *problem[T]) contrasts(residuals *dense) *dense {
	firsts, kept := make([][]float64, len(p.groups)), 0
	for i, class := range p.codes {
		if firsts[class] == nil {
			firsts[class] = slices.Clone(residuals.Row(i))
			continue
		}
		floats.AddScaledTo(residuals.Row(kept), residuals.Row(i), -1/(1+math.Sqrt(float64(p.groups[class].Rows))), firsts[class])
		kept++
	}
	return residuals.Slice(0, kept, 0, p.cols)
}

// whitenIndependent returns Aᵀ·(A·Aᵀ)⁻¹, or nil if the rows of A are nearly dependent.
func (p *problem[T]) whitenIndependent(ctx context.Context, a *dense) (*dense, error) {
	gram := matrix.New[float64](a.Rows(), a.Rows())
	if err := backend.Gram(ctx, false, linalg.Raw(a), 0, linalg.Raw(gram)); err != nil {
		return nil, err
	}
	factor, err := linalg.FactorGram(ctx, gram)
	if factor == nil {
		return nil, err
	}
	inverse := linalg.Raw(factor.Inverse)
	allowed := 1 / leastResolved
	if vec.Single[T]() {
		allowed *= 1e4 // five digits will do
	}
	if vec.Dot(inverse.Data, inverse.Data)*p.Tolerance*p.Tolerance >= 1 || factor.Growth >= allowed {
		return nil, nil
	}
	if err := backend.Gram(ctx, false, inverse, 0, linalg.Raw(gram)); err != nil {
		return nil, err
	}
	return linalg.MulTrans(ctx, a, gram)
}

// invert divides the vectors by their deviations. It drops each whose deviation is within the
// tolerance of none, measured by the [problem.ordinarySpreads] of the columns that it is made of.
func (p *problem[T]) invert(ctx context.Context, deviations []float64, vectors *dense, shares []float64) (*dense, error) {
	var factors []float64
	for c, deviation := range deviations {
		spread := 1.0
		if shares != nil {
			spread = floats.Norm(floats.MulTo(make([]float64, len(shares)), shares, vectors.Col(c)), 2)
		}
		if c > 0 && !(deviation > max(p.Tolerance*spread, 0x1p-46*deviations[0])) {
			continue
		}
		for j := 0; j < vectors.Rows() && len(factors) < c; j++ {
			vectors.Row(j)[len(factors)] = vectors.Row(j)[c]
		}
		factors = append(factors, deviation)
	}
	kept := linalg.Columns(vectors, 0, len(factors))
	return kept, linalg.ScaleColumns(ctx, kept, moments.Reciprocals(factors))
}
