package main

// avx512 is amd64 with AVX-512's F, DQ and VNNI. It has only the operations that tiles use:
// the others would need its mask registers.
type avx512 struct{ avx2 }

func (avx512) traits() traits { return traits{vectorBytes: 64, vectorRegisters: 32} }

func (m avx512) unary(op operation, p element, a vector) vector {
	if op == widen {
		return m.produce("Z", "VCVTPS2PD", m.operand("Y", a))
	}
	return m.avx2.unary(op, p, a)
}

func (m avx512) addShortProducts(sum, a, b vector) {
	emit("VPDPWSSD %v, %v, %v", m.whole(b), m.whole(a), m.whole(sum))
}

func (m avx512) half(v vector, which int) vector {
	if which == 0 {
		return v
	}
	return m.produce("Y", "VEXTRACTF32X8", "$1", m.whole(v))
}
