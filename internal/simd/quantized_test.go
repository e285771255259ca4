package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomCodes[C int8 | int16](rng *rand.Rand, n, largest int) []C {
	codes := make([]C, n)
	for i := range codes {
		codes[i] = C(rng.IntN(2*largest+1) - largest)
	}
	return codes
}

func TestQuantizeTwins(t *testing.T) {
	inBothPrecisions(t, quantizeTwins[float32], quantizeTwins[float64])
}

func quantizeTwins[T Float](t *testing.T, rng *rand.Rand) {
	for n := range 50 {
		x := fenced[T](rng, n)
		bytes, wantBytes, shorts, wantShorts := make([]int8, n+8), make([]int8, n+8), make([]int16, n+8), make([]int16, n+8)
		QuantizeBytes(bytes, x, 20)
		quantizeGo(wantBytes, x, 20)
		QuantizeShorts(shorts, x, 5000)
		quantizeGo(wantShorts, x, 5000)
		if !slices.Equal(bytes, wantBytes) || !slices.Equal(shorts, wantShorts) {
			t.Fatalf("got %v and %v, want %v and %v", bytes, shorts, wantBytes, wantShorts)
		}
	}
}

func TestScreeningTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for n := range 70 {
		stride := 1 + rng.IntN(50)
		query := randomCodes[int16](rng, (stride+15)&^15, 32767)
		codes, steps := randomCodes[int8](rng, n*stride+16, 127), fenced[float32](rng, n)
		got, want := make([]float32, n), make([]float32, n)
		ByteProducts(got, steps, codes, stride, query, 0x1p-24, 0.5)
		byteProductsGo(want, steps, codes, stride, query, 0x1p-24, 0.5)
		assertTwins(t, got, want, 1)

		for _, bound := range []float32{-9, -0.2, 0} {
			if got, want := FirstCandidate(got, steps, 0.5, -2, 0.1, bound), firstCandidateGo(got, steps, 0.5, -2, 0.1, bound); got != want {
				t.Fatalf("first of %d within %g: got %d, want %d", n, bound, got, want)
			}
		}

		copy(want, got)
		Prefetch(got)
		least := []float32{LowerBounds(got, steps, -0.5, 0.1, 1), lowerBoundsGo(want, steps, -0.5, 0.1, 1)}
		if assertTwins(t, got, want, 16); n > 0 && (least[0] != slices.Min(got) || least[1] != slices.Min(want)) {
			t.Fatalf("the least bounds are %v of %v", least, got)
		}
	}
}
