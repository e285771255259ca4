package pca

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Covariance returns the d × d covariance matrix of the probabilistic model: the
// explained variance along each component, and the noise variance across them.
func (m *Model[T]) Covariance(ctx context.Context) (*matrix.Dense[float64], error) {
	covariance, err := matrix.Allocate[float64](len(m.mean), len(m.mean))
	if err != nil {
		return nil, named(err)
	}
	noise, excess, scaled := m.NoiseVariance(), m.ExplainedVariance(), matrix.Convert[float64](m.vectors)
	for c, variance := range excess {
		excess[c] = math.Sqrt(max(0, variance-noise))
	}
	for j := range m.mean {
		covariance.Set(j, j, noise)
		vec.Multiply(scaled.Row(j), excess)
	}
	return covariance, named(backend.Gram(ctx, false, linalg.Raw(scaled), 1, linalg.Raw(covariance)))
}

// ReconstructionErrors returns the Euclidean distance of each row of x from its
// projection on the components.
func (m *Model[T]) ReconstructionErrors(ctx context.Context, x matrix.Matrix[T]) ([]float64, error) {
	return m.split(ctx, x, func(_ []T, across float64) float64 { return m.unit() * math.Sqrt(across) })
}

// LogLikelihood returns the log density of each row of x under a normal distribution
// with the model's mean and [Model.Covariance], which must not be singular.
func (m *Model[T]) LogLikelihood(ctx context.Context, x matrix.Matrix[T]) ([]float64, error) {
	d, k := m.Dims()
	noise, gains := m.settings.NoiseDeviation, m.deviations()
	if noise == 0 && (k < d || slices.Min(gains) == 0) {
		return nil, fmt.Errorf("pca: %w: the likelihood is undefined, since the model has no variance in some direction; keep fewer components", matrix.ErrData)
	}
	peak, acrossGain := -float64(d)/2*math.Log(2*math.Pi), 0.0
	if k < d {
		peak, acrossGain = peak-float64(d-k)*math.Log(noise), m.unit()/noise
	}
	for c, deviation := range gains {
		peak, gains[c] = peak-math.Log(max(deviation, noise)), m.unit()/max(deviation, noise)
	}
	return m.split(ctx, x, func(along []T, across float64) float64 {
		squares := across * acrossGain * acrossGain
		for c, z := range along {
			squares += (float64(z) * gains[c]) * (float64(z) * gains[c])
		}
		return peak - squares/2
	})
}

// unit is the length in which split measures, so that squares stay in range.
func (m *Model[T]) unit() float64 { return cmp.Or(m.settings.TotalDeviation, 1) }

// split returns, for each row, what score makes of its coordinates along the
// components and its squared distance across them.
func (m *Model[T]) split(ctx context.Context, x matrix.Matrix[T], score func(along []T, across float64) float64) ([]float64, error) {
	d, k := m.Dims()
	if err := check.Rows(ctx, x, d); err != nil {
		return nil, named(err)
	}
	rows, _ := x.Dims()
	s := splitter[T]{m, slices.Repeat([]float64{1}, d), score}
	if m.scale != nil {
		s.factors = moments.Reciprocals(m.scale)
	}
	floats.Scale(1/m.unit(), s.factors)
	scores := make([]float64, rows)
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return scores, named(s.sparse(ctx, scores, csr))
	}
	height := min(rows, max(min(4*k, 256), 1<<15/d, 1))
	tiles := make([]*tile[T], parallel.Workers(ctx))
	return scores, named(parallel.Ranges(ctx, rows, height, func(worker, lo, hi int) error {
		if tiles[worker] == nil {
			tiles[worker] = s.newTile(height)
		}
		s.dense(scores[lo:hi], x.RowRange(lo, hi), tiles[worker])
		return nil
	}))
}

type splitter[T matrix.Float] struct {
	*Model[T]
	factors []float64
	score   func(along []T, across float64) float64
}

type tile[T matrix.Float] struct{ rows, along backend.Mat[T] }

func (s splitter[T]) newTile(height int) *tile[T] {
	return &tile[T]{backend.NewMat[T](height, len(s.mean)), backend.NewMat[T](height, len(s.values))}
}

// dense subtracts each row's projection, so a small distance keeps its digits.
func (s splitter[T]) dense(scores []float64, x matrix.Matrix[T], t *tile[T]) {
	rows, along := t.rows.Slice(0, len(scores), 0, t.rows.Cols), t.along.Slice(0, len(scores), 0, t.along.Cols)
	for i := range scores {
		x.CopyRow(rows.Row(i), i)
		vec.Standardize(rows.Row(i), rows.Row(i), s.mean, s.factors)
	}
	backend.Gemm(false, false, 1, rows, linalg.Raw(s.vectors), 0, along)
	backend.Gemm(false, true, -1, along, linalg.Raw(s.vectors), 1, rows)
	for i := range scores {
		scores[i] = s.score(along.Row(i), float64(vec.Dot(rows.Row(i), rows.Row(i))))
	}
}

// sparse uses Pythagoras, and turns to dense for the rows where that cancels.
func (s splitter[T]) sparse(ctx context.Context, scores []float64, x *sparse.CSR[T]) error {
	k, center := len(s.values), floats.MulTo(make([]float64, len(s.mean)), s.mean, s.factors)
	origin, row := make([]T, k), make([]float64, k)
	for j, mean := range center {
		vec.Axpy(row, mean, linalg.Vector[float64](s.vectors.Row(j)))
	}
	vec.Convert(origin, row)
	offset, cancelled := vec.Dot(center, center), max(1e-5, 1e5*linalg.Epsilon[T]())
	tiles := make([]*tile[T], parallel.Workers(ctx))
	return parallel.Ranges(ctx, x.Rows(), 256, func(worker, lo, hi int) error {
		along := make([]T, k)
		for i := lo; i < hi && ctx.Err() == nil; i++ {
			vec.Scale(along, -1, origin)
			squares := offset
			indices, values := x.Row(i)
			for e, j := range indices {
				v := float64(values[e]) * s.factors[j]
				vec.Axpy(along, T(v), s.vectors.Row(int(j)))
				squares += v * (v - 2*center[j])
			}
			if across := squares - float64(vec.Dot(along, along)); across > cancelled*(squares+offset) {
				scores[i] = s.score(along, across)
				continue
			}
			if tiles[worker] == nil {
				tiles[worker] = s.newTile(1)
			}
			s.dense(scores[i:i+1], x.Slice(i, i+1), tiles[worker])
		}
		return ctx.Err()
	})
}
