package main

import (
	"fmt"
	"math"
)

// checked emits the end of a distance kernel: values that are not above their floors, or not
// finite, become NaN, and the root is taken if asked. It returns nonzero if any became NaN.
// The floor is overwritten.
func (p element) checked(compute func(s span, way int, v *register) (value, floor vector)) {
	v, root, failures, origin := base("v"), integer("root"), zero(), zero()
	ones := int64s.pattern(math.MaxUint64).loaded()
	p.spans(length("v"), 2, func(s span) {
		values := each(s.ways, func(way int) vector {
			value, floor := compute(s, way, v)
			lanes := ones
			if s.tail != nil {
				lanes = s.tail.mask
			}
			p.addProduct(floor, origin, value) // NaN, if the value is infinite
			failed := p.andNot(lanes, p.greater(value, floor))
			failures.set(p.or(failures, failed))
			return p.or(value, failed)
		})
		unless(root, "==", 0, func() {
			for _, value := range values {
				value.set(p.sqrt(value))
			}
		})
		for way, value := range values {
			s.store(v, way, value)
		}
	})
	integerResult(target.laneBits(p, failures))
}

func expand(p element) {
	p.begin("expand", "(v, norms, floors []T, root int, norm, floor T) int")
	norms, floors, norm, floor, two := base("norms"), base("floors"), p.splat("norm"), p.splat("floor"), p.literal(2).loaded()
	p.checked(func(s span, way int, v *register) (vector, vector) {
		value := p.add(norm, s.operand(norms, way))
		p.subProduct(value, two, s.operand(v, way))
		return value, p.add(floor, s.operand(floors, way))
	})
}

func guard(p element) {
	p.begin("guard", "(v []T, root int, scale, shift, floor T) int")
	scale, shift, floor := p.splat("scale"), p.splat("shift"), p.splat("floor")
	p.checked(func(s span, way int, v *register) (vector, vector) {
		return p.mulAdd(s.load(v, way), scale, shift), p.add(zero(), floor)
	})
}

func cosines(p element) {
	p.begin("cosines", "(v, scales []T, scale T)")
	v, scales, scale, low, high := base("v"), base("scales"), p.splat("scale"), p.literal(-1).loaded(), p.literal(1).loaded()
	p.spans(length("v"), 2, byVector(func(s span, way int) {
		s.store(v, way, p.min(high, p.max(low, p.mul(p.mul(scale, s.operand(scales, way)), s.operand(v, way)))))
	}))
	finish()
}

// search emits a kernel that returns the index of the first of n elements whose
// key is not above the parameter "bound", or else an index of n or more.
func (p element) search(n *register, key func(s span, way int) vector) {
	bound, all := p.splat("bound"), 1<<p.lanes()-1
	p.spans(n, 4, func(s span) {
		keys := each(s.ways, func(way int) vector { return key(s, way) })
		above := func(way int) vector { return p.greater(keys[way], bound) }
		var every vector
		if target.traits().minimumKeepsNaN {
			every = p.greater(p.reduce(element.min, keys), bound)
		} else {
			every = p.reduce(element.and, each(s.ways, above))
		}
		unless(target.laneBits(p, every), "==", all, func() {
			found := copyOf(0)
			for way := range keys {
				found.apply(or, target.laneBits(p, above(way)).apply(xor, all).apply(shiftLeft, way*p.lanes()))
			}
			integerResult(found.apply(trailingZeros, found).apply(add, s.i))
		})
	})
	integerResult(n)
}

func firstWithin(p element) {
	p.begin("firstWithin", "(v []T, bound T) int")
	v := base("v")
	p.search(length("v"), func(s span, way int) vector { return s.load(v, way) })
}

func firstCandidate() {
	begin("firstCandidateAsm", "(products, lengths []float32, weight, scale, shift, bound float32) int")
	p := single
	products, lengths, weight, scale, shift := base("products"), base("lengths"), p.splat("weight"), p.splat("scale"), p.splat("shift")
	p.search(length("products"), func(s span, way int) vector {
		size := s.load(lengths, way)
		sum := p.mulAdd(s.load(products, way), scale, shift)
		p.addProduct(sum, weight, size)
		return p.mul(size, sum)
	})
}

// quantize emits the kernels that round scale·x to integers of one and two bytes, eight at a time.
func quantize(p element) {
	for _, to := range []element{int8s, int16s} {
		p.begin(fmt.Sprint("quantize", 8*to.size), fmt.Sprintf("(codes []int%d, x []T, scale T)", 8*to.size))
		codes, x, scale, i := base("codes"), base("x"), p.splat("scale"), copyOf(0)
		loop(i, length("x"), 8, func() {
			halves := each(8/p.lanes(), func(way int) vector { return target.unary(toInteger, p, p.mul(scale, inMemory(p.at(x, i).next(way)))) })
			if p == single {
				halves = []vector{target.half(halves[0], 0), target.half(halves[0], 1)}
			}
			v := target.binary(pack, int32s, halves[0], halves[1])
			if to == int8s {
				v = target.binary(pack, int16s, v, v)
			}
			target.store(v, to.at(codes, i), 8*to.size)
		})
		finish()
	}
}

// byteProducts emits the kernel that multiplies rows of bytes with one query, eight rows at a time.
func byteProducts() {
	begin("byteProductsAsm", "(c, steps []float32, codes []int8, stride int, query []int16, scale, shift float32)")
	p, c, steps, codes, stride, query := single, base("c"), base("steps"), base("codes"), integer("stride"), base("query")
	scale, shift, row := p.splat("scale"), p.splat("shift"), copyOf(0)
	loop(row, length("c"), 8, func() {
		sums, k := zeros(8), copyOf(0)
		loop(k, length("query"), 16, func() {
			shorts, from := load(int16s.at(query, k)), int8s.at(codes, k).pointer()
			for line := range 2 { // each step uses 128 bytes, so this walks on at the same pace
				target.prefetch(int64s.at(codes, k).plus(3072+64*line), 1)
			}
			for r := 0; r < len(sums); r += 2 {
				target.addByteProducts(sums[r], at(from), shorts)
				target.addByteProducts(sums[r+1], int8s.at(from, stride), shorts)
				from = int16s.at(from, stride).pointer()
			}
		})
		for len(sums) > 2 {
			sums = each(len(sums)/2, func(i int) vector { return target.binary(addPairs, int32s, sums[2*i], sums[2*i+1]) })
		}
		halves := each(2, func(i int) vector { return int32s.add(target.half(sums[i], 0), target.half(sums[i], 1)) })
		products := target.unary(toFloat, p, target.joinHalves(halves[0], halves[1]))
		store(p.mul(p.mulAdd(products, scale, shift), inMemory(p.at(steps, row))), p.at(c, row))
		codes.advance(copyOf(stride).apply(shiftLeft, 3))
	})
	finish()
}
