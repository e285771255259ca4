package kpca

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// solveByFeatures is PCA of the rows of k·R, where k is the kernel between x and the
// landmarks. It is the most accurate route, since it squares nothing and an outlier
// stays in its own row. Centring a kernel matrix spreads the outlier over every entry.
func solveByFeatures[T matrix.Float](ctx context.Context, x matrix.Matrix[T], k matrix.Source[T], own *landmarkKernel, p settled) (*solution[T], error) {
	n, _ := k.Dims()
	stats, err := moments.Of(ctx, k)
	if err != nil {
		return nil, blameKernel(err)
	}
	root, err := own.inverseRoot(ctx, max(p.epsilon, 64*linalg.Epsilon[T]()))
	if err != nil {
		return nil, err
	}
	f := features[T]{k, linalg.As[T](root)}
	var rows matrix.Source[T] = f
	if fits[T](p, n, 2*root.Rows()) {
		if rows, err = matrix.Collect(ctx, rows); err != nil {
			return nil, err
		}
	}
	s, err := principalAxes(ctx, rows, p, 0) // Memory does not count matrices of the landmarks' order
	if err != nil {
		return nil, err
	}
	d, err := diagonalOf(ctx, x, p)
	if err != nil {
		return nil, err
	}
	ordinary := s.values[0] // what the first eigenvalue would be without outliers
	fromOutliers := math.Pow(64*linalg.Epsilon[T](), 2) * s.values[0]
	if d.hasOutliers() {
		ordinary = float64(n) * d.typical()
		if fromOutliers > tolerance[T]()*ordinary && (p.Components == 0 || fromOutliers > tolerance[T]()*s.values[p.Components-1]) {
			return nil, errOutliers
		}
	}
	noise := max(negligible*ordinary, fromOutliers)
	if p.Kernel.Kind != pairwise.Linear || p.Precomputed {
		noise = max(noise, 8*p.epsilon*math.Sqrt(float64(n))*d.typical())
	}
	if s.values, err = positive(s.values, noise, p); err != nil {
		return nil, err
	}
	kept := make([]float64, len(s.values))
	for j, value := range s.values {
		if value > 0 {
			kept[j] = 1
		}
	}
	axes, err := scaled(ctx, s.weights, kept)
	if err != nil {
		return nil, err
	}
	if s.weights, err = linalg.Mul(ctx, f.root, axes); err != nil {
		return nil, err
	}
	s.mean = stats.Means()
	s.scores, err = project(ctx, k, s.weights, s.mean)
	return s, err
}

// features is the rows of k·root, as a matrix.Source.
type features[T matrix.Float] struct {
	k    matrix.Source[T]
	root *matrix.Dense[T]
}

func (f features[T]) Dims() (rows, cols int) {
	rows, _ = f.k.Dims()
	return rows, f.root.Cols()
}

func (f features[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	rows, cols := f.Dims()
	buffer := matrix.New[T](min(rows, blockRows(f.root.Rows())), cols)
	return matrix.Chunks(f.k, buffer.Rows()).Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		product := buffer.Slice(0, n, 0, cols)
		if err := block.Mul(ctx, product, f.root); err != nil {
			return err
		}
		return visit(first, product)
	})
}
