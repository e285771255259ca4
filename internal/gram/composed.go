package gram

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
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
		middle := matrix.FromRaw(c.middle.Shaped(rows, b.Cols()))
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
		term := matrix.FromRaw(c.term.Shaped(dst.Dims()))
		if err := block.MulTrans(ctx, term, middle); err != nil {
			return err
		}
		return native.Add(ctx, dst.Raw(), term.Raw())
	})
	if err != nil {
		return err
	}
	return c.plan.rescale(ctx, dst)
}

func (p *Plan[T]) rescale(ctx context.Context, m *matrix.Dense[T]) error {
	return linalg.ScaleColumns(ctx, m, slices.Repeat([]float64{p.Scale}, m.Cols()))
}

// CanForm reports whether [Plan.Form] applies: A is dense, in rows that can be
// read, and of a size whose square is safe.
func (p *Plan[T]) CanForm() bool {
	_, dense := p.rows.(*matrix.Dense[T])
	return (dense || p.Streamed() && !p.Wide && !p.Sparse) && p.mean == nil && p.Scale > 0x1p-30 && p.Scale < 0x1p30
}

// Formed is a Gram matrix itself.
type Formed[T matrix.Float] struct{ *matrix.Dense[T] }

// Release implements [Product].
func (f Formed[T]) Release() { memory.Release(f.Raw().Data) }

// Form returns the Gram matrix as a [Formed]. Its rounding error is that of its largest entry.
func (p *Plan[T]) Form(ctx context.Context) (Product[T], error) {
	g, err := matrix.Allocate[T](p.Order(), p.Order())
	if err != nil {
		return nil, err
	}
	err = p.rows.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		dense, ok := block.(*matrix.Dense[T])
		if !ok {
			if dense, err = matrix.Collect(ctx, block); err != nil {
				return err
			}
			defer memory.Release(dense.Raw().Data)
		}
		return native.Gram(ctx, !p.Wide, dense.Raw(), 1, g.Raw())
	})
	if err != nil {
		return nil, err
	}
	return Formed[T]{g}, linalg.ScaleColumns(ctx, g, slices.Repeat([]float64{p.Scale * p.Scale}, g.Cols()))
}
