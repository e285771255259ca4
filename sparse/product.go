package sparse

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
)

const (
	// taskWork is the multiply-adds in one call of a kernel: about a millisecond,
	// since assembly can be neither cancelled nor preempted.
	taskWork = 1 << 22
	// stripVectors is the widest strip of a transposed product. A narrow strip keeps
	// the sums of the frequent columns in cache; a wide one reads the entries less often.
	stripVectors = 6
)

// rows returns rows lo to hi-1 as the kernels take them.
func (m *CSR[T]) rows(lo, hi int) simd.Rows[T] {
	return simd.Rows[T]{Offsets: m.offsets[lo : hi+1], Indices: m.indices, Values: m.values}
}

// tasks returns into how many runs of rows to cut a product of the given width.
func (m *CSR[T]) tasks(width int) int {
	return 1 + (m.NNZ()+m.Rows())*max(width, 2*simd.Lanes[T]())/taskWork
}

// sumParts returns among how many workers to share the rows when each keeps a sum
// for every column: few enough that adding those up costs less than the entries.
func (m *CSR[T]) sumParts(ctx context.Context, entryCost int) int {
	return max(1, min(parallel.Parts(ctx, m.NNZ(), entryCost), m.NNZ()/(2*m.cols+1)))
}

// Mul implements [matrix.Operator].
func (m *CSR[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	if err := matrix.CheckProduct(m.Rows(), m.cols, dst, b); err != nil || b.Cols() == 0 {
		return err
	}
	out, table, width := dst.Raw(), b.Raw(), b.Cols()
	lanes, tasks := simd.Lanes[T](), m.tasks(width)
	padded := width < lanes && m.NNZ() > m.cols || m.cols == 0
	if padded {
		table = native.NewMat[T](m.cols+1, max(lanes, width))
		native.Copy(table.Slice(0, m.cols, 0, width), b.Raw())
	}
	return parallel.For(ctx, tasks, func(_, task int) error {
		lo, hi := m.Part(tasks, task)
		own := out.Slice(lo, hi, 0, width)
		sums := own
		if padded {
			sums = native.NewMat[T](hi-lo, table.Cols)
		}
		simd.Gather(sums.Data, sums.Stride, m.rows(lo, hi), table.Data, table.Stride, table.Cols)
		if padded {
			native.Copy(own, sums.Slice(0, hi-lo, 0, width))
		}
		return nil
	})
}

// MulTrans implements [matrix.Operator]. It needs no transposed copy: each worker
// scatters into sums of its own, for a strip of b's columns or a part of the rows.
func (m *CSR[T]) MulTrans(ctx context.Context, dst, b *matrix.Dense[T]) error {
	if err := matrix.CheckProduct(m.cols, m.Rows(), dst, b); err != nil || b.Cols() == 0 || m.cols == 0 {
		return err
	}
	lanes, workers := simd.Lanes[T](), parallel.Workers(ctx)
	vectors := (b.Cols() + lanes - 1) / lanes
	strips := (vectors + stripVectors - 1) / stripVectors
	if strips > 1 && strips < 4*workers {
		strips = min(vectors, (strips+workers-1)/workers*workers)
	}
	parts := 1
	if strips < workers {
		parts = m.sumParts(ctx, vectors)
	}
	sums := make([][]native.Mat[T], workers)
	return parallel.For(ctx, strips, func(worker, strip int) error {
		if sums[worker] == nil {
			sums[worker] = make([]native.Mat[T], parts)
		}
		first, end := parallel.Part(vectors, strips, strip)
		j0, j1 := first*lanes, min(b.Cols(), end*lanes)
		return m.scatterStrip(ctx, dst.Raw().Slice(0, m.cols, j0, j1), b.Raw().Slice(0, m.Rows(), j0, j1),
			sums[worker], (vectors+strips-1)/strips*lanes)
	})
}

// scatterStrip sets dst = Aᵀ·b through one sum, stride wide, for each part of the
// rows. It allocates the sums on first use and leaves them zero.
func (m *CSR[T]) scatterStrip(ctx context.Context, dst, b native.Mat[T], sums []native.Mat[T], stride int) error {
	err := parallel.For(ctx, len(sums), func(_, part int) error {
		if sums[part].Data == nil {
			sums[part] = native.NewMat[T](m.cols, stride)
		}
		lo, hi := m.Part(len(sums), part)
		return m.Slice(lo, hi).scatter(ctx, sums[part], b.Slice(lo, hi, 0, b.Cols))
	})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, m.cols, stride*len(sums), func(lo, hi int) {
		total := sums[0].Slice(lo, hi, 0, stride)
		for _, sum := range sums[1:] {
			term := sum.Data[lo*stride : hi*stride]
			simd.Axpy(total.Data, 1, term)
			clear(term)
		}
		native.Copy(dst.Slice(lo, hi, 0, dst.Cols), total.Slice(0, hi-lo, 0, dst.Cols))
		clear(total.Data)
	})
}

// scatter adds Aᵀ·b to sum, whose rows are padded to whole vectors.
func (m *CSR[T]) scatter(ctx context.Context, sum, b native.Mat[T]) error {
	lanes, tasks := simd.Lanes[T](), m.tasks(b.Cols)
	width := (b.Cols + lanes - 1) / lanes * lanes
	var packed native.Mat[T]
	for task := 0; task < tasks && ctx.Err() == nil; task++ {
		lo, hi := m.Part(tasks, task)
		own := b.Slice(lo, hi, 0, b.Cols)
		if b.Stride != width || b.Cols != width { // a wide stride would stall the kernel on every row
			if packed.Rows < hi-lo {
				packed = native.NewMat[T](2*(hi-lo), width)
			}
			native.Copy(packed.Slice(0, hi-lo, 0, b.Cols), own)
			own = packed
		}
		simd.Scatter(sum.Data, sum.Stride, m.rows(lo, hi), own.Data, own.Stride, width)
	}
	return ctx.Err()
}
