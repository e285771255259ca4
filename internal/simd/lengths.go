package simd

import "math"

// RowLengths sets lengths[i] to the Euclidean length of values[offsets[i]:offsets[i+1]].
// The offsets must ascend. A row gets the same bits wherever it lies.
func RowLengths[T Float](lengths []float64, values []T, offsets []int64) {
	if h := splitRows(offsets[:len(lengths)+1], 1); h > 0 {
		RowLengths(lengths[:h], values, offsets)
		RowLengths(lengths[h:], values, offsets[h:])
		return
	}
	n := rowsWithRoom(values, offsets[:len(lengths)+1])
	if n > 0 {
		rowLengthsAsm(lengths[:n], values, offsets)
	}
	rowLengthsGo(lengths[n:], values, offsets[n:])
}

// DivideRows divides each of those rows by its length, in float64.
func DivideRows[T Float](values []T, offsets []int64, lengths []float64) {
	if h := splitRows(offsets[:len(lengths)+1], 1); h > 0 {
		DivideRows(values, offsets, lengths[:h])
		DivideRows(values, offsets[h:], lengths[h:])
		return
	}
	n := rowsWithRoom(values, offsets[:len(lengths)+1])
	if n > 0 {
		divideRowsAsm(values, offsets, lengths[:n])
	}
	divideRowsGo(values, offsets[n:], lengths[n:])
}

// rowsWithRoom returns how many rows the assembly can take. It needs four entries
// after a row, and what follows the last row may be another goroutine's. A sole row that
// is too long for one call is left to Go.
func rowsWithRoom[T Float](values []T, offsets []int64) int {
	n := len(offsets) - 1
	end := offsets[n]
	_ = values[offsets[0]:end:len(values)]
	for n > 0 && (!Accelerated || offsets[n]+4 > end || end-offsets[0] > int64(callWork)) {
		n--
	}
	return n
}

// rowLengthsGo sums in the assembly's order.
func rowLengthsGo[T Float](lengths []float64, values []T, offsets []int64) {
	square := func(v T) float64 { return float64(float64(v) * float64(v)) }
	for i := range lengths {
		var a, b, c, d float64
		row := values[offsets[i]:offsets[i+1]]
		for ; len(row) >= 4; row = row[4:] {
			a, b, c, d = a+square(row[0]), b+square(row[1]), c+square(row[2]), d+square(row[3])
		}
		var rest [4]T
		copy(rest[:], row)
		lengths[i] = math.Sqrt((a + square(rest[0]) + (c + square(rest[2]))) + (b + square(rest[1]) + d))
	}
}

func divideRowsGo[T Float](values []T, offsets []int64, lengths []float64) {
	for i, length := range lengths {
		row := values[offsets[i]:offsets[i+1]]
		for e, v := range row {
			row[e] = T(float64(v) / length)
		}
	}
}
