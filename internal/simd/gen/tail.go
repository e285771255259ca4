package main

import (
	"fmt"
	"math"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tables remembers the read-only data of the file being generated, by name.
var tables = map[string]operand.Mem{}

func table(name string, words ...uint64) operand.Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = asm.StaticGlobal(name)
		asm.DataAttributes(attr.RODATA | attr.NOPTR)
		for i, word := range words {
			asm.AddDatum(8*i, operand.U64(word))
		}
	}
	return tables[name]
}

// pattern returns a vector in memory with the given bits in every lane.
func (p precision) pattern(bits uint64) operand.Mem {
	if p == single {
		bits |= bits << 32
	}
	return table(fmt.Sprintf("lanes%016x", bits), bits, bits, bits, bits)
}

// literal returns a vector in memory with v in every lane.
func (p precision) literal(v float64) operand.Mem {
	if p == single {
		return p.pattern(uint64(math.Float32bits(float32(v))))
	}
	return p.pattern(math.Float64bits(v))
}

func (p precision) signBits() operand.Mem      { return p.pattern(1 << (8*p.size - 1)) }
func (p precision) magnitudeBits() operand.Mem { return p.pattern(1<<(8*p.size-1) - 1) }

// tailMask returns a mask of the lanes left over after the whole vectors among n elements.
func (p precision) tailMask(n reg.Register) reg.VecVirtual {
	const on = math.MaxUint64
	ramp, left, mask := asm.GP64(), asm.GP64(), asm.YMM()
	asm.LEAQ(table("ramp", on, on, on, on, 0, 0, 0, 0), ramp)
	asm.MOVQ(n, left)
	asm.ANDQ(operand.U8(p.lanes()-1), left)
	asm.NEGQ(left)
	asm.VMOVUPS(p.at(ramp, left).Offset(vectorBytes), mask)
	return mask
}

// span is the vectors of an array that one pass of a loop works on.
type span struct {
	precision
	i    reg.Register
	ways int
	mask reg.VecVirtual // nil for whole vectors
}

func (s span) load(base reg.Register) []reg.VecVirtual {
	loaded := vectors(s.ways)
	for way, v := range loaded {
		if s.mask == nil {
			s.op("VMOVUP", s.vectorAt(base, s.i, way), v)
		} else {
			s.op("VMASKMOVP", s.vectorAt(base, s.i, way), s.mask, v)
		}
	}
	return loaded
}

func (s span) store(base reg.Register, values []reg.VecVirtual) {
	for way, v := range values {
		if s.mask == nil {
			s.op("VMOVUP", v, s.vectorAt(base, s.i, way))
		} else {
			s.op("VMASKMOVP", v, s.mask, s.vectorAt(base, s.i, way))
		}
	}
}

// spans emits loops over all of n elements. The last few go through the same
// instructions under a mask, so that no result depends on its position.
func (p precision) spans(n reg.Register, ways int, body func(span)) {
	i := counter()
	stride("many", i, n, ways*p.lanes(), func() { body(span{p, i, ways, nil}) })
	stride("one", i, n, p.lanes(), func() { body(span{p, i, 1, nil}) })
	asm.CMPQ(i, n)
	asm.JGE(operand.LabelRef("tailDone"))
	body(span{p, i, 1, p.tailMask(n)})
	asm.Label("tailDone")
}
