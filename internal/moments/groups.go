package moments

import (
	"context"
	"errors"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// ByGroup is [Of] for each group of rows, in one pass. codes holds each row's group.
func ByGroup[T matrix.Float](ctx context.Context, src matrix.Source[T], codes []int, groups int) ([]*Stats, error) {
	_, cols := src.Dims()
	if err := matrix.CheckSize[float64](8*groups, cols); err != nil {
		return nil, err
	}
	stats, members := make([]*Stats, groups), make([][]int, groups)
	for g := range stats {
		stats[g] = New(cols)
	}
	err := visit(ctx, src, func(first int, block matrix.Matrix[T]) error {
		rows, _ := block.Dims()
		for i, g := range codes[first : first+rows] {
			members[g] = append(members[g], i)
		}
		err := parallel.Ranges(ctx, groups, parallel.Grain(rows*cols/groups), func(_, lo, hi int) error {
			for g := lo; g < hi; g++ {
				if err := addRows(ctx, stats[g], block, members[g]); err != nil {
					return err
				}
				members[g] = members[g][:0]
			}
			return nil
		})
		if _, ok := errors.AsType[*matrix.CellError](err); ok {
			_, err = block.MaxAbs(ctx) // finds the cell again, by its row in the block
		}
		return err
	})
	return stats, err
}

// addRows gathers the given rows of a block, a few at a time, and adds them to s.
func addRows[T matrix.Float](ctx context.Context, s *Stats, block matrix.Matrix[T], rows []int) error {
	cols := len(s.Columns)
	if csr, ok := block.(*sparse.CSR[T]); ok {
		return addBlock(ctx, s, csr.SelectRows(rows), false)
	}
	height := min(runRows, max(64, 1<<17/cols))
	tile := matrix.New[T](min(len(rows), height), cols)
	for some := range slices.Chunk(rows, height) {
		for to, from := range some {
			block.CopyRow(tile.Row(to), from)
		}
		if err := addDense(ctx, s, linalg.Raw(tile), 0, len(some), false); err != nil {
			return err
		}
	}
	return nil
}
