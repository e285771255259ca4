package kmeans

import (
	"context"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// directions returns a copy of x with its rows at length 1. Rows of zeros stay so.
func directions[T matrix.Float](ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[T], error) {
	if _, err := x.MaxAbs(ctx); err != nil {
		return nil, err
	}
	_, cols := x.Dims()
	normalizer, err := scale.NewNormalizer[T](cols, scale.L2)
	if err != nil {
		return nil, err
	}
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return normalizer.TransformSparse(ctx, csr)
	}
	return normalizer.Transform(ctx, x)
}

// directionStream is the [directions] of a source, a block at a time.
type directionStream[T matrix.Float] struct{ matrix.Source[T] }

func (s directionStream[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	return matrix.Visit(ctx, s.Source, func(first int, block matrix.Matrix[T]) error {
		unit, err := directions(ctx, block)
		if err != nil {
			return err
		}
		return visit(first, unit)
	})
}
