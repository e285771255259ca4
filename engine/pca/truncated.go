package pca

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/engine/internal/svd"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
)

// truncated returns the summary of seen and of more rows, given as any operator with
// their scatter matrix. It is the SVD of both stacked, with a row for the gap between
// their means (Ross et al., 2008).
func (a *Accumulator[T]) truncated(ctx context.Context, seen summary[T], more *moments.Stats, centred matrix.Operator[T]) (summary[T], error) {
	all := summary[T]{stats: seen.stats.Clone()}
	all.stats.Merge(more)
	if seen.sketch != nil {
		k := len(seen.sketch.values)
		top := matrix.New[T](k+1, len(more.Columns))
		if err := linalg.Copy(ctx, top.Slice(0, k, 0, top.Cols()), seen.sketch.rows()); err != nil {
			return seen, err
		}
		weight := math.Sqrt(float64(seen.stats.Rows) * float64(more.Rows) / float64(all.stats.Rows))
		for j, c := range more.Columns {
			top.Set(k, j, T(weight*c.Gap(seen.stats.Columns[j])))
		}
		centred = stacked[T]{top, centred}
	}
	rows, _ := centred.Dims()
	options := svd.Options{Components: min(a.config.Components, rows, all.stats.Rows), Solver: solver.Lanczos, Seed: a.config.Seed}
	s, err := truncate(ctx, centred, options)
	if err != nil {
		return seen, err
	}
	all.sketch = &spectrum[T]{values: s.values, vectors: s.vectors, solver: solver.Incremental}
	return all, nil
}

// rows returns diag(values)·vectorsᵀ, whose scatter matrix approximates the data's.
func (s *spectrum[T]) rows() *matrix.Dense[T] { return scaledRows(s.vectors.Transpose(), s.values) }

// searchIncrementally repeats the truncated fit with more components until a rule is met.
func searchIncrementally[T matrix.Float](ctx context.Context, x matrix.Source[T], config Config) (*Model[T], error) {
	stats, err := moments.Of(ctx, x)
	if err != nil {
		return nil, err
	}
	p := newProblem[T](config, stats)
	s, err := p.search(func(k int) (*spectrum[T], error) {
		fixed := config
		fixed.Components, fixed.Variance, fixed.Rule = k, 0, NoRule
		a, err := newAccumulator[T](p.cols, fixed)
		if err != nil {
			return nil, err
		}
		err = a.add(ctx, x)
		return a.seen.sketch, err
	})
	if err != nil {
		return nil, err
	}
	return p.model(ctx, s)
}

// stacked is the rows of one operator above those of another.
type stacked[T matrix.Float] struct {
	top    *matrix.Dense[T]
	bottom matrix.Operator[T]
}

func (s stacked[T]) Dims() (rows, cols int) {
	rows, cols = s.bottom.Dims()
	return s.top.Rows() + rows, cols
}

func (s stacked[T]) halves(m *matrix.Dense[T]) (top, bottom *matrix.Dense[T]) {
	return m.Slice(0, s.top.Rows(), 0, m.Cols()), m.Slice(s.top.Rows(), m.Rows(), 0, m.Cols())
}

func (s stacked[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	top, bottom := s.halves(dst)
	return cmp.Or(s.top.Mul(ctx, top, b), s.bottom.Mul(ctx, bottom, b))
}

func (s stacked[T]) MulTrans(ctx context.Context, dst, b *matrix.Dense[T]) error {
	top, bottom := s.halves(b)
	return cmp.Or(s.bottom.MulTrans(ctx, dst, bottom), linalg.Gemm(ctx, true, false, 1, s.top, top, 1, dst))
}
