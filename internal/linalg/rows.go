package linalg

import (
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

// The functions here reduce the rows or the columns of a block, on the calling goroutine.

// MulVector sets dst = A·x.
func MulVector[T matrix.Float](dst []T, a backend.Mat[T], x []T) {
	simd.Along(simd.Product, dst[:a.Rows], a.Data, a.Stride, x, 0, a.Cols)
}

// Distance is a way to compare two rows a and b.
type Distance int

// The distances.
const (
	SquaredEuclidean = Distance(simd.SquaredDifference)  // Σ (a - b)²
	Manhattan        = Distance(simd.AbsoluteDifference) // Σ |a - b|
	Chebyshev        = Distance(simd.LargestDifference)  // max |a - b|
)

// Distances sets dst to the distance from x to each row of A. It works on differences, so nothing cancels.
func Distances[T matrix.Float](d Distance, dst []T, a backend.Mat[T], x []T) {
	simd.Along(simd.Pairing(d), dst[:a.Rows], x, 0, a.Data, a.Stride, a.Cols)
}

// AddDeviations works down each column j of A. With d = A[i][j] - origin[j] in float64, it adds every
// d to sum[j] and d² to squares[j], and raises largest[j] to |d|. Only the sums are sure to keep a NaN.
func AddDeviations[T matrix.Float](sum, squares, largest, origin []float64, a backend.Mat[T]) {
	simd.Deviations(sum, squares, largest, origin[:a.Cols], a.Data, a.Stride, a.Rows)
}
