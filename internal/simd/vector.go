package simd

import "math"

//go:generate go run -C gen . vector

// Dot returns Σ x[i]·y[i] over the length of x.
func Dot[T Float](x, y []T) T {
	if h := splitSum[T](len(x)); h > 0 {
		return Dot(x[:h], y) + Dot(x[h:], y[h:])
	}
	y = y[:len(x)]
	var sum T
	n := whole[T](len(x))
	switch {
	case n == 0:
	case Single[T]():
		sum = T(dotF32(As[float32](x), As[float32](y)))
	default:
		sum = T(dotF64(As[float64](x), As[float64](y)))
	}
	return sum + dotGo(x[n:], y[n:])
}

func dotGo[T Float](x, y []T) T {
	var s0, s1, s2, s3 T
	for len(x) >= 4 && len(y) >= 4 {
		s0, s1, s2, s3 = s0+x[0]*y[0], s1+x[1]*y[1], s2+x[2]*y[2], s3+x[3]*y[3]
		x, y = x[4:], y[4:]
	}
	for i, v := range x {
		s0 += v * y[i]
	}
	return (s0 + s1) + (s2 + s3)
}

// Axpy adds alpha·x to y, over the length of x.
func Axpy[T Float](y []T, alpha T, x []T) {
	if h := split(len(x), 1); h > 0 {
		Axpy(y, alpha, x[:h])
		Axpy(y[h:], alpha, x[h:])
		return
	}
	y = y[:len(x)]
	n := whole[T](len(x))
	switch {
	case n == 0:
	case Single[T]():
		axpyF32(As[float32](y), float32(alpha), As[float32](x))
	default:
		axpyF64(As[float64](y), float64(alpha), As[float64](x))
	}
	axpyGo(y[n:], alpha, x[n:])
}

func axpyGo[T Float](y []T, alpha T, x []T) {
	y = y[:len(x)]
	for i, v := range x {
		y[i] += alpha * v
	}
}

// Scale sets y to alpha·x, over the length of x. They may be the same slice.
func Scale[T Float](y []T, alpha T, x []T) {
	if h := split(len(x), 1); h > 0 {
		Scale(y, alpha, x[:h])
		Scale(y[h:], alpha, x[h:])
		return
	}
	y = y[:len(x)]
	n := whole[T](len(x))
	switch {
	case n == 0:
	case Single[T]():
		scaleF32(As[float32](y), float32(alpha), As[float32](x))
	default:
		scaleF64(As[float64](y), float64(alpha), As[float64](x))
	}
	for i := n; i < len(x); i++ {
		y[i] = alpha * x[i]
	}
}

// Multiply sets y[i] to y[i]·x[i], over the length of x.
func Multiply[T Float](y, x []T) {
	if h := split(len(x), 1); h > 0 {
		Multiply(y, x[:h])
		Multiply(y[h:], x[h:])
		return
	}
	y = y[:len(x)]
	n := whole[T](len(x))
	switch {
	case n == 0:
	case Single[T]():
		multiplyF32(As[float32](y), As[float32](x))
	default:
		multiplyF64(As[float64](y), As[float64](x))
	}
	for i := n; i < len(x); i++ {
		y[i] *= x[i]
	}
}

// Extend widens each interval from low[i] to high[i] to hold x[i], which is not NaN.
func Extend[T Float](low, high, x []T) {
	if h := split(len(x), 1); h > 0 {
		Extend(low, high, x[:h])
		Extend(low[h:], high[h:], x[h:])
		return
	}
	low, high = low[:len(x)], high[:len(x)]
	n := whole[T](len(x))
	switch {
	case n == 0:
	case Single[T]():
		extendF32(As[float32](low), As[float32](high), As[float32](x))
	default:
		extendF64(As[float64](low), As[float64](high), As[float64](x))
	}
	for i := n; i < len(x); i++ {
		low[i], high[i] = min(low[i], x[i]), max(high[i], x[i])
	}
}

// MaxAbs returns the largest magnitude in x, or NaN if x holds NaN or an infinity.
func MaxAbs[T Float](x []T) T {
	if h := split(len(x), 1); h > 0 {
		return max(MaxAbs(x[:h]), MaxAbs(x[h:]))
	}
	var largest T
	n := whole[T](len(x))
	switch {
	case n == 0:
	case Single[T]():
		largest = T(maxAbsF32(As[float32](x)))
	default:
		largest = T(maxAbsF64(As[float64](x)))
	}
	return max(largest, maxAbsGo(x[n:]))
}

func maxAbsGo[T Float](x []T) T {
	var largest, poison T
	for _, v := range x {
		if a := T(math.Abs(float64(v))); a > largest {
			largest = a
		}
		poison += v * 0
	}
	return largest + poison
}

// Convert copies x into y, in y's precision.
func Convert[U, T Float](y []U, x []T) {
	if h := split(len(x), 1); h > 0 {
		Convert(y, x[:h])
		Convert(y[h:], x[h:])
		return
	}
	y = y[:len(x)]
	n := whole[float64](len(x))
	switch {
	case Single[U]() == Single[T]():
		n = copy(y, As[U](x))
	case n == 0:
	case Single[U]():
		convertToF32(As[float32](y), As[float64](x))
	default:
		convertToF64(As[float64](y), As[float32](x))
	}
	for i := n; i < len(x); i++ {
		y[i] = U(x[i])
	}
}
