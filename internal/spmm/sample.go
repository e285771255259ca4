package spmm

import (
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
)

// Sample sets dst to the entries of L·Rᵀ in the cells that A stores, on the calling goroutine.
// The rows of L and R are next to each other, and padded to whole vectors.
func (a Rows[T]) Sample(dst []T, l, r backend.Mat[T]) {
	simd.Sample(dst, simd.Rows[T](a), l.Data, r.Data, r.Cols)
}
