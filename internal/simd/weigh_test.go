package simd

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestWeighTwins(t *testing.T) { inBothPrecisions(t, weighTwins[float32], weighTwins[float64]) }

func weighTwins[T Float](t *testing.T, rng *rand.Rand) {
	byCode, byColumn := fenced[float64](rng, 5), fenced[float64](rng, 30)
	for rows := range 60 {
		a := Coded{Shift: 5 + rng.UintN(25), Norms: fenced[float64](rng, rows)}
		for range rows {
			for range rng.IntN(11) {
				a.Entries = binary.LittleEndian.AppendUint32(a.Entries, rng.Uint32N(7)<<a.Shift|rng.Uint32N(30))
			}
			a.Ends = append(a.Ends, int64(len(a.Entries)/4))
		}
		n := len(a.Entries) / 4
		columns, values, wantColumns, wantValues := make([]uint32, n+4), make([]T, n+4), make([]uint32, n+4), make([]T, n+4)
		if !Weigh(columns, values, a, byCode, byColumn) || !weighGo(wantColumns, wantValues, a, 0, byCode, byColumn) ||
			!slices.Equal(columns, wantColumns) || !slices.Equal(values, wantValues) {
			t.Fatalf("%d rows: got %v, %v; want %v, %v", rows, columns, values, wantColumns, wantValues)
		}
		if n > 0 {
			if a.Entries[4*rng.IntN(n)] |= 31; Weigh(columns, values, a, byCode, byColumn) {
				t.Fatalf("%d rows: column 31 of 30 passed", rows)
			}
		}
	}
}
