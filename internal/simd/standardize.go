package simd

import "math"

// Standardize sets y to (x - shift)·factor, worked out in float64, over the length
// of x. y may be x. It reports whether all of x was finite.
func Standardize[T Float](y, x []T, shift, factor []float64) (finite bool) {
	if h := split(len(x), 1); h > 0 {
		finite = Standardize(y, x[:h], shift, factor)
		return Standardize(y[h:], x[h:], shift[h:], factor[h:]) && finite
	}
	y, shift, factor = y[:len(x)], shift[:len(x)], factor[:len(x)]
	var invalid float64
	n := whole[float64](len(x))
	if n > 0 {
		invalid = standardizeAsm(y, x, shift, factor)
	}
	return standardizeGo(y[n:], x[n:], shift[n:], factor[n:])+invalid == 0
}

func standardizeGo[T Float](y, x []T, shift, factor []float64) (invalid float64) {
	y, shift, factor = y[:len(x)], shift[:len(x)], factor[:len(x)]
	for i, v := range x {
		invalid += float64(v) * 0
		y[i] = T((float64(v) - shift[i]) * factor[i])
	}
	return invalid
}

// SumAbs returns Σ |x[i]|.
func SumAbs[T Float](x []T) T {
	if h := splitSum[T](len(x)); h > 0 {
		return SumAbs(x[:h]) + SumAbs(x[h:])
	}
	var sum T
	n := whole[T](len(x))
	if n > 0 {
		sum = sumAbsAsm(x)
	}
	return sum + sumAbsGo(x[n:])
}

func sumAbsGo[T Float](x []T) T {
	var sum float64
	for _, v := range x {
		sum += math.Abs(float64(v))
	}
	return T(sum)
}
