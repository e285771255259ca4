package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["quantized"] = func(p precision) {
		quantize(p, 1)
		quantize(p, 2)
		wholeNumbers(p)
		if p == single {
			byteProducts(p)
			firstCandidate(p)
		}
	}
}

// quantize emits the kernel that rounds scale·x to integers of the given bytes, eight at a time.
func quantize(p precision, bytes int) {
	p.function(fmt.Sprintf("quantize%d", 8*bytes), fmt.Sprintf("func(codes []int%d, x []$, scale $)", 8*bytes))
	codes, x, scale, i := base("codes"), base("x"), p.splat("scale"), counter()
	stride("eight", i, length("x"), 8, func() {
		low, high := asm.YMM(), asm.YMM()
		p.op("VMULP", p.vectorAt(x, i, 0), scale, low)
		if p == single {
			asm.VCVTPS2DQ(low, low)
			asm.VEXTRACTI128(operand.U8(1), low, high.AsX())
		} else {
			p.op("VMULP", p.vectorAt(x, i, 1), scale, high)
			asm.VCVTPD2DQY(low, low.AsX())
			asm.VCVTPD2DQY(high, high.AsX())
		}
		asm.VPACKSSDW(high.AsX(), low.AsX(), low.AsX())
		target := operand.Mem{Base: codes, Index: i, Scale: uint8(bytes)}
		if bytes == 1 {
			asm.VPACKSSWB(low.AsX(), low.AsX(), low.AsX())
			asm.VMOVQ(low.AsX(), target)
		} else {
			asm.VMOVDQU(low.AsX(), target)
		}
	})
	finish()
}

func wholeNumbers(p precision) {
	p.function("fractions", "func(x []$) int")
	x, differs, found := base("x"), asm.YMM(), asm.GP64()
	zero(differs)
	p.spans(length("x"), 4, func(s span) {
		for _, v := range s.load(x) {
			const nearest, notEqual = operand.U8(8), operand.U8(4)
			rounded := asm.YMM()
			p.op("VROUNDP", nearest, v, rounded)
			p.op("VCMPP", notEqual, v, rounded, rounded)
			p.op("VORP", rounded, differs, differs)
		}
	})
	p.op("VMOVMSKP", differs, found.As32())
	asm.Store(found, asm.ReturnIndex(0))
	finish()
}

// byteProducts emits the kernel that multiplies rows of bytes with one query, eight rows at a time.
func byteProducts(p precision) {
	p.function("byteProducts", "func(c, steps []$, codes []int8, stride int, query []int16, scale, shift $)")
	c, steps, codes, rowBytes, query := base("c"), base("steps"), base("codes"), integer("stride"), base("query")
	scale, shift, depth, row := p.splat("scale"), p.splat("shift"), length("query"), counter()
	three := asm.GP64()
	asm.LEAQ(operand.Mem{Base: rowBytes, Index: rowBytes, Scale: 2}, three)
	stride("rows", row, length("c"), 8, func() {
		sums, upper, lower, k := vectors(8), asm.GP64(), asm.GP64(), counter()
		zero(sums...)
		asm.MOVQ(codes, upper)
		asm.LEAQ(operand.Mem{Base: codes, Index: rowBytes, Scale: 4}, lower)
		asm.Label("depth")
		q := asm.YMM()
		asm.VMOVDQU(operand.Mem{Base: query, Index: k, Scale: 2}, q)
		for line := range 2 { // each step uses 128 bytes, so this walks on at the same pace
			asm.PREFETCHT0(operand.Mem{Base: codes, Index: k, Scale: 8, Disp: 3072 + 64*line})
		}
		for half, from := range []reg.Register{upper, lower} {
			at := operand.Mem{Base: from}
			for r, element := range []operand.Mem{at, at.Idx(rowBytes, 1), at.Idx(rowBytes, 2), at.Idx(three, 1)} {
				v := asm.YMM()
				asm.VPMOVSXBW(element, v)
				shortProduct.step(p, v, q, v, sums[4*half+r])
			}
			asm.ADDQ(operand.U8(16), from)
		}
		asm.ADDQ(operand.U8(16), k)
		asm.CMPQ(k, depth)
		asm.JL(operand.LabelRef("depth"))

		for _, pair := range [][2]int{{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {4, 6}} {
			asm.VPHADDD(sums[pair[1]], sums[pair[0]], sums[pair[0]])
		}
		v, other := asm.YMM(), asm.YMM()
		asm.VPERM2I128(operand.U8(0x20), sums[4], sums[0], v)
		asm.VPERM2I128(operand.U8(0x31), sums[4], sums[0], other)
		asm.VPADDD(other, v, v)
		asm.VCVTDQ2PS(v, v)
		p.op("VFMADD213P", shift, scale, v)
		p.op("VMULP", p.at(steps, row), v, v)
		p.op("VMOVUP", v, p.at(c, row))
		asm.LEAQ(operand.Mem{Base: codes, Index: rowBytes, Scale: 8}, codes)
	})
	finish()
}

func firstCandidate(p precision) {
	p.function("firstCandidate", "func(products, lengths []$, scale, shift, bound $) int")
	products, lengths, scale, shift := base("products"), base("lengths"), p.splat("scale"), p.splat("shift")
	p.search(length("products"), func(s span) []reg.VecVirtual {
		keys := s.load(products)
		for way, size := range s.load(lengths) {
			p.op("VFMADD213P", shift, scale, keys[way])
			p.op("VADDP", size, keys[way], keys[way])
			p.op("VMULP", size, keys[way], keys[way])
		}
		return keys
	})
}
