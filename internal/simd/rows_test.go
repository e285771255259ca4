package simd

import (
	"math"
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

func TestRotateRowsTwins(t *testing.T) {
	inBothPrecisions(t, rotateRowsTwins[float32], rotateRowsTwins[float64])
}

func rotateRowsTwins[T Float](t *testing.T, rng *rand.Rand) {
	var turns []T
	for trial := range 20 {
		sin, cos := math.Sincos(7 * rng.Float64())
		turns = append(turns, T(cos), T(sin))
		cols := (1 + trial%10) * Lanes[T]()
		got := fenced[T](rng, (trial+2)*(cols+1))
		want := slices.Clone(got)
		RotateRows(Strided[T]{got, cols + 1}, cols, turns)
		rotateRowsGo(Strided[T]{want, cols + 1}, cols, turns)
		assertTwins(t, got, want, trial)
	}
}
