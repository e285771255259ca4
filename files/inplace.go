package files

import (
	"context"
	"hash/crc32"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/pipe"
	"github.com/lowrank-go/lowrank/matrix"
)

var errChanged = badData("the file changed while it was being read; run again on a copy that stays as it is")

// resize sets the length of a buffer whose contents do not matter, and returns it.
func resize[E any](buffer *[]E, n int) []E {
	if cap(*buffer) < n {
		*buffer = memory.Make[E](n + n/8)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

// blockReader reads rows lo to hi-1 into the buffers of b.
type blockReader[T matrix.Float] func(ctx context.Context, lo, hi int, b *batch[T]) (matrix.Matrix[T], error)

// inPlace is a matrix that is read from its own file on every pass.
type inPlace[T matrix.Float] struct {
	in     *Input
	cols   int
	bounds []int // block i is rows bounds[i] to bounds[i+1]-1
	read   blockReader[T]
	sums   []atomic.Uint64 // one more than each block's checksum on the first pass
}

func newInPlace[T matrix.Float](in *Input, cols int, bounds []int, read blockReader[T]) *inPlace[T] {
	return &inPlace[T]{in, cols, bounds, read, make([]atomic.Uint64, len(bounds)-1)}
}

func (p *inPlace[T]) Dims() (rows, cols int) { return p.bounds[len(p.sums)], p.cols }

func (p *inPlace[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	type loaded struct {
		buffers batch[T]
		block   matrix.Matrix[T]
	}
	serial := parallel.WithLimit(ctx, 1) // the other threads are the visitor's
	return pipe.Ahead(ctx, len(p.sums), func(i int, item *loaded) (err error) {
		item.block, err = p.read(serial, p.bounds[i], p.bounds[i+1], &item.buffers)
		if p.touched() || err == nil && !p.sameAsBefore(i, &item.buffers) {
			err = errChanged
		}
		return p.in.named(ctx, err)
	}, func(i int, item *loaded) error { return visit(p.bounds[i], item.block) })
}

// touched catches a change during the first pass, which has no checksums to go by.
func (p *inPlace[T]) touched() bool {
	if p.in.size == 0 { // the data is a private copy
		return false
	}
	now, err := p.in.file.Stat()
	return err == nil && (now.Size() != p.in.info.Size() || !now.ModTime().Equal(p.in.info.ModTime()))
}

func (p *inPlace[T]) sameAsBefore(i int, b *batch[T]) bool {
	var sum uint32
	for _, part := range [][]byte{npy.View[byte](b.ends), npy.View[byte](b.indices), npy.View[byte](b.values)} {
		sum = crc32.Update(sum, crc32.IEEETable, part)
	}
	return p.sums[i].CompareAndSwap(0, uint64(sum)+1) || p.sums[i].Load() == uint64(sum)+1
}
