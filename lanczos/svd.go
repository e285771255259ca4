package lanczos

import (
	"context"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// Triplets is the result of [SVD]. The left vectors are A·Vectors / Values.
type Triplets[T matrix.Float] struct {
	Values  []float64        // descending
	Vectors *matrix.Dense[T] // the right singular vectors, cols × k, orthonormal
	// Residuals holds ‖AᵀA·v - σ²·v‖ / σ², measured on A, or a bound on it. For a σ near
	// the rounding of the largest, it is relative to the least σ that would meet the tolerance.
	Residuals []float64
	Products  int // of AᵀA or AAᵀ with single vectors
}

// SVD returns the k largest singular values of A and their right vectors, for
// any k up to A's shorter side.
//
// It finds the leading eigenvectors of the Gram matrix on the shorter side, and
// takes the values from A itself. Where squaring would lose small values, it locks
// the large ones and starts again on the rest, so every value is right to the
// tolerance or to the rounding error of the largest. Values past the rank are 0.
//
// If A is a stream from matrix.AsOperator, memory does not grow with its rows.
func SVD[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	triplets, err := svd(ctx, a, k, config)
	return triplets, check.Named("lanczos", err)
}

func svd[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	if config.Which != Largest {
		return nil, setting.Errorf("%w: {Which} applies only to Eigen", matrix.ErrConfig)
	}
	rows, cols, err := check.Data(a, 1)
	if err != nil {
		return nil, err
	}
	if config, err = resolve[T](config, k, rows, cols); err != nil {
		return nil, err
	}
	m, err := decompose.OfOperator(ctx, a)
	if err != nil {
		return nil, err
	}
	r, err := m.SVD(ctx, decompose.Options{
		Components: k, Solver: solver.Lanczos, Tolerance: config.Tolerance, Seed: config.Seed,
		MaxRestarts: config.MaxRestarts, BasisSize: config.BasisSize, BlockSize: config.BlockSize,
	})
	if err != nil {
		return nil, err
	}
	residuals := make([]float64, k)
	copy(residuals, r.Residuals)
	return &Triplets[T]{r.Values[:k], r.Vectors, residuals, r.Products}, nil
}
