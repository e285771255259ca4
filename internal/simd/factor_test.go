package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDescendTwins(t *testing.T) {
	inBothPrecisions(t, testDescendTwins[float32], testDescendTwins[float64])
}

func testDescendTwins[T Float](t *testing.T, rng *rand.Rand) {
	for k := 1; k < 24; k++ {
		cells := k * DescentWidth[T]()
		got, b, coupling, terms := fenced[T](rng, cells), fenced[T](rng, cells), fenced[T](rng, k*k), fenced[T](rng, 3*k)
		Scale(coupling, 1/T(k), coupling)
		want := slices.Clone(got)
		ratio := Descend(got, b, coupling, terms, k) / descendGo(want, b, coupling, terms, k, 0, k)
		assertTwins(t, got, want, k)
		assertTwins(t, []T{ratio}, []T{1}, k)
	}
}

func TestSampleTwins(t *testing.T) {
	inBothPrecisions(t, testSampleTwins[float32], testSampleTwins[float64])
}

func testSampleTwins[T Float](t *testing.T, rng *rand.Rand) {
	pattern := Rows[T]{Offsets: []int64{1, 4, 4, 5}, Indices: []uint32{0, 4, 0, 2, 3}}
	for width := Lanes[T](); width < 50; width += Lanes[T]() {
		a, b, got, want := fenced[T](rng, 3*width), fenced[T](rng, 5*width), fenced[T](rng, 4), make([]T, 4)
		Sample(got, pattern, a, b, width)
		sampleGo(want[:3], a[:width], b, pattern.Indices[1:])
		sampleGo(want[3:], a[2*width:], b, pattern.Indices[4:])
		assertTwins(t, got, want, width)
	}
}
