package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["transpose"] = transposeStrip }

// transposeStrip emits the kernel that turns two vectors' worth of rows into
// columns, half a vector of columns at a time, so that it writes whole cache lines.
func transposeStrip(p precision) {
	p.function("transposeStrip", "func(dst []$, dstRow int, src []$, srcRow, cols int)")
	dst, dstRow, src, srcRow := base("dst"), p.byteStride("dstRow"), base("src"), p.byteStride("srcRow")
	half := p.lanes() / 2
	stride("block", counter(), integer("cols"), half, func() {
		from := asm.GP64()
		asm.MOVQ(src, from)
		var columns [2][]reg.VecVirtual
		for side := range columns {
			rows := vectors(half)
			for i := range rows { // a register first written in part would count as live from the start
				zero(rows[i])
			}
			for _, v := range rows {
				asm.VMOVUPS(operand.Mem{Base: from}, v.AsX())
				asm.ADDQ(srcRow, from)
			}
			for _, v := range rows {
				asm.VINSERTF128(operand.U8(1), operand.Mem{Base: from}, v, v)
				asm.ADDQ(srcRow, from)
			}
			columns[side] = p.transposeHalves(rows)
		}
		for j := range half {
			asm.VMOVUPS(columns[0][j], operand.Mem{Base: dst})
			asm.VMOVUPS(columns[1][j], operand.Mem{Base: dst, Disp: vectorBytes})
			asm.ADDQ(dstRow, dst)
		}
		asm.ADDQ(operand.U8(vectorBytes/2), src)
	})
	finish()
}

// transposeHalves transposes the square in the low halves of rows, and the one in the high halves.
func (p precision) transposeHalves(rows []reg.VecVirtual) []reg.VecVirtual {
	zip := func(p precision, a, b reg.VecVirtual) []reg.VecVirtual {
		zipped := vectors(2)
		p.op("VUNPCKLP", b, a, zipped[0])
		p.op("VUNPCKHP", b, a, zipped[1])
		return zipped
	}
	first := zip(p, rows[0], rows[1])
	if p == double {
		return first
	}
	second := zip(p, rows[2], rows[3])
	return append(zip(double, first[0], second[0]), zip(double, first[1], second[1])...)
}
