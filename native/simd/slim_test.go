package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSlimTwins(t *testing.T) {
	inBothPrecisions(t, testSlimTwins[float32], testSlimTwins[float64])
}

func testSlimTwins[T Float](t *testing.T, rng *rand.Rand) {
	for range 300 {
		rows, depth, width, add := 1+rng.IntN(13), 1+rng.IntN(20), (1+rng.IntN(8))*Lanes[T](), rng.IntN(2) == 0
		aRow, aCol, bRow, cRow := depth, 1, width+rng.IntN(3), width+rng.IntN(3)
		if rng.IntN(2) == 0 {
			aRow, aCol = 1, rows
		}
		a, b, got := fenced[T](rng, rows*depth), fenced[T](rng, depth*bRow), fenced[T](rng, rows*cRow)
		want := slices.Clone(got)
		Slim(got, cRow, a, aRow, aCol, b, bRow, rows, depth, width, add)
		slimGo(want, cRow, a, aRow, aCol, b, bRow, rows, depth, width, add)
		assertTwins(t, got, want, depth)
	}
}
