package pca

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/internal/svd"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/columns"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// problem is checked settings and what one pass has shown of the data. The matrix
// to decompose is (x - mean)·factors.
type problem[T matrix.Float] struct {
	Config
	x          matrix.Source[T] // nil in an accumulator
	sparse     bool
	rows, cols int
	stats      *moments.Stats
	factors    []float64
	spread     []float64 // each column's deviation, times its factor
	total      float64   // the norm of spread
}

// spectrum is what a solver has found: at least the components to keep.
type spectrum[T matrix.Float] struct {
	values   []float64 // singular values
	vectors  *matrix.Dense[T]
	solver   solver.Solver
	residual float64
}

func newProblem[T matrix.Float](config Config, stats *moments.Stats) *problem[T] {
	p := &problem[T]{Config: config, rows: stats.Rows, cols: len(stats.Columns), stats: stats, spread: stats.Devs()}
	p.factors = slices.Repeat([]float64{1}, p.cols)
	for j := 0; j < p.cols && config.Standardize; j++ {
		if moments.Constant[T](stats.Columns[j]) {
			p.factors[j], p.spread[j] = 0, 0
		} else {
			p.factors[j], p.spread[j] = 1/p.spread[j], 1
		}
	}
	p.total = floats.Norm(p.spread, 2)
	return p
}

// limit returns the number of components that the data has.
func (p *problem[T]) limit() int { return min(p.rows, p.cols) }

func (p *problem[T]) solve(ctx context.Context) (*spectrum[T], error) {
	switch p.Solver {
	case solver.Full:
		return p.full(ctx)
	case solver.Covariance:
		s, _, err := p.covariance(ctx)
		return s, err
	case solver.Randomized:
		if s, err := p.sampleFactor(ctx); s != nil || err != nil {
			return s, err
		}
	}
	var centred matrix.Operator[T]
	return p.search(func(k int) (s *spectrum[T], err error) {
		if p.Solver == solver.Auto && p.directSuits(k) {
			return p.direct(ctx)
		}
		if centred == nil {
			if centred, err = p.operator(ctx); err != nil {
				return nil, err
			}
		}
		options := p.options(k)
		if p.Solver == solver.Auto && p.wantsMany(k) && p.fits(p.limit(), p.cols) {
			options.Solver = solver.Lanczos // at its own tolerance, which is that of a direct method
		}
		return truncate(ctx, centred, options)
	})
}

// wantsMany reports whether k is a large share of the components of sparse data.
func (p *problem[T]) wantsMany(k int) bool { return p.sparse && 4*k >= p.limit() }

// directSuits reports whether a direct method is the better way to k components.
// It is so wherever scikit-learn's default is direct, memory allowing.
func (p *problem[T]) directSuits(k int) bool {
	short := p.limit()
	switch {
	case k == short:
		return true
	case !p.fits(short, p.cols) && !p.byRows() || !p.fits(short, short):
		return false
	case p.sparse:
		return p.cols <= p.rows && (p.wantsMany(k) || p.cols <= 1000)
	default:
		return p.Components == 0 && short <= 10_000 || short <= 1000+32*k
	}
}

// direct takes the covariance route, and leaves it if that proves too coarse.
func (p *problem[T]) direct(ctx context.Context) (*spectrum[T], error) {
	if p.rows >= p.cols || p.byRows() {
		s, accurate, err := p.covariance(ctx)
		if !accurate && err == nil {
			accurate, err = p.refine(ctx, s)
		}
		if accurate || err != nil {
			return s, err
		}
		if p.Components != 0 && !p.fits(p.limit(), p.cols) {
			centred, err := p.operator(ctx)
			if err != nil {
				return nil, err
			}
			return truncate(ctx, centred, p.options(p.Components))
		}
	}
	return p.full(ctx)
}

func (p *problem[T]) full(ctx context.Context) (*spectrum[T], error) {
	if err := p.checkMemory(p.limit(), p.cols); err != nil {
		return nil, err
	}
	values, vectors, err := linalg.RightSVD(ctx, columns.New[T](p.stats.Means(), p.factors, false).Dense(p.x))
	return &spectrum[T]{values: values, vectors: vectors, solver: solver.Full}, err
}

func truncate[T matrix.Float](ctx context.Context, a matrix.Operator[T], options svd.Options) (*spectrum[T], error) {
	_, cols := a.Dims()
	if err := matrix.CheckSize[T](cols, 3*options.Components); err != nil {
		return nil, fmt.Errorf("%d components: %w", options.Components, err)
	}
	r, err := svd.Truncated(ctx, a, options)
	if err != nil {
		return nil, err
	}
	return &spectrum[T]{r.Values, r.Vectors, r.Solver, r.Residual}, nil
}

// operator returns the matrix to decompose. It centres after each product, which
// needs no copy. Where that would cancel digits, the columns at fault are centred first.
func (p *problem[T]) operator(ctx context.Context) (matrix.Operator[T], error) {
	x, mean, shift := p.x, p.stats.Means(), make([]float64, p.cols)
	floats.Mul(mean, p.factors)
	if cancels := moments.Cancels(mean, p.total); cancels || p.Standardize {
		for j, c := range p.stats.Columns {
			if cancels && c.Far() {
				shift[j], mean[j] = c.Mean, c.Low*p.factors[j]
			}
		}
		var err error
		switch scaler := columns.New[T](shift, p.factors, false); data := x.(type) {
		case *sparse.CSR[T]:
			x, err = scaler.Sparse(ctx, data)
		case *matrix.Dense[T]:
			x, err = matrix.Collect(ctx, scaler.Dense(data))
		default:
			x = scaler.Stream(data)
		}
		if err != nil {
			return nil, err
		}
	}
	return matrix.Center(matrix.AsOperator(x), mean)
}

// noise returns the singular value up to which rounding alone could be the cause.
func (p *problem[T]) noise(values []float64) float64 {
	return values[0] * max(4*linalg.Epsilon[T](), 0x1p-48*math.Sqrt(float64(max(p.rows, p.cols))))
}

// model keeps the components that the settings ask for.
func (p *problem[T]) model(ctx context.Context, s *spectrum[T]) (*Model[T], error) {
	noise, values := p.noise(s.values), slices.Clone(s.values)
	for i, v := range values {
		if v <= noise || p.total == 0 || i == p.rows-1 { // centred rows span one direction fewer than their number
			values[i] = 0
		}
	}
	k, _ := p.keep(values)
	vectors := linalg.Columns(s.vectors, 0, k).Clone()
	if err := linear.FixSigns(ctx, vectors); err != nil {
		return nil, err
	}
	leftover := floats.Norm(values[k:], 2) / math.Sqrt(float64(p.rows))
	if share := 1 - floats.Sum(p.ratios(values[:k])); len(values) < p.limit() && share > 16*linalg.Epsilon[T]() {
		leftover = p.total * math.Sqrt(share)
	}
	var scale []float64
	if p.Standardize {
		scale = moments.Divisors[T](p.stats)
	}
	return newModel(vectors, values[:k], p.stats.Means(), scale, linalg.Epsilon[T](), settings{
		Whiten: p.Whiten, Solver: s.solver, Residual: s.residual, Samples: p.rows, TotalDeviation: p.total,
		NoiseDeviation: leftover * math.Sqrt(float64(p.rows)/float64(p.rows-1)/float64(cmp.Or(p.cols-k, 1))),
	}), nil
}
