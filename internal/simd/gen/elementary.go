package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["elementary"] = func(p precision) {
		decay(p)
		hyperbolicTangent(p)
		integerPower(p)
	}
}

// underflow is the exponent below which exp is taken to be 0: subnormal results
// would slow down every product that they enter.
func (p precision) underflow() float64 {
	if p == single {
		return -87
	}
	return -708
}

// exponential splits exp(x) into power·(1 + rest), for x from underflow to 0.
// With x = n·ln 2 + r, power is 2ⁿ and rest is the Taylor series of exp(r) - 1.
// It overwrites x, and interleaves the vectors to hide the series' latency.
func (p precision) exponential(x []reg.VecVirtual) (power, rest []reg.VecVirtual) {
	fraction, bias, degree, ln2High := 52, 1023.0, 13, 0x1.62e42feep-1
	if p == single {
		fraction, bias, degree, ln2High = 23, 127, 7, 0x1.62ep-1
	}
	ln2Low := (0x1.62e42feep-1 - ln2High) + (math.Ln2 - 0x1.62e42feep-1)
	round := p.literal(math.Ldexp(1.5, fraction) + bias) // adding it leaves n + bias in the lowest bits
	power, rest = vectors(len(x)), vectors(len(x))
	for way, r := range x {
		n := asm.YMM()
		p.op("VMOVUP", round, power[way])
		p.op("VFMADD231P", p.literal(math.Log2E), r, power[way])
		p.op("VSUBP", round, power[way], n)
		p.op("VFNMADD231P", p.literal(ln2High), n, r)
		p.op("VFNMADD231P", p.literal(ln2Low), n, r)
		if p == single {
			asm.VPSLLD(operand.U8(fraction), power[way], power[way])
		} else {
			asm.VPSLLQ(operand.U8(fraction), power[way], power[way])
		}
		p.op("VMOVUP", p.literal(1/math.Gamma(float64(degree+1))), rest[way])
	}
	for term := degree - 1; term >= 1; term-- {
		for way, r := range x {
			p.op("VFMADD213P", p.literal(1/math.Gamma(float64(term+1))), r, rest[way])
		}
	}
	for way, r := range x {
		p.op("VMULP", r, rest[way], rest[way])
	}
	return power, rest
}

func decay(p precision) {
	p.function("decay", "func(v []$, minusRate $)")
	v, minusRate := base("v"), p.splat("minusRate")
	p.spans(length("v"), 4, func(s span) {
		x := s.load(v)
		for _, value := range x {
			p.op("VMULP", minusRate, value, value)
		}
		power, rest := p.exponential(x)
		for way, value := range s.load(v) {
			p.op("VFMADD213P", power[way], power[way], rest[way])
			p.op("VMULP", minusRate, value, value)
			p.op("VCMPP", notLess, p.literal(p.underflow()), value, value)
			p.op("VANDP", value, rest[way], rest[way])
		}
		s.store(v, rest)
	})
	finish()
}

// hyperbolicTangent uses tanh|z| = -e/(2 + e) with e = exp(-2|z|) - 1, which keeps its digits near 0.
func hyperbolicTangent(p precision) {
	p.function("tanh", "func(v []$, scale, shift $)")
	v, scale, shift := base("v"), p.splat("scale"), p.splat("shift")
	p.spans(length("v"), 3, func(s span) {
		x, signs := s.load(v), vectors(s.ways)
		for way, z := range x {
			p.op("VFMADD213P", shift, scale, z)
			p.op("VANDP", p.signBits(), z, signs[way])
			p.op("VORP", p.signBits(), z, z)
			p.op("VADDP", z, z, z)
			lowest := asm.YMM()
			p.op("VMOVUP", p.literal(p.underflow()), lowest)
			p.op("VMAXP", z, lowest, z)
		}
		power, e := p.exponential(x)
		for way := range x {
			other := asm.YMM()
			p.op("VSUBP", p.literal(1), power[way], other)
			p.op("VFMADD213P", other, power[way], e[way])
			p.op("VADDP", p.literal(2), e[way], other)
			p.op("VDIVP", other, e[way], e[way])
			p.op("VANDP", p.magnitudeBits(), e[way], e[way])
			p.op("VORP", signs[way], e[way], e[way])
		}
		s.store(v, e)
	})
	finish()
}

func integerPower(p precision) {
	p.function("power", "func(v []$, degree int, scale, shift $)")
	v, scale, shift := base("v"), p.splat("scale"), p.splat("shift")
	label := "bit"
	p.spans(length("v"), 4, func(s span) {
		squares, results, bits := s.load(v), vectors(s.ways), integer("degree")
		for way, square := range squares {
			p.op("VFMADD213P", shift, scale, square)
			p.op("VMOVUP", p.literal(1), results[way])
		}
		label += "_"
		asm.Label(label)
		asm.TESTQ(operand.U32(1), bits)
		asm.JZ(operand.LabelRef(label + "Clear"))
		for way, square := range squares {
			p.op("VMULP", square, results[way], results[way])
		}
		asm.Label(label + "Clear")
		for _, square := range squares {
			p.op("VMULP", square, square, square)
		}
		asm.SHRQ(operand.U8(1), bits)
		asm.JNZ(operand.LabelRef(label))
		s.store(v, results)
	})
	finish()
}
