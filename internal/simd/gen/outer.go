package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["outer"] = func(p precision) {
		packRows(p, double, "packWide")
		packWhole(p)
		outer(p)
		if p == single {
			packRows(p, single, "packNarrow")
		}
	}
}

const (
	outerHeight  = 4
	outerVectors = 3
	outerUnroll  = 4
)

// eachQuad emits a loop over the whole groups of four columns. body gets the
// first column of a group, and the place of that group in the destination.
func eachQuad(cols reg.Register, body func(j, place reg.Register)) {
	j, places := counter(), base("places")
	stride("cols", j, cols, double.lanes(), func() {
		place := asm.GP64()
		asm.MOVQ(operand.Mem{Base: places, Index: j, Scale: 2}, place)
		body(j, place)
	})
}

func packRows(p, to precision, name string) {
	element := map[precision]string{single: "float32", double: "float64"}[to]
	p.function(name, "func(dst []"+element+", places []int, dstRow int, x []$, stride, rows int, shift, factor []float64, lastPlace int)")
	dst, dstRow, x, step := base("dst"), to.byteStride("dstRow"), base("x"), p.byteStride("stride")
	shift, factor, cols := base("shift"), base("factor"), length("shift")
	left, end, lastPlace := asm.GP64(), asm.GP64(), integer("lastPlace")
	asm.MOVQ(cols, left)
	asm.ANDQ(operand.U8(3), left)
	asm.MOVQ(cols, end)
	asm.SUBQ(left, end)
	mask, lastShift, lastFactor := double.tailMask(left), asm.YMM(), asm.YMM()
	asm.VMASKMOVPD(double.at(shift, end), mask, lastShift)
	asm.VMASKMOVPD(double.at(factor, end), mask, lastFactor)
	if p == single {
		mask = p.tailMask(left)
	}
	stride("rows", counter(), integer("rows"), 1, func() {
		eachQuad(cols, func(j, place reg.Register) {
			v := p.widen(p.at(x, j))
			asm.VSUBPD(double.at(shift, j), v, v)
			asm.VMULPD(double.at(factor, j), v, v)
			to.narrow(v, to.at(dst, place))
		})
		asm.CMPQ(end, cols)
		asm.JE(operand.LabelRef("rowDone"))
		v := asm.YMM()
		if p.op("VMASKMOVP", p.at(x, end), mask, v); p == single {
			asm.VCVTPS2PD(v.AsX(), v)
		}
		asm.VSUBPD(lastShift, v, v)
		asm.VMULPD(lastFactor, v, v)
		to.narrow(v, to.at(dst, lastPlace))
		asm.Label("rowDone")
		asm.ADDQ(step, x)
		asm.ADDQ(dstRow, dst)
	})
	finish()
}

// packWhole returns a positive number if an element is off the grid or out of range.
func packWhole(p precision) {
	p.function("packWhole", "func(dst []float32, places []int, dstRow int, x []$, stride, rows int, shift []float64, perStep, slack, limit float64) float64")
	dst, dstRow, x, step := base("dst"), single.byteStride("dstRow"), base("x"), p.byteStride("stride")
	shift, cols, mask, excess := base("shift"), length("shift"), double.magnitudeMask(), vectors(2)
	perStep, slack := double.splat("perStep"), double.splat("slack")
	zero(excess...)
	stride("rows", counter(), integer("rows"), 1, func() {
		eachQuad(cols, func(j, place reg.Register) {
			v, rounded, size := p.widen(p.at(x, j)), asm.YMM(), asm.YMM()
			asm.VMULPD(perStep, v, v)
			asm.VROUNDPD(operand.U8(8), v, rounded)
			asm.VSUBPD(rounded, v, v)
			asm.VANDPD(mask, v, v)
			asm.VANDPD(mask, rounded, size)
			asm.VFNMADD231PD(slack, size, v)
			asm.VMAXPD(v, excess[0], excess[0])
			asm.VSUBPD(double.at(shift, j), rounded, rounded)
			asm.VANDPD(mask, rounded, size)
			asm.VMAXPD(size, excess[1], excess[1])
			single.narrow(rounded, single.at(dst, place))
		})
		asm.ADDQ(step, x)
		asm.ADDQ(dstRow, dst)
	})
	asm.VSUBPD(double.splat("limit"), excess[1], excess[1])
	asm.VMAXPD(excess[1], excess[0], excess[0])
	result := double.fold("VMAXP", excess[0])
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

// outer keeps a tile's sums in registers, and adds them to c in float64.
func outer(p precision) {
	const stepBytes = outerVectors * vectorBytes
	p.function("outer", "func(c []float64, a, b []$, depth int)")
	c, a, b, sums := base("c"), base("a"), base("b"), vectors(outerHeight*outerVectors)
	zero(sums...)
	for line := 0; line < len(sums)*p.lanes()*double.size; line += 64 {
		asm.PREFETCHT0(operand.Mem{Base: c, Disp: line})
	}
	stride("steps", counter(), integer("depth"), outerUnroll, func() {
		for way := range outerUnroll {
			right := vectors(outerVectors)
			for j, v := range right {
				p.op("VMOVUP", operand.Mem{Base: b, Disp: way*stepBytes + j*vectorBytes}, v)
			}
			for row := range outerHeight {
				left := asm.YMM()
				p.op("VBROADCASTS", operand.Mem{Base: a, Disp: way*stepBytes + row*p.size}, left)
				for j, v := range right {
					p.op("VFMADD231P", v, left, sums[outerVectors*row+j])
				}
			}
		}
		asm.ADDQ(operand.U32(outerUnroll*stepBytes), a)
		asm.ADDQ(operand.U32(outerUnroll*stepBytes), b)
	})
	target := operand.Mem{Base: c}
	for _, sum := range sums {
		wide := []reg.VecVirtual{sum}
		if p == single {
			wide = vectors(2)
			asm.VEXTRACTF128(operand.U8(1), sum, wide[1].AsX())
			asm.VCVTPS2PD(sum.AsX(), wide[0])
			asm.VCVTPS2PD(wide[1].AsX(), wide[1])
		}
		for _, v := range wide {
			asm.VADDPD(target, v, v)
			asm.VMOVUPD(v, target)
			target = target.Offset(vectorBytes)
		}
	}
	finish()
}
