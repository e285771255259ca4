package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRowLengthTwins(t *testing.T) {
	inBothPrecisions(t, rowLengthTwins[float32], rowLengthTwins[float64])
}

func rowLengthTwins[T Float](t *testing.T, rng *rand.Rand) {
	for rows := range 60 {
		offsets := []int64{rng.Int64N(3)}
		for i := range rows {
			offsets = append(offsets, offsets[i]+rng.Int64N(14))
		}
		values, lengths, want := fenced[T](rng, int(offsets[rows])+2), make([]float64, rows), make([]float64, rows)
		RowLengths(lengths, values, offsets)
		if rowLengthsGo(want, values, offsets); !slices.Equal(lengths, want) {
			t.Fatalf("%d rows: the lengths are %v, want %v", rows, lengths, want)
		}
		for i, length := range lengths {
			row := values[offsets[i]:offsets[i+1]]
			assertTwins(t, []T{T(length)}, []T{T(math.Sqrt(float64(Dot(row, row))))}, len(row))
		}
		divided := slices.Clone(values)
		DivideRows(values, offsets, lengths)
		if divideRowsGo(divided, offsets, lengths); !slices.Equal(values, divided) {
			t.Fatalf("%d rows: the quotients are %v, want %v", rows, values, divided)
		}
	}
}
