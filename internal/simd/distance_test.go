package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// assertTwinsWithNaN is assertTwins for results that hold NaN and infinities in the same places.
func assertTwinsWithNaN[T Float](t *testing.T, got, want []T, gotAny, wantAny bool) {
	t.Helper()
	if gotAny != wantAny {
		t.Fatalf("%d elements: reported NaN is %v, want %v", len(want), gotAny, wantAny)
	}
	for j := range want {
		if got[j] == want[j] || math.IsNaN(float64(got[j])) && math.IsNaN(float64(want[j])) {
			got[j], want[j] = 0, 0
		}
	}
	assertTwins(t, got, want, 2)
}

func TestDistanceTwins(t *testing.T) {
	inBothPrecisions(t, distanceTwins[float32], distanceTwins[float64])
}

func distanceTwins[T Float](t *testing.T, rng *rand.Rand) {
	for n := range 80 {
		x, norms, floors, root := fenced[T](rng, n+1), fenced[T](rng, n), fenced[T](rng, n), n%2 == 0
		if n%3 == 0 {
			x[rng.IntN(n+1)] = T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[n/3%3])
		}
		got, want := slices.Clone(x), slices.Clone(x) // the last element must stay as it is
		assertTwinsWithNaN(t, got, want, Expand(got[:n], norms, floors, 11, 6, root), expandGo(want[:n], norms, floors, 11, 6, root))

		got, want = slices.Clone(x), slices.Clone(x)
		assertTwinsWithNaN(t, got, want, Guard(got[:n], -2, 5, 1, root), guardGo(want[:n], -2, 5, 1, root))

		got, want = slices.Clone(x), slices.Clone(x)
		Cosines(got[:n], norms, 0.7)
		cosinesGo(want[:n], norms, 0.7)
		assertTwinsWithNaN(t, got, want, false, false)

		for _, bound := range []T{-9, -2, x[n/2], 9} {
			if got, want := FirstWithin(x[:n], bound), firstWithinGo(x[:n], bound); got != want {
				t.Fatalf("first of %d within %g: got %d, want %d", n, bound, got, want)
			}
		}
	}
}
