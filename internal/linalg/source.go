package linalg

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
)

// Mapped returns the source of so many columns whose rows apply computes from those of x,
// a few megabytes at a time, whenever it is read.
func Mapped[T matrix.Float](x matrix.Source[T], cols int, apply func(ctx context.Context, dst *matrix.Dense[T], block matrix.Matrix[T]) error) matrix.Source[T] {
	return mapped[T]{x, cols, apply}
}

// Product returns X·B as a source.
func Product[T matrix.Float](x matrix.Source[T], b *matrix.Dense[T]) matrix.Source[T] {
	return Mapped(x, b.Cols(), func(ctx context.Context, dst *matrix.Dense[T], block matrix.Matrix[T]) error {
		return block.Mul(ctx, dst, b)
	})
}

type mapped[T matrix.Float] struct {
	x     matrix.Source[T]
	cols  int
	apply func(context.Context, *matrix.Dense[T], matrix.Matrix[T]) error
}

func (m mapped[T]) Dims() (rows, cols int) {
	rows, _ = m.x.Dims()
	return rows, m.cols
}

func (m mapped[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	var tile spmm.Tile[T]
	defer tile.Release()
	return matrix.Visit(ctx, matrix.Chunks(m.x, 1<<20/m.cols), func(first int, block matrix.Matrix[T]) error {
		rows, _ := block.Dims()
		dst := FromRaw(tile.Shaped(rows, m.cols))
		if err := m.apply(ctx, dst, block); err != nil {
			return err
		}
		return visit(first, dst)
	})
}
