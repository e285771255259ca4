package simd

import (
	"encoding/binary"
	"slices"
)

// Coded is a run of sparse rows at four bytes for each entry, little-endian: the
// low Shift bits are its column, and the rest a code for its value.
type Coded struct {
	Entries []byte
	Shift   uint
	Ends    []int64   // of each row among the entries; they must ascend to their number
	Norms   []float64 // of each row
}

// Weigh sets each entry's column, and its value to T(byCode[code]·byColumn[column])
// over the row's norm. A code past the end of byCode stands for the last. It reports
// whether all the columns are in byColumn.
func Weigh[T Float](columns []uint32, values []T, a Coded, byCode, byColumn []float64) bool {
	if split(len(a.Entries)/4, 1) > 0 {
		return weighInPieces(columns, values, a, byCode, byColumn)
	}
	rows, n := len(a.Ends), int64(len(a.Entries)/4)
	columns, values, a.Norms = columns[:n], values[:n], a.Norms[:rows]
	_, _ = byCode[0], byColumn[0]
	for rows > 0 && (!Accelerated || a.Ends[rows-1]+4 > n) { // the assembly needs four entries after a row
		rows--
	}
	var bad uint32
	if rows > 0 {
		var scratch [8]uint32
		bad = weighAsm(columns, values, a.Entries, a.Ends[:rows], a.Norms, byCode, byColumn, scratch[:],
			uint32(a.Shift), 1<<a.Shift-1, uint32(len(byCode)-1), uint32(len(byColumn)-1))
	}
	return weighGo(columns, values, a, rows, byCode, byColumn) && bad == 0
}

// weighInPieces cuts the entries in two, through a row if need be.
func weighInPieces[T Float](columns []uint32, values []T, a Coded, byCode, byColumn []float64) bool {
	h := int64(len(a.Entries) / 8)
	row, _ := slices.BinarySearch(a.Ends, h+1)
	first := Coded{a.Entries[:4*h], a.Shift, append(a.Ends[:row:row], h), a.Norms}
	second := Coded{a.Entries[4*h:], a.Shift, slices.Clone(a.Ends[row:]), a.Norms[row:]}
	for i := range second.Ends {
		second.Ends[i] -= h
	}
	return Weigh(columns, values, first, byCode, byColumn) && Weigh(columns[h:], values[h:], second, byCode, byColumn)
}

// weighGo does the rows from first on.
func weighGo[T Float](columns []uint32, values []T, a Coded, first int, byCode, byColumn []float64) bool {
	var e int64
	if first > 0 {
		e = a.Ends[first-1]
	}
	mask := uint32(1)<<a.Shift - 1
	for i := first; i < len(a.Ends); i++ {
		for end, norm := a.Ends[i], a.Norms[i]; e < end; e++ {
			entry := binary.LittleEndian.Uint32(a.Entries[4*e:])
			column, code := entry&mask, min(int(entry>>a.Shift), len(byCode)-1)
			if int(column) >= len(byColumn) {
				return false
			}
			columns[e], values[e] = column, T(float64(T(byCode[code]*byColumn[column]))/norm)
		}
	}
	return true
}
