package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAddRowsTwins(t *testing.T) {
	inBothPrecisions(t, addRowsTwins[float32], addRowsTwins[float64])
}

func addRowsTwins[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 140 {
		rows, cols := 1+rng.IntN(300), 1+trial/2
		x, shift, got := fenced[T](rng, rows), fenced[T](rng, trial%2*rows), fenced[T](rng, cols)
		clear(x[:rng.IntN(rows)])
		w, want := Strided[T]{fenced[T](rng, (rows-1)*(cols+1)+cols), cols + 1}, slices.Clone(got)
		AddRows(got, x, shift, w)
		addRowsGo(want, x, shift, w)
		assertTwins(t, got, want, rows)
	}
}
