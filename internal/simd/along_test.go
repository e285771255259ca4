package simd

import (
	"math/rand/v2"
	"testing"
)

func TestAlongTwins(t *testing.T) { inBothPrecisions(t, alongTwins[float32], alongTwins[float64]) }

func alongTwins[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 4 * 80 {
		p, depth := Pairing(trial%4), 1+trial/4
		if depth > 76 {
			depth *= 27
		}
		a, b, got, want := fenced[T](rng, depth), fenced[T](rng, 3*depth), fenced[T](rng, 3), make([]T, 3)
		Along(p, got, a, 0, b, depth, depth)
		alongGo(p, want, a, 0, b, depth, depth, false)
		assertTwins(t, got, want, depth)
	}
}
