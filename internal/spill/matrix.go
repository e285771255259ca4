package spill

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/pipe"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Matrix is a [matrix.Source] on disk. It yields the blocks that were appended,
// each dense or sparse as it was, and holds two in memory while it is read.
type Matrix[T matrix.Float] struct {
	records    *Records
	blocks     []blockShape
	rows, cols int
	firstCol   int
	nnz        int
}

type blockShape struct {
	first, rows int
	entries     int
	sparse      bool
}

// NewMatrix returns a matrix of no rows in a file made by [Create].
func NewMatrix[T matrix.Float](dir string, cols int) (*Matrix[T], error) {
	records, err := NewRecords(dir)
	if err != nil {
		return nil, err
	}
	return &Matrix[T]{records: records, cols: cols}, nil
}

// Append adds the rows of block.
func (m *Matrix[T]) Append(ctx context.Context, block matrix.Matrix[T]) error {
	rows, cols := block.Dims()
	if cols != m.cols {
		return fmt.Errorf("spill: %w: a block has %d columns, want %d", matrix.ErrShape, cols, m.cols)
	}
	var parts [][]byte
	shape := blockShape{first: m.rows, rows: rows}
	if csr, ok := block.(*sparse.CSR[T]); ok {
		offsets, indices, values := csr.Raw()
		shape.sparse, shape.entries = true, len(values)
		parts = [][]byte{npy.View[byte](offsets), npy.View[byte](values), npy.View[byte](indices)} // widest first, for alignment
	} else {
		dense, ok := block.(*matrix.Dense[T])
		if !ok || linalg.Raw(dense).Stride != cols {
			var err error
			if dense, err = matrix.Collect(ctx, block); err != nil {
				return err
			}
		}
		shape.entries = rows * cols
		parts = [][]byte{npy.View[byte](linalg.Raw(dense).Data[:shape.entries])}
	}
	if err := m.records.Append(parts...); err != nil {
		return err
	}
	m.blocks, m.rows, m.nnz = append(m.blocks, shape), m.rows+rows, m.nnz+shape.entries
	return nil
}

// Crop narrows a matrix of sparse blocks to columns lo to hi-1, which must hold
// all its entries. It is for a width that is known only after the last Append.
func (m *Matrix[T]) Crop(lo, hi int) { m.firstCol, m.cols = m.firstCol+lo, hi-lo }

// Dims returns the numbers of rows and columns.
func (m *Matrix[T]) Dims() (rows, cols int) { return m.rows, m.cols }

// NNZ returns the number of stored entries.
func (m *Matrix[T]) NNZ() int { return m.nnz }

// Blocks implements [matrix.Source].
func (m *Matrix[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	type loaded struct {
		record []byte
		block  matrix.Matrix[T]
	}
	return pipe.Ahead(ctx, len(m.blocks), func(i int, item *loaded) (err error) {
		if err = m.records.read(i, &item.record); err == nil {
			item.block, err = m.view(m.blocks[i], item.record)
		}
		return err
	}, func(i int, item *loaded) error { return visit(m.blocks[i].first, item.block) })
}

func (m *Matrix[T]) view(shape blockShape, record []byte) (matrix.Matrix[T], error) {
	if !shape.sparse {
		return matrix.FromSlice(shape.rows, m.cols, npy.View[T](record))
	}
	valuesAt, indicesAt := 8*(shape.rows+1), len(record)-4*shape.entries
	indices := npy.View[uint32](record[indicesAt:])
	if m.firstCol != 0 {
		for e := range indices {
			indices[e] -= uint32(m.firstCol)
		}
	}
	return sparse.New(shape.rows, m.cols, npy.View[int64](record[:valuesAt]), indices, npy.View[T](record[valuesAt:indicesAt]))
}

// Close frees the matrix's room on disk.
func (m *Matrix[T]) Close() error { return m.records.Close() }
