package matrix

import (
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
)

// Collect returns all rows of src in a new dense matrix, if that fits in memory.
func Collect[T Float](ctx context.Context, src Source[T]) (*Dense[T], error) {
	all, err := Allocate[T](src.Dims())
	if err != nil {
		return nil, err
	}
	err = src.Blocks(ctx, func(first int, block Matrix[T]) error {
		rows, cols := block.Dims()
		return parallel.Each(ctx, rows, cols, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				block.CopyRow(all.Row(first+i), i)
			}
		})
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}

// Visit is src.Blocks, with the row of a [*CellError] from visit counted from
// the start of src and not from that of its block.
func Visit[T Float](ctx context.Context, src Source[T], visit func(first int, block Matrix[T]) error) error {
	return src.Blocks(ctx, func(first int, block Matrix[T]) error {
		err := visit(first, block)
		if cell, ok := errors.AsType[*CellError](err); ok {
			cell.Row += first
		}
		return err
	})
}

// Chunks returns src with no block longer than maxRows. The result is never a [Matrix].
func Chunks[T Float](src Source[T], maxRows int) Source[T] { return chunks[T]{src, max(1, maxRows)} }

type chunks[T Float] struct {
	Source[T]
	maxRows int
}

func (c chunks[T]) Blocks(ctx context.Context, visit func(first int, block Matrix[T]) error) error {
	return c.Source.Blocks(ctx, func(first int, block Matrix[T]) error {
		rows, _ := block.Dims()
		for lo := 0; lo < rows; lo += c.maxRows {
			if err := visit(first+lo, block.RowRange(lo, min(rows, lo+c.maxRows))); err != nil {
				return err
			}
		}
		return nil
	})
}

// AsOperator returns src itself if it is an operator, and otherwise an operator
// that reads src once for each product.
func AsOperator[T Float](src Source[T]) Operator[T] {
	if op, ok := src.(Operator[T]); ok {
		return op
	}
	return streamed[T]{src}
}

type streamed[T Float] struct{ Source[T] }

func (s streamed[T]) Mul(ctx context.Context, dst, b *Dense[T]) error {
	rows, cols := s.Dims()
	if err := CheckProduct(rows, cols, dst, b); err != nil {
		return err
	}
	return s.Blocks(ctx, func(first int, block Matrix[T]) error {
		n, _ := block.Dims()
		return block.Mul(ctx, dst.Slice(first, first+n, 0, b.Cols()), b)
	})
}

func (s streamed[T]) MulTrans(ctx context.Context, dst, b *Dense[T]) error {
	rows, cols := s.Dims()
	if err := CheckProduct(cols, rows, dst, b); err != nil {
		return err
	}
	total := backend.NewMat[float64](cols, b.Cols()) // since a stream may have any number of blocks
	defer memory.Release(total.Data)
	err := s.Blocks(ctx, func(first int, block Matrix[T]) error {
		n, _ := block.Dims()
		if err := block.MulTrans(ctx, dst, b.Slice(first, first+n, 0, b.Cols())); err != nil {
			return err
		}
		return backend.Accumulate(ctx, total, dst.raw)
	})
	backend.Copy(dst.raw, total)
	return err
}
