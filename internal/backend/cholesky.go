package backend

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/vec"
)

// FactorCholesky replaces the upper triangle of a symmetric matrix with the R of A = RᵀR, and does not
// touch the lower. It reports whether A was positive definite, which one that holds NaN is not.
func FactorCholesky[T Float](ctx context.Context, a Mat[T]) (definite bool, err error) {
	const unblockedUpTo, block = 48, 192
	n := a.Rows
	if err := ctx.Err(); err != nil {
		return false, err
	}
	if n <= unblockedUpTo {
		return choleskyByRows(a), nil
	}
	width := block
	if n <= 2*block {
		width = unblockedUpTo
	}
	for lo := 0; lo < n; lo += width {
		hi := min(n, lo+width)
		diagonal, right := a.Slice(lo, hi, lo, hi), a.Slice(lo, hi, hi, n)
		if definite, err := FactorCholesky(ctx, diagonal); !definite {
			return false, err
		}
		if err := (Triangular[T]{A: diagonal, Upper: true, Trans: true}).Solve(ctx, false, right); err != nil {
			return false, err
		}
		if err := UpdateTriangle(ctx, true, true, -1, right, right, 1, a.Slice(hi, n, hi, n)); err != nil {
			return false, err
		}
	}
	return true, nil
}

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
