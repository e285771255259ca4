package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestDowndateTwins(t *testing.T) {
	inBothPrecisions(t, downdateTwins[float32], downdateTwins[float64])
}

func downdateTwins[T Float](t *testing.T, rng *rand.Rand) {
	for n := Lanes[T](); n < 80; n += Lanes[T]() {
		v, w, u, gotY, gotA := fenced[T](rng, n), fenced[T](rng, n), fenced[T](rng, n), fenced[T](rng, n), fenced[T](rng, (n-1)*(n+3)+n)
		wantY, wantA := slices.Clone(gotY), slices.Clone(gotA)
		rows := n - rng.IntN(2)*rng.IntN(n/Lanes[T]())*Lanes[T]()
		Downdate(Strided[T]{gotA, n + 3}, rows, v, w, u, gotY)
		downdateGo(Strided[T]{wantA, n + 3}, rows, v, w, u, wantY)
		assertTwins(t, gotA, wantA, 2)
		assertTwins(t, gotY, wantY, n)
	}
}

// With zeros on the diagonal and ones beside it, the eigenvalues are 2·cos(jπ/(n+1)).
// The shifts 0 and ±1 meet pivots of exactly 0.
func TestCountBelowKnownEigenvalues(t *testing.T) {
	var shifts [Shifts]float64
	for s := range shifts {
		shifts[s] = float64(s)/4 - 2
	}
	for _, n := range []int{4, 6, 40} {
		diagonal, squares := make([]float64, n), slices.Repeat([]float64{1}, n)
		squares[0] = 0
		var want [Shifts]int64
		for s, shift := range shifts {
			want[s] = int64(n - min(n, int(math.Acos(shift/2)/math.Pi*float64(n+1))))
		}
		if got, twin := CountBelow(&shifts, diagonal, squares), countBelowGo(&shifts, diagonal, squares); got != want || twin != want {
			t.Errorf("order %d: got %v and %v, want %v", n, got, twin, want)
		}
	}
}

func TestRotateRowsTwins(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var rotations []float64
	for trial := range 20 {
		sin, cos := math.Sincos(7 * rng.Float64())
		rotations = append(rotations, cos, sin)
		cols := (1 + trial%10) * Lanes[float64]()
		got := fenced[float64](rng, (trial+2)*(cols+1))
		want := slices.Clone(got)
		RotateRows(Strided[float64]{got, cols + 1}, cols, rotations)
		rotateRowsGo(Strided[float64]{want, cols + 1}, cols, rotations)
		assertTwins(t, got, want, trial)
	}
}
