package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCrossTwins(t *testing.T) { inBothPrecisions(t, crossTwins[float32], crossTwins[float64]) }

func crossTwins[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 140 {
		p, add, rows, panels, depth := Pairing(trial%5), trial%2 == 0, 1+trial/10, 1+rng.IntN(3), 1+rng.IntN(11)
		width := panels * PanelWidth[T]()
		a, b, got := fenced[T](rng, rows*(depth+1)), fenced[T](rng, depth*width), fenced[T](rng, rows*(width+1))
		want := slices.Clone(got)
		Cross(p, got, width+1, a, depth+1, b, rows, panels, depth, add)
		crossGo(p, want, width+1, a, depth+1, b, rows, panels, depth, add)
		assertTwins(t, got, want, depth)
	}
}

func TestCrossShortsTwins(t *testing.T) {
	inBothPrecisions(t, crossShortsTwins[float32], crossShortsTwins[float64])
}

func crossShortsTwins[T Float](t *testing.T, rng *rand.Rand) {
	for rows := 1; rows < 15; rows++ {
		panels, depth := 1+rng.IntN(3), 1+rng.IntN(11)
		width := panels * PanelWidth[float32]()
		a, b, got := make([]float32, rows*depth), make([]float32, depth*width), fenced[T](rng, rows*width)
		copy(Shorts(a), randomCodes[int16](rng, 2*len(a), 4000))
		copy(Shorts(b), randomCodes[int16](rng, 2*len(b), 4000))
		want := slices.Clone(got)
		CrossShorts(got, width, a, depth, b, rows, panels, depth, rows%2 == 0)
		crossShortsGo(want, width, Shorts(a), depth, Shorts(b), rows, panels, depth, rows%2 == 0)
		assertTwins(t, got, want, 0)
	}
}

func TestAlongTwins(t *testing.T) { inBothPrecisions(t, alongTwins[float32], alongTwins[float64]) }

func alongTwins[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 5 * 80 {
		p, depth := Pairing(trial%5), 1+trial/5
		if depth > 76 {
			depth *= 27
		}
		a, b, got, want := fenced[T](rng, depth), fenced[T](rng, 3*depth), fenced[T](rng, 3), make([]T, 3)
		Along(p, got, a, 0, b, depth, depth)
		alongGo(p, want, a, 0, b, depth, depth, false)
		assertTwins(t, got, want, depth)
	}
}

func TestTranspose(t *testing.T) { inBothPrecisions(t, transposes[float32], transposes[float64]) }

func transposes[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 36 * 10 {
		rows, cols := trial/10, trial%10
		src, got := fenced[T](rng, rows*(cols+1)), fenced[T](rng, cols*(rows+2))
		want := slices.Clone(got)
		for at := range rows * cols {
			want[at%cols*(rows+2)+at/cols] = src[at/cols*(cols+1)+at%cols]
		}
		Transpose(got, rows+2, src, cols+1, rows, cols)
		assertTwins(t, got, want, 0)
	}
}
