package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// fenced returns n seeded values with NaN on both sides, so that a stray read shows.
func fenced[T Float](rng *rand.Rand, n int) []T {
	before := 8 + rng.IntN(8)
	all := slices.Repeat([]T{T(math.NaN())}, before+n+16)
	x := all[before : before+n : before+n]
	for i := range x {
		x[i] = T(rng.NormFloat64())
	}
	return x
}

// assertTwins allows the rounding of a sum of the given number of terms of order one.
func assertTwins[T Float](t *testing.T, got, want []T, terms int) {
	t.Helper()
	tolerance := 16 * float64(terms+2) * 0x1p-52
	if Single[T]() {
		tolerance = 16 * float64(terms+2) * 0x1p-23
	}
	for i := range want {
		if !(math.Abs(float64(got[i]-want[i])) <= tolerance) {
			t.Fatalf("element %d of %d: got %g, want %g ± %g", i, len(want), got[i], want[i], tolerance)
		}
	}
}

func inBothPrecisions(t *testing.T, single, double func(*testing.T, *rand.Rand)) {
	t.Run("float32", func(t *testing.T) { single(t, rand.New(rand.NewPCG(1, 32))) })
	t.Run("float64", func(t *testing.T) { double(t, rand.New(rand.NewPCG(1, 64))) })
}
