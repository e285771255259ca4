package main

import (
	"math"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// Predicates of VCMP that hold when either side is NaN.
const (
	notLess    = operand.U8(0x15)
	notGreater = operand.U8(0x1a)
)

func init() {
	families["distance"] = func(p precision) {
		expandDistances(p)
		guardDistances(p)
		normalizeProducts(p)
		firstWithin(p)
		if p == double {
			addAt(p)
		}
	}
}

// settle emits the end of a distance kernel: values that are not above their
// floors, or not finite, become NaN, and the root is taken if asked.
func (p precision) settle(compute func(s span, v reg.Register) (values, floors []reg.VecVirtual)) {
	v, root, doubts, infinity := base("v"), integer("root"), asm.YMM(), asm.YMM()
	zero(doubts)
	p.op("VMOVUP", p.literal(math.Inf(1)), infinity)
	label := "rooted"
	p.spans(length("v"), 2, func(s span) {
		values, floors := compute(s, v)
		for way, value := range values {
			low, high := asm.YMM(), asm.YMM()
			p.op("VCMPP", notGreater, floors[way], value, low)
			p.op("VCMPP", notLess, infinity, value, high)
			p.op("VORP", high, low, low)
			if s.mask != nil {
				p.op("VANDP", s.mask, low, low)
			}
			p.op("VORP", low, value, value)
			p.op("VORP", low, doubts, doubts)
		}
		label += "_"
		asm.TESTQ(root, root)
		asm.JZ(operand.LabelRef(label))
		for _, value := range values {
			p.op("VSQRTP", value, value)
		}
		asm.Label(label)
		s.store(v, values)
	})
	found := asm.GP64()
	p.op("VMOVMSKP", doubts, found.As32())
	asm.Store(found, asm.ReturnIndex(0))
	finish()
}

func expandDistances(p precision) {
	p.function("expand", "func(v, sizes, slacks []$, root int, size, slack $) int")
	sizes, slacks, size, slack := base("sizes"), base("slacks"), p.splat("size"), p.splat("slack")
	p.settle(func(s span, v reg.Register) (values, floors []reg.VecVirtual) {
		values, floors = s.load(sizes), s.load(slacks)
		for way, shared := range s.load(v) {
			p.op("VADDP", size, values[way], values[way])
			p.op("VFNMADD231P", p.literal(2), shared, values[way])
			p.op("VADDP", slack, floors[way], floors[way])
		}
		return values, floors
	})
}

func guardDistances(p precision) {
	p.function("guard", "func(v []$, root int, scale, shift, floor $) int")
	scale, shift, floor := p.splat("scale"), p.splat("shift"), p.splat("floor")
	p.settle(func(s span, v reg.Register) (values, floors []reg.VecVirtual) {
		values = s.load(v)
		for _, value := range values {
			p.op("VFMADD213P", shift, scale, value)
		}
		return values, []reg.VecVirtual{floor, floor}
	})
}

func normalizeProducts(p precision) {
	p.function("cosines", "func(v, scales []$, scale $)")
	v, scales, scale, low, high := base("v"), base("scales"), p.splat("scale"), asm.YMM(), asm.YMM()
	p.op("VMOVUP", p.literal(-1), low)
	p.op("VMOVUP", p.literal(1), high)
	p.spans(length("v"), 2, func(s span) {
		values := s.load(v)
		for way, factor := range s.load(scales) {
			value := values[way]
			p.op("VMULP", scale, factor, factor)
			p.op("VMULP", factor, value, value)
			p.op("VMAXP", value, low, value) // in this order NaN survives
			p.op("VMINP", value, high, value)
		}
		s.store(v, values)
	})
	finish()
}

// search emits a kernel that returns the index of the first of n elements whose
// key is not above the parameter "bound", or else an index of n or more.
func (p precision) search(n reg.Register, keys func(span) []reg.VecVirtual) {
	bound, result, bits := p.splat("bound"), asm.GP64(), asm.GP64()
	label := "next"
	p.spans(n, 4, func(s span) {
		hits, some := keys(s), asm.YMM()
		zero(some)
		for _, hit := range hits {
			p.op("VCMPP", notGreater, bound, hit, hit)
			p.op("VORP", hit, some, some)
		}
		label += "_"
		p.op("VTESTP", some, some)
		asm.JZ(operand.LabelRef(label))
		asm.XORQ(bits, bits)
		for way, hit := range hits {
			p.op("VMOVMSKP", hit, result.As32())
			asm.SHLQ(operand.U8(way*p.lanes()), result)
			asm.ORQ(result, bits)
		}
		asm.BSFQ(bits, result)
		asm.ADDQ(s.i, result)
		asm.JMP(operand.LabelRef("found"))
		asm.Label(label)
	})
	asm.MOVQ(n, result)
	asm.Label("found")
	asm.Store(result, asm.ReturnIndex(0))
	finish()
}

func firstWithin(p precision) {
	p.function("firstWithin", "func(v []$, bound $) int")
	v := base("v")
	p.search(length("v"), func(s span) []reg.VecVirtual { return s.load(v) })
}

func addAt(p precision) {
	p.function("addAt", "func(y []$, alpha $, at []uint16, x []$)")
	y, alpha, at, x, n, i := base("y"), p.splat("alpha"), base("at"), base("x"), length("at"), counter()
	entries := func(count int) func() {
		return func() {
			for e := range count {
				j, v := asm.GP64(), asm.XMM()
				asm.MOVWQZX(operand.Mem{Base: at, Index: i, Scale: 2, Disp: 2 * e}, j)
				p.op("VMOVS", p.at(x, i).Offset(e*p.size), v)
				p.op("VFMADD213S", p.at(y, j), alpha.AsX(), v)
				p.op("VMOVS", v, p.at(y, j))
			}
		}
	}
	stride("four", i, n, 4, entries(4))
	stride("one", i, n, 1, entries(1))
	finish()
}
