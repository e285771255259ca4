package kpca

import (
	"context"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

// selectRows returns a copy of some rows, which is sparse if x is.
func selectRows[T matrix.Float](x matrix.Matrix[T], rows []int) matrix.Matrix[T] {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.SelectRows(rows)
	}
	_, cols := x.Dims()
	selected := matrix.New[T](len(rows), cols)
	for to, from := range rows {
		x.CopyRow(selected.Row(to), from)
	}
	return selected
}

// inFloat64 returns x in float64, sparse if x is.
func inFloat64[T matrix.Float](ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[float64], error) {
	switch x := x.(type) {
	case *sparse.CSR[T]:
		return sparse.Convert[float64](x), nil
	case *matrix.Dense[T]:
		wide, err := matrix.Allocate[float64](x.Dims())
		if err != nil {
			return nil, err
		}
		return wide, linalg.Copy(ctx, wide, x)
	}
	dense, err := matrix.Collect(ctx, x)
	if err != nil {
		return nil, err
	}
	return inFloat64(ctx, dense)
}

// subtract sets dst to x less shift in every row, working in float64.
func subtract[U, T matrix.Float](ctx context.Context, dst *matrix.Dense[U], x *matrix.Dense[T], shift []float64) error {
	return parallel.Each(ctx, x.Rows(), x.Cols(), func(lo, hi int) {
		row := make([]float64, x.Cols())
		for i := lo; i < hi; i++ {
			vec.Convert(row, x.Row(i))
			vec.Axpy(row, -1, shift)
			vec.Convert(dst.Row(i), row)
		}
	})
}

// scaled returns a copy of the first columns of x, each times its factor.
func scaled[T matrix.Float](ctx context.Context, x *matrix.Dense[T], factors []float64) (*matrix.Dense[T], error) {
	y := linalg.Columns(x, 0, len(factors)).Clone()
	return y, linalg.ScaleColumns(ctx, y, factors)
}

// project returns (x - mean)·weights, and reports no progress.
func project[T matrix.Float](ctx context.Context, x matrix.Source[T], weights *matrix.Dense[T], mean []float64) (*matrix.Dense[T], error) {
	return linear.New(weights, mean, nil).Transform(work.WithProgress(ctx, nil), x)
}
