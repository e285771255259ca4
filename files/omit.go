package files

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func (in *Input) noticeIncomplete(rows int) {
	if rows > 0 {
		in.notice("%s with missing values left out", countOf(rows, "row"))
	}
}

// incompleteRows returns the rows of x that hold NaN.
func incompleteRows[T matrix.Float](ctx context.Context, x matrix.Source[T]) (rows []int, err error) {
	var row []T
	err = x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, cols := block.Dims()
		for i := range n {
			var values []T
			if csr, ok := block.(*sparse.CSR[T]); ok {
				_, values = csr.Row(i)
			} else {
				values = resize(&row, cols)
				block.CopyRow(values, i)
			}
			if slices.ContainsFunc(values, func(v T) bool { return math.IsNaN(float64(v)) }) {
				rows = append(rows, first+i)
			}
		}
		return ctx.Err()
	})
	return rows, err
}

// omit removes the given rows, which are in order, from a matrix that has been read.
func omit[T matrix.Float](in *Input, s *Stream[T], rows []int) error {
	n, cols := s.X.Dims()
	switch len(rows) {
	case 0:
		return nil
	case n:
		return because(matrix.ErrShape, "every row has a missing value; fill the gaps with {Missing}, or leave out the emptiest columns with {Drop}")
	}
	in.omitted = rows
	if s.IDs != nil {
		for _, i := range rows {
			in.omittedIDs = append(in.omittedIDs, s.IDs[i])
		}
	}
	s.IDs, s.Labels = without(s.IDs, rows, 1), without(s.Labels, rows, 1)
	for k, field := range s.Fields {
		s.Fields[k].Values = without(field.Values, rows, 1)
	}
	switch x := s.X.(type) {
	case *matrix.Dense[T]:
		data, _ := x.Data()
		s.X = matrix.View(n-len(rows), cols, cols, without(data[:n*cols], rows, cols))
	case *sparse.CSR[T]:
		s.X = x.SelectRows(otherRows(0, n, rows))
	default:
		s.X = filtered[T]{x, rows}
	}
	return nil
}

// without removes in place the given rows of width elements each.
func without[E any](x []E, rows []int, width int) []E {
	if len(x) == 0 || len(rows) == 0 {
		return x
	}
	kept := x[:rows[0]*width]
	for k, i := range rows {
		end := len(x)
		if k+1 < len(rows) {
			end = rows[k+1] * width
		}
		kept = append(kept, x[(i+1)*width:end]...)
	}
	return kept
}

// otherRows returns those of the n rows from first on that are not omitted, counted from first.
func otherRows(first, n int, omitted []int) (kept []int) {
	for i := range n {
		if _, found := slices.BinarySearch(omitted, first+i); !found {
			kept = append(kept, i)
		}
	}
	return kept
}

// selectRows copies the given rows of a dense or sparse matrix.
func selectRows[T matrix.Float](x matrix.Matrix[T], rows []int) matrix.Matrix[T] {
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.SelectRows(rows)
	}
	dense, _ := x.(*matrix.Dense[T]) // this package makes no other kind
	return dense.SelectRows(rows)
}

// filtered is a matrix on disk without some of its rows.
type filtered[T matrix.Float] struct {
	source  matrix.Source[T]
	omitted []int
}

func (f filtered[T]) Dims() (rows, cols int) {
	rows, cols = f.source.Dims()
	return rows - len(f.omitted), cols
}

func (f filtered[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	done := 0
	return f.source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		kept := otherRows(first, n, f.omitted)
		if len(kept) == 0 {
			return nil
		}
		if done += len(kept); len(kept) < n {
			block = selectRows(block, kept)
		}
		return visit(done-len(kept), block)
	})
}
