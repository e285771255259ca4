package nprand_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/nprand"
)

// The expected values in this file are numpy 2.5.4's.

func Example() {
	r := nprand.New(42) // numpy.random.RandomState(42)
	fmt.Printf("%.8f %.8f\n", r.Normal(), r.Normal())
	fmt.Println(nprand.New(42).Perm(10))
	// Output:
	// 0.49671415 -0.13826430
	// [8 1 5 0 7 2 9 4 3 6]
}

func assertDraws[V comparable](t *testing.T, draw func(*nprand.Rand) V, want ...V) {
	t.Helper()
	r, got := nprand.New(42), make([]V, len(want))
	for i := range got {
		got[i] = draw(r)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestUniformDrawsMatchNumpy(t *testing.T) {
	assertDraws(t, (*nprand.Rand).Uint32, 1608637542, 3421126067, 4083286876)
	assertDraws(t, (*nprand.Rand).Float64, 0.3745401188473625, 0.9507143064099162)
	assertDraws(t, func(r *nprand.Rand) int { return r.IntN(1) + r.IntN(10) }, 6, 3, 7, 4, 6, 9, 2, 6)
	assertDraws(t, func(r *nprand.Rand) int64 { return int64(r.IntN(min(math.MaxInt, 1<<40))) }, 441507790259, 395924837646)
}

func TestBinomialMatchesNumpy(t *testing.T) {
	for _, c := range []struct {
		n   int
		p   float64
		sum int
	}{
		{1, 0.5, 9971}, {10, 0.3, 59767}, {1000, 0.01, 199540}, {100, 0.9, 1800426},
		{1000, 0.3, 5996682}, {1000, 0.8, 16000313}, {219122, 0.002, 8759997},
		{5, 1, 100000}, {5, 0, 0}, {5, math.NaN(), 0},
	} {
		r, sum := nprand.New(7), 0
		for range 20000 {
			sum += r.Binomial(c.n, c.p)
		}
		if sum != c.sum {
			t.Errorf("Binomial(%d, %g) sums to %d, want %d", c.n, c.p, sum, c.sum)
		}
	}
}

func TestFillNormalMatchesNumpy(t *testing.T) {
	r, x := nprand.New(0), make([]float64, 100001)
	if err := nprand.FillNormal(t.Context(), r, x); err != nil {
		t.Fatal(err)
	}
	got := []float64{x[len(x)-1], r.Normal(), r.Float64()}
	for i, want := range []float64{-0.48379749195754734, 1.2880570646576663, 0.9116154770461091} {
		if !(math.Abs(got[i]-want) <= 1e-15) {
			t.Errorf("value %d is %v, want %v", i, got[i], want)
		}
	}
}

func TestFillNormalEqualsRepeatedNormal(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testFillNormal[float32](t, 0x1p-21) })
	t.Run("float64", func(t *testing.T) { testFillNormal[float64](t, 0x1p-50) })
}

func testFillNormal[T float32 | float64](t *testing.T, tolerance float64) {
	bulk, single := nprand.New(3), nprand.New(3)
	for _, n := range []int{0, 1, 2, 3, 15, 16, 17, 33, 100, 311, 312, 313, 1000, 4097, 70001, 900001, 8} {
		x := make([]T, n)
		if err := nprand.FillNormal(t.Context(), bulk, x); err != nil {
			t.Fatal(err)
		}
		for i, got := range x {
			if want := single.Normal(); !(math.Abs(float64(got)-want) <= tolerance*math.Abs(want)) {
				t.Fatalf("value %d of %d is %v, want %v", i, n, got, want)
			}
		}
		if bulk.Uint32() != single.Uint32() {
			t.Fatalf("the streams part after %d values", n)
		}
	}
}

func TestFillNormalStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := nprand.FillNormal(ctx, nprand.New(0), make([]float64, 1000)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want context.Canceled", err)
	}
}

func BenchmarkFillNormal(b *testing.B) {
	b.Run("float32", benchmarkFillNormal[float32])
	b.Run("float64", benchmarkFillNormal[float64])
}

func benchmarkFillNormal[T float32 | float64](b *testing.B) {
	for _, n := range []int{50, 2000, 14_000_000} {
		x := make([]T, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if err := nprand.FillNormal(b.Context(), nprand.New(0), x); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
