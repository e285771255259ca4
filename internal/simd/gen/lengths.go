package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["lengths"] = lengths }

// lengths works on sparse rows four entries at a time, in float64. It touches up to
// three entries past the end of a row, and leaves them as they were.
func lengths(p precision) {
	lanes := table("laneNumbers", 0, 1, 2, 3, 4)
	// eachRow emits the loops over rows and entries. inRow has ones in the lanes that are the row's.
	eachRow := func(begin func(row reg.Register), four func(v, inRow reg.VecVirtual, at operand.Mem), end func(row reg.Register)) {
		values, offsets, row, e, stop := base("values"), base("offsets"), counter(), asm.GP64(), asm.GP64()
		left, places, step := asm.YMM(), asm.YMM(), asm.YMM()
		asm.VMOVDQU(lanes, places)
		asm.VPBROADCASTQ(lanes.Offset(32), step)
		stride("row", row, length("lengths"), 1, func() {
			asm.MOVQ(double.at(offsets, row), e)
			asm.MOVQ(double.at(offsets, row).Offset(8), stop)
			first, v, inRow := asm.YMM(), asm.YMM(), asm.YMM()
			asm.VPBROADCASTQ(double.at(offsets, row), first)
			asm.VPBROADCASTQ(double.at(offsets, row).Offset(8), left)
			asm.VPSUBQ(first, left, left)
			begin(row)
			asm.Label("four")
			if p == single {
				asm.VCVTPS2PD(p.at(values, e), v)
			} else {
				asm.VMOVUPD(p.at(values, e), v)
			}
			asm.VPCMPGTQ(places, left, inRow)
			four(v, inRow, p.at(values, e))
			asm.VPSUBQ(step, left, left)
			asm.ADDQ(operand.U8(4), e)
			asm.CMPQ(e, stop)
			asm.JL(operand.LabelRef("four"))
			end(row)
		})
		finish()
	}

	p.function("rowLengths", "func(lengths []float64, values []$, offsets []int64)")
	out, sum := base("lengths"), asm.YMM()
	eachRow(func(reg.Register) { zero(sum) }, func(v, inRow reg.VecVirtual, _ operand.Mem) {
		asm.VANDPD(inRow, v, v)
		asm.VMULPD(v, v, v)
		asm.VADDPD(v, sum, sum)
	}, func(row reg.Register) {
		total := double.fold("VADDP", sum)
		asm.VSQRTSD(total, total, total)
		asm.VMOVSD(total, double.at(out, row))
	})

	p.function("divideRows", "func(values []$, offsets []int64, lengths []float64)")
	in, divisor := base("lengths"), asm.YMM()
	eachRow(func(row reg.Register) { asm.VBROADCASTSD(double.at(in, row), divisor) }, func(v, inRow reg.VecVirtual, at operand.Mem) {
		quotient := asm.YMM()
		asm.VDIVPD(divisor, v, quotient)
		asm.VBLENDVPD(inRow, quotient, v, v)
		if p == single {
			asm.VCVTPD2PSY(v, v.AsX())
			asm.VMOVUPS(v.AsX(), at)
		} else {
			asm.VMOVUPD(v, at)
		}
	}, func(reg.Register) {})
}
