package pca

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
)

// problem is checked settings, and the centred data that they apply to.
type problem[T matrix.Float] struct {
	Config
	*decompose.Matrix[T]
	rows, cols int
}

func newProblem[T matrix.Float](config Config, a *decompose.Matrix[T]) *problem[T] {
	rows, cols := a.Dims()
	return &problem[T]{config, a, rows, cols}
}

// summarized returns the problem of rows that are known only by their statistics.
func summarized[T matrix.Float](config Config, stats *moments.Stats) *problem[T] {
	return newProblem(config, decompose.OfSummary[T](stats, config.scaling(), nil, nil))
}

// limit returns the number of components that the data has.
func (p *problem[T]) limit() int { return min(p.rows, p.cols) }

// request returns the options for k components, which a rule may find too few.
func (p *problem[T]) request(k int) decompose.Options {
	options := p.options(k)
	if options.IterativeMemory = p.Memory; p.Memory != 0 && (p.Components != 0 || p.searches()) {
		options.IterativeMemory = max(p.Memory, StreamMemory[T](p.rows, p.cols, p.Config))
	}
	if p.searches() {
		options.Keep = func(values []float64) int {
			k, _ := p.keep(values)
			return k
		}
	}
	return options
}

// solve returns the SVD of the centred data, with at least the components to keep.
func (p *problem[T]) solve(ctx context.Context) (*decompose.Result[T], error) {
	svd, err := p.search(func(k int) (*decompose.Result[T], error) { return p.SVD(ctx, p.request(k)) })
	if err != nil || svd.Solver != solver.Covariance || len(svd.Values) == p.limit() || !p.leftoverCancels(svd.Values) {
		return svd, err
	}
	// The noise variance then needs the other values themselves.
	options := p.request(p.Components)
	options.Keep = func([]float64) int { return p.limit() }
	all, err := p.SVD(ctx, options)
	if errors.Is(err, matrix.ErrTooLarge) {
		return svd, nil
	}
	return all, err
}

// leftoverCancels reports whether the total variance less that of these components has too few digits.
func (p *problem[T]) leftoverCancels(values []float64) bool {
	return 1-floats.Sum(p.ratios(values)) < max(1e-9, 100*linalg.Epsilon[T]())
}

// leftover returns the root of the variance that the first k components leave, with divisor n.
func (p *problem[T]) leftover(svd *decompose.Result[T], k int) float64 {
	root := math.Sqrt(float64(p.rows))
	switch {
	case len(svd.Values) == p.limit() || svd.Values[len(svd.Values)-1] == 0:
		return floats.Norm(svd.Values[k:], 2) / root
	case !p.leftoverCancels(svd.Values[:k]):
		return p.Total * math.Sqrt(1-floats.Sum(p.ratios(svd.Values[:k])))
	}
	// Column by column, a large one that is explained to its rounding hides no others.
	left := make([]float64, p.cols)
	for j, spread := range p.Spread {
		share := 1.0
		for c := 0; c < k && spread > 0; c++ {
			part := svd.Values[c] / root * float64(svd.Vectors.At(j, c)) / spread
			share -= part * part
		}
		if share > 64*linalg.Epsilon[T]() {
			left[j] = spread * math.Sqrt(share)
		}
	}
	return floats.Norm(left, 2)
}

// model keeps the components that the settings ask for.
func (p *problem[T]) model(ctx context.Context, svd *decompose.Result[T]) (*Model[T], error) {
	k, _ := p.keep(svd.Values)
	vectors := linalg.Columns(svd.Vectors, 0, k).Clone()
	if err := linear.FixSigns(ctx, vectors); err != nil {
		return nil, err
	}
	var scale []float64
	if p.Standardize {
		scale = moments.Divisors[T](p.Stats)
	}
	return newModel(vectors, slices.Clone(svd.Values[:k]), p.Stats.Means(), scale, linalg.Epsilon[T](), settings{
		Whiten: p.Whiten, Solver: svd.Solver, Residual: svd.Residual(), Samples: p.rows, TotalDeviation: p.Total,
		NoiseDeviation: p.leftover(svd, k) * math.Sqrt(float64(p.rows)/float64(p.rows-1)/float64(cmp.Or(p.cols-k, 1))),
	}), nil
}
