package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// pairing folds one pair of vectors into a sum. It may overwrite spare, which may be a.
type pairing struct {
	name    string
	combine string // joins two sums
	step    func(p precision, a, b, spare, sum reg.VecVirtual)
}

var pairings = []pairing{
	{"Product", "VADDP", func(p precision, a, b, _, sum reg.VecVirtual) { p.op("VFMADD231P", b, a, sum) }},
	{"SquaredGap", "VADDP", func(p precision, a, b, spare, sum reg.VecVirtual) {
		p.op("VSUBP", b, a, spare)
		p.op("VFMADD231P", spare, spare, sum)
	}},
	{"AbsoluteGap", "VADDP", absoluteGap("VADDP")},
	{"LargestGap", "VMAXP", absoluteGap("VMAXP")},
	{"Minimum", "VADDP", func(p precision, a, b, spare, sum reg.VecVirtual) {
		p.op("VMINP", b, a, spare)
		p.op("VADDP", spare, sum, sum)
	}},
}

// shortProduct sees each 32-bit lane as two 16-bit integers.
var shortProduct = pairing{"Shorts", "VADDP", func(_ precision, a, b, spare, sum reg.VecVirtual) {
	asm.VPMADDWD(b, a, spare)
	asm.VPADDD(spare, sum, sum)
}}

func absoluteGap(combine string) func(p precision, a, b, spare, sum reg.VecVirtual) {
	return func(p precision, a, b, spare, sum reg.VecVirtual) {
		p.op("VSUBP", b, a, spare)
		p.op("VANDP", p.magnitudeBits(), spare, spare)
		p.op(combine, spare, sum, sum)
	}
}

func init() {
	families["cross"] = func(p precision) {
		for _, pair := range pairings {
			cross(p, pair, 6)
			cross(p, pair, 1)
			along(p, pair)
		}
		cross(p, shortProduct, 6)
		cross(p, shortProduct, 1)
	}
}

// cross emits the kernel that pairs height rows of A with a run of packed panels
// of B, and writes C from left to right. Meanwhile it prefetches the next rows of A.
func cross(out precision, pair pairing, height int) {
	in := out
	if pair.name == shortProduct.name {
		in = single
	}
	out.function(fmt.Sprintf("cross%s%d", pair.name, height),
		fmt.Sprintf("func(c []$, cRow int, a []float%d, aRow int, b []float%[1]d, panels, depth, add int)", 8*in.size))
	c, cRow, aRow, b, panels := base("c"), out.byteStride("cRow"), in.byteStride("aRow"), base("b"), integer("panels")
	ahead, farthest := asm.GP64(), asm.GP64()
	asm.IMUL3Q(operand.U8(height), aRow, ahead)
	asm.IMUL3Q(operand.U8(2*height-1), aRow, farthest)
	written := 2 * vectorBytes * out.size / in.size
	sums := vectors(2 * height)
	eachRowOfC := func(body func(row int, at operand.Mem)) {
		at := asm.GP64()
		asm.MOVQ(c, at)
		for row := range height {
			body(row, operand.Mem{Base: at})
			asm.ADDQ(cRow, at)
		}
	}

	asm.Label("panel")
	zero(sums...)
	eachRowOfC(func(_ int, at operand.Mem) {
		for end := written; end > 0; end -= 2 * vectorBytes {
			asm.PREFETCHT0(at.Offset(end - 1))
		}
	})
	upper, lower := base("a"), asm.GP64() // rows 0 to 2, and rows 3 to 5
	asm.LEAQ(operand.Mem{Base: upper, Index: aRow, Scale: 2}, lower)
	asm.ADDQ(aRow, lower)
	steps := func(count int) {
		asm.PREFETCHT1(operand.Mem{Base: upper, Index: ahead, Scale: 1})
		for k := range count {
			crossStep(in, pair, sums, []reg.Register{upper, lower}, aRow, b, k)
		}
		asm.ADDQ(operand.U32(count*in.size), upper)
		asm.ADDQ(operand.U32(count*in.size), lower)
		asm.ADDQ(operand.U32(count*2*vectorBytes), b)
	}
	k, depth := counter(), integer("depth")
	stride("four", k, depth, 4, func() { steps(4) })
	stride("one", k, depth, 1, func() { steps(1) })

	store := func(add bool) {
		eachRowOfC(func(row int, at operand.Mem) {
			for _, sum := range sums[2*row : 2*row+2] {
				for _, v := range crossResults(out, pair, sum) {
					if add {
						out.op(pair.combine, at, v, v)
					}
					out.op("VMOVUP", v, at)
					at = at.Offset(vectorBytes)
				}
			}
		})
	}
	add := integer("add")
	asm.TESTQ(add, add)
	asm.JZ(operand.LabelRef("overwrite"))
	store(true)
	asm.JMP(operand.LabelRef("next"))
	asm.Label("overwrite")
	store(false)
	asm.Label("next")
	asm.ADDQ(operand.U32(written), c)
	asm.ADDQ(aRow, ahead)
	asm.CMPQ(ahead, farthest)
	asm.CMOVQGT(farthest, ahead)
	asm.DECQ(panels)
	asm.JNZ(operand.LabelRef("panel"))
	finish()
}

// crossStep folds column k of the rows of A and row k of a panel into the sums.
func crossStep(p precision, pair pairing, sums []reg.VecVirtual, thirds []reg.Register, aRow, b reg.Register, k int) {
	right := vectors(2)
	for j, v := range right {
		p.op("VMOVUP", operand.Mem{Base: b, Disp: (2*k + j) * vectorBytes}, v)
	}
	for row := range len(sums) / 2 {
		element := operand.Mem{Base: thirds[row/3], Disp: k * p.size}
		if row%3 > 0 {
			element = element.Idx(aRow, uint8(row%3))
		}
		left := asm.YMM()
		p.op("VBROADCASTS", element, left)
		pair.step(p, left, right[0], asm.YMM(), sums[2*row])
		pair.step(p, left, right[1], left, sums[2*row+1])
	}
}

// crossResults turns one finished sum into vectors of precision out.
func crossResults(out precision, pair pairing, sum reg.VecVirtual) []reg.VecVirtual {
	switch {
	case pair.name != shortProduct.name:
	case out == single:
		asm.VCVTDQ2PS(sum, sum)
	default:
		high := asm.YMM()
		asm.VEXTRACTI128(operand.U8(1), sum, high.AsX())
		asm.VCVTDQ2PD(sum.AsX(), sum)
		asm.VCVTDQ2PD(high.AsX(), high)
		return []reg.VecVirtual{sum, high}
	}
	return []reg.VecVirtual{sum}
}

// along emits the kernel that pairs rows one with one, reading both in place.
func along(p precision, pair pairing) {
	p.function("along"+pair.name, "func(c, a []$, aRow int, b []$, bRow, depth, add int)")
	c, rows, depth, add := base("c"), length("c"), integer("depth"), integer("add")
	a, aRow, b, bRow := base("a"), p.byteStride("aRow"), base("b"), p.byteStride("bRow")
	sums := vectors(4)
	asm.Label("row")
	zero(sums...)
	p.spans(depth, 4, func(s span) {
		left, right := s.load(a), s.load(b)
		for way := range left {
			pair.step(p, left[way], right[way], left[way], sums[way])
		}
	})
	result := p.reduce(pair.combine, sums)
	asm.TESTQ(add, add)
	asm.JZ(operand.LabelRef("store"))
	p.op(pair.combine[:4]+"S", operand.Mem{Base: c}, result, result)
	asm.Label("store")
	p.op("VMOVS", result, operand.Mem{Base: c})
	asm.ADDQ(operand.U8(p.size), c)
	asm.ADDQ(aRow, a)
	asm.ADDQ(bRow, b)
	asm.DECQ(rows)
	asm.JNZ(operand.LabelRef("row"))
	finish()
}
