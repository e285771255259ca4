package kpca

import (
	"context"
	"errors"
	"sync"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// kernelMap takes a row to its kernel with each row of a basis, and that through
// a linear map. Without a basis it is the linear map alone.
type kernelMap[T matrix.Float] struct {
	linear    *linear.Map[T]
	kernel    pairwise.Kernel
	basis     matrix.Matrix[T]
	reference *pairwise.Reference[T]
	buffers   sync.Pool // of *[]T, for the kernel of one row
}

func newKernelMap[T matrix.Float](ctx context.Context, kernel pairwise.Kernel, basis matrix.Matrix[T], weights *matrix.Dense[T], mean []float64) (*kernelMap[T], error) {
	m := &kernelMap[T]{linear: linear.New(weights, mean, nil), kernel: kernel, basis: basis}
	if basis == nil {
		return m, nil
	}
	m.buffers.New = func() any { return new(make([]T, weights.Rows())) }
	var err error
	m.reference, err = pairwise.NewReference(ctx, basis, kernel)
	return m, err
}

func (m *kernelMap[T]) Dims() (in, out int) {
	if in, out = m.linear.Dims(); m.basis != nil {
		_, in = m.basis.Dims()
	}
	return in, out
}

func (m *kernelMap[T]) Transform(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if m.basis == nil {
		return m.linear.TransformInto(ctx, dst, x)
	}
	in, out := m.Dims()
	if err := check.Rows(ctx, x, in); err != nil {
		return err
	}
	rows, _ := x.Dims()
	if err := check.Destination(dst, rows, out); err != nil || rows == 0 {
		return err
	}
	k, err := pairwise.Stream(ctx, x, m.basis, m.kernel)
	if err != nil {
		return err
	}
	return blameKernel(k.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		return m.linear.TransformInto(ctx, dst.Slice(first, first+n, 0, out), block)
	}))
}

func (m *kernelMap[T]) TransformRow(dst, row []T) error {
	if m.basis == nil {
		return m.linear.TransformRow(dst, row)
	}
	in, out := m.Dims()
	if err := check.Row(dst, row, in, out); err != nil {
		return err
	}
	k := m.buffers.Get().(*[]T)
	defer m.buffers.Put(k)
	if err := m.reference.Row(*k, row); err != nil {
		return err
	}
	return blameKernel(m.linear.TransformRow(dst, *k))
}

// blameKernel explains a value that is not finite, when the input was.
func blameKernel(err error) error {
	if errors.Is(err, matrix.ErrNotFinite) {
		return errOverflow
	}
	return err
}
