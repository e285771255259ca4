package testkit

import (
	"context"

	"github.com/lowrank-go/lowrank/matrix"
)

// Stream returns m as a Source that is not a Matrix and yields blockRows rows at a time.
func Stream[T matrix.Float](m matrix.Matrix[T], blockRows int) matrix.Source[T] {
	return stream[T]{m, blockRows}
}

type stream[T matrix.Float] struct {
	m         matrix.Matrix[T]
	blockRows int
}

func (s stream[T]) Dims() (rows, cols int) { return s.m.Dims() }

func (s stream[T]) Blocks(_ context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	rows, _ := s.m.Dims()
	for lo := 0; lo < rows; lo += s.blockRows {
		if err := visit(lo, s.m.RowRange(lo, min(rows, lo+s.blockRows))); err != nil {
			return err
		}
	}
	return nil
}
