package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["random"] = func(p precision) {
		if p == double {
			twist()
			diskPoints()
		}
		polar(p)
	}
}

// bitPatterns holds the family's constants, each stored once as a whole vector.
var bitPatterns = map[uint64]operand.Mem{}

func bitPattern(bits uint64) operand.Mem {
	if _, known := bitPatterns[bits]; !known {
		bitPatterns[bits] = asm.StaticGlobal(fmt.Sprintf("bits%016x", bits))
		asm.DataAttributes(attr.RODATA | attr.NOPTR)
		for range double.lanes() {
			asm.AppendDatum(operand.U64(bits))
		}
	}
	return bitPatterns[bits]
}

func wordPattern(word uint32) operand.Mem { return bitPattern(uint64(word)<<32 | uint64(word)) }
func realPattern(x float64) operand.Mem   { return bitPattern(math.Float64bits(x)) }

func loadVector(from operand.Mem) reg.VecVirtual {
	v := asm.YMM()
	asm.VMOVUPS(from, v)
	return v
}

// twist emits x[i+624] = x[i+397] ^ f(x[i], x[i+1]) for i below n.
func twist() {
	asm.Function("twistWords")
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr("func(x []uint32, n int)")
	x, top, magic := base("x"), loadVector(wordPattern(1<<31)), loadVector(wordPattern(0x9908b0df))
	one := loadVector(wordPattern(1))
	single.sweep(integer("n"), func(i reg.Register, way int) {
		at := single.vectorAt(x, i, way)
		y, next, odd := asm.YMM(), loadVector(at.Offset(4)), asm.YMM()
		asm.VPAND(one, next, odd)
		asm.VPSIGND(odd, magic, odd)
		asm.VPXOR(at.Offset(4*397), odd, odd)
		asm.VPAND(at, top, y)
		asm.VPANDN(next, top, next)
		asm.VPOR(next, y, y)
		asm.VPSRLD(operand.U8(1), y, y)
		asm.VPXOR(odd, y, y)
		asm.VMOVDQU(y, at.Offset(4*624))
	})
	finish()
}

// inStep emits one step for each of several independent chains, so that the
// processor finds other work while one waits.
func inStep(ways int) func(step func(way int)) {
	return func(step func(way int)) {
		for way := range ways {
			step(way)
		}
	}
}

// diskPoints turns 32 words at a time into 8 points, and keeps those inside the
// unit circle by storing all and advancing only past those.
func diskPoints() {
	asm.Function("diskPoints")
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr("func(points []float64, words []uint32) int")
	out, words, i, origin := base("points"), base("words"), counter(), asm.YMM()
	zero(origin)
	stride("loop", i, length("words"), 32, func() {
		v, t, each := vectors(4), vectors(4), inStep(4)
		each(func(w int) { asm.VMOVDQU(single.vectorAt(words, i, w), v[w]) })
		temper := func(shift func(...operand.Op), by uint8, mask uint32) {
			each(func(w int) {
				shift(operand.U8(by), v[w], t[w])
				if mask != 0 {
					asm.VPAND(wordPattern(mask), t[w], t[w])
				}
				asm.VPXOR(t[w], v[w], v[w])
			})
		}
		temper(asm.VPSRLD, 11, 0)
		temper(asm.VPSLLD, 7, 0x9d2c5680)
		temper(asm.VPSLLD, 15, 0xefc60000)
		temper(asm.VPSRLD, 18, 0)
		// Set into the mantissas of 1 and 2²¹, the 26 and 27 bits need no conversion.
		each(func(w int) {
			asm.VPSRLQ(operand.U8(38), v[w], t[w])
			asm.VPOR(realPattern(1), t[w], t[w])
			asm.VPAND(bitPattern(0xffffffe0), v[w], v[w])
			asm.VPOR(realPattern(0x1p21), v[w], v[w])
		})
		each(func(w int) { asm.VSUBPD(realPattern(0x1p21+2), v[w], v[w]) })
		each(func(w int) { asm.VADDPD(t[w], v[w], v[w]) })
		for w := 0; w < 4; w += 2 {
			s, inside := squaredRadii(v[w], v[w+1]), asm.GP32()
			asm.VCMPPD(operand.U8(0x11), realPattern(1), s, t[w])
			asm.VCMPPD(operand.U8(0x1e), origin, s, s)
			asm.VANDPD(t[w], s, s)
			asm.VMOVMSKPD(s, inside)
			for point, lane := range []uint8{0, 2, 1, 3} {
				if point%2 == 0 {
					asm.VMOVUPD(v[w+point/2].AsX(), operand.Mem{Base: out})
				} else {
					asm.VEXTRACTF128(operand.U8(1), v[w+point/2], operand.Mem{Base: out})
				}
				advance := asm.GP64()
				asm.MOVL(inside, advance.As32())
				asm.SHLL(operand.U8(4-lane), advance.As32())
				asm.ANDL(operand.U8(16), advance.As32())
				asm.ADDQ(advance, out)
			}
		}
	})
	asm.SUBQ(base("points"), out)
	asm.SHRQ(operand.U8(3), out)
	asm.Store(out, asm.ReturnIndex(0))
	finish()
}

// squaredRadii returns x²+y² for the two points in each of a and b, in the order a, b, a, b.
func squaredRadii(a, b operand.Op) reg.VecVirtual {
	x, y := asm.YMM(), asm.YMM()
	asm.VUNPCKLPD(b, a, x)
	asm.VUNPCKHPD(b, a, y)
	asm.VMULPD(x, x, x)
	asm.VMULPD(y, y, y)
	asm.VADDPD(y, x, x)
	return x
}

// polar scales 12 points at a time by √(-2 ln s / s). With s = 2ᵉ·m and m within
// √2 of 1, ln s = e ln 2 + 2 atanh t for t = (m-1)/(m+1), and ten terms of that
// series reach full precision.
func polar(p precision) {
	const ways = 3
	p.function("polar", "func(dst []$, points []float64)")
	dst, points, i, each := base("dst"), base("points"), counter(), inStep(ways)
	stride("loop", i, length("points"), 8*ways, func() {
		s, e, t, square, f := vectors(ways), vectors(ways), vectors(ways), vectors(ways), vectors(ways)
		each(func(w int) {
			s[w] = squaredRadii(loadVector(double.vectorAt(points, i, 2*w)), double.vectorAt(points, i, 2*w+1))
		})
		each(func(w int) {
			asm.VPADDQ(bitPattern(math.Float64bits(1)-math.Float64bits(math.Sqrt2/2)), s[w], e[w])
			asm.VPAND(bitPattern(1<<52-1), e[w], t[w])
			asm.VPADDQ(realPattern(math.Sqrt2/2), t[w], t[w])
			asm.VADDPD(realPattern(1), t[w], f[w])
			asm.VSUBPD(realPattern(1), t[w], t[w])
			asm.VDIVPD(f[w], t[w], t[w])
			asm.VPSRLQ(operand.U8(52), e[w], e[w])
			asm.VPOR(realPattern(0x1p52), e[w], e[w])
			asm.VSUBPD(realPattern(0x1p52+1023), e[w], e[w])
			asm.VMULPD(realPattern(-2*math.Ln2), e[w], e[w])
		})
		each(func(w int) {
			asm.VMULPD(t[w], t[w], square[w])
			asm.VMOVUPD(realPattern(-4.0/19), f[w])
		})
		for odd := 17.0; odd > 0; odd -= 2 {
			each(func(w int) { asm.VFMADD213PD(realPattern(-4/odd), square[w], f[w]) })
		}
		each(func(w int) { asm.VFMADD213PD(e[w], t[w], f[w]) })
		each(func(w int) { asm.VDIVPD(s[w], f[w], f[w]) })
		each(func(w int) { asm.VSQRTPD(f[w], f[w]) })
		each(func(w int) {
			for half, spread := range []func(a, b, c operand.Op){
				func(a, b, c operand.Op) { asm.VUNPCKLPD(a, b, c) },
				func(a, b, c operand.Op) { asm.VUNPCKHPD(a, b, c) },
			} {
				factor, v, target := asm.YMM(), asm.YMM(), p.at(dst, i).Offset((2*w+half)*4*p.size)
				spread(f[w], f[w], factor)
				asm.VPERMILPD(operand.U8(0b0101), double.vectorAt(points, i, 2*w+half), v)
				asm.VMULPD(factor, v, v)
				if p == single {
					asm.VCVTPD2PSY(v, v.AsX())
					asm.VMOVUPS(v.AsX(), target)
				} else {
					asm.VMOVUPD(v, target)
				}
			}
		})
	})
	finish()
}
