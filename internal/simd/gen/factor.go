package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["factor"] = func(p precision) {
		descend(p)
		extrapolate(p)
		quotient(p)
		sample(p)
	}
}

// descend sweeps once over the coordinates of eight vectors of problems.
func descend(p precision) {
	const ways = 8
	p.function("descend", "func(w, b, coupling, terms []$, k int) $")
	own, b, coupling, terms := base("w"), base("b"), base("coupling"), base("terms")
	left, moved, origin, sums := integer("k"), vectors(2), asm.YMM(), vectors(ways)
	zero(moved[0], moved[1], origin)
	at := func(row reg.Register, way int) operand.Mem { return operand.Mem{Base: row, Disp: way * vectorBytes} }
	term := func(i int) reg.VecVirtual { return p.broadcast(operand.Mem{Base: terms, Disp: i * p.size}) }

	asm.Label("coordinate")
	gain, shift := term(0), term(1)
	for way, sum := range sums {
		p.op("VMOVUP", at(b, way), sum)
		p.op("VFMADD213P", shift, gain, sum)
	}
	other, others := base("w"), integer("k")
	asm.Label("other")
	weight := p.broadcast(operand.Mem{Base: coupling})
	for way, sum := range sums {
		p.op("VFMADD231P", at(other, way), weight, sum)
	}
	asm.ADDQ(operand.U8(p.size), coupling)
	asm.ADDQ(operand.U32(ways*vectorBytes), other)
	asm.DECQ(others)
	asm.JNZ(operand.LabelRef("other"))

	length := term(2)
	for way, sum := range sums {
		step := asm.YMM()
		p.op("VMAXP", origin, sum, sum)
		p.op("VSUBP", at(own, way), sum, step)
		p.op("VMOVUP", sum, at(own, way))
		p.op("VMULP", length, step, step)
		p.op("VFMADD231P", step, step, moved[way%2])
	}
	asm.ADDQ(operand.U8(3*p.size), terms)
	asm.ADDQ(operand.U32(ways*vectorBytes), own)
	asm.ADDQ(operand.U32(ways*vectorBytes), b)
	asm.DECQ(left)
	asm.JNZ(operand.LabelRef("coordinate"))

	p.op("VADDP", moved[1], moved[0], moved[0])
	result := p.fold("VADDP", moved[0])
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

func extrapolate(p precision) {
	p.function("extrapolate", "func(ahead, last, next []$, momentum $) $")
	ahead, last, next, momentum := base("ahead"), base("last"), base("next"), p.splat("momentum")
	sums, origin := vectors(4), asm.YMM()
	zero(sums...)
	zero(origin)
	p.sweep(length("next"), func(i reg.Register, way int) {
		v, velocity, step := asm.YMM(), asm.YMM(), asm.YMM()
		p.op("VMOVUP", p.vectorAt(next, i, way), v)
		p.op("VSUBP", p.vectorAt(last, i, way), v, velocity)
		p.op("VSUBP", p.vectorAt(ahead, i, way), v, step)
		p.op("VMOVUP", v, p.vectorAt(last, i, way))
		p.op("VFMADD231P", velocity, step, sums[way])
		p.op("VFMADD231P", velocity, momentum, v)
		p.op("VMAXP", origin, v, v)
		p.op("VMOVUP", v, p.vectorAt(ahead, i, way))
	})
	result := p.reduce("VADDP", sums)
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

func quotient(p precision) {
	p.function("quotient", "func(dst, x, y []$, floor $)")
	dst, x, y, floor := base("dst"), base("x"), base("y"), p.splat("floor")
	p.sweep(length("dst"), func(i reg.Register, way int) {
		above, below := asm.YMM(), asm.YMM()
		p.op("VMAXP", p.vectorAt(y, i, way), floor, below)
		p.op("VMOVUP", p.vectorAt(x, i, way), above)
		p.op("VDIVP", below, above, above)
		p.op("VMOVUP", above, p.vectorAt(dst, i, way))
	})
	finish()
}

// sample takes the products of own with the table rows that indices name. It
// prefetches through all of indices, which may run on past dst into the next rows.
func sample(p precision) {
	p.function("sample", "func(dst, own, table []$, indices []uint32)")
	dst, own, table, indices, entry := base("dst"), base("own"), base("table"), base("indices"), counter()
	width, rowBytes, last := length("own"), length("own"), length("indices")
	asm.SHLQ(operand.U8(1+p.size/4), rowBytes)
	asm.DECQ(last)
	pick := func(entry reg.Register) reg.Register {
		row := rowOffset(indices, entry, rowBytes)
		asm.ADDQ(table, row)
		return row
	}
	stride("entry", entry, length("dst"), 1, func() {
		ahead := asm.GP64()
		asm.LEAQ(operand.Mem{Base: entry, Disp: 12}, ahead)
		asm.CMPQ(ahead, last)
		asm.CMOVQGT(last, ahead)
		coming, row, sum, i := pick(ahead), pick(entry), asm.YMM(), counter()
		zero(sum)
		stride("vector", i, width, p.lanes(), func() {
			v := asm.YMM()
			asm.PREFETCHT0(p.at(coming, i))
			p.op("VMOVUP", p.at(own, i), v)
			p.op("VFMADD231P", p.at(row, i), v, sum)
		})
		p.op("VMOVS", p.fold("VADDP", sum), p.at(dst, entry))
	})
	finish()
}
