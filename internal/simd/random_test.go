package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRandomTwins(t *testing.T) {
	inBothPrecisions(t, testRandomTwins[float32], testRandomTwins[float64])
}

func testRandomTwins[T Float](t *testing.T, rng *rand.Rand) {
	for n := range 300 {
		words := make([]uint32, TwisterWords+n)
		for i := range words {
			words[i] = rng.Uint32()
		}
		wantWords := slices.Clone(words)
		Twist(words)
		twistGo(wantWords)
		if !slices.Equal(words, wantWords) {
			t.Fatalf("%d twisted words differ", n)
		}
		points := DiskPoints(make([]float64, len(words)/2), words)
		if !slices.Equal(points, diskPointsGo(nil, words)) {
			t.Fatalf("the points of %d words differ", len(words))
		}
		points[0], points[1], points[2], points[3] = 0x1p-52, 0, 1-0x1p-52, 0 // the ends of the radius
		got, want := fenced[T](rng, len(points)), make([]T, len(points))
		Polar(got, points)
		polarGo(want, points)
		assertTwins(t, got, want, 0)
	}
}
