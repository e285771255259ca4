package vec

import "github.com/lowrank-go/lowrank/internal/simd"

// RowLengths sets lengths[i] to the Euclidean length of values[offsets[i]:offsets[i+1]].
// A row gets the same bits wherever it lies.
func RowLengths[T Float](lengths []float64, values []T, offsets []int64) {
	simd.RowLengths(lengths, values, offsets)
}

// DivideRows divides each of those rows by its length, in float64.
func DivideRows[T Float](values []T, offsets []int64, lengths []float64) {
	simd.DivideRows(values, offsets, lengths)
}

// CodedRows is a run of sparse rows whose entries are a column and a code for the value.
type CodedRows = simd.Coded

// DecodeRows sets each entry's column, and its value to byCode[code]·byColumn[column]
// over the row's norm. It reports whether all the columns are in byColumn.
func DecodeRows[T Float](columns []uint32, values []T, rows CodedRows, byCode, byColumn []float64) bool {
	return simd.Weigh(columns, values, rows, byCode, byColumn)
}

// Standardize sets y to (x - shift)·factor, computed in float64, over the length of x.
// y may be x. It reports whether all of x was finite.
func Standardize[T Float](y, x []T, shift, factor []float64) (finite bool) {
	return simd.Standardize(y, x, shift, factor)
}

// AddRows adds (x - shift)·W to y, for a row-major W with the given stride. shift may be nil.
func AddRows[T Float](y, x, shift, w []T, stride int) {
	simd.AddRows(y, x, shift, simd.Strided[T]{Data: w, Stride: stride})
}
