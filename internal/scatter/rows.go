package scatter

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

// OfRows returns A·Aᵀ for A = (x - mean)·diag(factors), without a copy of x. With
// rough, it multiplies in float32 as [Terms] describes.
func OfRows[T matrix.Float](ctx context.Context, x *matrix.Dense[T], mean, factors []float64, rough bool) (*matrix.Dense[float64], error) {
	if err := matrix.CheckSize[float64](3*x.Rows(), x.Rows()); err != nil {
		return nil, err
	}
	if rough {
		return ofRows[float32](ctx, linalg.Raw(x), mean, factors)
	}
	return ofRows[float64](ctx, linalg.Raw(x), mean, factors)
}

func ofRows[P, T matrix.Float](ctx context.Context, x backend.Mat[T], mean, factors []float64) (*matrix.Dense[float64], error) {
	tiles := make([]*tile[P], partCount(ctx, x.Cols, x.Rows))
	err := parallel.For(ctx, len(tiles), func(_, part int) error {
		lo, hi := parallel.Part(x.Cols, len(tiles), part)
		tiles[part] = newTile[P](hi-lo, x.Rows)
		return addColumns(ctx, tiles[part], x.Slice(0, x.Rows, lo, hi), mean[lo:hi], factors[lo:hi])
	})
	total := matrix.New[float64](x.Rows, x.Rows)
	for i := 0; i < len(tiles) && err == nil; i++ {
		err = tiles[i].Finish(ctx, total)
	}
	if err != nil {
		return nil, err
	}
	backend.Mirror(linalg.Raw(total))
	return total, nil
}

// addColumns takes the centred and scaled columns of x through t, as its rows.
func addColumns[P, T matrix.Float](ctx context.Context, t *tile[P], x backend.Mat[T], mean, factors []float64) error {
	room, places := backend.NewMat[P](3*simd.Lanes[P](), roundUp(t.depth, 4)+simd.Lanes[P]()), make([]int, t.depth/4+1)
	for quad := range places {
		places[quad] = 4 * quad
	}
	for j := 0; j < x.Cols; j += t.depth {
		t.filled = min(t.depth, x.Cols-j)
		for i := 0; i < x.Rows; i += room.Rows {
			rows := min(room.Rows, x.Rows-i)
			simd.Pack(room.Data, places, room.Stride, x.Data[i*x.Stride+j:], x.Stride, rows, mean[j:j+t.filled], factors[j:])
			simd.Transpose(t.packed[t.places[i/4]:], t.width, room.Data, room.Stride, rows, t.filled)
		}
		if err := t.multiply(ctx); err != nil {
			return err
		}
	}
	return nil
}
