package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["vector"] = func(p precision) {
		dot(p)
		axpy(p)
		scale(p)
		multiply(p)
		extend(p)
		maxAbs(p)
		convert(p)
	}
}

// sweep emits loops over the whole vectors among n elements: four at a time,
// then one. body gets the index of the first element and which of the four it is.
func (p precision) sweep(n reg.Register, body func(i reg.Register, way int)) {
	i := counter()
	stride("four", i, n, 4*p.lanes(), func() {
		for way := range 4 {
			body(i, way)
		}
	})
	stride("one", i, n, p.lanes(), func() { body(i, 0) })
}

// vectorAt addresses the way-th vector from element i of the array at base.
func (p precision) vectorAt(base, i reg.Register, way int) operand.Mem {
	return p.at(base, i).Offset(way * vectorBytes)
}

// reduce combines four accumulators into one scalar.
func (p precision) reduce(stem string, sums []reg.VecVirtual) reg.Register {
	p.op(stem, sums[1], sums[0], sums[0])
	p.op(stem, sums[3], sums[2], sums[2])
	p.op(stem, sums[2], sums[0], sums[0])
	return p.fold(stem, sums[0])
}

func dot(p precision) {
	p.function("dot", "func(x, y []$) $")
	x, y, sums := base("x"), base("y"), vectors(4)
	zero(sums...)
	p.sweep(length("x"), func(i reg.Register, way int) {
		v := asm.YMM()
		p.op("VMOVUP", p.vectorAt(x, i, way), v)
		p.op("VFMADD231P", p.vectorAt(y, i, way), v, sums[way])
	})
	result := p.reduce("VADDP", sums)
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

func axpy(p precision) {
	p.function("axpy", "func(y []$, alpha $, x []$)")
	x, y, alpha := base("x"), base("y"), p.splat("alpha")
	p.sweep(length("x"), func(i reg.Register, way int) {
		v := asm.YMM()
		p.op("VMOVUP", p.vectorAt(y, i, way), v)
		p.op("VFMADD231P", p.vectorAt(x, i, way), alpha, v)
		p.op("VMOVUP", v, p.vectorAt(y, i, way))
	})
	finish()
}

func scale(p precision) {
	p.function("scale", "func(y []$, alpha $, x []$)")
	x, y, alpha := base("x"), base("y"), p.splat("alpha")
	p.sweep(length("x"), func(i reg.Register, way int) {
		v := asm.YMM()
		p.op("VMULP", p.vectorAt(x, i, way), alpha, v)
		p.op("VMOVUP", v, p.vectorAt(y, i, way))
	})
	finish()
}

func multiply(p precision) {
	p.function("multiply", "func(y, x []$)")
	x, y := base("x"), base("y")
	p.sweep(length("x"), func(i reg.Register, way int) {
		v := asm.YMM()
		p.op("VMOVUP", p.vectorAt(y, i, way), v)
		p.op("VMULP", p.vectorAt(x, i, way), v, v)
		p.op("VMOVUP", v, p.vectorAt(y, i, way))
	})
	finish()
}

func extend(p precision) {
	p.function("extend", "func(low, high, x []$)")
	x, low, high := base("x"), base("low"), base("high")
	p.sweep(length("x"), func(i reg.Register, way int) {
		v, bound := asm.YMM(), asm.YMM()
		p.op("VMOVUP", p.vectorAt(x, i, way), v)
		p.op("VMINP", p.vectorAt(low, i, way), v, bound)
		p.op("VMOVUP", bound, p.vectorAt(low, i, way))
		p.op("VMAXP", p.vectorAt(high, i, way), v, bound)
		p.op("VMOVUP", bound, p.vectorAt(high, i, way))
	})
	finish()
}

// maxAbs keeps the OR of every x-x beside the maximum: that is NaN once an
// element is not finite, which VMAX alone would forget.
func maxAbs(p precision) {
	p.function("maxAbs", "func(x []$) $")
	x, largest, poison, mask := base("x"), vectors(4), asm.YMM(), asm.YMM()
	zero(largest...)
	zero(poison)
	asm.VPCMPEQD(poison, poison, mask)
	if p == single {
		asm.VPSRLD(operand.U8(1), mask, mask)
	} else {
		asm.VPSRLQ(operand.U8(1), mask, mask)
	}
	p.sweep(length("x"), func(i reg.Register, way int) {
		v := asm.YMM()
		p.op("VANDP", p.vectorAt(x, i, way), mask, v)
		p.op("VMAXP", v, largest[way], largest[way])
		p.op("VSUBP", v, v, v)
		p.op("VORP", v, poison, poison)
	})
	result := p.reduce("VMAXP", largest)
	p.op("VADDP", p.fold("VORP", poison), result, result)
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

// convert emits the kernel that writes p's precision from the other one.
func convert(p precision) {
	if p == single {
		p.function("convertTo", "func(y []float32, x []float64)")
	} else {
		p.function("convertTo", "func(y []float64, x []float32)")
	}
	x, y, i := base("x"), base("y"), counter()
	stride("loop", i, length("x"), double.lanes(), func() {
		v := asm.YMM()
		if p == single {
			asm.VCVTPD2PSY(double.at(x, i), v.AsX())
			asm.VMOVUPS(v.AsX(), single.at(y, i))
		} else {
			asm.VCVTPS2PD(single.at(x, i), v)
			asm.VMOVUPD(v, double.at(y, i))
		}
	})
	finish()
}
