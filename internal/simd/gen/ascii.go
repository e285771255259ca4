package main

import (
	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["ascii"] = func(p precision) {
		if p == single { // bytes have no precision: emit the kernel once
			scanASCII()
		}
	}
}

// everyByte copies the low byte of r to all bytes of a vector.
func everyByte(r reg.Register) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVQ(r, v.AsX())
	asm.VPBROADCASTB(v.AsX(), v)
	return v
}

func scanASCII() {
	asm.Function("scanASCIIAVX2")
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr("func(text []byte, words []uint64, fold uint64) uint32")
	constant := func(b byte) reg.VecVirtual {
		r := asm.GP64()
		asm.MOVQ(operand.U32(b), r)
		return everyByte(r)
	}
	// Comparisons are signed, so a byte outside ASCII is below every range.
	between := func(x, below, above reg.VecVirtual) reg.VecVirtual {
		low, high := asm.YMM(), asm.YMM()
		asm.VPCMPGTB(below, x, low)
		asm.VPCMPGTB(x, above, high)
		asm.VPAND(low, high, low)
		return low
	}
	text, words, fold, seen := base("text"), base("words"), everyByte(integer("fold")), asm.YMM()
	caseBit, underscore := constant(0x20), constant('_')
	belowA, aboveZ, below0, above9 := constant('a'-1), constant('z'+1), constant('0'-1), constant('9'+1)
	zero(seen)
	i := counter()
	stride("loop", i, length("text"), vectorBytes, func() {
		x, t, mask := asm.YMM(), asm.YMM(), asm.GP32()
		at := operand.Mem{Base: text, Index: i, Scale: 1}
		asm.VMOVDQU(at, x)
		asm.VPOR(x, seen, seen)
		asm.VPOR(x, caseBit, t)
		letter, digit := between(t, belowA, aboveZ), between(x, below0, above9)
		asm.VPCMPEQB(x, underscore, t)
		asm.VPOR(digit, t, t)
		asm.VPOR(letter, t, t)
		asm.VPMOVMSKB(t, mask)
		asm.MOVL(mask, operand.Mem{Base: words})
		asm.ADDQ(operand.U8(4), words)
		asm.VPAND(fold, letter, letter)
		asm.VPOR(letter, x, x)
		asm.VMOVDQU(x, at)
	})
	high := asm.GP32()
	asm.VPMOVMSKB(seen, high)
	asm.Store(high, asm.ReturnIndex(0))
	finish()
}
