package linear

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
)

// Scores returns the mapped rows of x as a Source, which computes them a few
// megabytes at a time whenever it is read.
func (m *Map[T]) Scores(x matrix.Source[T]) matrix.Source[T] { return scores[T]{m, x} }

type scores[T matrix.Float] struct {
	m *Map[T]
	x matrix.Source[T]
}

func (s scores[T]) Dims() (rows, cols int) {
	rows, _ = s.x.Dims()
	return rows, s.m.weights.Cols()
}

func (s scores[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	var tile spmm.Tile[T]
	defer tile.Release()
	_, out := s.Dims()
	return matrix.Visit(ctx, matrix.Chunks(s.x, 1<<20/out), func(first int, block matrix.Matrix[T]) error {
		rows, _ := block.Dims()
		z := linalg.FromRaw(tile.Shaped(rows, out))
		if err := s.m.TransformInto(ctx, z, block); err != nil {
			return err
		}
		return visit(first, z)
	})
}
