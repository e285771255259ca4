package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["moments"] = deviations
}

// widen loads four elements as float64.
func (p precision) widen(from operand.Mem) reg.VecVirtual {
	v := asm.YMM()
	if p == single {
		asm.VCVTPS2PD(from, v)
	} else {
		asm.VMOVUPD(from, v)
	}
	return v
}

// deviations takes four rows at a time, so that the sums are loaded and stored
// once for four elements while memory is still read in order.
func deviations(p precision) {
	const height = 4
	p.function("deviations", "func(sum, squares, largest, shift []float64, x []$, stride, rows int)")
	sum, squares, largest, shift := base("sum"), base("squares"), base("largest"), base("shift")
	x, step, step3, cols := base("x"), p.byteStride("stride"), asm.GP64(), length("shift")
	asm.LEAQ(operand.Mem{Base: step, Index: step, Scale: 2}, step3)
	mask := double.magnitudeMask()
	stride("rows", counter(), integer("rows"), height, func() {
		j, at := counter(), asm.GP64()
		asm.MOVQ(x, at)
		stride("cols", j, cols, double.lanes(), func() {
			origin, s := double.widen(double.at(shift, j)), double.widen(double.at(sum, j))
			q, m := double.widen(double.at(squares, j)), double.widen(double.at(largest, j))
			for _, row := range [height]operand.Mem{
				{Base: at}, {Base: at, Index: step, Scale: 1}, {Base: at, Index: step, Scale: 2}, {Base: at, Index: step3, Scale: 1},
			} {
				v := p.widen(row)
				asm.VSUBPD(origin, v, v)
				asm.VADDPD(v, s, s)
				asm.VFMADD231PD(v, v, q)
				asm.VANDPD(mask, v, v)
				asm.VMAXPD(v, m, m)
			}
			asm.VMOVUPD(s, double.at(sum, j))
			asm.VMOVUPD(q, double.at(squares, j))
			asm.VMOVUPD(m, double.at(largest, j))
			asm.ADDQ(operand.U32(double.lanes()*p.size), at)
		})
		asm.LEAQ(operand.Mem{Base: x, Index: step, Scale: height}, x)
	})
	finish()
}
