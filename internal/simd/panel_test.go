package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPanelTwins(t *testing.T) { inBothPrecisions(t, panelTwins[float32], panelTwins[float64]) }

func panelTwins[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 240 {
		width := (1 + rng.IntN(7)) * Lanes[T]()
		rows, depth, stride := 1+trial/8, 1+rng.IntN(20), width+rng.IntN(3)
		aRow, aCol, add := depth, 1, trial%2 == 0
		if trial%4 >= 2 {
			aRow, aCol = 1, rows
		}
		a, b, got := fenced[T](rng, rows*depth), fenced[T](rng, depth*stride), fenced[T](rng, rows*stride)
		want := slices.Clone(got)
		Panel(got, stride, a, aRow, aCol, b, stride, rows, depth, width, -0.5, add)
		panelGo(want, stride, a, aRow, aCol, b, stride, rows, depth, width, -0.5, add)
		assertTwins(t, got, want, depth)
	}
}
