package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["standardize"] = func(p precision) {
		standardize(p)
		sumAbs(p)
	}
}

// narrow stores four float64 values in p's precision.
func (p precision) narrow(v reg.VecVirtual, to operand.Mem) {
	if p == single {
		asm.VCVTPD2PSY(v, v.AsX())
		asm.VMOVUPS(v.AsX(), to)
	} else {
		asm.VMOVUPD(v, to)
	}
}

// magnitudeMask returns the bits of a number less its sign, in every lane.
func (p precision) magnitudeMask() reg.VecVirtual {
	mask := asm.YMM()
	asm.VPCMPEQD(mask, mask, mask)
	if p == single {
		asm.VPSRLD(operand.U8(1), mask, mask)
	} else {
		asm.VPSRLQ(operand.U8(1), mask, mask)
	}
	return mask
}

// standardize returns the OR of every x-x, which is NaN once an element is not finite.
func standardize(p precision) {
	p.function("standardize", "func(y, x []$, shift, factor []float64) float64")
	y, x, shift, factor, poison := base("y"), base("x"), base("shift"), base("factor"), asm.YMM()
	zero(poison)
	double.sweep(length("x"), func(i reg.Register, way int) {
		step := way * double.lanes() * p.size
		v, difference := p.widen(p.at(x, i).Offset(step)), asm.YMM()
		asm.VSUBPD(v, v, difference)
		asm.VORPD(difference, poison, poison)
		asm.VSUBPD(double.vectorAt(shift, i, way), v, v)
		asm.VMULPD(double.vectorAt(factor, i, way), v, v)
		p.narrow(v, p.at(y, i).Offset(step))
	})
	result := double.fold("VORP", poison)
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

func sumAbs(p precision) {
	p.function("sumAbs", "func(x []$) $")
	x, sums, mask := base("x"), vectors(4), p.magnitudeMask()
	zero(sums...)
	p.sweep(length("x"), func(i reg.Register, way int) {
		v := asm.YMM()
		p.op("VANDP", p.vectorAt(x, i, way), mask, v)
		p.op("VADDP", v, sums[way], sums[way])
	})
	result := p.reduce("VADDP", sums)
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}
