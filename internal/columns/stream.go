package columns

import (
	"context"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// tileCells is about how many values a stream maps at a time.
const tileCells = 1 << 21

// Dense returns src mapped as it is read, in dense blocks of bounded size.
func (m *Map[T]) Dense(src matrix.Source[T]) matrix.Source[T] { return stream[T]{src, m, false} }

// Stream is [Map.Dense], but sparse blocks go through [Map.Sparse].
func (m *Map[T]) Stream(src matrix.Source[T]) matrix.Source[T] { return stream[T]{src, m, true} }

type stream[T matrix.Float] struct {
	matrix.Source[T]
	*Map[T]
	keepSparse bool
}

func (s stream[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	var tile *matrix.Dense[T]
	return s.Source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		if csr, ok := block.(*sparse.CSR[T]); ok && s.keepSparse {
			mapped, err := s.Sparse(ctx, csr)
			if err != nil {
				return err
			}
			return visit(first, mapped)
		}
		rows, _ := block.Dims()
		height := min(rows, max(16, tileCells/s.cols))
		if have, _ := tile.Dims(); have < height {
			tile = matrix.New[T](height, s.cols)
		}
		for lo := 0; lo < rows; lo += height {
			hi := min(rows, lo+height)
			mapped := tile.Slice(0, hi-lo, 0, s.cols)
			if err := s.Into(ctx, mapped, block.RowRange(lo, hi)); err != nil {
				return err
			}
			if err := visit(first+lo, mapped); err != nil {
				return err
			}
		}
		return nil
	})
}
