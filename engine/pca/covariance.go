package pca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	// roughFrom is the multiply-adds from which float32 data is first tried in float32.
	roughFrom = 1e7
	// roughReach is [problem.reach] for sums that were multiplied in float32.
	roughReach = 1e-4
)

// reach returns how small an eigenvalue may be, beside the largest, for the rounding
// of float64 sums to leave it right to 1e-9, or to 1e-4 for float32 data.
func (p *problem[T]) reach() float64 {
	if vec.Single[T]() {
		return 1e-11
	}
	return 1e-6
}

// covariance also reports whether the components to keep are as accurate as an SVD's.
func (p *problem[T]) covariance(ctx context.Context) (s *spectrum[T], accurate bool, err error) {
	if p.byRows() {
		return p.rowCovariance(ctx)
	}
	if err := p.checkMemory(p.cols, p.cols); err != nil {
		return nil, false, err
	}
	tryRough := float64(p.rows)*float64(p.cols)*float64(p.cols) >= roughFrom && !p.outOfReach(p.needed(), roughReach)
	for {
		correlation, rough, err := scatter.Correlation(ctx, p.x, p.stats, tryRough)
		if err != nil {
			return nil, false, err
		}
		if s, accurate, err = p.decompose(ctx, correlation, rough); accurate || !rough || err != nil {
			return s, accurate, err
		}
		tryRough = false
	}
}

// needed returns how many components are sure to be kept or looked at.
func (p *problem[T]) needed() int {
	if p.Variance != 0 || p.Rule == Kaiser {
		return 1
	}
	return cmp.Or(p.Components, p.limit())
}

// outOfReach reports whether the columns' variances alone show that eigenvalue k
// is too small: it is at most the sum of all but the k-1 largest of them.
func (p *problem[T]) outOfReach(k int, reach float64) bool {
	sorted := slices.DeleteFunc(slices.Clone(p.spread), func(s float64) bool { return s == 0 })
	slices.Sort(sorted)
	var sum float64
	for _, s := range sorted[:max(min(1, len(sorted)), len(sorted)-k+1)] {
		share := s / sorted[len(sorted)-1]
		sum += share * share
	}
	return len(sorted) > 0 && sum < reach
}

// decompose finds the spectrum from the correlation matrix, which it leaves as it is.
//
// That matrix is accurate entry by entry, whatever the columns' units. So where the
// eigenvalues range too widely, the SVD of its scaled Cholesky factor often serves.
func (p *problem[T]) decompose(ctx context.Context, correlation *matrix.Dense[float64], rough bool) (*spectrum[T], bool, error) {
	varying := p.varying(correlation)
	if len(varying) == 0 {
		return p.embed(nil, matrix.New[float64](0, 0), nil), true, nil
	}
	reach := p.reach()
	if rough {
		reach = roughReach
	}
	byEigenvalues := func() (*spectrum[T], bool, error) {
		roots, vectors, err := leadingRoots[T](ctx, p.covarianceOf(correlation, varying), min(len(varying), cmp.Or(p.Components, p.limit())))
		if err != nil {
			return nil, false, err
		}
		s := p.embed(roots, vectors, varying)
		return s, p.reaches(s.values, len(varying), reach), nil
	}
	var first *spectrum[T]
	rereads := p.Solver == solver.Auto && p.x != nil
	refines := rereads && cmp.Or(p.Components, p.cols) == p.cols
	if rough || !p.outOfReach(p.needed(), reach) {
		s, accurate, err := byEigenvalues()
		if first = s; accurate || rough || err != nil || refines && p.rows < 3*p.cols {
			return s, accurate, err
		}
	}
	factor, err := linalg.FactorGram(ctx, scatter.Select(correlation, varying))
	switch fails := factor == nil || rereads && factor.Growth*reach >= 1; {
	case err != nil || fails && (first != nil || rereads && !refines):
		return first, false, err
	case fails:
		return byEigenvalues()
	}
	if err := linalg.ScaleColumns(ctx, factor.R, p.weights(varying)); err != nil {
		return nil, false, err
	}
	_, roots, vectors, err := linalg.SVD(ctx, factor.R)
	if err != nil {
		return nil, false, err
	}
	return p.embed(roots, vectors, varying), factor.Growth*reach < 1, nil
}

// varying returns the columns that take part in a correlation matrix.
func (p *problem[T]) varying(correlation *matrix.Dense[float64]) (columns []int) {
	for j, s := range p.spread {
		if s > 0 && correlation.At(j, j) > 0 {
			columns = append(columns, j)
		}
	}
	return columns
}

// weights returns the deviations of some columns, for a total variance of 1.
func (p *problem[T]) weights(columns []int) []float64 {
	weights := make([]float64, len(columns))
	for i, j := range columns {
		weights[i] = p.spread[j] / p.total
	}
	return weights
}

// covarianceOf returns the covariance matrix of some columns, for a total variance of 1.
func (p *problem[T]) covarianceOf(correlation *matrix.Dense[float64], columns []int) *matrix.Dense[float64] {
	covariance := scatter.Select(correlation, columns)
	scatter.Rescale(covariance, p.weights(columns))
	return covariance
}

// reaches reports whether the values that matter, of the first rank, are within reach.
func (p *problem[T]) reaches(values []float64, rank int, reach float64) bool {
	k := len(values)
	if p.Rule != MLE {
		k, _ = p.keep(values)
	}
	return values[min(k, rank, p.rows-1)-1] >= values[0]*math.Sqrt(reach)
}

// leadingRoots returns the roots of the k largest eigenvalues of a matrix of sums of
// squares, with 0 for those lost in rounding, and their vectors, for a model of precision T.
// It destroys A.
func leadingRoots[T matrix.Float](ctx context.Context, a *matrix.Dense[float64], k int) (roots []float64, vectors *matrix.Dense[float64], err error) {
	if order := a.Rows(); order >= 430+6*k {
		var pairs *lanczos.Eigenpairs[float64]
		if pairs, err = lanczos.Eigen(ctx, a, k, lanczos.Config{Tolerance: max(1e-12, linalg.Epsilon[T]()/8)}); err == nil {
			roots, vectors = pairs.Values, pairs.Vectors
		}
	} else {
		roots, vectors, err = linalg.Eigh(ctx, a, k)
	}
	if err != nil {
		return nil, nil, err
	}
	noise := roots[0] * 0x1p-49 * math.Sqrt(float64(a.Rows()))
	for i, value := range roots {
		if roots[i] = 0; value > noise {
			roots[i] = math.Sqrt(value)
		}
	}
	return roots, vectors, nil
}

// embed returns the spectrum of all columns, given that of the varying ones with a
// total variance of 1. Each other column is a component of no variance.
func (p *problem[T]) embed(roots []float64, vectors *matrix.Dense[float64], varying []int) *spectrum[T] {
	k := max(min(len(roots), p.limit()), cmp.Or(p.Components, p.limit()))
	s := &spectrum[T]{values: make([]float64, k), vectors: matrix.New[T](p.cols, k), solver: solver.Covariance}
	next := min(k, len(roots))
	vec.Scale(s.values, p.total*math.Sqrt(float64(p.rows)), roots[:next])
	for i, j, found := 0, 0, next; j < p.cols; j++ {
		if i < len(varying) && varying[i] == j {
			vec.Convert(s.vectors.Row(j), vectors.Row(i)[:found])
			i++
		} else if next < k {
			s.vectors.Set(j, next, 1)
			next++
		}
	}
	return s
}
