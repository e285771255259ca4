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

// DistanceTable finds [Distances] from a few short rows to many others at once.
type DistanceTable[T matrix.Float] struct {
	panels backend.Mat[T] // of the few rows, transposed and padded, one below another
	Width  int            // their number with that padding
}

// NewDistanceTable copies the few rows.
func NewDistanceTable[T matrix.Float](few backend.Mat[T]) DistanceTable[T] {
	width := simd.PanelWidth[T]()
	count := (few.Rows + width - 1) / width
	panels := backend.NewMat[T](count*few.Cols, width)
	for p := range count {
		rows := few.Slice(p*width, min(few.Rows, (p+1)*width), 0, few.Cols)
		backend.Transpose(panels.Slice(p*few.Cols, (p+1)*few.Cols, 0, rows.Rows), rows)
	}
	return DistanceTable[T]{panels, count * width}
}

// Fill sets row i of dst, which has Width columns, to the distances of row i of A.
func (t DistanceTable[T]) Fill(d Distance, dst, a backend.Mat[T]) {
	width := t.panels.Cols
	block := simd.Block[T]{
		Pairing: simd.Pairing(d), Rows: a.Rows, Depth: a.Cols, A: a.Data, ARow: a.Stride, ACol: 1,
		B: simd.Strided[T]{Data: t.panels.Data, Stride: width}, Width: width, Panels: t.Width / width, PanelStep: a.Cols * width,
	}
	block.Into(simd.Strided[T]{Data: dst.Data, Stride: dst.Stride}, simd.Strided[T]{}, 1)
}

// AddDeviations works down each column j of A. With d = A[i][j] - origin[j] in float64, it adds every
// d to sum[j] and d² to squares[j], and raises largest[j] to |d|. Only the sums are sure to keep a NaN.
func AddDeviations[T matrix.Float](sum, squares, largest, origin []float64, a backend.Mat[T]) {
	simd.Deviations(sum, squares, largest, origin[:a.Cols], a.Data, a.Stride, a.Rows)
}
