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
		"MaxAbs":      func(x, _ []float64) float64 { return MaxAbs(x) },
		"Axpy":        func(x, y []float64) float64 { Axpy(y, 2, x); return 0 },
		"Scale":       func(x, y []float64) float64 { Scale(y, 2, x); return 0 },
		"Multiply":    func(x, y []float64) float64 { Multiply(y, x); return 0 },
		"Quotient":    func(x, y []float64) float64 { Quotient(y, x, y, 1); return 0 },
		"Clear":       func(_, y []float64) float64 { Clear(y); return 0 },
		"Convert":     func(x, y []float64) float64 { Convert(y, x); return 0 },
		"Standardize": func(x, y []float64) float64 { return truth(Standardize(y, y, x, x)) },
		"Expand":      func(x, y []float64) float64 { return truth(Expand(y, x, x, 100, 0, true)) },
		"Guard":       func(_, y []float64) float64 { return truth(Guard(y, 1, 100, 0, true)) },
		"Cosines":     func(x, y []float64) float64 { Cosines(y, x, 1); return 0 },
		"FirstWithin": func(x, _ []float64) float64 { x[n-9] = -50; return float64(FirstWithin(x, -40)) },
		"FirstCandidate": func(_, _ []float64) float64 {
			products := make([]float32, n)
			products[n-9] = -50
			return float64(FirstCandidate(products, slices.Repeat([]float32{1}, n), 1, 1, 0, 0))
		},
		"Decay":     func(_, y []float64) float64 { Power(y, 1, 0, 2); Decay(y, 1); return 0 },
		"Tanh":      func(_, y []float64) float64 { Tanh(y, 1, 1); return 0 },
		"Power":     func(_, y []float64) float64 { Power(y, 1, 1, 3); return 0 },
		"Transpose": func(x, y []float64) float64 { Transpose(y, 16, x, n/16, 16, n/16); return 0 },
		"Along":     func(x, y []float64) float64 { Along(Product, y[:n/8], x, 8, x, 0, 8); return 0 },
		"AddRows":   func(x, y []float64) float64 { AddRows(y[:n/8], x[:8], nil, Strided[float64]{x, n / 8}); return 0 },
		"Deviations": func(x, y []float64) float64 {
			Deviations(y, y[8:], y[16:], x[:8], x, 8, n/8)
			return 0
		},
		"Block": func(x, y []float64) float64 {
			b := Block[float64]{Rows: n / 8, Depth: 8, Width: 8, Panels: 1, A: x, ARow: 8, ACol: 1, B: Strided[float64]{x, 8}}
			b.Into(Strided[float64]{y, 8}, Strided[float64]{}, 1)
			return 0
		},
		"Downdate": func(x, y []float64) float64 {
			Downdate(Strided[float64]{y, 92}, 88, x, x[92:], x[184:], y[n-92:])
			return 0
		},
		"Descend":         func(x, y []float64) float64 { Scale(x, 0.01, x); return Descend(y, x, x, x, 64) },
		"Gather":          func(x, y []float64) float64 { Gather(y, 8, rows(n/8, x), x, 8, 8); return 0 },
		"Scatter":         func(x, y []float64) float64 { Scatter(y, 8, rows(n/8, x), x, 8, 8); return 0 },
		"Scatter one row": func(x, y []float64) float64 { Scatter(y, 8, rows(1, x), x, 8, 8); return 0 },
	}
}

func TestLargeInputsGoInShortCalls(t *testing.T) {
	const n, limit = 1 << 13, 1 << 10
	usual, ignore := callWork, onCall
	defer func() { callWork, unseenWork, onCall = usual, usual, ignore }()
	for name, call := range largeCalls(n) {
		t.Run(name, func(t *testing.T) {
			run := func() []float64 {
				rng := rand.New(rand.NewPCG(1, 1))
				x, y := fenced[float64](rng, n), fenced[float64](rng, n)
				return append([]float64{call(x, y)}, y...)
			}
			callWork, unseenWork, onCall = usual, usual, ignore
			want, longest, total := run(), 0, 0
			callWork, unseenWork, onCall = limit, 0, func(work int) { longest, total = max(longest, work), total+work }
			assertTwins(t, run(), want, n)
			if longest > limit || total < n/2 {
				t.Errorf("the calls took %d elements in all and %d at most, want about %d and at most %d", total, longest, n, limit)
			}
		})
	}
}

func TestLongSumsKeepTheirDigits(t *testing.T) {
	const n = 1 << 22
	tenths, ones := slices.Repeat([]float32{0.1}, n), slices.Repeat([]float32{1}, n)
	var along, rows [1]float32
	var gathered [8]float32
	Gather(gathered[:], 8, Rows[float32]{[]int64{0, n}, make([]uint32, n), tenths}, ones, 8, 8)
	Along(Product, along[:], tenths, 0, ones, 0, n)
	AddRows(rows[:], tenths, nil, Strided[float32]{ones, 1})
	for name, got := range map[string]float32{"Dot": Dot(tenths, ones), "SumAbs": SumAbs(tenths), "Along": along[0], "AddRows": rows[0], "Gather": gathered[7]} {
		if want := n * float64(tenths[0]); !(math.Abs(float64(got)-want) <= 300*0x1p-24*want) {
			t.Errorf("%s gives %g, want %g", name, got, want)
		}
	}
}
