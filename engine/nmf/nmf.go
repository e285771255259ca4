// Package nmf factors a non-negative n×d matrix as X ≈ W·H, with W (n×k) and
// H (k×d) non-negative too. Parts then only add up, so the rows of H read as
// topics, and cells can be declared missing and predicted.
//
// An iteration costs O(ck + (n+d)k²) for c stored cells, or O(ck² + (n+d)k³) for
// coordinate descent with missing cells. Memory is a transposed copy of X and
// O((n+d)k); sparse data is never made dense. The result is a local minimum, and
// on small data the best of up to three.
//
// References: Cichocki and Phan, IEICE Transactions E92-A(3), 2009 (coordinate
// descent); Ang and Gillis, Neural Computation 31(2), 2019 (extrapolation);
// Févotte and Idier, Neural Computation 23(9), 2011 (multiplicative updates);
// Boutsidis and Gallopoulos, Pattern Recognition 41(4), 2008 (NNDSVD).
package nmf

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Fit factors x and keeps H.
func Fit[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], error) {
	model, _, err := FitTransform(ctx, x, config)
	return model, err
}

// FitTransform factors x and also returns W, which is the model's Transform of x.
// With Config.Iterations it is instead the W of the last iteration, as in scikit-learn.
func FitTransform[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], *matrix.Dense[T], error) {
	model, w, err := fit(ctx, x, config)
	if err != nil {
		return nil, nil, named(err)
	}
	return model, w, nil
}

func named(err error) error { return check.Named("nmf", err) }

func fit[T matrix.Float](ctx context.Context, x matrix.Matrix[T], config Config) (*Model[T], *matrix.Dense[T], error) {
	rows, cols, err := check.Data(x, 1)
	if err != nil {
		return nil, nil, err
	}
	p, err := config.resolve(rows, cols)
	if err != nil {
		return nil, nil, err
	}
	k := p.Components
	if err := cmp.Or(matrix.CheckSize[float64](k, k), matrix.CheckSize[T](3*(rows+cols), k)); err != nil {
		return nil, nil, fmt.Errorf("%d components: %w", k, err)
	}
	data, err := newData(ctx, x, p)
	if err != nil {
		return nil, nil, err
	}
	f, err := factorise(ctx, data, p)
	if err != nil {
		return nil, nil, err
	}
	model, err := newModel(ctx, linalg.Columns(linalg.FromRaw(f.h), 0, k).Clone(), f.penalty, summary{
		Samples: rows, Solver: p.Solver, Loss: p.Loss, Missing: p.Missing,
		Iterations: f.iterations, HitLimit: !f.converged && p.Iterations == 0,
	})
	if err != nil {
		return nil, nil, err
	}
	w := linalg.Columns(linalg.FromRaw(f.w), 0, k)
	if p.Iterations == 0 {
		if err := model.solveRows(ctx, w, data.x); err != nil {
			return nil, nil, err
		}
	}
	loss, err := data.finalLoss(ctx, p.Loss, f.w, f.h)
	if err != nil {
		return nil, nil, err
	}
	if math.IsNaN(loss * 0) {
		return nil, nil, fmt.Errorf("%w: the factors overflowed; rescale the data or the start", matrix.ErrNotFinite)
	}
	model.summary.Error = math.Sqrt(2 * loss)
	model.rescale(data.scale)
	if data.masked {
		if err := model.learnGaps(ctx, data, p.Seed); err != nil {
			return nil, nil, err
		}
	}
	return model, scaled(w, math.Sqrt(data.scale)), nil
}

// factors is the state of a fit. The rows of w and h are padded with zeros to whole vectors.
type factors[T matrix.Float] struct {
	w, h       backend.Mat[T] // W and Hᵀ
	penalty    penalty        // on a row of W
	iterations int
	converged  bool
	loss       float64 // about that of the last iteration of coordinate descent, from above
	leastLoss  float64 // that of the truncated SVD, if the start found it
}

func factorise[T matrix.Float](ctx context.Context, d *data[T], p settled) (*factors[T], error) {
	if p.accelerated && !vec.Single[T]() && plan.NMFInSingle(d.stored(), p.Components) {
		return factoriseInFloat32(ctx, d, p)
	}
	f, err := start(ctx, d, p)
	if err != nil {
		return nil, err
	}
	switch {
	case p.Solver == Multiplicative:
		return f, multiply(ctx, d, p, f)
	case p.Missing != NoneMissing:
		wide, err := convertData[float64](ctx, d)
		if err != nil {
			return nil, err
		}
		improved := convertFactors[float64](f, p.Components)
		err = alternate(ctx, wide, p, improved)
		return convertFactors[T](improved, p.Components), err
	}
	if _, err := descend(ctx, d, p, f); err != nil {
		return nil, err
	}
	if p.accelerated && p.AlphaW == 0 && p.AlphaH == 0 && plan.NMFRestarts(f.w.Rows, f.h.Rows, p.Components) {
		return tryOtherStarts(ctx, d, p, f)
	}
	return f, nil
}

// factoriseInFloat32 starts and iterates in float32, and goes on in T once that has no digits left.
func factoriseInFloat32[T matrix.Float](ctx context.Context, d *data[T], p settled) (*factors[T], error) {
	single, err := convertData[float32](ctx, d)
	if err != nil {
		return nil, err
	}
	first, err := start(ctx, single, p)
	if err != nil {
		return nil, err
	}
	atRounding, err := descend(ctx, single, p, first)
	f := convertFactors[T](first, p.Components)
	if err == nil && atRounding {
		_, err = descend(ctx, d, p, f)
	}
	return f, err
}

func convertFactors[U, T matrix.Float](f *factors[T], k int) *factors[U] {
	return &factors[U]{padded[U](f.w, k), padded[U](f.h, k), f.penalty, f.iterations, f.converged, f.loss, f.leastLoss}
}

// padded returns the first k columns of m in precision U, in rows of whole vectors.
func padded[U, T matrix.Float](m backend.Mat[T], k int) backend.Mat[U] {
	out := backend.NewMat[U](m.Rows, vec.Padded[U](k))
	backend.Copy(out.Slice(0, m.Rows, 0, k), m.Slice(0, m.Rows, 0, k))
	return out
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// scaled returns factor·m.
func scaled[T matrix.Float](m *matrix.Dense[T], factor float64) *matrix.Dense[T] {
	out := m.Clone()
	multiplyBy(linalg.Raw(out).Data, factor)
	return out
}

// multiplyBy scales x by a factor that need not fit in T, as long as the products do.
func multiplyBy[T matrix.Float](x []T, factor float64) {
	switch {
	case factor == 1:
	case float64(T(factor)) == factor:
		vec.Scale(x, T(factor), x)
	default:
		for i, v := range x {
			x[i] = T(float64(v) * factor)
		}
	}
}
