package simd

import "math"

// Decay sets v[j] to exp(-rate·v[j]), where neither factor is negative. Results
// near the subnormal range become 0.
func Decay[T Float](v []T, rate T) {
	if h := split(len(v), 4); h > 0 {
		Decay(v[:h], rate)
		Decay(v[h:], rate)
		return
	}
	if Accelerated {
		decayAsm(v, -rate)
	} else {
		decayGo(v, rate)
	}
}

func decayGo[T Float](v []T, rate T) {
	underflow := T(-708)
	if Single[T]() {
		underflow = -87
	}
	for j := range v {
		if exponent := -rate * v[j]; exponent < underflow {
			v[j] = 0
		} else {
			v[j] = T(math.Exp(float64(exponent)))
		}
	}
}

// Tanh sets v[j] to tanh(scale·v[j] + shift).
func Tanh[T Float](v []T, scale, shift T) {
	if h := split(len(v), 4); h > 0 {
		Tanh(v[:h], scale, shift)
		Tanh(v[h:], scale, shift)
		return
	}
	if Accelerated {
		tanhAsm(v, scale, shift)
	} else {
		tanhGo(v, scale, shift)
	}
}

func tanhGo[T Float](v []T, scale, shift T) {
	for j := range v {
		v[j] = T(math.Tanh(float64(scale*v[j] + shift)))
	}
}

// Power sets v[j] to scale·v[j] + shift raised to a degree that is not negative.
func Power[T Float](v []T, scale, shift T, degree int) {
	if h := split(len(v), 4); h > 0 {
		Power(v[:h], scale, shift, degree)
		Power(v[h:], scale, shift, degree)
		return
	}
	if Accelerated {
		powerAsm(v, degree, scale, shift)
	} else {
		powerGo(v, scale, shift, degree)
	}
}

func powerGo[T Float](v []T, scale, shift T, degree int) {
	for j := range v {
		result := T(1)
		for bits, square := degree, scale*v[j]+shift; bits > 0; bits, square = bits/2, square*square {
			if bits%2 == 1 {
				result *= square
			}
		}
		v[j] = result
	}
}
