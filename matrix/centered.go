package matrix

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Centered is an operator with a mean taken from each of its rows. It subtracts
// after multiplying, so a sparse matrix stays sparse. That loses as many digits as
// the mean has over the spread: centre dense data far from the origin explicitly.
type Centered[T Float] struct {
	inner Operator[T]
	mean  *Dense[T] // 1 × cols
}

// Center returns the operator A - 1·meanᵀ. mean must be A's column means.
func Center[T Float](a Operator[T], mean []float64) (*Centered[T], error) {
	if _, cols := a.Dims(); len(mean) != cols {
		return nil, fmt.Errorf("%w: %d means for %d columns", ErrShape, len(mean), cols)
	}
	c := &Centered[T]{a, New[T](1, len(mean))}
	vec.Convert(c.mean.Row(0), mean)
	return c, nil
}

// Parts returns the operator before centring, and a view of the mean.
func (c *Centered[T]) Parts() (a Operator[T], mean []T) { return c.inner, c.mean.Row(0) }

// Dims implements [Operator].
func (c *Centered[T]) Dims() (rows, cols int) { return c.inner.Dims() }

// Mul implements [Operator].
func (c *Centered[T]) Mul(ctx context.Context, dst, b *Dense[T]) error {
	if err := c.inner.Mul(ctx, dst, b); err != nil {
		return err
	}
	shift := New[T](1, b.Cols())
	if err := c.mean.Mul(ctx, shift, b); err != nil {
		return err
	}
	return parallel.Each(ctx, dst.Rows(), dst.Cols(), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			vec.Axpy(dst.Row(i), -1, shift.Row(0))
		}
	})
}

// MulTrans implements [Operator].
func (c *Centered[T]) MulTrans(ctx context.Context, dst, b *Dense[T]) error {
	if err := c.inner.MulTrans(ctx, dst, b); err != nil {
		return err
	}
	sums, row := make([]float64, b.Cols()), make([]float64, b.Cols())
	for i := range b.Rows() {
		vec.Convert(row, b.Row(i))
		vec.Axpy(sums, 1, row)
	}
	total := New[T](1, b.Cols())
	vec.Convert(total.Row(0), sums)
	return backend.Multiply(ctx, true, false, -1, c.mean.raw, total.raw, 1, dst.raw)
}
