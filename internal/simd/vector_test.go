package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestVectorTwins(t *testing.T) { inBothPrecisions(t, vectorTwins[float32], vectorTwins[float64]) }

func vectorTwins[T Float](t *testing.T, rng *rand.Rand) {
	for n := range 100 {
		x, y := fenced[T](rng, n), fenced[T](rng, n)
		assertTwins(t, []T{Dot(x, y), MaxAbs(x)}, []T{dotGo(x, y), maxAbsGo(x)}, n)

		want := slices.Clone(y)
		axpyGo(want, 0.5, x)
		Axpy(y, 0.5, x)
		assertTwins(t, y, want, 1)

		low, high, product := slices.Clone(y), slices.Clone(y), slices.Clone(y)
		Extend(low, high, x)
		Multiply(product, x)
		quotient := make([]T, n)
		Quotient(quotient, x, y, 0.25)
		for i, v := range x {
			if low[i] != min(v, y[i]) || high[i] != max(v, y[i]) || product[i] != v*y[i] || quotient[i] != v/max(y[i], 0.25) {
				t.Fatalf("element %d of %d: %g and %g gave %g to %g and the product %g and quotient %g", i, n, v, y[i], low[i], high[i], product[i], quotient[i])
			}
		}

		narrow, wide := make([]float32, n), make([]float64, n)
		Scale(y, 4, x)
		Convert(narrow, x)
		Convert(wide, x)
		for i, v := range x {
			if y[i] != 4*v || narrow[i] != float32(v) || wide[i] != float64(v) {
				t.Fatalf("element %d of %d: %g became %g, %g and %g", i, n, v, y[i], narrow[i], wide[i])
			}
		}
		for i := range x {
			spoilt := slices.Clone(x)
			spoilt[i] = T([]float64{math.NaN(), math.Inf(1), math.Inf(-1)}[i%3])
			if got := MaxAbs(spoilt); !math.IsNaN(float64(got)) {
				t.Fatalf("MaxAbs with %g at %d of %d is %g, want NaN", spoilt[i], i, n, got)
			}
		}
	}
}
