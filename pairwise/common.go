package pairwise

import (
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
)

const (
	commonSamples = 128
	commonShare   = 0.06    // of all pairs, from which a column is faster in a dense product
	commonPairs   = 1 << 18 // that repay looking for such columns
	maxCommon     = 1024
)

// commonColumns returns, in ascending order, the columns that many pairs of rows
// share, such as those of "the" and "of". It judges by a sample.
func commonColumns[T matrix.Float](x, y matrix.Matrix[T]) []uint32 {
	inX, inY := columnShares(x), columnShares(y)
	maps.DeleteFunc(inX, func(column uint32, share float64) bool { return share*inY[column] < commonShare })
	return slices.Sorted(maps.Keys(inX))[:min(len(inX), maxCommon)]
}

// columnShares returns the share of the rows that use each column.
func columnShares[T matrix.Float](m matrix.Matrix[T]) map[uint32]float64 {
	rows, _ := m.Dims()
	reader, shares, samples := rowReader[T]{from: m}, map[uint32]float64{}, min(rows, commonSamples)
	for i := range samples {
		columns, _ := reader.read(i * rows / samples)
		for _, column := range columns[:min(len(columns), 2*maxCommon)] {
			shares[column] += 1 / float64(samples)
		}
	}
	return shares
}

// splitRow writes a row's values in the common columns to head, and shows the
// other entries to rest, which may be nil.
func splitRow(head []float64, common, columns []uint32, values []float64, rest func(column uint32, value float64)) {
	clear(head)
	at := 0
	for e, column := range columns {
		for at < len(common) && common[at] < column {
			at++
		}
		if at < len(common) && common[at] == column {
			head[at] = values[e]
		} else if rest != nil {
			rest(column, values[e])
		}
	}
}
