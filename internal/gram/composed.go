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
	plan         *Plan[T]
	middle, term spmm.Tile[T]
}

func (c *composed[T]) Dims() (rows, cols int) { return c.plan.Order(), c.plan.Order() }

func (c *composed[T]) Release() {
	c.middle.Release()
	c.term.Release()
}

func (c *composed[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	first := true
	err := c.plan.eachBlock(ctx, b.Cols(), func(block matrix.Operator[T]) error {
		rows, _ := block.Dims()
		middle := linalg.FromRaw(c.middle.Shaped(rows, b.Cols()))
		if err := block.Mul(ctx, middle, b); err != nil {
			return err
		}
		if err := c.plan.rescale(ctx, middle); err != nil {
			return err
		}
		if first {
			first = false
			return block.MulTrans(ctx, dst, middle)
		}
		term := linalg.FromRaw(c.term.Shaped(dst.Dims()))
		if err := block.MulTrans(ctx, term, middle); err != nil {
			return err
		}
		return backend.Add(ctx, linalg.Raw(dst), linalg.Raw(term))
	})
	if err != nil {
		return err
	}
	return c.plan.rescale(ctx, dst)
}

func (p *Plan[T]) rescale(ctx context.Context, m *matrix.Dense[T]) error {
	return linalg.ScaleColumns(ctx, m, slices.Repeat([]float64{p.Scale}, m.Cols()))
}
