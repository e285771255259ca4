package main

import "math"

// underflow is the exponent below which exp is taken to be 0: subnormal results
// would slow down every product that they enter.
func (p element) underflow() vector {
	if p == single {
		return p.literal(-87)
	}
	return p.literal(-708)
}

// polynomials evaluates one polynomial, highest coefficient first, at several vectors. It
// interleaves them, so that the processor finds other work while one waits.
func (p element) polynomials(x []vector, coefficients []float64) []vector {
	values := each(len(x), func(int) vector { return p.literal(coefficients[0]) })
	for _, c := range coefficients[1:] {
		for way := range x {
			values[way] = p.mulAdd(values[way], x[way], p.literal(c))
		}
	}
	return values
}

// exponential splits exp(x) into power·(1 + rest), for x from underflow to 0. With
// x = n·ln 2 + r, power is 2ⁿ and rest is the Taylor series of exp(r) - 1. It overwrites x.
func (p element) exponential(x []vector) (power, rest []vector) {
	fraction, bias, degree, ln2High := 52, 1023.0, 13, 0x1.62e42feep-1
	if p == single {
		fraction, bias, degree, ln2High = 23, 127, 7, 0x1.62ep-1
	}
	ln2Low := (0x1.62e42feep-1 - ln2High) + (math.Ln2 - 0x1.62e42feep-1)
	round := p.literal(math.Ldexp(1.5, fraction) + bias) // adding it leaves n + bias in the lowest bits
	power = each(len(x), func(way int) vector {
		biased := round.loaded()
		p.addProduct(biased, x[way], p.literal(math.Log2E))
		n := p.sub(biased, round)
		p.subProduct(x[way], n, p.literal(ln2High))
		p.subProduct(x[way], n, p.literal(ln2Low))
		return p.shift(biased, fraction)
	})
	rest = p.polynomials(x, each(degree, func(i int) float64 { return 1 / math.Gamma(float64(degree-i+1)) }))
	return power, each(len(x), func(way int) vector { return p.mul(rest[way], x[way]) })
}

func decay(p element) {
	p.begin("decay", "(v []T, minusRate T)")
	v, minusRate := base("v"), p.splat("minusRate")
	p.spans(length("v"), 4, func(s span) {
		exponent := func(way int) vector { return p.mul(minusRate, s.operand(v, way)) }
		power, rest := p.exponential(each(s.ways, exponent))
		for way := range s.ways {
			p.addProduct(power[way], power[way], rest[way])
			s.store(v, way, p.andNot(power[way], p.greater(p.underflow(), exponent(way))))
		}
	})
	finish()
}

// tanh uses tanh|z| = -e/(2 + e) with e = exp(-2|z|) - 1, which keeps its digits near 0.
func tanh(p element) {
	p.begin("tanh", "(v []T, scale, shift T)")
	v, scale, shift := base("v"), p.splat("scale"), p.splat("shift")
	p.spans(length("v"), 3, func(s span) {
		signs := make([]vector, s.ways)
		power, rest := p.exponential(each(s.ways, func(way int) vector {
			z := p.mulAdd(s.load(v, way), scale, shift)
			signs[way], z = p.and(z, p.signBits()), p.or(z, p.signBits())
			return p.max(p.underflow(), p.add(z, z))
		}))
		for way := range s.ways {
			e := p.sub(power[way], p.literal(1))
			p.addProduct(e, power[way], rest[way])
			s.store(v, way, p.or(p.abs(p.div(e, p.add(e, p.literal(2)))), signs[way]))
		}
	})
	finish()
}

// power multiplies together the squares that the bits of the degree name.
func power(p element) {
	p.begin("power", "(v []T, degree int, scale, shift T)")
	v, scale, shift := base("v"), p.splat("scale"), p.splat("shift")
	p.spans(length("v"), 4, func(s span) {
		squares := each(s.ways, func(way int) vector { return p.mulAdd(s.load(v, way), scale, shift) })
		results, bits := each(s.ways, func(int) vector { return p.literal(1).loaded() }), integer("degree")
		multiplyBySquares := func(values []vector) {
			for way, value := range values {
				value.set(p.mul(value, squares[way]))
			}
		}
		again := newLabel("bit").place()
		unless(copyOf(bits).apply(and, 1), "==", 0, func() { multiplyBySquares(results) })
		multiplyBySquares(squares)
		jumpIf(bits.apply(shiftRight, 1), "!=", 0, again)
		for way, result := range results {
			s.store(v, way, result)
		}
	})
	finish()
}
