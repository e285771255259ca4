package main

import "math"

// twist emits x[i+624] = x[i+397] ^ f(x[i], x[i+1]) for i below n.
func twist() {
	begin("twistAsm", "(x []uint32, n int)")
	p, x := int32s, base("x")
	top, magic, one := p.pattern(1<<31).loaded(), p.pattern(0x9908b0df).loaded(), p.pattern(1).loaded()
	p.wholeSpans(integer("n"), 4, byVector(func(s span, way int) {
		word := func(offset int) address { return p.at(x, s.i).next(way).plus(4 * offset) }
		next := load(word(1))
		odd := p.and(magic, p.equal(p.and(next, one), one))
		joined := p.or(p.and(top, inMemory(word(0))), p.andNot(next, top))
		store(p.xor(p.shift(joined, -1), p.xor(odd, inMemory(word(397)))), word(624))
	}))
	finish()
}

// diskPoints turns 32 words at a time into 8 points, and keeps those inside the
// unit circle by storing all and advancing only past those.
func diskPoints() {
	begin("diskPointsAsm", "(points []float64, words []uint32) int")
	p, out, words, i, origin := double, base("points"), base("words"), copyOf(0), zero()
	loop(i, length("words"), 32, func() {
		v := each(4, func(way int) vector { return load(int32s.at(words, i).next(way)) })
		for _, temper := range []struct {
			by   int
			mask uint64
		}{{-11, 0}, {7, 0x9d2c5680}, {15, 0xefc60000}, {-18, 0}} {
			for way := range v {
				moved := int32s.shift(v[way], temper.by)
				if temper.mask != 0 {
					moved = int32s.and(moved, int32s.pattern(temper.mask))
				}
				v[way] = int32s.xor(v[way], moved)
			}
		}
		for way := range v { // set into the mantissas of 1 and 2²¹, the 26 and 27 bits need no conversion
			low := int64s.or(int64s.shift(v[way], -38), p.literal(1))
			high := int64s.or(int64s.and(v[way], int64s.pattern(0xffffffe0)), p.literal(0x1p21))
			v[way] = p.add(p.sub(high, p.literal(0x1p21+2)), low)
		}
		for way := 0; way < len(v); way += 2 {
			s := squaredRadii(p.zip(v[way], v[way+1]))
			inside := target.laneBits(p, p.and(p.greater(p.literal(1), s), p.greater(s, origin)))
			for point, lane := range []int{0, 2, 1, 3} {
				target.store(target.half(v[way+point/2], point%2), at(out), 16)
				out.advance(copyOf(inside).apply(shiftLeft, 4-lane).apply(and, 16))
			}
		}
	})
	integerResult(out.apply(subtract, base("points")).apply(shiftRight, 3))
}

func squaredRadii(x, y vector) vector { return double.add(double.mul(x, x), double.mul(y, y)) }

// polar scales 12 points at a time by √(-2 ln s / s). With s = 2ᵉ·m and m within
// √2 of 1, ln s = e ln 2 + 2 atanh t for t = (m-1)/(m+1), and ten terms of that
// series reach full precision.
func polar(to element) {
	const ways = 3
	to.begin("polar", "(dst []T, points []float64)")
	p, dst, points, i := double, base("dst"), base("points"), copyOf(0)
	coordinates := func(way int) (x, y vector) {
		return p.zip(load(p.at(points, i).next(2*way)), load(p.at(points, i).next(2*way+1)))
	}
	loop(i, length("points"), 8*ways, func() {
		s, whole, t := make([]vector, ways), make([]vector, ways), make([]vector, ways)
		for way := range ways {
			s[way] = squaredRadii(coordinates(way))
			split := int64s.add(s[way], int64s.pattern(math.Float64bits(1)-math.Float64bits(math.Sqrt2/2)))
			m := int64s.add(int64s.and(split, int64s.pattern(1<<52-1)), p.literal(math.Sqrt2/2))
			t[way] = p.div(p.sub(m, p.literal(1)), p.add(m, p.literal(1)))
			e := p.sub(int64s.or(int64s.shift(split, -52), p.literal(0x1p52)), p.literal(0x1p52+1023))
			whole[way] = p.mul(e, p.literal(-2*math.Ln2))
		}
		squares := each(ways, func(way int) vector { return p.mul(t[way], t[way]) })
		series := p.polynomials(squares, each(10, func(term int) float64 { return -4 / float64(19-2*term) }))
		factors := each(ways, func(way int) vector {
			p.addProduct(whole[way], series[way], t[way])
			return p.sqrt(p.div(whole[way], s[way]))
		})
		for way, factor := range factors {
			x, y := coordinates(way)
			first, second := p.zip(p.mul(factor, y), p.mul(factor, x))
			to.storeWide(first, to.at(dst, i).plus(8*way*to.size))
			to.storeWide(second, to.at(dst, i).plus((8*way+4)*to.size))
		}
	})
	finish()
}
