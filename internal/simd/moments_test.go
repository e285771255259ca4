package simd

import (
	"math/rand/v2"
	"testing"
)

func TestDeviationsTwins(t *testing.T) {
	inBothPrecisions(t, deviationsTwins[float32], deviationsTwins[float64])
}

func deviationsTwins[T Float](t *testing.T, rng *rand.Rand) {
	for shape := range 20 * 14 {
		rows, cols := 1+shape/14, 1+shape%14
		stride := cols + rng.IntN(3)
		x, shift := fenced[T](rng, (rows-1)*stride+cols), fenced[float64](rng, cols)
		got, want := make([]float64, 3*cols), make([]float64, 3*cols)
		Deviations(got, got[cols:], got[2*cols:], shift, x, stride, rows)
		deviationsGo(want, want[cols:], want[2*cols:], shift, x, stride, rows)
		assertTwins(t, got, want, 4*rows)
	}
}
