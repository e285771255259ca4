package vec

import "github.com/lowrank-go/lowrank/internal/simd"

// Padded rounds a length up to whole vector registers. Products are fastest on rows padded so.
func Padded[T Float](n int) int { return simd.Padded[T](n) }

// SumAbs returns Σ |x[i]|.
func SumAbs[T Float](x []T) T { return simd.SumAbs(x) }

// Quotient sets dst to x / max(y, floor). It may be the same slice as either.
func Quotient[T Float](dst, x, y []T, floor T) { simd.Quotient(dst, x, y, floor) }

// Accumulate adds x to a sum that is kept in float64, over the length of x.
func Accumulate[T Float](sum []float64, x []T) {
	if !Single[T]() {
		simd.Axpy(sum, 1, simd.As[float64](x))
		return
	}
	sum = sum[:len(x)]
	for i, v := range x {
		sum[i] += float64(v)
	}
}

// ExpNegative replaces each x[i], which is not negative, with exp(-x[i]).
// Results near the subnormal range become 0.
func ExpNegative[T Float](x []T) { simd.Decay(x, 1) }

// Sqrt replaces each x[i], which is finite and not negative, with its square root.
func Sqrt[T Float](x []T) { simd.Guard(x, 1, 0, -1, true) }
