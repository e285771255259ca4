package gram

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
)

// composed is one product after the other, which works for any operator.
type composed[T matrix.Float] struct {
	operand *Operand[T]
	middle  spmm.Tile[T]
	total   spmm.Tile[float64] // of the blocks' terms, which may be any number
}

func (c *composed[T]) Dims() (rows, cols int) { return c.operand.Order(), c.operand.Order() }

func (c *composed[T]) ReleaseScratch() {
	c.middle.Release()
	c.total.Release()
}

func (c *composed[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	var total backend.Mat[float64]
	all, _ := c.operand.Tall().Dims()
	err := c.operand.eachBlock(ctx, b.Cols(), func(block matrix.Operator[T]) error {
		rows, _ := block.Dims()
		middle := linalg.FromRaw(c.middle.Shaped(rows, b.Cols()))
		if err := block.Mul(ctx, middle, b); err != nil {
			return err
		}
		if err := c.operand.rescale(ctx, middle); err != nil {
			return err
		}
		if err := block.MulTrans(ctx, dst, middle); err != nil || rows == all {
			return err
		}
		if total.Data == nil {
			total = c.total.Shaped(dst.Dims())
			clear(total.Data)
		}
		return backend.Accumulate(ctx, total, linalg.Raw(dst))
	})
	if err != nil {
		return err
	}
	if total.Data != nil {
		backend.Copy(linalg.Raw(dst), total)
	}
	return c.operand.rescale(ctx, dst)
}

func (p *Operand[T]) rescale(ctx context.Context, m *matrix.Dense[T]) error {
	if p.Scale == 1 {
		return nil
	}
	return linalg.ScaleColumns(ctx, m, slices.Repeat([]float64{p.Scale}, m.Cols()))
}
