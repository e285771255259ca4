package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"unsafe"

	"codeberg.org/sbinet/npyio/npy"
	"codeberg.org/sbinet/npyio/npz"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// load returns the row's input, dense or sparse as its file is.
func load[T matrix.Float](t *trial) matrix.Matrix[T] {
	if filepath.Ext(t.Input) == ".npz" {
		return loadCSR[T](t)
	}
	return loadDense[T](t)
}

func loadDense[T matrix.Float](t *trial) *matrix.Dense[T] {
	x := must(readDense[float64](t.ctx, t.path()))
	if same, ok := any(x).(*matrix.Dense[T]); ok && t.Rows == 0 {
		return same
	}
	return matrix.Convert[T](x.Slice(0, t.limit(x.Rows()), 0, x.Cols()))
}

func loadCSR[T matrix.Float](t *trial) *sparse.CSR[T] {
	archive := must(npz.Open(t.path()))
	defer archive.Close()
	shape := entry[int64](archive, "shape")
	x := must(sparse.New(int(shape[0]), int(shape[1]), convert[int64](entry[int32](archive, "indptr")),
		convert[uint32](entry[int32](archive, "indices")), convert[T](entry[float64](archive, "data"))))
	return x.Slice(0, t.limit(x.Rows()))
}

func entry[V any](archive *npz.Reader, name string) []V {
	_, values := readArray[V](must(archive.Open(name + ".npy")))
	return values
}

func readArray[V any](r io.Reader) ([]int, []V) {
	r = bufio.NewReader(r)
	shape, n := must(npy.NewReader(r)).Header.Descr.Shape, 1
	for _, size := range shape {
		n *= size
	}
	values := make([]V, n)
	must(io.ReadFull(r, unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), n*int(unsafe.Sizeof(values[0])))))
	return shape, values
}

func readDense[T matrix.Float](_ context.Context, path string) (*matrix.Dense[T], error) {
	shape, values := readArray[T](must(os.Open(path)))
	return matrix.FromSlice(shape[0], shape[1], values)
}
