package backend

import (
	"math"
	"slices"
	"testing"
)

// Equal terms round the same way at every step, which is the worst case for a sum.
func TestLongProductsKeepTheirDigits(t *testing.T) {
	const depth, tenth = 1 << 21, float32(0.1)
	tenths := slices.Repeat([]float32{tenth}, 3*depth)
	tall, wide := Mat[float32]{depth, 3, 3, tenths}, Mat[float32]{3, depth, depth, tenths}
	ctx := t.Context()
	for name, product := range map[string]func(c Mat[float32]) error{
		"Gemm AᵀB": func(c Mat[float32]) error { Gemm(true, false, 1, tall, tall, 0, c); return nil },
		"Gemm ABᵀ": func(c Mat[float32]) error { Gemm(false, true, 1, wide, wide, 0, c); return nil },
		"Multiply": func(c Mat[float32]) error { return Multiply(ctx, true, false, 1, tall, tall, 0, c) },
		"Gram":     func(c Mat[float32]) error { return Gram(ctx, true, tall, 0, c) },
		"Affine": func(c Mat[float32]) error {
			return NewAffine(make([]float32, depth), tall, false, nil).Apply(ctx, c, wide, nil)
		},
	} {
		c := NewMat[float32](3, 3)
		if err := product(c); err != nil {
			t.Fatal(err)
		}
		want := depth * float64(tenth) * float64(tenth)
		for _, got := range c.Data {
			if !(math.Abs(float64(got)-want) <= 1e-5*want) {
				t.Fatalf("%s gives %g, want %g", name, got, want)
			}
		}
	}
}
