package archive

import (
	"context"
	"os"
	"runtime"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
)

// Mapped is a read-only matrix that may lie in the model file, and so be larger
// than memory. It is a [matrix.Source] of one *matrix.Dense block. The file is
// released when the Mapped is garbage collected.
type Mapped[T matrix.Float] struct{ dense *matrix.Dense[T] }

// InPlace is [Dense] without the copy. It maps the file into memory under
// [LoadInPlace], or when the matrix takes over a quarter of the machine's memory,
// provided that the matrix is stored in precision T and the system has mmap.
// Either way the checksum and the values are verified.
func InPlace[T matrix.Float](d *Decoder, name string, rows, cols int) *Mapped[T] {
	a := d.array(name, rows, cols)
	file, onDisk := d.file.(*os.File)
	if a == nil || !onDisk || !canMap || a.Type != npy.TypeOf[T]() || a.Offset%int64(a.Size) != 0 || a.Count() == 0 ||
		!d.inPlace && a.Bytes() < memory.Limit()/4 {
		return &Mapped[T]{dense[T](d, name, a)}
	}
	m := &Mapped[T]{matrix.New[T](0, 0)}
	if !d.accept(name, npy.Verify(d.ctx, a, finite[T])) {
		return m
	}
	skip := a.Offset % int64(os.Getpagesize())
	pages, err := mapFile(file, a.Offset-skip, int(skip+a.Bytes()))
	if err != nil {
		d.err = os.NewSyscallError("mmap", err)
		return m
	}
	runtime.AddCleanup(m, unmap, pages)
	if x, err := matrix.FromSlice(a.Shape[0], a.Shape[1], npy.View[T](pages[skip:])); d.accept(name, err) {
		m.dense = x
	}
	return m
}

// Dims returns the numbers of rows and columns.
func (m *Mapped[T]) Dims() (rows, cols int) { return m.dense.Dims() }

// Blocks implements [matrix.Source].
func (m *Mapped[T]) Blocks(_ context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	defer runtime.KeepAlive(m)
	return visit(0, m.dense)
}

// Dense returns a view that must not be written to. It and its rows are valid only
// while m is reachable, so follow their last use with runtime.KeepAlive(m).
func (m *Mapped[T]) Dense() *matrix.Dense[T] { return m.dense }
