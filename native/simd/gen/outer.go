package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["outer"] = func(p precision) {
		packRows(p, double, "packWide")
		packWhole(p)
		outerFloat(p)
		if p == single {
			packRows(p, single, "packNarrow")
			outerWhole()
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
	p.function(name, "func(dst []"+element+", places []int, dstRow int, x []$, stride, rows int, shift, factor []float64)")
	dst, dstRow, x, step := base("dst"), to.byteStride("dstRow"), base("x"), p.byteStride("stride")
	shift, factor, cols := base("shift"), base("factor"), length("shift")
	stride("rows", counter(), integer("rows"), 1, func() {
		eachQuad(cols, func(j, place reg.Register) {
			v := p.widen(p.at(x, j))
			asm.VSUBPD(double.at(shift, j), v, v)
			asm.VMULPD(double.at(factor, j), v, v)
			to.narrow(v, to.at(dst, place))
		})
		asm.ADDQ(step, x)
		asm.ADDQ(dstRow, dst)
	})
	finish()
}

// packWhole returns a positive number if an element is off the grid or out of range.
func packWhole(p precision) {
	p.function("packWhole", "func(dst []int32, places []int, x []$, shift []float64, perStep, slack, limit float64) float64")
	dst, x, shift, mask, excess := base("dst"), base("x"), base("shift"), double.magnitudeMask(), vectors(2)
	perStep, slack, limit := double.splat("perStep"), double.splat("slack"), double.splat("limit")
	zero(excess...)
	eachQuad(length("shift"), func(j, place reg.Register) {
		v, rounded, size, old := p.widen(p.at(x, j)), asm.YMM(), asm.YMM(), asm.XMM()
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
		asm.VCVTPD2DQY(rounded, rounded.AsX())
		asm.VMOVDQU(single.at(dst, place), old)
		asm.VPSLLD(operand.U8(16), old, old)
		asm.VPBLENDW(operand.U8(0x55), rounded.AsX(), old, old)
		asm.VMOVDQU(old, single.at(dst, place))
	})
	asm.VSUBPD(limit, excess[1], excess[1])
	asm.VMAXPD(excess[1], excess[0], excess[0])
	result := double.fold("VMAXP", excess[0])
	asm.VZEROUPPER()
	asm.Store(result, asm.ReturnIndex(0))
	asm.RET()
}

// outerTile emits the sums of a tile, given how to add one step of a and b to
// them, and then adds them to c, given how to turn one sum into float64 vectors.
func outerTile(p precision, step func(a, b operand.Mem, sums []reg.VecVirtual), widen func(sum reg.VecVirtual) []reg.VecVirtual) {
	const stepBytes = outerVectors * vectorBytes
	c, a, b, sums := base("c"), base("a"), base("b"), vectors(outerHeight*outerVectors)
	zero(sums...)
	for line := 0; line < len(sums)*p.lanes()*double.size; line += 64 {
		asm.PREFETCHT0(operand.Mem{Base: c, Disp: line})
	}
	stride("steps", counter(), integer("depth"), outerUnroll, func() {
		for way := range outerUnroll {
			step(operand.Mem{Base: a, Disp: way * stepBytes}, operand.Mem{Base: b, Disp: way * stepBytes}, sums)
		}
		asm.ADDQ(operand.U32(outerUnroll*stepBytes), a)
		asm.ADDQ(operand.U32(outerUnroll*stepBytes), b)
	})
	target := operand.Mem{Base: c}
	for _, sum := range sums {
		for _, v := range widen(sum) {
			asm.VADDPD(target, v, v)
			asm.VMOVUPD(v, target)
			target = target.Offset(vectorBytes)
		}
	}
	finish()
}

// halves converts eight 32-bit lanes to two float64 vectors.
func halves(sum reg.VecVirtual, convert func(...operand.Op)) []reg.VecVirtual {
	wide := vectors(2)
	asm.VEXTRACTF128(operand.U8(1), sum, wide[1].AsX())
	convert(sum.AsX(), wide[0])
	convert(wide[1].AsX(), wide[1])
	return wide
}

func outerFloat(p precision) {
	p.function("outer", "func(c []float64, a, b []$, depth int)")
	outerTile(p, func(a, b operand.Mem, sums []reg.VecVirtual) {
		right := vectors(outerVectors)
		for j, v := range right {
			p.op("VMOVUP", b.Offset(j*vectorBytes), v)
		}
		for row := range outerHeight {
			left := asm.YMM()
			p.op("VBROADCASTS", a.Offset(row*p.size), left)
			for j, v := range right {
				p.op("VFMADD231P", v, left, sums[outerVectors*row+j])
			}
		}
	}, func(sum reg.VecVirtual) []reg.VecVirtual {
		if p == single {
			return halves(sum, asm.VCVTPS2PD)
		}
		return []reg.VecVirtual{sum}
	})
}

// outerWhole reads its last vector of b from memory each time, to free a register for the products.
func outerWhole() {
	asm.Function("outerWhole")
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr("func(c []float64, a, b []int32, depth int)")
	outerTile(single, func(a, b operand.Mem, sums []reg.VecVirtual) {
		right := []operand.Op{asm.YMM(), asm.YMM(), b.Offset(2 * vectorBytes)}
		asm.VMOVDQU(b, right[0])
		asm.VMOVDQU(b.Offset(vectorBytes), right[1])
		for row := range outerHeight {
			left := asm.YMM()
			asm.VPBROADCASTD(a.Offset(row*single.size), left)
			for j, v := range right {
				product, sum := asm.YMM(), sums[outerVectors*row+j]
				asm.VPMADDWD(v, left, product)
				asm.VPADDD(product, sum, sum)
			}
		}
	}, func(sum reg.VecVirtual) []reg.VecVirtual { return halves(sum, asm.VCVTDQ2PD) })
}
