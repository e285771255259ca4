package simd

import "math"

// Dot returns Σ x[i]·y[i] over the length of x.
func Dot[T Float](x, y []T) T {
	if h := splitSum[T](len(x)); h > 0 {
		return Dot(x[:h], y) + Dot(x[h:], y[h:])
	}
	y = y[:len(x)]
	var sum T
	n := whole[T](len(x))
	if n > 0 {
		sum = dotAsm(x, y)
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
	if n > 0 {
		axpyAsm(y, alpha, x)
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
	if n > 0 {
		scaleAsm(y, alpha, x)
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
	if n > 0 {
		multiplyAsm(y, x)
	}
	for i := n; i < len(x); i++ {
		y[i] *= x[i]
	}
}

// Extend widens each interval from low[i] to high[i] to hold x[i], which is not NaN.
func Extend[T Float](low, high, x []T) {
	low, high = low[:len(x)], high[:len(x)]
	for i, v := range x {
		if v < low[i] {
			low[i] = v
		}
		if v > high[i] {
			high[i] = v
		}
	}
}

// MaxAbs returns the largest magnitude in x, or NaN if x holds NaN or an infinity.
func MaxAbs[T Float](x []T) T {
	if h := split(len(x), 1); h > 0 {
		return max(MaxAbs(x[:h]), MaxAbs(x[h:]))
	}
	var largest T
	n := whole[T](len(x))
	if n > 0 {
		largest = maxAbsAsm(x)
	}
	return max(largest, maxAbsGo(x[n:]))
}

func maxAbsGo[T Float](x []T) T {
	var largest, invalid T
	for _, v := range x {
		if a := T(math.Abs(float64(v))); a > largest {
			largest = a
		}
		invalid += v * 0
	}
	return largest + invalid
}

// Clear is the built-in clear in short calls: Go cannot preempt that either.
func Clear[T Float](x []T) {
	if h := split(len(x), 1); h > 0 {
		Clear(x[:h])
		Clear(x[h:])
		return
	}
	clear(x)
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
