package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/mmcloughlin/avo/attr"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const vectorBytes = 32

// precision lets one description of a kernel serve float32 and float64.
type precision struct {
	size   int    // bytes in an element
	letter string // ends the mnemonics of its instructions
}

var (
	single = precision{4, "S"}
	double = precision{8, "D"}
)

func (p precision) lanes() int { return vectorBytes / p.size }

// function starts the kernel name+"F32" or name+"F64". In the signature, "$"
// stands for the element type.
func (p precision) function(name, signature string) {
	asm.Function(fmt.Sprintf("%sF%d", name, 8*p.size))
	asm.Attributes(attr.NOSPLIT)
	asm.SignatureExpr(strings.ReplaceAll(signature, "$", fmt.Sprintf("float%d", 8*p.size)))
}

// op emits a floating-point instruction, given its mnemonic less the final S or
// D: op("VADDP", …) is VADDPS or VADDPD.
func (p precision) op(stem string, operands ...operand.Op) {
	arguments := make([]reflect.Value, len(operands))
	for i, o := range operands {
		arguments[i] = reflect.ValueOf(o)
	}
	reflect.ValueOf(asm).MethodByName(stem + p.letter).Call(arguments)
}

// at addresses element index of the array at base.
func (p precision) at(base, index reg.Register) operand.Mem {
	return operand.Mem{Base: base, Index: index, Scale: uint8(p.size)}
}

// broadcast loads an element into every lane.
func (p precision) broadcast(from operand.Mem) reg.VecVirtual {
	v := asm.YMM()
	p.op("VBROADCASTS", from, v)
	return v
}

// splat loads a scalar parameter into every lane.
func (p precision) splat(name string) reg.VecVirtual {
	scalar, err := asm.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return p.broadcast(scalar.Addr)
}

// fold combines the lanes of v with a packed instruction into its lowest lane.
func (p precision) fold(stem string, v reg.VecVirtual) reg.Register {
	low, other := v.AsX(), asm.XMM()
	asm.VEXTRACTF128(operand.U8(1), v, other)
	p.op(stem, other, low, low)
	asm.VUNPCKHPD(low, low, other)
	p.op(stem, other, low, low)
	if p == single {
		asm.VMOVSHDUP(low, other)
		p.op(stem, other, low, low)
	}
	return low
}

func integer(name string) reg.Register { return asm.Load(asm.Param(name), asm.GP64()) }
func base(name string) reg.Register    { return asm.Load(asm.Param(name).Base(), asm.GP64()) }
func length(name string) reg.Register  { return asm.Load(asm.Param(name).Len(), asm.GP64()) }

// byteStride loads a parameter that counts elements, and turns it into bytes.
func (p precision) byteStride(name string) reg.Register {
	r := integer(name)
	asm.SHLQ(operand.U8(1+p.size/4), r)
	return r
}

func vectors(n int) []reg.VecVirtual {
	v := make([]reg.VecVirtual, n)
	for i := range v {
		v[i] = asm.YMM()
	}
	return v
}

func zero(registers ...reg.VecVirtual) {
	for _, v := range registers {
		asm.VXORPS(v, v, v)
	}
}

// stride emits "for ; i+step <= n; i += step { body }".
func stride(label string, i, n reg.Register, step int, body func()) {
	last := asm.GP64()
	asm.LEAQ(operand.Mem{Base: n, Disp: -step}, last)
	asm.CMPQ(i, last)
	asm.JG(operand.LabelRef(label + "Done"))
	asm.Label(label)
	body()
	asm.ADDQ(operand.U32(step), i)
	asm.CMPQ(i, last)
	asm.JLE(operand.LabelRef(label))
	asm.Label(label + "Done")
}

func counter() reg.GPVirtual {
	i := asm.GP64()
	asm.XORQ(i, i)
	return i
}

func finish() {
	asm.VZEROUPPER()
	asm.RET()
}
