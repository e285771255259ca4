package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestOuterTwins(t *testing.T) { inBothPrecisions(t, outerTwins[float32], outerTwins[float64]) }

func outerTwins[T Float](t *testing.T, rng *rand.Rand) {
	w := OuterWidth[T]()
	for depth := OuterHeight; depth < 40; depth += OuterHeight {
		a, b, got := fenced[T](rng, (depth-1)*w+OuterHeight), fenced[T](rng, depth*w), fenced[float64](rng, OuterHeight*w)
		want := slices.Clone(got)
		Outer(got, a, b, depth)
		outerGo(want, a, b, depth)
		narrowGot, narrowWant := make([]T, len(got)), make([]T, len(got))
		Convert(narrowGot, got)
		Convert(narrowWant, want)
		assertTwins(t, narrowGot, narrowWant, depth)
	}
	places := []int{0, 20, 40, 60}
	for cols := 1; cols <= 16; cols++ {
		x, shift, factor := fenced[T](rng, 3*cols+2), fenced[float64](rng, cols), fenced[float64](rng, cols)
		got, want, wide, wantWide := make([]T, 80), make([]T, 80), make([]float64, 80), make([]float64, 80)
		Pack(got, places, 5, x, cols+1, 3, shift, factor)
		Pack(wide, places, 5, x, cols+1, 3, shift, factor)
		packGo(want, places, 5, x, cols+1, 3, shift, factor)
		packGo(wantWide, places, 5, x, cols+1, 3, shift, factor)
		if !slices.Equal(got, want) || !slices.Equal(wide, wantWide) {
			t.Fatalf("%d columns: packed %v and %v, want %v and %v", cols, got, wide, want, wantWide)
		}
	}
}

func TestWholeSumsAreExact(t *testing.T) { inBothPrecisions(t, wholeSums[float32], wholeSums[float64]) }

func wholeSums[T Float](t *testing.T, rng *rand.Rand) {
	const depth, w, cols = OuterDepth, 24, 22
	places, shift := []int{0, 4, 8, 12, 16, 20}, slices.Repeat([]float64{5}, cols)
	packed, row, want := make([]float32, depth*w), make([]T, cols), make([]float64, OuterHeight*w)
	for i := range depth {
		values := []int{WholeLimit, -WholeLimit}
		for j := range row {
			values = append(values, rng.IntN(2*WholeLimit)-WholeLimit)
			row[j] = T(values[j]+5) / 255
		}
		for at := range OuterHeight * cols {
			want[at/cols*w+at%cols] += float64(values[at/cols] * values[at%cols])
		}
		if !PackWhole(packed[i*w:], places, w, row, cols, 1, shift, 255) {
			t.Fatalf("%v was refused", row)
		}
	}
	got, twin := make([]float64, len(want)), make([]float64, len(want))
	Outer(got, packed, packed, depth)
	outerGo(twin, packed, packed, depth)
	if !slices.Equal(got, want) || !slices.Equal(twin, want) {
		t.Fatalf("got %v and %v, want %v", got, twin, want)
	}
	for j := range row {
		spoilt := slices.Clone(row)
		spoilt[j] = []T{1e-30, 1.0001, 9}[j%3]
		if PackWhole(packed, places, w, spoilt, cols, 1, shift, 255) {
			t.Fatalf("%g in column %d passed as whole", spoilt[j], j)
		}
	}
}
