package main

import "fmt"

// avx2 is amd64 with AVX2 and FMA.
type avx2 struct{}

// R15 is left out because dynamic linking overwrites it to reach a constant.
func (avx2) integerRegisters() []string {
	return []string{"AX", "CX", "DX", "BX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R14"}
}

func (avx2) traits() traits { return traits{vectorBytes: 32, vectorRegisters: 16, slowFusedSums: true} }
func (avx2) forget()        {}

func (avx2) finish() {
	emit("VZEROUPPER")
	emit("RET")
}

func (avx2) memory(a address) fragment {
	switch {
	case a.param != "":
		return text(a.param)
	case a.constant:
		return text("constants<>+%d(SB)", a.offset)
	case a.index != nil:
		return text("%d(%v)(%v*%d)", a.offset, a.base, a.index, a.scale)
	}
	return text("%d(%v)", a.offset, a.base)
}

// scalar formats a register or an int, on either machine.
func scalar(operand any) fragment {
	if n, ok := operand.(int); ok {
		return text("$%d", n)
	}
	return text("%v", operand)
}

func (m avx2) loadInteger(dst *register, from address, bytes int) {
	emit("%s %v, %v", map[int]string{4: "MOVL", 8: "MOVQ"}[bytes], m.memory(from), dst)
}

func (m avx2) storeInteger(r *register, to address, bytes int) {
	emit("%s %v, %v", map[int]string{4: "MOVL", 8: "MOVQ"}[bytes], r, m.memory(to))
}

func (m avx2) addressOf(dst *register, a address) { emit("LEAQ %v, %v", m.memory(a), dst) }

func (avx2) tableRow(table, index, stride *register) address {
	return int8s.at(table, index.apply(multiply, stride))
}

func (avx2) update(op operation, r *register, operand any) {
	if op == minimum {
		emit("CMPQ %v, %v", r, operand)
		emit("CMOVQGT %v, %v", operand, r)
		return
	}
	emit("%s %v, %v", map[operation]string{
		assign: "MOVQ", add: "ADDQ", subtract: "SUBQ", multiply: "IMULQ", and: "ANDQ", or: "ORQ", xor: "XORQ",
		shiftLeft: "SHLQ", shiftRight: "SHRQ", trailingZeros: "BSFQ",
	}[op], scalar(operand), r)
}

// conditions ends the mnemonics of jumps, on either machine.
var conditions = map[string]string{"<": "LT", "<=": "LE", "==": "EQ", "!=": "NE", ">=": "GE", ">": "GT"}

func (avx2) jumpIf(r *register, condition string, operand any, to *label) {
	emit("CMPQ %v, %v", r, scalar(operand))
	emit("J%s %s", conditions[condition], to.name)
}

func (m avx2) prefetch(a address, level int) { emit("PREFETCHT%d %v", level-1, m.memory(a)) }

// prefix starts the name of a whole vector's register.
func (avx2) prefix() string { return map[int]string{32: "Y", 64: "Z"}[vectorBytes] }

// whole formats a vector as an operand, and x its first 16 bytes.
func (m avx2) whole(v vector) fragment { return m.operand(m.prefix(), v) }
func (m avx2) x(v vector) fragment     { return m.operand("X", v) }

func (m avx2) operand(width string, v vector) fragment {
	if v.registers == nil {
		return m.memory(v.memory)
	}
	return text(width+"%v", v.registers[0])
}

// produce emits an instruction whose last operand is a new register of the given width.
func (m avx2) produce(width, mnemonic string, sources ...any) vector {
	v, format := newVector(1), mnemonic+" "
	for range sources {
		format += "%v, "
	}
	emit(format+"%v", append(sources, m.operand(width, v))...)
	return v
}

// spelled completes a mnemonic that has a % for the letter of its element type.
func (avx2) spelled(mnemonic string, p element) string {
	letter := map[element]string{single: "S", double: "D", int8s: "B", int16s: "W", int32s: "D", int64s: "Q"}[p]
	if last := len(mnemonic) - 1; mnemonic[last] == '%' {
		return mnemonic[:last] + letter
	}
	return mnemonic
}

func (m avx2) zero() vector {
	v := newVector(1)
	emit("VXORPS %v, %[1]v, %[1]v", m.whole(v))
	return v
}

func (m avx2) move(bytes int) (width, mnemonic string) {
	if bytes == vectorBytes {
		return m.prefix(), "VMOVUPS"
	}
	return "X", map[int]string{4: "VMOVSS", 8: "VMOVSD", 16: "VMOVUPS"}[bytes]
}

func (m avx2) load(from address, bytes int) vector {
	width, mnemonic := m.move(bytes)
	return m.produce(width, mnemonic, m.memory(from))
}

func (m avx2) store(v vector, to address, bytes int) {
	width, mnemonic := m.move(bytes)
	emit("%s %v, %v", mnemonic, m.operand(width, v.loaded()), m.memory(to))
}

func (m avx2) loadPart(p element, from address, n part) vector {
	return m.produce(m.prefix(), m.spelled("VMASKMOVP%", p), m.memory(from), m.whole(n.mask))
}

func (m avx2) storePart(p element, v vector, to address, n part) {
	emit("%s %v, %v, %v", m.spelled("VMASKMOVP%", p), m.whole(v), m.whole(n.mask), m.memory(to))
}

func (m avx2) broadcast(p element, from address) vector {
	return m.produce(m.prefix(), m.spelled("VBROADCASTS%", p), m.memory(from))
}

func (m avx2) factor(p element, from address) vector { return m.broadcast(p, from) }

func (m avx2) set(dst, v vector) {
	if v = v.loaded(); !merge(dst.registers[0], v.registers[0]) {
		emit("VMOVAPS %v, %v", m.whole(v), m.whole(dst))
	}
}

func (m avx2) unary(op operation, p element, a vector) vector {
	switch {
	case op == absolute:
		return p.and(a, p.pattern(1<<(8*p.size-1)-1))
	case op == widen:
		return m.produce(m.prefix(), "VCVTPS2PD", m.x(a))
	case op == narrow:
		return m.produce("X", "VCVTPD2PSY", m.whole(a))
	case op == toInteger && p == double:
		return m.produce("X", "VCVTPD2DQY", m.whole(a))
	}
	return m.produce(m.prefix(), m.spelled(map[operation]string{squareRoot: "VSQRTP%", toFloat: "VCVTDQ2PS", toInteger: "VCVTPS2DQ"}[op], p), m.whole(a))
}

var avx2Mnemonics = map[operation]struct{ float, integer string }{
	add: {"VADDP%", "VPADD%"}, subtract: {"VSUBP%", "VPSUB%"}, multiply: {float: "VMULP%"}, divide: {float: "VDIVP%"},
	shiftRight: {integer: "VPSRLV%"}, minimum: {"VMINP%", "VPMINU%"}, maximum: {float: "VMAXP%"}, greater: {integer: "VPCMPGT%"}, equal: {integer: "VPCMPEQ%"},
	and: {"VANDP%", "VPAND"}, andNot: {"VANDNP%", "VPANDN"}, or: {"VORP%", "VPOR"}, xor: {"VXORP%", "VPXOR"},
	zipLow: {float: "VUNPCKLP%"}, zipHigh: {float: "VUNPCKHP%"}, addPairs: {integer: "VPHADD%"},
}

func (m avx2) binary(op operation, p element, a, b vector) vector {
	if op == andNot { // the instruction negates its first operand
		a, b = b, a
	}
	switch a = a.loaded(); {
	case op == absoluteDifference:
		return p.abs(p.sub(a, b))
	case op == pack:
		return m.produce("X", map[element]string{int32s: "VPACKSSDW", int16s: "VPACKSSWB"}[p], m.x(b), m.x(a))
	case op == greater && p.float:
		return m.produce(m.prefix(), m.spelled("VCMPP%", p), "$0x1e", m.whole(b), m.whole(a))
	case p.float:
		return m.produce(m.prefix(), m.spelled(avx2Mnemonics[op].float, p), m.whole(b), m.whole(a))
	}
	return m.produce(m.prefix(), m.spelled(avx2Mnemonics[op].integer, p), m.whole(b), m.whole(a))
}

func (m avx2) shift(p element, a vector, by int) vector {
	mnemonic := "VPSLL%"
	if by < 0 {
		mnemonic, by = "VPSRL%", -by
	}
	return m.produce(m.prefix(), m.spelled(mnemonic, element{size: p.size}), scalar(by), m.whole(a.loaded()))
}

func (m avx2) addProduct(p element, sum, a, b vector, negative bool) {
	mnemonic := map[bool]string{false: "VFMADD231P%", true: "VFNMADD231P%"}[negative]
	emit("%s %v, %v, %v", m.spelled(mnemonic, p), m.whole(b), m.whole(a.loaded()), m.whole(sum))
}

func (m avx2) mulAdd(p element, a, b, c vector) vector {
	a = a.loaded()
	emit("%s %v, %v, %v", m.spelled("VFMADD213P%", p), m.whole(c), m.whole(b.loaded()), m.whole(a))
	return a
}

func (m avx2) addShortProducts(sum, a, b vector) {
	sum.set(int32s.add(sum, m.produce(m.prefix(), "VPMADDWD", m.whole(b), m.whole(a))))
}

func (m avx2) addByteProducts(sum vector, bytes address, shorts vector) {
	m.addShortProducts(sum, m.produce(m.prefix(), "VPMOVSXBW", m.memory(bytes)), shorts)
}

func (m avx2) half(v vector, which int) vector {
	if which == 0 {
		return v
	}
	return m.produce("X", "VEXTRACTF128", "$1", m.whole(v))
}

func (m avx2) joinHalves(low, high vector) vector {
	return m.produce(m.prefix(), "VINSERTF128", "$1", m.x(high), m.whole(low))
}

func (m avx2) dropBytes(v vector, bytes int) vector {
	return m.produce("X", "VPSRLDQ", fmt.Sprint("$", bytes), m.x(v))
}

func (m avx2) laneBits(p element, mask vector) *register {
	r := &register{}
	emit("%s %v, %v", map[int]string{1: "VPMOVMSKB", 4: "VMOVMSKPS", 8: "VMOVMSKPD"}[p.size], m.whole(mask), r)
	return r
}
