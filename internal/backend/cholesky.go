package backend

import (
	"context"
	"errors"
	"math"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// FactorCholesky replaces the upper triangle of a symmetric matrix with the R of A = RᵀR, and does not
// touch the lower. It reports whether A was positive definite, which one that holds NaN is not.
func FactorCholesky[T Float](ctx context.Context, a Mat[T]) (definite bool, err error) {
	const width = 48
	if a.Rows <= width {
		return choleskyByRows(a), ctx.Err()
	}
	err = blocked{
		n: a.Rows, factored: a.Rows, width: width * min(2, 1+a.Rows/500), work: a.Rows * a.Rows * a.Rows / 6,
		factor: func(lo, hi int) error {
			above, diagonal := a.Slice(0, lo, lo, hi), a.Slice(lo, hi, lo, hi)
			if err := UpdateTriangle(parallel.WithSplit(ctx, 1), true, true, -1, above, above, 1, diagonal); err != nil {
				return err
			}
			if !choleskyByRows(diagonal) {
				return errNotDefinite
			}
			return nil
		},
		update: func(lo, hi, from, to int) error {
			rows := a.Slice(lo, hi, from, to)
			if err := serialProduct(ctx, true, false, -1, a.Slice(0, lo, lo, hi), a.Slice(0, lo, from, to), 1, rows); err != nil {
				return err
			}
			return Triangular[T]{A: a.Slice(lo, hi, lo, hi), Upper: true, Trans: true}.apply(ctx, true, rows)
		},
	}.run(ctx)
	if errors.Is(err, errNotDefinite) {
		return false, nil
	}
	return err == nil, err
}

var errNotDefinite = errors.New("not positive definite")

func choleskyByRows[T Float](a Mat[T]) (definite bool) {
	column, loan := borrow[T](a.Rows)
	defer scratchPool.Put(loan)
	for i := range a.Rows {
		for above := range i {
			column[above] = -a.Data[above*a.Stride+i]
		}
		row := a.Row(i)[i:]
		addRows(row, column[:i], a.Slice(0, i, i, a.Cols))
		if !(row[0] > 0) {
			return false
		}
		row[0] = T(math.Sqrt(float64(row[0])))
		vec.Scale(row[1:], 1/row[0], row[1:])
	}
	return true
}
