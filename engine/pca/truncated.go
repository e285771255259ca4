package pca

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// sketch is the leading singular values and right vectors of the centred rows so far. It is in
// float64 for any data, since each update rounds as its largest value does.
type sketch struct {
	values  []float64
	vectors *matrix.Dense[float64]
}

// truncated returns the summary of seen and of more rows, given as any operator with
// their scatter matrix. It is the SVD of both stacked, with a row for the gap between
// their means (Ross et al., 2008).
func (a *Accumulator[T]) truncated(ctx context.Context, seen summary[T], more *moments.Stats, centred matrix.Operator[float64]) (summary[T], error) {
	all := summary[T]{stats: seen.stats.Clone()}
	all.stats.Merge(more)
	if seen.sketch != nil {
		k := len(seen.sketch.values)
		top := matrix.New[float64](k+1, len(more.Columns))
		if err := linalg.Copy(ctx, top.Slice(0, k, 0, top.Cols()), seen.sketch.rows()); err != nil {
			return seen, err
		}
		weight := math.Sqrt(float64(seen.stats.Rows) * float64(more.Rows) / float64(all.stats.Rows))
		for j, c := range more.Columns {
			top.Set(k, j, weight*c.Gap(seen.stats.Columns[j]))
		}
		centred = stacked{top, centred}
	}
	rows, _ := centred.Dims()
	k := min(a.config.Components, rows, all.stats.Rows)
	both, err := decompose.OfOperator(ctx, centred)
	if err != nil {
		return seen, err
	}
	// No direct route fits in memory, or the accumulator would be exact.
	options := decompose.Options{Components: k, Solver: solver.Lanczos, Tolerance: plan.FullTolerance(vec.Single[T]()), Seed: a.config.Seed, DirectMemory: 1}
	svd, err := both.SVD(ctx, options)
	if err != nil {
		return seen, err
	}
	all.sketch = &sketch{svd.Values, svd.Vectors}
	return all, nil
}

// rows returns diag(values)·vectorsᵀ, whose scatter matrix approximates the data's.
func (s *sketch) rows() *matrix.Dense[float64] { return scaledRows(s.vectors.Transpose(), s.values) }

func (p *problem[T]) fromSketch(ctx context.Context, s *sketch) (svd *decompose.Result[T], err error) {
	svd = &decompose.Result[T]{Vectors: matrix.Convert[T](s.vectors), Solver: solver.Incremental}
	svd.Values, err = p.Null(ctx, s.values, svd.Vectors)
	return svd, err
}

// searchIncrementally repeats the truncated fit with more components until a rule is met.
func searchIncrementally[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	centred, err := decompose.Of(ctx, x, config.scaling())
	if err != nil {
		return nil, err
	}
	p := newProblem(config, centred)
	s, err := p.search(func(k int) (*decompose.Result[T], error) {
		fixed := config
		fixed.Components, fixed.Variance, fixed.Rule = k, 0, NoRule
		a, err := newAccumulator[T](p.cols, fixed)
		if err != nil {
			return nil, err
		}
		if err := a.add(ctx, x); err != nil {
			return nil, err
		}
		return p.fromSketch(ctx, a.seen.sketch)
	})
	if err != nil {
		return nil, err
	}
	return p.model(ctx, s)
}

// stacked is the rows of one operator above those of another.
type stacked struct {
	top    *matrix.Dense[float64]
	bottom matrix.Operator[float64]
}

func (s stacked) Dims() (rows, cols int) {
	rows, cols = s.bottom.Dims()
	return s.top.Rows() + rows, cols
}

func (s stacked) halves(m *matrix.Dense[float64]) (top, bottom *matrix.Dense[float64]) {
	return m.Slice(0, s.top.Rows(), 0, m.Cols()), m.Slice(s.top.Rows(), m.Rows(), 0, m.Cols())
}

func (s stacked) Mul(ctx context.Context, dst, b *matrix.Dense[float64]) error {
	top, bottom := s.halves(dst)
	return cmp.Or(s.top.Mul(ctx, top, b), s.bottom.Mul(ctx, bottom, b))
}

func (s stacked) MulTrans(ctx context.Context, dst, b *matrix.Dense[float64]) error {
	top, bottom := s.halves(b)
	return cmp.Or(s.bottom.MulTrans(ctx, dst, bottom), linalg.Gemm(ctx, true, false, 1, s.top, top, 1, dst))
}
