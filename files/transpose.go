package files

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// transpose makes the file's columns the rows. Its rows' ids then name the features,
// and are matched to a model's names.
func transpose[T matrix.Float](ctx context.Context, in *Input, room room, s *Stream[T]) (err error) {
	if len(in.opts.Match) > 0 && s.IDs != nil {
		if err := matchRows(in, s); err != nil {
			return err
		}
	}
	s.Names, in.idColumn = Names{Columns: s.IDs, IDs: s.Columns}, ""
	in.omittedFeatures, in.omitted, in.omittedIDs = in.omitted, nil, nil
	switch x := s.X.(type) {
	case *matrix.Dense[T]:
		s.X = x.Transpose()
	case *sparse.CSR[T]:
		s.X, err = x.Transpose(ctx)
	default:
		s.X, err = transposeOnDisk(ctx, in, room, x)
	}
	return err
}

func matchRows[T matrix.Float](in *Input, s *Stream[T]) error {
	names := &layout{sample: &sample{names: s.IDs}, columns: make([]column, len(s.IDs))}
	rows, err := names.match(in.opts.Match)
	if err != nil {
		return err
	}
	held, inMemory := s.X.(matrix.Matrix[T])
	same := len(rows) == len(s.IDs)
	for k, i := range rows {
		same = same && k == i
	}
	switch {
	case same:
	case !inMemory:
		return because(matrix.ErrTooLarge, "its rows are not the model's columns in their order, and it is too large to reorder in memory")
	default:
		s.X, s.IDs, in.layout = selectRows(held, rows), in.opts.Match, nil
	}
	return nil
}

// transposeOnDisk sorts sparse entries by column. Dense rows, one after another, are
// already the transpose in column-major order.
func transposeOnDisk[T matrix.Float](ctx context.Context, in *Input, room room, x matrix.Source[T]) (matrix.Source[T], error) {
	rows, cols := x.Dims()
	var entries *sorter[T]
	var t triplets[T]
	values := in.newSpool()
	if err := npy.WriteHeader(values, 0, npy.TypeOf[T](), rows, cols); err != nil {
		return nil, err
	}
	err := matrix.Chunks(x, piece).Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		csr, isSparse := block.(*sparse.CSR[T])
		if !isSparse {
			return npy.WriteRows(ctx, values, block)
		}
		if entries == nil {
			entries = newSorter[T](in, room, cols, rows, 0)
		}
		for i := range csr.Rows() {
			indices, rowValues := csr.Row(i)
			for e, j := range indices {
				t.add(j, uint32(first+i), rowValues[e])
			}
			if len(t.values) >= piece || i == csr.Rows()-1 {
				if err := entries.add(&t); err != nil {
					return err
				}
				t.clear()
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if entries != nil {
		return entries.finish(ctx)
	}
	file, size := values.contents()
	a, err := npy.Open(file, 0, size)
	if err != nil {
		return nil, err
	}
	a.Shape, a.Fortran = []int{cols, rows}, true
	return readDense[T](ctx, in, room, a)
}
