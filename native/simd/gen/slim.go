package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["slim"] = func(p precision) {
		p.function("slim", "func(c []$, cRow int, a []$, aRow, aCol int, b []$, bRow, rows, depth, vectors, add int)")
		count := integer("vectors")
		for width := 1; width <= 3; width++ {
			label := fmt.Sprintf("width%d", width)
			asm.CMPQ(count, operand.U8(width))
			asm.JNE(operand.LabelRef(label + "Not"))
			c, a, row := base("c"), base("a"), counter()
			for _, height := range []int{4, 1} {
				name := fmt.Sprintf("%sHeight%d", label, height)
				stride(name, row, integer("rows"), height, func() { slimTile(p, name, c, a, height, width) })
			}
			finish()
			asm.Label(label + "Not")
		}
		asm.RET()
	}
}

// slimTile emits one tile of C, and moves c and a on to the next. Each step
// prefetches one of the next tile's rows of A, in turn.
func slimTile(p precision, label string, c, a reg.Register, height, width int) {
	sums, aRow, aCol, bRow := vectors(height*width), p.byteStride("aRow"), p.byteStride("aCol"), p.byteStride("bRow")
	b, depth, upper, lower := base("b"), integer("depth"), asm.GP64(), asm.GP64()
	zero(sums...)
	asm.MOVQ(a, upper)
	asm.LEAQ(operand.Mem{Base: a, Index: aRow, Scale: 2}, lower)

	asm.Label(label + "Step")
	ahead, right := asm.GP64(), vectors(width)
	asm.MOVQ(depth, ahead)
	asm.ANDQ(operand.U8(3), ahead)
	asm.ORQ(operand.U8(4), ahead)
	asm.IMULQ(aRow, ahead)
	asm.PREFETCHT0(operand.Mem{Base: upper, Index: ahead, Scale: 1})
	for j, v := range right {
		p.op("VMOVUP", operand.Mem{Base: b, Disp: j * vectorBytes}, v)
	}
	for row := range height {
		element, left := operand.Mem{Base: []reg.Register{upper, lower}[row/2]}, asm.YMM()
		if row%2 == 1 {
			element = element.Idx(aRow, 1)
		}
		p.op("VBROADCASTS", element, left)
		for j, v := range right {
			p.op("VFMADD231P", v, left, sums[row*width+j])
		}
	}
	asm.ADDQ(aCol, upper)
	asm.ADDQ(aCol, lower)
	asm.ADDQ(bRow, b)
	asm.DECQ(depth)
	asm.JNZ(operand.LabelRef(label + "Step"))

	add, cRow := integer("add"), p.byteStride("cRow")
	for row := range height {
		own, store := sums[row*width:][:width], fmt.Sprintf("%sStore%d", label, row)
		asm.TESTQ(add, add)
		asm.JZ(operand.LabelRef(store))
		for j, sum := range own {
			p.op("VADDP", operand.Mem{Base: c, Disp: j * vectorBytes}, sum, sum)
		}
		asm.Label(store)
		for j, sum := range own {
			p.op("VMOVUP", sum, operand.Mem{Base: c, Disp: j * vectorBytes})
		}
		asm.ADDQ(cRow, c)
		asm.ADDQ(aRow, a)
	}
}
