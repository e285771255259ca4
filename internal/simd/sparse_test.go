package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSparseTwins(t *testing.T) { inBothPrecisions(t, sparseTwins[float32], sparseTwins[float64]) }

func sparseTwins[T Float](t *testing.T, rng *rand.Rand) {
	const rows, cols = 9, 13
	for width := 1; width < 250; width++ {
		a := Rows[T]{Offsets: []int64{0}}
		for range rows {
			for _, j := range rng.Perm(cols)[:rng.IntN(6)] {
				a.Indices = append(a.Indices, uint32(j))
			}
			a.Offsets = append(a.Offsets, int64(len(a.Indices)))
		}
		a.Values = fenced[T](rng, len(a.Indices))
		stride := width + rng.IntN(3)
		short, long := fenced[T](rng, rows*stride), fenced[T](rng, cols*stride)

		want := slices.Clone(long)
		scatterGo(want, stride, a, short, stride, width)
		Scatter(long, stride, a, short, stride, width)
		assertTwins(t, long, want, rows)

		want = slices.Clone(short)
		gatherGo(want, stride, a, long, stride, width)
		Gather(short, stride, a, long, stride, width)
		assertTwins(t, short, want, cols)
	}
}
