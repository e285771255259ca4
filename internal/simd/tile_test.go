package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// randomBlock has gaps between its rows, and for odd trials a transposed A.
func randomBlock[T Float](rng *rand.Rand, p Pairing, rows, width, trial int) *Block[T] {
	b := &Block[T]{Pairing: p, Rows: rows, Depth: 1 + rng.IntN(11), Width: width, Panels: 1 + (rows+trial/2)%7}
	stride := width + asInt(p == Product)
	if b.ARow, b.ACol = b.Depth+1, 1; trial%2 == 1 && p == Product {
		b.ARow, b.ACol = 1, rows+1
	}
	b.A, b.PanelStep = fenced[T](rng, (rows-1)*b.ARow+(b.Depth-1)*b.ACol+1), b.Depth*(width+1)
	b.B = Strided[T]{fenced[T](rng, b.Panels*b.PanelStep-1), stride}
	if p == ShortProduct {
		copy(Shorts(As[float32](b.A)), randomCodes[int16](rng, 2*len(b.A), 500))
		copy(Shorts(As[float32](b.B.Data)), randomCodes[int16](rng, 2*len(b.B.Data), 500))
	}
	return b
}

// withEachTile runs a test on the usual tiles, and then on the wide ones if the CPU has them.
func withEachTile(t *testing.T, single, double func(*testing.T, *rand.Rand)) {
	inBothPrecisions(t, single, double)
	defer UseWide(false)
	if UseWide(true) {
		t.Run("wide", func(t *testing.T) { inBothPrecisions(t, single, double) })
	}
}

func TestTileTwins(t *testing.T) { withEachTile(t, tileTwins[float32], tileTwins[float64]) }

func tileTwins[T Float](t *testing.T, rng *rand.Rand) {
	check := func(p Pairing, rows, width int) {
		for trial := range 6 {
			b, alpha := randomBlock[T](rng, p, rows, width, trial), T(1)
			if p == Product {
				alpha = -0.5
			}
			stride := b.Panels*width + 1
			got := Strided[T]{fenced[T](rng, rows*stride), stride}
			want := Strided[T]{slices.Clone(got.Data), stride}
			if rng.IntN(2) == 0 {
				b.Into(got, got, alpha)
				b.intoGo(want, want, width, alpha)
			} else {
				b.Into(got, Strided[T]{}, alpha)
				b.intoGo(want, Strided[T]{Data: make([]T, width)}, 0, alpha)
			}
			assertTwins(t, got.Data, want.Data, 4*b.Depth)
		}
	}
	for rows := 1; rows < 21; rows++ {
		for width := Lanes[T](); width <= 3*TileLanes[T](); width++ {
			check(Product, rows, width)
		}
		for p := SquaredDifference; p < ShortProduct+Pairing(asInt(Single[T]())); p++ {
			check(p, rows, PanelWidth[T]())
		}
	}
}

func TestAddToTwins(t *testing.T) { withEachTile(t, addToTwins[float32], addToTwins[float64]) }

func addToTwins[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 24 {
		b := randomBlock[T](rng, Product, TileHeight*(1+trial/12), 3*min(TileLanes[T](), Lanes[T]()<<(trial/2%2)), trial)
		stride := b.Panels*b.Width + 1
		got := Strided[float64]{fenced[float64](rng, b.Rows*stride), stride}
		want := Strided[float64]{slices.Clone(got.Data), stride}
		b.AddTo(got)
		b.addToGo(want)
		Axpy(got.Data, -1, want.Data)
		differences := make([]T, len(got.Data))
		Convert(differences, got.Data)
		assertTwins(t, differences, make([]T, len(differences)), b.Depth)
	}
}
