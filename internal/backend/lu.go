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
func FactorLU(ctx context.Context, a Mat[float64], pivots []int) error {
	k := len(pivots)
	width := 24 * min(6, 1+k/500) // wider panels make better products, but are slower to factor
	err := blocked{
		n: a.Cols, factored: k, width: width, work: a.Rows * a.Cols * k / 3,
		factor: func(lo, hi int) error {
			luOfPanel(a.Slice(lo, a.Rows, lo, hi), pivots[lo:hi])
			return nil
		},
		update: func(lo, hi, from, to int) error {
			swapRows(a.Slice(lo, a.Rows, from, to), pivots[lo:hi])
			u := a.Slice(lo, hi, from, to)
			if err := (Triangular[float64]{A: a.Slice(lo, hi, lo, hi), Unit: true}).apply(ctx, true, u); err != nil {
				return err
			}
			return serialProduct(ctx, false, false, -1, a.Slice(hi, a.Rows, lo, hi), u, 1, a.Slice(hi, a.Rows, from, to))
		},
	}.run(ctx)
	if err != nil {
		return err
	}
	// The columns of L have yet to follow the swaps of the later panels.
	err = parallel.Each(ctx, k, k/2, func(from, to int) {
		for lo := (from/width + 1) * width; lo < k; lo += width {
			swapRows(a.Slice(lo, a.Rows, from, min(to, lo)), pivots[lo:min(k, lo+width)])
		}
	})
	for i := range pivots {
		pivots[i] += i / width * width
	}
	return err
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
			if i+1 < j {
				vec.Axpy(column[i+1:j], weights[i], columns.Data[i*columns.Stride:][i+1:j])
			}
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
