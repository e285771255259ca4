package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() { families["decimal"] = parseDecimals }

// decimalParser holds the registers that outlive one step of parsing a number.
type decimalParser struct {
	text, window                  reg.Register // text is the number's first byte
	zeros, points                 reg.VecVirtual
	sign, end, mantissa, exponent reg.GPVirtual
}

const eachByte = 0x0101010101010101

var giveUp = operand.LabelRef("done")

func parseDecimals(p precision) {
	const ones = 1<<64 - 1
	p.function("parseDecimals", "func(dst []$, text []byte, marks []byte, point uint64, one *uint64) (count, length int)")
	dst, marks, i, last := base("dst"), base("marks"), counter(), asm.AllocLocal(8)
	d := decimalParser{
		text: base("text"), window: asm.GP64(), sign: asm.GP64(), end: asm.GP64(), mantissa: asm.GP64(), exponent: asm.GP64(),
		zeros: loadVector(bitPattern('0' * eachByte)), points: everyByte(integer("point")),
	}
	asm.LEAQ(table("lastBytes", 0, 0, 0, 0, ones, ones, ones, ones), d.window)
	limit := length("text")
	asm.ADDQ(d.text, limit)
	asm.MOVQ(limit, last)

	asm.Label("number")
	asm.CMPQ(i, length("dst"))
	asm.JGE(giveUp)
	asm.CMPQ(d.text, last)
	asm.JAE(giveUp)
	mark, value := operand.Mem{Base: marks, Index: i, Scale: 1}, asm.XMM()
	store := func() {
		p.op("VMOVS", value, p.at(dst, i))
		asm.LEAQ(d.afterEnd(1), d.text)
		asm.INCQ(i)
		asm.JMP(operand.LabelRef("number"))
	}
	points := d.findEnd()
	d.readWhole(points, mark, "general")
	if p == single {
		asm.VCVTSI2SSQ(d.mantissa, d.zeros.AsX(), value)
	} else {
		asm.VCVTSI2SDQ(d.mantissa, d.zeros.AsX(), value)
	}
	store()

	asm.Label("general")
	d.readDigits(points)
	d.readExponent()
	d.readMark(mark)
	asm.VMOVQ(d.scale(p), value)
	if p == single {
		asm.VCVTSD2SS(value, value, value)
	}
	store()

	asm.Label("done")
	asm.SUBQ(base("text"), d.text)
	asm.Store(i, asm.ReturnIndex(0))
	asm.Store(d.text, asm.ReturnIndex(1))
	finish()
}

func (d *decimalParser) afterEnd(n int) operand.Mem {
	return operand.Mem{Base: d.text, Index: d.end, Scale: 1, Disp: n}
}

// findEnd reads the sign, finds where digits and points end, and returns a bit for each point.
func (d *decimalParser) findEnd() reg.Register {
	x, t := loadVector(operand.Mem{Base: d.text}), asm.YMM()
	others, points := asm.GP64(), asm.GP64()
	asm.XORL(d.sign.As32(), d.sign.As32())
	asm.CMPB(operand.Mem{Base: d.text}, operand.U8('-'))
	asm.SETEQ(d.sign.As8())
	asm.VPCMPEQB(x, d.points, t)
	asm.VPMOVMSKB(t, points.As32())
	asm.VPADDB(bitPattern((0x80-'0')*eachByte), x, x) // the digits become the lowest signed bytes
	asm.VPCMPGTB(bitPattern((0x80+9)*eachByte), x, x)
	asm.VPANDN(x, t, x)
	asm.VPMOVMSKB(x, others.As32())
	asm.ANDNL(others.As32(), d.sign.As32(), others.As32())
	asm.TZCNTL(others.As32(), d.end.As32())
	asm.JCS(giveUp) // it fills the vector
	asm.BZHIQ(d.end, points, points)
	return points
}

// readWhole takes a number of one to eight digits alone in one word, and jumps otherwise.
func (d *decimalParser) readWhole(points reg.Register, mark operand.Mem, otherwise operand.LabelRef) {
	t, word := asm.GP64(), d.mantissa
	asm.LEAQ(operand.Mem{Base: d.end, Disp: -1}, t)
	asm.SHRQ(operand.U8(3), t)
	asm.ORQ(points, t)
	asm.ORQ(d.sign, t)
	asm.JNE(otherwise)
	asm.MOVBLZX(mark, t.As32())
	asm.CMPB(d.afterEnd(0), t.As8())
	asm.JNE(otherwise)
	asm.IMUL3Q(operand.I8(-8), d.end, t)
	asm.SHLXQ(t, operand.Mem{Base: d.text}, word)
	for _, step := range []struct{ mask, ten, bits uint64 }{{0x0f * eachByte, 10, 8}, {0x00ff00ff00ff00ff, 100, 16}, {0x0000ffff0000ffff, 10000, 32}} {
		asm.ANDQ(bitPattern(step.mask), word)
		asm.IMULQ(bitPattern(step.ten<<step.bits+1), word)
		asm.SHRQ(operand.U8(step.bits), word)
	}
}

// readDigits reads the digits around the point with no branch on their number.
func (d *decimalParser) readDigits(points reg.Register) {
	x, t, point := asm.YMM(), asm.YMM(), asm.GP64()
	asm.BLSRQ(points, point)
	asm.JNE(giveUp)
	asm.TZCNTQ(points, point)
	asm.CMOVQCS(d.end, point)

	// Two loads, a byte apart if there is a point, blend into the digits, flush right.
	closed, fraction := asm.GP64(), d.exponent
	asm.LEAQ(operand.Mem{Base: d.end, Disp: -1}, closed)
	asm.CMPQ(closed, point)
	asm.CMOVQLT(point, closed)
	asm.MOVQ(closed, fraction)
	asm.SUBQ(point, fraction)
	asm.VMOVDQU(operand.Mem{Base: d.text, Index: closed, Scale: 1, Disp: -vectorBytes}, x)
	asm.VMOVDQU(operand.Mem{Base: d.window, Index: fraction, Scale: 1}, t)
	asm.VPBLENDVB(t, d.afterEnd(-vectorBytes), x, x)
	asm.SUBQ(d.sign, closed)
	asm.JEQ(giveUp)
	asm.VPSUBB(d.zeros, x, x)
	asm.VPAND(operand.Mem{Base: d.window, Index: closed, Scale: 1}, x, x)
	asm.NEGQ(d.exponent)
	d.joinDigits(x)
}

// joinDigits turns 32 digits into four groups of eight, and those into the mantissa.
func (d *decimalParser) joinDigits(x reg.VecVirtual) {
	const topLimit = 1 << 64 / 10_000_000_000_000_000
	asm.VPMADDUBSW(wordPattern(0x010a010a), x, x)
	asm.VPMADDWD(wordPattern(1<<16|100), x, x)
	asm.VPACKUSDW(x, x, x)
	asm.VPMADDWD(wordPattern(1<<16|10000), x, x)
	rest, third := asm.GP64(), asm.GP64()
	asm.VMOVQ(x.AsX(), d.mantissa)
	asm.VEXTRACTI128(operand.U8(1), x, x.AsX())
	asm.VMOVQ(x.AsX(), rest)
	asm.ROLQ(operand.U8(32), d.mantissa)
	asm.CMPQ(d.mantissa, operand.U32(topLimit))
	asm.JAE(giveUp)
	asm.IMULQ(bitPattern(1e16), d.mantissa)
	asm.MOVL(rest.As32(), third.As32())
	asm.IMUL3Q(operand.U32(1e8), third, third)
	asm.SHRQ(operand.U8(32), rest)
	asm.ADDQ(third, rest)
	asm.ADDQ(rest, d.mantissa)
}

// readExponent adds an exponent of up to three digits, if one follows.
func (d *decimalParser) readExponent() {
	c, power, negative := asm.GP64(), asm.GP64(), asm.GP64()
	asm.MOVBQZX(d.afterEnd(0), c)
	asm.ORQ(operand.U8(0x20), c)
	asm.CMPQ(c, operand.U8('e'))
	asm.JNE(operand.LabelRef("mark"))
	asm.INCQ(d.end)
	asm.MOVBQZX(d.afterEnd(0), negative)
	asm.LEAQ(operand.Mem{Base: negative, Disp: -'+'}, c)
	asm.ANDQ(operand.I8(^('-' - '+')), c)
	asm.JNE(operand.LabelRef("unsigned"))
	asm.INCQ(d.end)
	asm.Label("unsigned")
	asm.XORL(power.As32(), power.As32())
	for _, otherwise := range []operand.LabelRef{giveUp, "powerRead", "powerRead"} {
		asm.MOVBQZX(d.afterEnd(0), c)
		asm.SUBQ(operand.U8('0'), c)
		asm.CMPQ(c, operand.U8(9))
		asm.JA(otherwise)
		asm.LEAQ(operand.Mem{Base: power, Index: power, Scale: 4}, power)
		asm.LEAQ(operand.Mem{Base: c, Index: power, Scale: 2}, power)
		asm.INCQ(d.end)
	}
	asm.Label("powerRead")
	asm.MOVQ(power, c)
	asm.NEGQ(c)
	asm.CMPQ(negative, operand.U8('-'))
	asm.CMOVQEQ(c, power)
	asm.ADDQ(power, d.exponent)
	asm.Label("mark")
}

// readMark wants mark after the number, where CR LF counts as LF.
func (d *decimalParser) readMark(mark operand.Mem) {
	want := asm.GP32()
	asm.MOVBLZX(mark, want)
	asm.CMPB(d.afterEnd(0), want.As8())
	asm.JEQ(operand.LabelRef("marked"))
	asm.CMPW(d.afterEnd(0), operand.U16('\n'<<8|'\r'))
	asm.JNE(giveUp)
	asm.CMPL(want, operand.U8('\n'))
	asm.JNE(giveUp)
	asm.INCQ(d.end)
	asm.Label("marked")
}

// scale returns the bits of ±mantissa·10^exponent as a float64, from one 64-bit product.
func (d *decimalParser) scale(p precision) reg.Register {
	const maxPower = 280
	t, shift, high := asm.GP64(), asm.GP64(), asm.GP64()
	asm.LEAQ(operand.Mem{Base: d.exponent, Disp: maxPower}, t)
	asm.CMPQ(t, operand.U32(2*maxPower))
	asm.JA(giveUp)
	asm.LZCNTQ(d.mantissa, shift)
	asm.SHLXQ(shift, d.mantissa, reg.RDX)
	asm.LEAQ(operand.Mem{Base: d.exponent, Index: d.exponent, Scale: 1}, t)
	asm.MULXQ(operand.Mem{Base: integer("one"), Index: t, Scale: 8}, t, high)
	asm.MOVQ(high, t)
	asm.SHRQ(operand.U8(63), t)
	asm.SHRXQ(t, high, high) // 53 bits and 10 to round away; the truth is less than 2 above
	asm.SUBQ(t, shift)
	asm.ADDQ(operand.U32(513), high)
	asm.TESTQ(operand.U32(1022), high) // it was 511 or 512: too near a tie
	asm.JEQ(giveUp)
	asm.DECQ(high)
	asm.SHRQ(operand.U8(10), high)

	bits := d.exponent
	asm.IMUL3Q(operand.U32(1741647), bits, bits) // log₂10 · 2¹⁹
	asm.SARQ(operand.U8(19), bits)
	asm.SUBQ(shift, bits)
	asm.ADDQ(operand.U32(1085), bits)
	if p == single { // rounding twice goes wrong outside the normal range, and from a midpoint
		asm.LEAQ(operand.Mem{Base: bits, Disp: -900}, t)
		asm.CMPQ(t, operand.U32(247))
		asm.JA(giveUp)
		asm.LEAQ(operand.Mem{Base: high, Disp: 1 << 28}, t)
		asm.TESTQ(operand.U32(1<<29-1), t)
		asm.JEQ(giveUp)
	}
	asm.SHLQ(operand.U8(52), bits)
	asm.ADDQ(high, bits)
	asm.TESTQ(d.mantissa, d.mantissa)
	asm.CMOVQEQ(d.mantissa, bits)
	asm.SHLQ(operand.U8(63), d.sign)
	asm.ORQ(d.sign, bits)
	return bits
}
