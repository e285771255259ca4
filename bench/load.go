package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// path returns the path of the row's input.
func (r row) path() string { return cachePath("data", r.Input) }

// load returns the row's input, dense or sparse as its file is.
func load[T matrix.Float](t *trial) matrix.Matrix[T] {
	x := must(files.Load[T](t.ctx, t.path(), files.Options{})).X
	rows, cols := x.Dims()
	if t.limit(rows) == rows {
		return x
	}
	defer forgetPeak() // of the other rows
	if dense, ok := x.(*matrix.Dense[T]); ok {
		return dense.Slice(0, t.Rows, 0, cols).Clone()
	}
	offsets, indices, values := x.RowRange(0, t.Rows).(*sparse.CSR[T]).Raw()
	end := offsets[t.Rows]
	return must(sparse.New(t.Rows, cols, slices.Clone(offsets), slices.Clone(indices[:end]), slices.Clone(values[:end])))
}

func loadDense[T matrix.Float](t *trial) *matrix.Dense[T] { return load[T](t).(*matrix.Dense[T]) }

// lines returns the documents of a text input.
func (t *trial) lines() []string {
	lines := strings.Split(strings.TrimSuffix(string(must(os.ReadFile(t.path()))), "\n"), "\n")
	return lines[:t.limit(len(lines))]
}

// labels returns the classes of the input's rows.
func (t *trial) labels() []int {
	path := strings.TrimSuffix(t.path(), filepath.Ext(t.Input)) + "-labels.npy"
	column := must(files.Load[float64](t.ctx, path, files.Options{})).X.(*matrix.Dense[float64]).Col(0)
	return convert[int](column[:t.limit(len(column))])
}

func (t *trial) limit(rows int) int {
	if t.Rows > 0 {
		return min(rows, t.Rows)
	}
	return rows
}
