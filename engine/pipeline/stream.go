package pipeline

import (
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

type sparseTransformer[T matrix.Float] interface {
	KeepsSparse() bool
	TransformSparse(ctx context.Context, x *sparse.CSR[T]) (*sparse.CSR[T], error)
}

func keepsSparse[T matrix.Float](t Transformer[T]) (sparseTransformer[T], bool) {
	s, ok := t.(sparseTransformer[T])
	return s, ok && s.KeepsSparse()
}

// apply transforms x, and keeps it sparse if it can.
func apply[T matrix.Float](ctx context.Context, t Transformer[T], x matrix.Matrix[T]) (matrix.Matrix[T], error) {
	if csr, isSparse := x.(*sparse.CSR[T]); isSparse {
		if s, ok := keepsSparse(t); ok {
			return s.TransformSparse(ctx, csr)
		}
	}
	return t.Transform(ctx, x)
}

// stream is the rows of a source after some steps, computed anew on each pass.
type stream[T matrix.Float] struct {
	source matrix.Source[T]
	steps  []Transformer[T]
}

func (s stream[T]) Dims() (rows, cols int) {
	rows, cols = s.source.Dims()
	if len(s.steps) > 0 {
		_, cols = s.steps[len(s.steps)-1].Dims()
	}
	return rows, cols
}

func (s stream[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	return s.source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		rows, _ := block.Dims()
		height := s.blockRows(block)
		for lo := 0; lo < rows; lo += height {
			z := block.RowRange(lo, min(rows, lo+height))
			for _, step := range s.steps {
				var err error
				if z, err = apply(ctx, step, z); err != nil {
					return fromRow(first+lo, err)
				}
			}
			if err := visit(first+lo, z); err != nil {
				return err
			}
		}
		return nil
	})
}

// blockRows returns how many rows of x to transform at once, so that no dense result is large.
func (s stream[T]) blockRows(x matrix.Matrix[T]) int {
	const blockEntries = 1 << 20
	_, isSparse := x.(*sparse.CSR[T])
	widest := 1
	for _, step := range s.steps {
		if _, ok := keepsSparse(step); !ok || !isSparse {
			_, out := step.Dims()
			widest, isSparse = max(widest, out), false
		}
	}
	return max(1, blockEntries/widest)
}

// fromRow makes an error about a cell of a block count from the block's first row.
func fromRow(first int, err error) error {
	if cell, ok := errors.AsType[*matrix.CellError](err); ok && first > 0 {
		return &matrix.CellError{Row: first + cell.Row, Col: cell.Col, Value: cell.Value, Err: cell.Err}
	}
	return err
}

// hold returns the rows of x in memory, sparse if its first block is.
func hold[T matrix.Float](ctx context.Context, x matrix.Source[T]) (matrix.Matrix[T], error) {
	if held, ok := x.(matrix.Matrix[T]); ok {
		return held, nil
	}
	rows, cols := x.Dims()
	var dense *matrix.Dense[T]
	var indices []uint32
	var values []T
	offsets := []int64{0}
	err := x.Blocks(ctx, func(first int, block matrix.Matrix[T]) (err error) {
		csr, isSparse := block.(*sparse.CSR[T])
		if first == 0 && !isSparse {
			if dense, err = matrix.Allocate[T](rows, cols); err != nil {
				return err
			}
		}
		if dense != nil {
			return copyRows(ctx, dense, first, block)
		}
		if !isSparse {
			copied, err := matrix.Collect[T](ctx, block)
			if err != nil {
				return err
			}
			csr = sparse.FromDense(copied)
		}
		for i := range csr.Rows() {
			rowIndices, rowValues := csr.Row(i)
			indices, values = append(indices, rowIndices...), append(values, rowValues...)
			offsets = append(offsets, int64(len(values)))
		}
		return ctx.Err()
	})
	if err != nil || dense != nil {
		return dense, err
	}
	return sparse.New(rows, cols, offsets, indices, values)
}

// copyRows copies block into dst from row first on.
func copyRows[T matrix.Float](ctx context.Context, dst *matrix.Dense[T], first int, block matrix.Matrix[T]) error {
	rows, _ := block.Dims()
	for i := range rows {
		block.CopyRow(dst.Row(first+i), i)
	}
	return ctx.Err()
}
