package kpca

import (
	"context"
	"sync"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// maps is the arithmetic of a model: the way from rows to scores, and the way back.
type maps[T matrix.Float] interface {
	Dims() (in, out int)
	Transform(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error
	TransformRow(dst, row []T) error
	Inverse(ctx context.Context, dst, z *matrix.Dense[T]) error
	Encode(e *archive.Encoder)
}

// kernelMaps computes in the precision of its rows.
type kernelMaps[T matrix.Float] struct {
	*kernelMap[T]
	backward *kernelMap[T] // nil without an inverse
	center   []T           // the mean row, which backward leaves out
}

func (m *kernelMaps[T]) Inverse(ctx context.Context, dst, z *matrix.Dense[T]) error {
	if m.backward == nil {
		return setting.Errorf("%w: the model was fitted without {Inverse}", matrix.ErrConfig)
	}
	if err := m.backward.Transform(ctx, dst, z); err != nil {
		return err
	}
	for i := range dst.Rows() {
		vec.Axpy(dst.Row(i), 1, m.center)
	}
	return nil
}

// float64Maps takes and gives float32 rows, and computes in float64. A fit that needed
// the digits of float64 in its kernel needs them for every later row too.
type float64Maps[T matrix.Float] struct {
	maps[float64]
	buffers sync.Pool // of *[]float64, for a row and its scores
}

func newFloat64Maps[T matrix.Float](inner maps[float64]) *float64Maps[T] {
	in, out := inner.Dims()
	return &float64Maps[T]{inner, sync.Pool{New: func() any { return new(make([]float64, in+out)) }}}
}

func (m *float64Maps[T]) Transform(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return err
	}
	return byBlocks(ctx, dst, x, m.maps.Transform)
}

func (m *float64Maps[T]) Inverse(ctx context.Context, dst, z *matrix.Dense[T]) error {
	if err := check.Into(dst, z, check.Backward(m.Dims)); err != nil {
		return err
	}
	return byBlocks(ctx, dst, z, func(ctx context.Context, dst *matrix.Dense[float64], z matrix.Matrix[float64]) error {
		return m.maps.Inverse(ctx, dst, z.(*matrix.Dense[float64]))
	})
}

// byBlocks applies a map in float64 to one block of rows at a time.
func byBlocks[T matrix.Float](ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T], apply func(context.Context, *matrix.Dense[float64], matrix.Matrix[float64]) error) error {
	const height = 2048
	if _, err := x.MaxAbs(ctx); err != nil {
		return err
	}
	rows, cols := dst.Dims()
	buffer := matrix.New[float64](min(rows, height), cols)
	for lo := 0; lo < rows; lo += height {
		hi := min(rows, lo+height)
		block, err := inFloat64(ctx, x.RowRange(lo, hi))
		if err != nil {
			return err
		}
		result := buffer.Slice(0, hi-lo, 0, cols)
		if err := apply(ctx, result, block); err != nil {
			return err
		}
		if err := narrow(ctx, dst.Slice(lo, hi, 0, cols), result); err != nil {
			return err
		}
	}
	return nil
}

// narrow copies src into dst, whose precision must hold its values.
func narrow[T matrix.Float](ctx context.Context, dst *matrix.Dense[T], src *matrix.Dense[float64]) error {
	if err := linalg.Copy(ctx, dst, src); err != nil {
		return err
	}
	_, err := dst.MaxAbs(ctx)
	return blameKernel(err)
}

func (m *float64Maps[T]) TransformRow(dst, row []T) error {
	in, out := m.Dims()
	if err := check.Row(dst, row, in, out); err != nil {
		return err
	}
	buffer := m.buffers.Get().(*[]float64)
	defer m.buffers.Put(buffer)
	wide, scores := (*buffer)[:in], (*buffer)[in:]
	vec.Convert(wide, row)
	if err := m.maps.TransformRow(scores, wide); err != nil {
		return err
	}
	if vec.Convert(dst, scores); matrix.FirstNotFinite(dst) >= 0 {
		return errOverflow
	}
	return nil
}
