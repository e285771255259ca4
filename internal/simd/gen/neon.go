package main

import (
	"fmt"
	"math/bits"
	"strings"
)

// neon is arm64. A vector takes two registers, or one if it is a half or its halves are equal.
type neon struct {
	// sums holds base + index·scale for addresses that are still valid, since most loads take only an offset.
	sums map[address]*register
}

// R18 belongs to the platform, R27 to the assembler and R28 to the runtime.
func (*neon) integerRegisters() []string {
	return strings.Fields("R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 R10 R11 R12 R13 R14 R15 R16 R17 R19 R20 R21 R22 R23 R24 R25 R26")
}

func (*neon) traits() traits {
	return traits{vectorBytes: 32, vectorRegisters: 32, minimumKeepsNaN: true}
}
func (m *neon) forget() { m.sums = map[address]*register{} }
func (*neon) finish()   { emit("RET") }

// memory formats an address for a load or store.
func (m *neon) memory(a address) fragment {
	if a.param != "" {
		return text(a.param)
	}
	start := a.plus(-a.offset)
	if a.index == nil && !a.constant {
		return text("%d(%v)", a.offset, a.base)
	}
	if m.sums[start] == nil {
		m.sums[start] = start.pointer()
	}
	return text("%d(%v)", a.offset, m.sums[start])
}

// element is memory for the load or store of one register, which may take an index.
func (m *neon) element(a address, bytes int) fragment {
	switch {
	case a.index == nil || a.offset != 0 || bytes > 8:
	case a.scale == 1:
		return text("(%v)(%v)", a.base, a.index)
	case a.scale == bytes:
		return text("(%v)(%v<<%d)", a.base, a.index, bits.TrailingZeros(uint(bytes)))
	}
	return m.memory(a)
}

func (m *neon) loadInteger(dst *register, from address, bytes int) {
	emit("%s %v, %v", map[int]string{4: "MOVWU", 8: "MOVD"}[bytes], m.element(from, bytes), dst)
}

func (m *neon) storeInteger(r *register, to address, bytes int) {
	emit("%s %v, %v", map[int]string{4: "MOVW", 8: "MOVD"}[bytes], r, m.element(to, bytes))
}

func (*neon) addressOf(dst *register, a address) {
	switch {
	case a.constant:
		emit("MOVD $constants<>+%d(SB), %v", a.offset, dst)
	case a.index == nil:
		emit("ADD $%d, %v, %v", a.offset, a.base, dst)
	default:
		emit("ADD %v<<%d, %v, %v", a.index, bits.TrailingZeros(uint(a.scale)), a.base, dst)
		if a.offset != 0 {
			emit("ADD $%d, %v", a.offset, dst)
		}
	}
}

// tableRow multiplies in 32 bits, which Neoverse N1 does three times as often as in 64.
func (*neon) tableRow(table, index, stride *register) address {
	row := &register{}
	emit("UMADDL %v, %v, %v, %v", stride, table, index, row)
	return at(row)
}

func (m *neon) update(op operation, r *register, operand any) {
	for a := range m.sums {
		if a.base == r || a.index == r {
			delete(m.sums, a)
		}
	}
	switch op {
	case minimum:
		emit("CMP %v, %v", operand, r)
		emit("CSEL GT, %v, %v, %[2]v", operand, r)
	case trailingZeros:
		emit("RBIT %v, %v", operand, r)
		emit("CLZ %v, %[1]v", r)
	default:
		emit("%s %v, %v", map[operation]string{
			assign: "MOVD", add: "ADD", subtract: "SUB", and: "AND", or: "ORR", xor: "EOR", shiftLeft: "LSL", shiftRight: "LSR",
		}[op], scalar(operand), r)
	}
}

func (*neon) jumpIf(r *register, condition string, operand any, to *label) {
	emit("CMP %v, %v", scalar(operand), r)
	emit("B%s %s", conditions[condition], to.name)
}

func (m *neon) prefetch(a address, level int) { emit("PRFM %v, PLDL%dKEEP", m.memory(a), level) }

// encoded is an instruction that Go's assembler lacks: its bits, and the registers Rd, Rn and Rm that complete them.
type encoded struct {
	code      uint32
	registers []*register
}

func (e encoded) String() string {
	for i, r := range e.registers {
		e.code |= uint32(r.resolved().number) << []int{0, 5, 16}[i]
	}
	return fmt.Sprintf("WORD $0x%08x", e.code)
}

// word emits an instruction by its bits. The comment, in Arm's syntax, is checked by a test.
func word(code uint32, comment string, registers ...*register) {
	emit("%v // %v", encoded{code, registers}, text(comment, each(len(registers), func(i int) any { return registers[i] })...))
}

// neonInstruction works on registers that are all arranged alike. Go's assembler knows those without a code.
type neonInstruction struct {
	mnemonic string
	code     uint32
}

var (
	neonFloats = map[operation]neonInstruction{
		add: {"fadd", 0x4e20d400}, subtract: {"fsub", 0x4ea0d400}, multiply: {"fmul", 0x6e20dc00}, divide: {"fdiv", 0x6e20fc00},
		minimum: {"fmin", 0x4ea0f400}, maximum: {"fmax", 0x4e20f400}, absoluteDifference: {"fabd", 0x6ea0d400}, greater: {"fcmgt", 0x6ea0e400},
		absolute: {"fabs", 0x4ea0f800}, squareRoot: {"fsqrt", 0x6ea1f800}, toFloat: {"scvtf", 0x4e21d800}, toInteger: {"fcvtns", 0x4e21a800},
		zipLow: {mnemonic: "VZIP1"}, zipHigh: {mnemonic: "VZIP2"},
	}
	neonIntegers = map[operation]neonInstruction{
		add: {mnemonic: "VADD"}, subtract: {mnemonic: "VSUB"}, equal: {mnemonic: "VCMEQ"}, addPairs: {mnemonic: "VADDP"}, pack: {mnemonic: "VUZP1"},
		greater: {"cmgt", 0x4e203400}, minimum: {mnemonic: "VUMIN"}, shiftRight: {"ushl", 0x6e204400},
	}
	neonBitwise = map[operation]neonInstruction{and: {mnemonic: "VAND"}, or: {mnemonic: "VORR"}, xor: {mnemonic: "VEOR"}, andNot: {"bic", 0x4e601c00}}
)

// arrangement returns how Go and Arm write a register of such elements, and the size field of an instruction.
func arrangement(p element) (inGo, inArm string, size uint32) {
	letter, lanes := "BHSD"[p.log():][:1], 16/p.size
	if size = uint32(p.log()) << 22; p.float {
		size &= 1 << 22
	}
	return fmt.Sprint(letter, lanes), fmt.Sprint(lanes, strings.ToLower(letter)), size
}

func (in neonInstruction) emit(p element, registers ...*register) {
	inGo, inArm, size := arrangement(p)
	if in.code != 0 {
		word(in.code|size, in.mnemonic+" v%v."+inArm+strings.Repeat(", v%v."+inArm, len(registers)-1), registers...)
		return
	}
	emit("%s V%v.%s, V%v.%[3]s, V%[5]v.%[3]s", in.mnemonic, registers[2], inGo, registers[1], registers[0])
}

// emitByLane multiplies by the first lane of the last register.
func (in neonInstruction) emitByLane(p element, registers ...*register) {
	_, inArm, size := arrangement(p)
	word(in.code|size, fmt.Sprintf("%s v%%v.%s, v%%v.%[2]s, v%%v.%s[0]", in.mnemonic, inArm, inArm[1:]), registers...)
}

// side returns the register that holds half i of v.
func (v vector) side(i int) *register { return v.registers[min(i, len(v.registers)-1)] }

// operand returns v in as few registers as hold it.
func (m *neon) operand(v vector) vector {
	if v.registers == nil && v.uniform {
		return m.load(v.memory, 16)
	}
	return v.loaded()
}

func (*neon) zero() vector {
	v := newVector(2)
	for _, r := range v.registers {
		emit("VMOVI $0, V%v.B16", r)
	}
	return v
}

var neonMoves = map[int]string{4: "FMOVS", 8: "FMOVD", 16: "FMOVQ"}

func (m *neon) load(from address, bytes int) vector {
	if bytes == vectorBytes {
		v := newVector(2)
		emit("FLDPQ %v, (F%v, F%v)", m.memory(from), v.side(0), v.side(1))
		return v
	}
	v := newVector(1)
	emit("%s %v, F%v", neonMoves[bytes], m.element(from, bytes), v.side(0))
	return v
}

func (m *neon) store(v vector, to address, bytes int) {
	if v = m.operand(v); bytes == vectorBytes {
		emit("FSTPQ (F%v, F%v), %v", v.side(0), v.side(1), m.memory(to))
	} else {
		emit("%s F%v, %v", neonMoves[bytes], v.side(0), m.element(to, bytes))
	}
}

// eachLane emits a move for each of the first n lanes of v in turn, since NEON has no masked ones.
func (*neon) eachLane(p element, v vector, a address, n part, move func(lane, next fragment)) {
	pointer, done, perHalf := a.pointer(), newLabel("moved"), p.lanes()/2
	for lane := range p.lanes() - 1 {
		jumpIf(n.count, "==", lane, done)
		move(text("V%v.%c[%d]", v.side(lane/perHalf), "BHSD"[p.log()], lane%perHalf), text("%d(%v)", p.size, pointer))
	}
	done.place()
}

func (m *neon) loadPart(p element, from address, n part) vector {
	v := zero()
	m.eachLane(p, v, from, n, func(lane, next fragment) { emit("VLD1.P %v, %v", next, lane) })
	return v
}

func (m *neon) storePart(p element, v vector, to address, n part) {
	m.eachLane(p, v, to, n, func(lane, next fragment) { emit("VST1.P %v, %v", lane, next) })
}

func (m *neon) broadcast(p element, from address) vector {
	v := m.load(from, p.size)
	inGo, _, _ := arrangement(p)
	emit("VDUP V%v.%s[0], V%[1]v.%[3]s", v.side(0), inGo[:1], inGo)
	return v
}

func (m *neon) factor(p element, from address) vector {
	v := m.load(from, p.size)
	v.lane = true
	return v
}

func (m *neon) set(dst, v vector) {
	v = m.operand(v)
	for i, r := range dst.registers {
		if len(v.registers) < len(dst.registers) || !merge(r, v.side(i)) {
			emit("VMOV V%v.B16, V%v.B16", v.side(i), r)
		}
	}
}

func (m *neon) unary(op operation, p element, a vector) vector {
	switch op {
	case widen:
		if a.registers == nil {
			a = m.load(a.memory, 16)
		}
		v := newVector(2)
		word(0x0e617800, "fcvtl v%v.2d, v%v.2s", v.side(0), a.side(0))
		word(0x4e617800, "fcvtl2 v%v.2d, v%v.4s", v.side(1), a.side(0))
		return v
	case narrow:
		a, v := a.loaded(), newVector(1)
		word(0x0e616800, "fcvtn v%v.2s, v%v.2d", v.side(0), a.side(0))
		word(0x4e616800, "fcvtn2 v%v.4s, v%v.2d", v.side(0), a.side(1))
		return v
	}
	a = m.operand(a)
	v := newVector(len(a.registers))
	for i, r := range v.registers {
		neonFloats[op].emit(p, r, a.side(i))
	}
	if op == toInteger && p == double {
		return m.binary(pack, int64s, m.half(v, 0), m.half(v, 1))
	}
	return v
}

func (m *neon) binary(op operation, p element, a, b vector) vector {
	a, b = m.operand(a), m.operand(b)
	in, bitwise := neonBitwise[op]
	switch {
	case bitwise:
		p = int8s
	case p.float:
		in = neonFloats[op]
	default:
		in = neonIntegers[op]
	}
	switch op {
	case pack:
		p.size /= 2
	case shiftRight: // the instruction shifts to the left
		b = p.sub(p.pattern(0), b)
	}
	v := newVector(max(len(a.registers), len(b.registers)))
	for i, r := range v.registers {
		if a.lane {
			neonInstruction{"fmul", 0x4f809000}.emitByLane(p, r, b.side(i), a.side(i))
		} else {
			in.emit(p, r, a.side(i), b.side(i))
		}
	}
	return v
}

func (m *neon) shift(p element, a vector, by int) vector {
	mnemonic := "VSHL"
	if a = m.operand(a); by < 0 {
		mnemonic, by = "VUSHR", -by
	}
	inGo, _, _ := arrangement(p)
	v := newVector(len(a.registers))
	for i, r := range v.registers {
		emit("%s $%d, V%v.%s, V%v.%[4]s", mnemonic, by, a.side(i), inGo, r)
	}
	return v
}

func (m *neon) addProduct(p element, sum, a, b vector, negative bool) {
	whole, byLane := neonInstruction{mnemonic: "VFMLA"}, neonInstruction{"fmla", 0x4f801000}
	if a, b = m.operand(a), m.operand(b); negative {
		whole, byLane = neonInstruction{mnemonic: "VFMLS"}, neonInstruction{"fmls", 0x4f805000}
	}
	for i, r := range sum.registers {
		if a.lane {
			byLane.emitByLane(p, r, b.side(i), a.side(i))
		} else {
			whole.emit(p, r, a.side(i), b.side(i))
		}
	}
}

func (m *neon) mulAdd(p element, a, b, c vector) vector {
	sum := c.loaded()
	if c.registers != nil {
		sum = newVector(2)
		for i, r := range sum.registers {
			emit("VMOV V%v.B16, V%v.B16", c.side(i), r)
		}
	}
	m.addProduct(p, sum, b, a, false)
	return sum
}

func (*neon) addShortProducts(sum, a, b vector) {
	for i := range sum.registers {
		low, high, own := newVector(1), newVector(1), vector{registers: sum.registers[i : i+1]}
		word(0x0e60c000, "smull v%v.4s, v%v.4h, v%v.4h", low.side(0), a.side(i), b.side(i))
		word(0x4e60c000, "smull2 v%v.4s, v%v.8h, v%v.8h", high.side(0), a.side(i), b.side(i))
		own.set(int32s.add(own, target.binary(addPairs, int32s, low, high)))
	}
}

func (m *neon) addByteProducts(sum vector, bytes address, shorts vector) {
	codes, wide := m.load(bytes, 16), newVector(2)
	word(0x0f08a400, "sxtl v%v.8h, v%v.8b", wide.side(0), codes.side(0))
	word(0x4f08a400, "sxtl2 v%v.8h, v%v.16b", wide.side(1), codes.side(0))
	for i, r := range sum.registers {
		word(0x0e608000, "smlal v%v.4s, v%v.4h, v%v.4h", r, wide.side(i), shorts.side(i))
		word(0x4e608000, "smlal2 v%v.4s, v%v.8h, v%v.8h", r, wide.side(i), shorts.side(i))
	}
}

func (*neon) half(v vector, which int) vector { return vector{registers: []*register{v.side(which)}} }

func (m *neon) joinHalves(low, high vector) vector {
	if high.registers == nil {
		high = m.load(high.memory, 16)
	}
	return vector{registers: []*register{low.side(0), high.side(0)}}
}

func (*neon) dropBytes(a vector, bytes int) vector {
	v := newVector(1)
	emit("VEXT $%d, V%v.B16, V%[2]v.B16, V%[3]v.B16", bytes, a.side(0), v.side(0))
	return v
}

// laneBits keeps each lane's own bit of the result, and adds the lanes up.
func (m *neon) laneBits(p element, mask vector) *register {
	const eachByte = 0x8040201008040201
	weights := map[int][]uint64{1: {eachByte, eachByte, eachByte, eachByte}, 4: {1 | 2<<32, 4 | 8<<32, 16 | 32<<32, 64 | 128<<32}, 8: {1, 2, 4, 8}}
	v, lanes, rounds := p.and(mask, inMemory(table(weights[p.size]...))), int32s, 2
	if p.size == 1 {
		lanes = int8s
	}
	v = m.binary(addPairs, lanes, m.half(v, 0), m.half(v, 1))
	for range rounds {
		v = m.binary(addPairs, lanes, v, v)
	}
	r := &register{}
	emit("VMOV V%v.S[0], %v", v.side(0), r)
	return r
}
