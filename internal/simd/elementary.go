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

// powersOfTwo holds the bits of 2^(i/64).
var powersOfTwo = func() (powers [64]uint64) {
	for i := range powers {
		powers[i] = math.Float64bits(math.Exp2(float64(i) / 64))
	}
	return powers
}()

// decayGo splits an exponent into n·ln 2/64 + r, and takes a short series in r. Without
// the call and the special cases of [math.Exp], successive elements overlap in the processor.
func decayGo[T Float](v []T, rate T) {
	const round, stepHigh = 0x1.8p52, 0x1.62e42feep-7 // adding round leaves n in the lowest bits
	underflow := -708.0
	if Single[T]() {
		underflow = -87
	}
	for j := range v {
		x := float64(-rate * v[j])
		if x < underflow {
			v[j] = 0
			continue
		}
		rounded := x*(64/math.Ln2) + round
		n, bits := rounded-round, math.Float64bits(rounded)
		r := x - n*stepHigh - n*(math.Ln2/64-stepHigh)
		power := math.Float64frombits(powersOfTwo[bits%64] + bits>>6<<52)
		v[j] = T(power + power*(r+r*r*(1.0/2+r*(1.0/6+r*(1.0/24+r*(1.0/120))))))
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
