package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPackedTwins(t *testing.T) { inBothPrecisions(t, packedTwins[float32], packedTwins[float64]) }

func packedTwins[T Float](t *testing.T, rng *rand.Rand) {
	lanes := Lanes[T]()
	for trial := range 400 {
		rows, depth, width := 1+trial/20, 1+rng.IntN(20), lanes+rng.IntN(2*lanes+1)
		stride, padded := width+rng.IntN(3), Padded[T](width)
		a, b := Strided[T]{fenced[T](rng, rows*depth), depth}, fenced[T](rng, depth*padded)
		for row := range slices.Chunk(b, padded) {
			copy(row[padded-lanes:], row[width-lanes:padded-lanes])
		}
		got := Strided[T]{fenced[T](rng, rows*stride), stride}
		want := Strided[T]{slices.Clone(got.Data), stride}
		gotTerm, wantTerm := got, want
		if trial%2 == 0 {
			gotTerm = Strided[T]{fenced[T](rng, width), 0}
			wantTerm = gotTerm
		}
		Packed(got, gotTerm, a, b, rows, depth, width, a, 1000)
		packedGo(want, wantTerm, a, b, rows, depth, width)
		assertTwins(t, got.Data, want.Data, depth)
	}
}

func TestPackedAcrossTwins(t *testing.T) {
	inBothPrecisions(t, packedAcrossTwins[float32], packedAcrossTwins[float64])
}

func packedAcrossTwins[T Float](t *testing.T, rng *rand.Rand) {
	for trial := range 100 {
		rows, depth, panels, width := 1+trial/10, 1+rng.IntN(9), 1+rng.IntN(6), 3*Lanes[T]()
		stride := panels*width + 1
		a, b, bias := Strided[T]{fenced[T](rng, rows*depth), depth}, fenced[T](rng, panels*depth*width), fenced[T](rng, panels*width)
		got, term := fenced[T](rng, rows*stride), Strided[T]{Data: bias}
		if trial%2 == 0 {
			clear(bias)
			term.Data = nil
		}
		want := slices.Clone(got)
		PackedAcross(Strided[T]{got, stride}, term, a, b, rows, depth, panels)
		for p := range panels {
			packedGo(Strided[T]{want[p*width:], stride}, Strided[T]{Data: bias[p*width:]}, a, b[p*depth*width:], rows, depth, width)
		}
		assertTwins(t, got, want, depth)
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
