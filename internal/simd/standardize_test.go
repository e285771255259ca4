package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestStandardizeTwins(t *testing.T) {
	inBothPrecisions(t, standardizeTwins[float32], standardizeTwins[float64])
}

func standardizeTwins[T Float](t *testing.T, rng *rand.Rand) {
	for n := range 70 {
		x, shift, factor := fenced[T](rng, n), fenced[float64](rng, n), fenced[float64](rng, n)
		assertTwins(t, []T{SumAbs(x)}, []T{sumAbsGo(x)}, n)

		got, want := make([]T, n), make([]T, n)
		standardizeGo(want, x, shift, factor)
		if !Standardize(got, x, shift, factor) || !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
		for i := range x {
			spoilt := slices.Clone(x)
			spoilt[i] = T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3])
			if Standardize(got, spoilt, shift, factor) {
				t.Fatalf("%g at %d of %d passed as finite", spoilt[i], i, n)
			}
		}
	}
}
