package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestElementaryTwins(t *testing.T) {
	inBothPrecisions(t, elementaryTwins[float32], elementaryTwins[float64])
}

// The factors are powers of two, so both twins see the same arguments and must
// agree to a few units in the last place, from tiny results to huge arguments.
func elementaryTwins[T Float](t *testing.T, rng *rand.Rand) {
	tolerance := 4 * 0x1p-52
	if Single[T]() {
		tolerance = 4 * 0x1p-23
	}
	compare := func(name string, x []T, kernel, twin func([]T)) {
		got, want := slices.Clone(x), slices.Clone(x)
		kernel(got[:len(x)-1])
		twin(want[:len(x)-1])
		for j := range x {
			if got[j] != want[j] && !(math.Abs(float64(got[j]-want[j])) <= tolerance*math.Abs(float64(want[j]))) {
				t.Fatalf("%s(%g): got %g, want %g", name, x[j], got[j], want[j])
			}
		}
	}
	for n := 1; n < 150; n++ {
		x := fenced[T](rng, n)
		compare("power", x, func(v []T) { Power(v, 2, 1, n%8) }, func(v []T) { powerGo(v, 2, 1, n%8) })
		for j := range x {
			x[j] = T(math.Ldexp(float64(x[j]), rng.IntN(36)-24))
		}
		x[rng.IntN(n)] = T([]float64{0, math.Inf(1), 1e30}[n%3])
		compare("tanh", x, func(v []T) { Tanh(v, 0.5, 0) }, func(v []T) { tanhGo(v, 0.5, 0) })
		for j := range x {
			x[j] = max(x[j], -x[j])
		}
		compare("decay", x, func(v []T) { Decay(v, 0.5) }, func(v []T) { decayGo(v, 0.5) })
		for j := range x {
			x[j] = min(x[j], 170)
		}
		compare("exp", x, func(v []T) { decayGo(v, 0.5) }, func(v []T) {
			for j := range v {
				v[j] = T(math.Exp(-0.5 * float64(v[j])))
			}
		})
	}
}
