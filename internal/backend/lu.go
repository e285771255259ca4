package backend

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// FactorLU replaces A with the L and U of A = P·L·U, by elimination with partial pivoting, as
// LAPACK's getrf does. Step i swapped rows i and pivots[i], of which there are min(rows, cols).
//
// While the other workers update the trailing columns, one factors the next panel.
func FactorLU(ctx context.Context, a Mat[float64], pivots []int) error {
	k, width := len(pivots), 72
	if k < 400 {
		width = 24
	}
	factorPanel := func(lo int) {
		hi := min(k, lo+width)
		luOfPanel(a.Slice(lo, a.Rows, lo, hi), pivots[lo:hi])
	}
	factorPanel(0)
	for lo := 0; lo < k; lo += width {
		hi := min(k, lo+width)
		next, workEach := min(k, hi+width), (a.Rows-lo)*width
		update := func(j0, j1 int) error {
			swapRows(a.Slice(lo, a.Rows, j0, j1), pivots[lo:hi])
			u := a.Slice(lo, hi, j0, j1)
			if err := (Triangular[float64]{A: a.Slice(lo, hi, lo, hi), Unit: true}).apply(ctx, true, u); err != nil {
				return err
			}
			return serialProduct(ctx, false, false, -1, a.Slice(hi, a.Rows, lo, hi), u, 1, a.Slice(hi, a.Rows, j0, j1))
		}
		strip, threads := max(1, stripSize(ctx, a.Cols-next, workEach)), ctx
		if (a.Cols-hi)*workEach < smallProduct {
			threads = parallel.WithSplit(ctx, 1)
		}
		strips := (a.Cols - next + strip - 1) / strip
		err := parallel.For(threads, strips+2, func(_, task int) (err error) {
			switch {
			case task > strips:
				swapRows(a.Slice(lo, a.Rows, 0, lo), pivots[lo:hi])
			case task > 0:
				return update(next+(task-1)*strip, min(a.Cols, next+task*strip))
			case hi < k:
				err = update(hi, next)
				factorPanel(hi)
			}
			return err
		})
		if err != nil {
			return err
		}
		for i := lo; i < hi; i++ {
			pivots[i] += lo
		}
	}
	return nil
}

// luOfPanel factors a tall panel one column at a time, in a transposed copy.
func luOfPanel(panel Mat[float64], pivots []int) {
	columns, loan := borrowMat[float64](panel.Cols+1, panel.Rows)
	defer scratchPool.Put(loan)
	weights := columns.Row(panel.Cols)
	columns = columns.Slice(0, panel.Cols, 0, panel.Rows)
	Transpose(columns, panel)
	for j := range pivots {
		column := columns.Row(j)
		for i := range j {
			weights[i] = -column[i]
			vec.Axpy(column[i+1:j], weights[i], columns.Row(i)[i+1:j])
		}
		rest := column[j:]
		addRows(rest, weights[:j], columns.Slice(0, j, j, columns.Cols))
		largest := vec.MaxAbs(rest)
		p := j + max(0, slices.IndexFunc(rest, func(v float64) bool { return math.Abs(v) == largest }))
		pivots[j] = p
		for at := 0; at < len(columns.Data); at += columns.Stride {
			columns.Data[at+j], columns.Data[at+p] = columns.Data[at+p], columns.Data[at+j]
		}
		if pivot := rest[0]; math.Abs(pivot) >= 0x1p-1022 {
			vec.Scale(rest[1:], 1/pivot, rest[1:])
		} else if pivot != 0 { // its reciprocal would overflow
			for i := 1; i < len(rest); i++ {
				rest[i] /= pivot
			}
		}
	}
	Transpose(panel, columns)
}

// swapRows swaps each row i with row pivots[i], in order.
func swapRows(a Mat[float64], pivots []int) {
	if a.Cols == 0 {
		return
	}
	held, loan := borrow[float64](a.Cols)
	defer scratchPool.Put(loan)
	for i, p := range pivots {
		if p != i {
			copy(held, a.Row(i))
			copy(a.Row(i), a.Row(p))
			copy(a.Row(p), held)
		}
	}
}
