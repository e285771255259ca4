package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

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

func TestSubtractRowsTwins(t *testing.T) {
	inBothPrecisions(t, subtractRowsTwins[float32], subtractRowsTwins[float64])
}

func subtractRowsTwins[T Float](t *testing.T, rng *rand.Rand) {
	for cols := 1; cols < 80; cols++ {
		rows, stride := 1+cols%3, Padded[T](cols)+cols%2
		x, shift, got := Strided[T]{fenced[T](rng, rows*cols), cols}, fenced[T](rng, cols), fenced[T](rng, rows*stride)
		want := slices.Clone(got)
		SubtractRows(Strided[T]{got, stride}, x, rows, shift)
		subtractRowsGo(Strided[T]{want, stride}, x, rows, shift)
		assertTwins(t, got, want, 0)
	}
}

func TestPackTwins(t *testing.T) {
	inBothPrecisions(t, packTwins[float32, float32], packTwins[float32, float64])
	inBothPrecisions(t, packTwins[float64, float32], packTwins[float64, float64])
}

func packTwins[P, T Float](t *testing.T, rng *rand.Rand) {
	for cols := 1; cols < 30; cols++ {
		rows, places := 1+cols%3, []int{0, 5, 9, 14, 20, 24, 30, 36}
		x, shift, factor, got := fenced[T](rng, rows*cols), fenced[float64](rng, cols), fenced[float64](rng, cols), fenced[P](rng, rows*40)
		want := slices.Clone(got)
		Pack(got, places, 40, x, cols, rows, shift, factor)
		packGo(want, places, 40, x, cols, rows, shift, factor)
		assertTwins(t, got, want, 0)
	}
}
