package linalg

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// SVD returns the thin decomposition A = U·diag(values)·Vᵀ, by LAPACK. It destroys A.
func SVD[T matrix.Float](ctx context.Context, a *matrix.Dense[T]) (u *matrix.Dense[T], values []float64, v *matrix.Dense[T], err error) {
	left, s, vt, err := backend.SVD(ctx, Raw(a))
	if err != nil {
		return nil, nil, nil, err
	}
	return FromRaw(left), Vector[float64](s), FromRaw(vt).Transpose(), nil
}

// TallSVD is [SVD] for a tall, thin A, at the speed of matrix products. U replaces
// A, and only the k leading triplets are returned.
func TallSVD[T matrix.Float](ctx context.Context, a *matrix.Dense[T], k int) (u *matrix.Dense[T], values []float64, v *matrix.Dense[float64], err error) {
	r, pending, err := DeferredQR(ctx, a)
	if err != nil {
		return nil, nil, nil, err
	}
	left, values, v, err := SVD(ctx, r)
	if err != nil {
		return nil, nil, nil, err
	}
	u, err = Rotate(ctx, a, Small(pending, Columns(left, 0, k)))
	return u, values[:k], Columns(v, 0, k), err
}

// RightSVD returns all singular values of src and its right singular vectors,
// backward stably. It leaves src as it is. Tall data is reduced by [Triangle]
// first, so memory does not grow with its rows.
func RightSVD[T matrix.Float](ctx context.Context, src matrix.Source[T]) (values []float64, v *matrix.Dense[T], err error) {
	reduce := matrix.Collect[T]
	if rows, cols := src.Dims(); rows >= 2*cols {
		reduce = Triangle[T]
	}
	a, err := reduce(ctx, src)
	if err != nil {
		return nil, nil, err
	}
	if a.Cols() >= 2*a.Rows() {
		return wideSVD(ctx, a)
	}
	_, values, v, err = SVD(ctx, a)
	return values, v, err
}

// wideSVD is RightSVD through A = L·Q. It destroys A.
func wideSVD[T matrix.Float](ctx context.Context, a *matrix.Dense[T]) ([]float64, *matrix.Dense[T], error) {
	l, err := backend.LQ(ctx, Raw(a), true)
	if err != nil {
		return nil, nil, err
	}
	_, values, v, err := SVD(ctx, FromRaw(l))
	if err != nil {
		return nil, nil, err
	}
	v, err = MulTrans(ctx, a, v)
	return values, v, err
}

// Triangle returns the square R of src = Q·R, by Householder QR in one pass.
// Each worker folds its rows into a triangle of its own (Demmel et al.,
// "Communication-optimal parallel and sequential QR and LU factorizations", 2012).
func Triangle[T matrix.Float](ctx context.Context, src matrix.Source[T]) (*matrix.Dense[T], error) {
	rows, cols := src.Dims()
	stacks := make([]*stack[T], min(parallel.Parts(ctx, rows, cols*cols/8), max(1, rows/(2*cols))))
	share := (rows + len(stacks) - 1) / len(stacks)
	height := cols + min(share, max(6*cols, 1<<16/cols))
	if err := matrix.CheckSize[T](len(stacks)*height, cols); err != nil {
		return nil, err
	}
	for i := range stacks {
		stacks[i] = &stack[T]{columns: backend.NewMat[T](cols, height|8), tile: backend.NewMat[T](32, cols)}
	}
	inner := ctx
	if len(stacks) > 1 {
		inner = parallel.WithLimit(ctx, 1)
	}
	err := src.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		return parallel.For(ctx, len(stacks), func(_, part int) error {
			return stacks[part].push(inner, block.RowRange(parallel.Part(n, len(stacks), part)))
		})
	})
	if err == nil {
		err = parallel.For(ctx, len(stacks), func(_, part int) error { return stacks[part].fold(inner) })
	}
	for _, other := range stacks[1:] {
		if err == nil {
			err = stacks[0].push(ctx, other.triangle())
		}
	}
	if err == nil {
		err = stacks[0].fold(ctx)
	}
	return stacks[0].triangle(), err
}

// stack holds a triangle and the rows added since, transposed as LAPACK wants them.
type stack[T matrix.Float] struct {
	columns backend.Mat[T]
	tile    backend.Mat[T]
	height  int
	pending bool // rows were added since the last fold
}

func (s *stack[T]) push(ctx context.Context, block matrix.Matrix[T]) error {
	rows, cols := block.Dims()
	for lo := 0; lo < rows; {
		if s.height == s.columns.Cols {
			if err := s.fold(ctx); err != nil {
				return err
			}
		}
		n := min(rows-lo, s.tile.Rows, s.columns.Cols-s.height)
		for i := range n {
			block.CopyRow(s.tile.Row(i), lo+i)
		}
		backend.Transpose(s.columns.Slice(0, cols, s.height, s.height+n), s.tile.Slice(0, n, 0, cols))
		lo, s.height, s.pending = lo+n, s.height+n, true
	}
	return nil
}

func (s *stack[T]) fold(ctx context.Context) error {
	if !s.pending {
		return nil
	}
	cols := s.columns.Rows
	l, err := backend.LQ(ctx, s.columns.Slice(0, cols, 0, s.height), false)
	if err != nil {
		return err
	}
	backend.Copy(s.columns.Slice(0, cols, 0, l.Cols), l)
	s.height, s.pending = l.Cols, false
	return nil
}

func (s *stack[T]) triangle() *matrix.Dense[T] {
	cols := s.columns.Rows
	return FromRaw(s.columns.Slice(0, cols, 0, cols)).Transpose()
}
