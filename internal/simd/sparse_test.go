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

func TestGatherOfLongRowsAmongShortOnes(t *testing.T) {
	const width, cols = 133, 5
	rng := rand.New(rand.NewPCG(1, 1))
	a := Rows[float64]{Offsets: []int64{0}}
	for _, entries := range slices.Concat([]int{longestRows + 1, 0, 3}, make([]int, 40), []int{3 * longestRows, longestRows + 7}) {
		for range entries {
			a.Indices = append(a.Indices, rng.Uint32N(cols))
		}
		a.Offsets = append(a.Offsets, int64(len(a.Indices)))
	}
	a.Values = fenced[float64](rng, len(a.Indices))
	b, got := fenced[float64](rng, cols*width), fenced[float64](rng, (len(a.Offsets)-1)*width)
	want := slices.Clone(got)
	if allocations := testing.AllocsPerRun(1, func() { Gather(got, width, a, b, width, width) }); allocations > 0 {
		t.Errorf("%g allocations", allocations)
	}
	gatherGo(want, width, a, b, width, width)
	assertTwins(t, got, want, longestRows)
}
