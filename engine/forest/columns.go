package forest

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// columns is the transposed data in float32, in one of two forms.
type columns struct {
	dense  *matrix.Dense[float32]
	sparse *sparse.CSR[float32]
}

func denseOrSparse[T matrix.Float](ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[T], error) {
	switch x.(type) {
	case *matrix.Dense[T], *sparse.CSR[T]:
		return x, nil
	}
	return matrix.Collect(ctx, x)
}

// checkRange returns an error unless rows lo to hi-1 are finite in float32.
func checkRange[T matrix.Float](ctx context.Context, x matrix.Matrix[T], lo, hi int) error {
	if largest, err := x.RowRange(lo, hi).MaxAbs(ctx); err == nil && largest <= math.MaxFloat32 {
		return nil
	}
	_, cols := x.Dims()
	row := make([]T, cols)
	for i := lo; i < hi && ctx.Err() == nil; i++ {
		x.CopyRow(row, i)
		for j, v := range row {
			if !(math.Abs(float64(v)) <= math.MaxFloat32) {
				return notSingle(i, j, float64(v))
			}
		}
	}
	return ctx.Err()
}

func notSingle(i, j int, v float64) error {
	return &matrix.CellError{Row: i, Col: j, Value: v, Err: fmt.Errorf("%w in float32", matrix.ErrNotFinite)}
}

func columnsOf[T matrix.Float](ctx context.Context, x matrix.Matrix[T]) (c columns, err error) {
	rows, cols := x.Dims()
	if err := checkRange(ctx, x, 0, rows); err != nil {
		return c, err
	}
	if x, err = denseOrSparse(ctx, x); err != nil {
		return c, err
	}
	if csr, ok := x.(*sparse.CSR[T]); ok {
		c.sparse, err = sparse.Convert[float32](csr).Transpose(ctx)
		return c, err
	}
	if c.dense, err = matrix.Allocate[float32](cols, rows); err != nil {
		return c, err
	}
	const side = 128
	source, target := linalg.Raw(x.(*matrix.Dense[T])), linalg.Raw(c.dense)
	return c, parallel.Ranges(ctx, cols, side, func(_, lo, hi int) error {
		buffer := backend.NewMat[float32](min(side, rows), hi-lo)
		for i := 0; i < rows; i += side {
			end := min(rows, i+side)
			tile := buffer.Slice(0, end-i, 0, hi-lo)
			backend.Copy(tile, source.Slice(i, end, lo, hi))
			backend.Transpose(target.Slice(lo, hi, i, end), tile)
		}
		return nil
	})
}
