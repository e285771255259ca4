package tsvd

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
)

// Parts is a decomposition that was computed elsewhere, such as on a cluster.
type Parts[T matrix.Float] struct {
	Vectors        *matrix.Dense[T] // the right singular vectors, columns × k, of any sign
	SingularValues []float64        // descending
	Deviations     []float64        // of the rows along each vector, with divisor n
	TotalDeviation float64          // the root of the summed variances of the columns
	Samples        int
	Solver         solver.Solver
	Residual       float64
}

// Assemble returns the model that [Fit] would have made of a decomposition.
func Assemble[T matrix.Float](ctx context.Context, p Parts[T]) (*Model[T], error) {
	_, k, err := check.Data(p.Vectors, 1)
	if err != nil {
		return nil, named(err)
	}
	if len(p.SingularValues) != k || len(p.Deviations) != k {
		return nil, fmt.Errorf("tsvd: %w: %d singular values and %d deviations for %d vectors", matrix.ErrShape, len(p.SingularValues), len(p.Deviations), k)
	}
	if _, err := p.Vectors.MaxAbs(ctx); err != nil {
		return nil, named(err)
	}
	weights := p.Vectors.Clone()
	if err := linear.FixSigns(ctx, weights); err != nil {
		return nil, named(err)
	}
	return &Model[T]{
		projection: linear.New(weights, nil, nil), values: slices.Clone(p.SingularValues), deviations: slices.Clone(p.Deviations),
		settings: settings{Solver: p.Solver, Residual: p.Residual, Samples: p.Samples, TotalDeviation: p.TotalDeviation},
	}, nil
}
