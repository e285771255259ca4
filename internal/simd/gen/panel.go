package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["panel"] = func(p precision) {
		panel(p, 6, 1)
		panel(p, 6, 2)
		for width := 1; width <= 3; width++ {
			panel(p, 4, width)
			panel(p, 1, width)
		}
	}
}

// panel emits C (+)= alpha·A·B for a run of tiles, each height rows by width vectors.
// Each step prefetches A at the offset ahead, plus 0 to 7 times spread in turn.
func panel(p precision, height, width int) {
	p.function(fmt.Sprintf("panel%dx%d", height, width),
		"func(c []$, cRow int, a []$, aRow, aCol int, b []$, bRow, tiles, depth int, alpha $, add, ahead, spread int)")
	c, ahead, spread := base("c"), p.byteStride("ahead"), p.byteStride("spread")
	tileA, aRow, aCol := base("a"), p.byteStride("aRow"), p.byteStride("aCol")
	bRow, tiles := p.byteStride("bRow"), integer("tiles")
	sums := vectors(width * height)

	asm.Label("tile")
	zero(sums...)
	upper, lower := asm.GP64(), asm.GP64() // rows 0 to 2, and rows 3 to 5
	asm.MOVQ(tileA, upper)
	asm.LEAQ(operand.Mem{Base: upper, Index: aRow, Scale: 2}, lower)
	asm.ADDQ(aRow, lower)
	b, depth := base("b"), integer("depth")

	asm.Label("step")
	right := vectors(width)
	for j, v := range right {
		p.op("VMOVUP", operand.Mem{Base: b, Disp: j * vectorBytes}, v)
	}
	offset := asm.GP64()
	asm.MOVQ(depth, offset)
	asm.ANDQ(operand.U8(7), offset)
	asm.IMULQ(spread, offset)
	asm.ADDQ(ahead, offset)
	asm.PREFETCHT1(operand.Mem{Base: upper, Index: offset, Scale: 1})
	for row := range height {
		element := operand.Mem{Base: []reg.Register{upper, lower}[row/3]}
		if row%3 > 0 {
			element = element.Idx(aRow, uint8(row%3))
		}
		left := asm.YMM()
		p.op("VBROADCASTS", element, left)
		for j, v := range right {
			p.op("VFMADD231P", v, left, sums[width*row+j])
		}
	}
	asm.ADDQ(aCol, upper)
	asm.ADDQ(aCol, lower)
	asm.ADDQ(bRow, b)
	asm.DECQ(depth)
	asm.JNZ(operand.LabelRef("step"))

	alpha, cRow := p.splat("alpha"), p.byteStride("cRow")
	store := func(combine func(target operand.Mem, sum reg.VecVirtual)) {
		for row := range height {
			for j, sum := range sums[width*row:][:width] {
				target := operand.Mem{Base: c, Disp: j * vectorBytes}
				combine(target, sum)
				p.op("VMOVUP", sum, target)
			}
			asm.ADDQ(cRow, c)
			asm.ADDQ(aRow, tileA)
		}
	}
	add := integer("add")
	asm.TESTQ(add, add)
	asm.JZ(operand.LabelRef("overwrite"))
	store(func(target operand.Mem, sum reg.VecVirtual) { p.op("VFMADD213P", target, alpha, sum) })
	asm.JMP(operand.LabelRef("next"))
	asm.Label("overwrite")
	store(func(_ operand.Mem, sum reg.VecVirtual) { p.op("VMULP", alpha, sum, sum) })
	asm.Label("next")
	asm.DECQ(tiles)
	asm.JNZ(operand.LabelRef("tile"))
	finish()
}
