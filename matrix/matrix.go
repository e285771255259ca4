// Package matrix holds the dense matrix, the interfaces through which every
// method sees its data, and the errors that the whole module returns.
//
// Samples are rows. The three interfaces ask for more and more:
//
//   - An [Operator] can only be multiplied. That is all a solver needs.
//   - A [Source] yields its rows in blocks, so it may be larger than memory.
//   - A [Matrix] is both, and in memory: a [Dense] or a sparse.CSR.
package matrix

import (
	"context"
)

// Float is the element type of every matrix: float32 or float64.
type Float interface{ float32 | float64 }

// Operator is a linear map A, known by its products with blocks of column vectors.
// A product overwrites dst, which must not share memory with b.
type Operator[T Float] interface {
	Dims() (rows, cols int)
	// Mul sets dst = A·b.
	Mul(ctx context.Context, dst, b *Dense[T]) error
	// MulTrans sets dst = Aᵀ·b.
	MulTrans(ctx context.Context, dst, b *Dense[T]) error
}

// Source is rows that can be read in blocks, any number of times.
type Source[T Float] interface {
	Dims() (rows, cols int)
	// Blocks calls visit on consecutive blocks of rows, one at a time and in order,
	// and stops at the first error. first is the index of the block's first row.
	// A block is valid only during its visit.
	Blocks(ctx context.Context, visit func(first int, block Matrix[T]) error) error
}

// Matrix is a matrix in memory. As a Source it is a single block.
type Matrix[T Float] interface {
	Operator[T]
	Source[T]
	// RowRange returns a view of rows lo to hi-1.
	RowRange(lo, hi int) Matrix[T]
	// CopyRow writes all of row i, zeros too, to dst.
	CopyRow(dst []T, i int)
	// MaxAbs returns the largest magnitude among the entries. On NaN or an
	// infinity it returns a [*CellError] that wraps [ErrNotFinite].
	MaxAbs(ctx context.Context) (float64, error)
}
