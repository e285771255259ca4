package pca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/columns"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// A correlation matrix squares the data, so one far row rounds away what the others
// add to it. An accumulator cannot read its rows again. So while that matrix does not
// resolve the wanted components, it also keeps a root R, with RᵀR the same matrix,
// which Householder reflections update without squaring anything.

// part is some of the rows that a root stands for.
type part struct {
	stats *moments.Stats
	// rows returns rows with the same scatter, column j divided by units[j].
	rows func(ctx context.Context, units []float64) (matrix.Source[float64], error)
}

func batchPart[T matrix.Float](centred *decompose.Matrix[T]) part {
	return part{centred.Stats, func(_ context.Context, units []float64) (matrix.Source[float64], error) {
		return columns.New[float64](make([]float64, len(units)), moments.Reciprocals(units), false).Dense(centred.Rows()), nil
	}}
}

// copyOfRoot takes the root from the correlation matrix if none was kept.
func (s summary[T]) copyOfRoot(ctx context.Context) (*matrix.Dense[float64], error) {
	if s.root != nil {
		return s.root.Clone(), nil
	}
	values, vectors, err := linalg.Eigh(ctx, s.correlation.Clone(), s.correlation.Rows())
	if err != nil {
		return nil, err
	}
	rounding := values[0] * 0x1p-49 * math.Sqrt(float64(len(values)))
	for i, square := range values {
		if values[i] = 0; square > rounding {
			values[i] = math.Sqrt(square)
		}
	}
	return scaledRows(vectors.Transpose(), values), nil
}

func (s summary[T]) part() part {
	return part{s.stats, func(ctx context.Context, units []float64) (matrix.Source[float64], error) {
		root, err := s.copyOfRoot(ctx)
		if err != nil {
			return nil, err
		}
		factors := moments.Reciprocals(units)
		floats.Mul(factors, s.stats.Devs())
		floats.Scale(math.Sqrt(float64(s.stats.Rows)), factors)
		return root, linalg.ScaleColumns(ctx, root, factors)
	}}
}

// resolves reports whether a correlation matrix fixes the components that are needed.
// Those of its widest columns are no larger, and show that at little cost.
func (p *problem[T]) resolves(ctx context.Context, correlation *matrix.Dense[float64]) (bool, error) {
	varying := p.Varying(correlation)
	k := min(cmp.Or(p.Components, p.limit()), len(varying))
	if p.searches() {
		k = 1
	}
	least := decompose.EigenRounding / plan.DirectTolerance(vec.Single[T]()) // of an eigenvalue, over the largest
	if nothingToLose := k <= 1 || math.IsNaN(0*p.Total); nothingToLose || k >= p.rows {
		return nothingToLose, nil
	}
	slices.SortStableFunc(varying, func(i, j int) int { return cmp.Compare(p.Spread[j], p.Spread[i]) })
	factor := scatter.Select(correlation, slices.Sorted(slices.Values(varying[:k])))
	definite, err := linalg.Cholesky(ctx, factor)
	var growth float64 // the pivots alone understate it
	for j := range k {
		growth += math.Sqrt(float64(k)) / (factor.At(j, j) * factor.At(j, j))
	}
	if resolved := definite && growth*least < 1; resolved || err != nil || k == len(varying) {
		return resolved, err
	}
	// Some of those columns repeat others, so look among more.
	more := slices.Sorted(slices.Values(varying[:min(len(varying), 2*k+8)]))
	values, _, err := linalg.Eigh(ctx, p.Covariance(correlation, more), k)
	return err == nil && values[k-1] >= least*values[0], err
}

// pooledRoot returns the root of the correlation matrix of both parts, which all describes.
func pooledRoot(ctx context.Context, all *moments.Stats, old, fresh part) (*matrix.Dense[float64], error) {
	units, gap := all.Devs(), matrix.New[float64](1, len(all.Columns))
	weight := math.Sqrt(float64(old.stats.Rows) * float64(fresh.stats.Rows) / float64(all.Rows))
	for j, dev := range units {
		if units[j] = 0; dev >= 0x1p-1022 {
			units[j] = dev
			gap.Set(0, j, weight*(old.stats.Columns[j].Gap(fresh.stats.Columns[j])/dev))
		}
	}
	var rows joined
	for _, own := range []part{old, fresh} {
		if own.stats.Rows > 0 {
			source, err := own.rows(ctx, units)
			if err != nil {
				return nil, err
			}
			rows = append(rows, source)
		}
	}
	rows = append(rows, gap)
	reduce := linalg.Triangle[float64]
	if height, cols := rows.Dims(); height <= cols {
		reduce = matrix.Collect[float64]
	}
	root, err := reduce(ctx, rows)
	if err == nil {
		vec.Scale(linalg.Raw(root).Data, 1/math.Sqrt(float64(all.Rows)), linalg.Raw(root).Data)
	}
	return root, err
}

// fromSummary decomposes the root if one was kept, and otherwise starts from the correlation matrix.
func (p *problem[T]) fromSummary(ctx context.Context, seen summary[T]) (*decompose.Result[T], error) {
	options := p.request(cmp.Or(p.Components, p.limit()))
	if options.DirectMemory = 0; seen.root != nil { // the accumulator was made within its memory
		options.Solver = solver.Full
	}
	return p.SVD(ctx, options)
}

// joined is the rows of several sources, one after another.
type joined []matrix.Source[float64]

func (j joined) Dims() (rows, cols int) {
	for _, source := range j {
		n, width := source.Dims()
		rows, cols = rows+n, width
	}
	return rows, cols
}

func (j joined) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[float64]) error) error {
	for i, source := range j {
		before, _ := j[:i].Dims()
		err := source.Blocks(ctx, func(first int, block matrix.Matrix[float64]) error { return visit(before+first, block) })
		if err != nil {
			return err
		}
	}
	return nil
}
