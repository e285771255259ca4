package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["weigh"] = weigh }

// weigh works four entries at a time, and so writes up to three past the end of a
// row, which the next row writes again. It returns nonzero if a column is too large.
func weigh(p precision) {
	p.function("weigh", "func(columns []uint32, values []$, entries []byte, ends []int64, norms, byCode, byColumn []float64, shift uint64) uint32")
	columns, values, entries := base("columns"), base("values"), base("entries")
	ends, norms, byCode, byColumn := base("ends"), base("norms"), base("byCode"), base("byColumn")
	shift, columnMask, lastColumn, lastCode, excess := asm.XMM(), asm.XMM(), asm.XMM(), asm.XMM(), asm.XMM()
	asm.VMOVQ(integer("shift"), shift)
	asm.VPCMPEQD(shift, shift, columnMask)
	asm.VPSLLD(shift, columnMask, columnMask) // the bits that are not the column's
	asm.VPXOR(shift, shift, excess)
	for i, last := range []operand.Op{lastColumn, lastCode} {
		n := length([]string{"byColumn", "byCode"}[i])
		asm.DECQ(n)
		asm.VMOVQ(n, last)
		asm.VPBROADCASTD(last, last)
	}
	// Four plain loads are faster than VGATHERDPD on Zen 3.
	gather := func(table reg.Register, indices reg.VecVirtual) reg.VecVirtual {
		halves, pair, one := []reg.VecVirtual{asm.XMM(), asm.XMM()}, asm.GP64(), asm.GP64()
		for i, half := range halves {
			asm.VPEXTRQ(operand.U8(i), indices, pair)
			asm.MOVL(pair.As32(), one.As32())
			asm.SHRQ(operand.U8(32), pair)
			asm.VMOVSD(double.at(table, one), half)
			asm.VMOVHPD(double.at(table, pair), half, half)
		}
		all := asm.YMM()
		asm.VINSERTF128(operand.U8(1), halves[1], halves[0].AsY(), all)
		return all
	}
	row, e := counter(), counter()
	stride("row", row, length("ends"), 1, func() {
		end, norm := asm.GP64(), asm.YMM()
		asm.MOVQ(double.at(ends, row), end)
		asm.VBROADCASTSD(double.at(norms, row), norm)
		asm.Label("four")
		code, column, safe := asm.XMM(), asm.XMM(), asm.XMM()
		asm.VMOVDQU(single.at(entries, e), code)
		asm.VPANDN(code, columnMask, column)
		asm.VMOVDQU(column, single.at(columns, e))
		asm.VPMINUD(lastColumn, column, safe)
		asm.VPXOR(safe, column, column)
		asm.VPOR(column, excess, excess)
		asm.VPSRLD(shift, code, code)
		asm.VPMINUD(lastCode, code, code)
		weight := asm.YMM()
		asm.VMULPD(gather(byCode, code), gather(byColumn, safe), weight)
		if p == single {
			asm.VCVTPD2PSY(weight, weight.AsX())
			asm.VCVTPS2PD(weight.AsX(), weight)
			asm.VDIVPD(norm, weight, weight)
			asm.VCVTPD2PSY(weight, weight.AsX())
			asm.VMOVUPS(weight.AsX(), p.at(values, e))
		} else {
			asm.VDIVPD(norm, weight, weight)
			asm.VMOVUPD(weight, p.at(values, e))
		}
		asm.ADDQ(operand.U8(4), e)
		asm.CMPQ(e, end)
		asm.JL(operand.LabelRef("four"))
		asm.MOVQ(end, e)
	})
	bad := asm.GP32()
	asm.XORL(bad, bad)
	asm.VPTEST(excess, excess)
	asm.SETNE(bad.As8())
	asm.Store(bad, asm.ReturnIndex(0))
	finish()
}
