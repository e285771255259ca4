package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// largeCalls runs each function whose input has no limit on n elements or so, in x and y.
func largeCalls(n int) map[string]func(x, y []float64) float64 {
	truth := func(b bool) float64 { return float64(asInt(b)) }
	rows := func(count int, values []float64) Rows[float64] {
		a := Rows[float64]{make([]int64, count+1), make([]uint32, n), values}
		for i := range a.Offsets {
			a.Offsets[i] = int64(i * n / count)
		}
		return a
	}
	return map[string]func(x, y []float64) float64{
		"Dot":         Dot[float64],
		"MaxAbs":      func(x, _ []float64) float64 { return MaxAbs(x) },
		"SumAbs":      func(x, _ []float64) float64 { return SumAbs(x) },
		"Axpy":        func(x, y []float64) float64 { Axpy(y, 2, x); return 0 },
		"Scale":       func(x, y []float64) float64 { Scale(y, 2, x); return 0 },
		"Multiply":    func(x, y []float64) float64 { Multiply(y, x); return 0 },
		"Convert":     func(x, y []float64) float64 { Convert(y, x); return 0 },
		"Extend":      func(x, y []float64) float64 { Extend(y, slices.Clone(y), x); return 0 },
		"Standardize": func(x, y []float64) float64 { return truth(Standardize(y, y, x, x)) },
		"Expand":      func(x, y []float64) float64 { return truth(Expand(y, x, x, 100, 0, true)) },
		"Guard":       func(_, y []float64) float64 { return truth(Guard(y, 1, 100, 0, true)) },
		"Cosines":     func(x, y []float64) float64 { Cosines(y, x, 1); return 0 },
		"FirstWithin": func(x, _ []float64) float64 { x[n-9] = -50; return float64(FirstWithin(x, -40)) },
		"Decay":       func(_, y []float64) float64 { Multiply(y, y); Decay(y, 1); return 0 },
		"Tanh":        func(_, y []float64) float64 { Tanh(y, 1, 1); return 0 },
		"Power":       func(_, y []float64) float64 { Power(y, 1, 1, 3); return 0 },
		"Quotient":    func(x, y []float64) float64 { Quotient(y, x, y, 1); return 0 },
		"Transpose":   func(x, y []float64) float64 { Transpose(y, 16, x, n/16, 16, n/16); return 0 },
		"Along":       func(x, y []float64) float64 { Along(Product, y[:n/8], x, 8, x, 0, 8); return 0 },
		"AddRows":     func(x, y []float64) float64 { AddRows(y[:n/8], x[:8], nil, Strided[float64]{x, n / 8}); return 0 },
		"Deviations": func(x, y []float64) float64 {
			Deviations(y, y[8:], y[16:], x[:8], x, 8, n/8)
			return 0
		},
		"Gather":          func(x, y []float64) float64 { Gather(y, 8, rows(n/8, x), x, 8, 8); return 0 },
		"Gather one row":  func(x, y []float64) float64 { Gather(y, 8, rows(1, x), x, 8, 8); return 0 },
		"Scatter":         func(x, y []float64) float64 { Scatter(y, 8, rows(n/8, x), x, 8, 8); return 0 },
		"Scatter one row": func(x, y []float64) float64 { Scatter(y, 8, rows(1, x), x, 8, 8); return 0 },
	}
}

func TestLargeInputsGoInShortCalls(t *testing.T) {
	const n, limit = 1 << 13, 1 << 10
	usual := callWork
	defer func() { callWork, onCall = usual, nil }()
	for name, call := range largeCalls(n) {
		t.Run(name, func(t *testing.T) {
			run := func() []float64 {
				rng := rand.New(rand.NewPCG(1, 1))
				x, y := fenced[float64](rng, n), fenced[float64](rng, n)
				return append([]float64{call(x, y)}, y...)
			}
			callWork, onCall = usual, nil
			want, longest, total := run(), 0, 0
			callWork, onCall = limit, func(work int) { longest, total = max(longest, work), total+work }
			assertTwins(t, run(), want, n)
			if longest > limit || total < n {
				t.Errorf("the calls took %d elements in all and %d at most, want all %d and at most %d", total, longest, n, limit)
			}
		})
	}
}

func TestLongSumsKeepTheirDigits(t *testing.T) {
	const n = 1 << 22
	tenths, ones := slices.Repeat([]float32{0.1}, n), slices.Repeat([]float32{1}, n)
	var along, rows [1]float32
	Along(Product, along[:], tenths, 0, ones, 0, n)
	AddRows(rows[:], tenths, nil, Strided[float32]{ones, 1})
	for name, got := range map[string]float32{"Dot": Dot(tenths, ones), "SumAbs": SumAbs(tenths), "Along": along[0], "AddRows": rows[0]} {
		if want := n * float64(tenths[0]); !(math.Abs(float64(got)-want) <= 300*0x1p-24*want) {
			t.Errorf("%s gives %g, want %g", name, got, want)
		}
	}
}
