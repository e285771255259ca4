package linalg

import (
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// ColumnSums returns the sum of the rows of m, in float64. Long runs of rows are
// added pairwise, so the error grows only with the logarithm of their number.
func ColumnSums[T matrix.Float](m *matrix.Dense[T]) []float64 {
	const longestRun = 1024
	rows, cols := m.Dims()
	if rows > longestRun {
		sums := ColumnSums(m.Slice(0, rows/2, 0, cols))
		vec.Axpy(sums, 1, ColumnSums(m.Slice(rows/2, rows, 0, cols)))
		return sums
	}
	sums, row := make([]float64, cols), make([]float64, cols)
	for i := range rows {
		vec.Convert(row, m.Row(i))
		vec.Axpy(sums, 1, row)
	}
	return sums
}

// ColumnMeans returns the mean of the rows of m, in float64.
func ColumnMeans[T matrix.Float](m *matrix.Dense[T]) []float64 {
	means := ColumnSums(m)
	for j := range means {
		means[j] /= float64(m.Rows())
	}
	return means
}
