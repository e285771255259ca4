package main

import (
	"fmt"
	"math"
	"math/bits"
	"slices"
)

// machine is all that differs between instruction sets. A "half" is the 16 bytes at
// the start of a vector, whose other lanes are then undefined.
type machine interface {
	integerRegisters() []string
	traits() traits
	// forget is called where control flow joins.
	forget()
	finish()

	loadInteger(dst *register, from address, bytes int)
	storeInteger(r *register, to address, bytes int)
	addressOf(dst *register, a address)
	// tableRow returns the address table + index·stride, where both factors are below 2³². index must not be used again.
	tableRow(table, index, stride *register) address
	// update sets r to the operation on r and a register or an int.
	update(op operation, r *register, operand any)
	jumpIf(r *register, condition string, operand any, to *label)
	prefetch(a address, level int)

	zero() vector
	// load and store move 4, 8, 16 or 32 bytes.
	load(from address, bytes int) vector
	store(v vector, to address, bytes int)
	// loadPart and storePart move fewer elements than a vector's. Other lanes load as 0.
	loadPart(p element, from address, n part) vector
	storePart(p element, v vector, to address, n part)
	broadcast(p element, from address) vector
	// factor is broadcast for a value that is only multiplied by.
	factor(p element, from address) vector
	// set copies v to dst. v must not be used again.
	set(dst, v vector)

	unary(op operation, p element, a vector) vector
	binary(op operation, p element, a, b vector) vector
	// shift moves the bits of each lane, to the left if by is positive.
	shift(p element, a vector, by int) vector
	// addProduct adds a·b to sum or, if negative, subtracts it, with one rounding.
	addProduct(p element, sum, a, b vector, negative bool)
	// mulAdd returns a·b + c with one rounding. a must not be used again.
	mulAdd(p element, a, b, c vector) vector
	// addShortProducts adds to each 32-bit lane of sum the products of the two pairs of 16-bit integers there.
	addShortProducts(sum, a, b vector)
	// addByteProducts adds the products of 16 bytes with 16 shorts to the 32-bit lanes of sum, in any order.
	addByteProducts(sum vector, bytes address, shorts vector)

	half(v vector, which int) vector
	joinHalves(low, high vector) vector
	// dropBytes moves a half down by so many bytes.
	dropBytes(v vector, bytes int) vector
	// laneBits returns a bit for each lane of a mask.
	laneBits(p element, mask vector) *register
}

// traits are the facts about a machine that a kernel's description may ask for.
type traits struct {
	vectorBytes     int
	vectorRegisters int
	slowFusedSums   bool // a chain of addProduct waits longer than one of additions
	minimumKeepsNaN bool // whichever operand it is
}

// operation names what an instruction does.
type operation int

const (
	add operation = iota
	subtract
	multiply
	divide
	minimum // NaN if the second operand is; integers count as unsigned
	maximum // likewise
	absoluteDifference
	greater // a mask, which is clear for NaN
	equal
	and
	andNot // a &^ b
	or
	xor
	shiftRight
	zipLow   // interleaves the first lanes of each half of a and b
	zipHigh  // and the last
	addPairs // the sums of adjacent lanes in each half of a, and then of b
	pack     // the integers in the halves a and b, which fit, at half their size

	absolute
	squareRoot
	widen     // a half of float32 to float64
	narrow    // float64 to a half of float32
	toFloat   // int32 to float32
	toInteger // float32 to the nearest int32, or float64 to a half of them

	assign // these are for integer registers only
	shiftLeft
	trailingZeros
)

// element is the type of a vector's lanes.
type element struct {
	size  int
	float bool
}

var (
	single, double                = element{4, true}, element{8, true}
	int8s, int16s, int32s, int64s = element{size: 1}, element{size: 2}, element{size: 4}, element{size: 8}
)

func (p element) lanes() int     { return vectorBytes / p.size }
func (p element) log() int       { return bits.TrailingZeros(uint(p.size)) }
func (p element) suffix() string { return fmt.Sprint("F", 8*p.size) }
func (p element) goType() string { return fmt.Sprint("float", 8*p.size) }

// address is base + index·scale + offset, a parameter, or an offset among the constants.
type address struct {
	base, index   *register
	scale, offset int
	param         string
	constant      bool
}

func at(base *register) address { return address{base: base} }

// at addresses element index of the array at base.
func (p element) at(base, index *register) address {
	return address{base: base, index: index, scale: p.size}
}

func (a address) plus(bytes int) address {
	a.offset += bytes
	return a
}

// next addresses the n-th vector from a.
func (a address) next(n int) address { return a.plus(n * vectorBytes) }

// pointer returns a new register that holds the address.
func (a address) pointer() *register {
	r := &register{}
	target.addressOf(r, a)
	return r
}

func loadInteger(from address, bytes int) *register {
	r := &register{}
	target.loadInteger(r, from, bytes)
	return r
}

// apply updates r with a register or an int, and returns it.
func (r *register) apply(op operation, operand any) *register {
	target.update(op, r, operand)
	return r
}

func (r *register) advance(by any) { r.apply(add, by) }

// copyOf returns a new register with the value of another, or of an int.
func copyOf(operand any) *register { return new(register).apply(assign, operand) }

// vector is a value in registers, or else one in memory that is read where it is used.
type vector struct {
	registers []*register
	memory    address
	uniform   bool // it is in memory, and its halves are equal
	lane      bool // only its first lane is loaded, and stands for all
}

func inMemory(a address) vector { return vector{memory: a} }

func newVector(registers int) vector {
	v := vector{registers: make([]*register, registers)}
	for i := range v.registers {
		v.registers[i] = &register{vector: true}
	}
	return v
}

// loaded returns v in registers.
func (v vector) loaded() vector {
	if v.registers == nil {
		return load(v.memory)
	}
	return v
}

func (v vector) set(value vector) { target.set(v, value) }
func load(from address) vector    { return target.load(from, vectorBytes) }
func store(v vector, to address)  { target.store(v, to, vectorBytes) }
func zero() vector                { return target.zero() }

// each returns n values.
func each[V any](n int, value func(i int) V) []V {
	values := make([]V, n)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

func zeros(n int) []vector { return each(n, func(int) vector { return zero() }) }

// pattern returns a constant with the given bits in every lane.
func (p element) pattern(word uint64) vector {
	for size := 8 * p.size; size < 64; size *= 2 {
		word |= word << size
	}
	return vector{memory: table(slices.Repeat([]uint64{word}, vectorBytes/8)...), uniform: true}
}

// literal returns a constant with v in every lane.
func (p element) literal(v float64) vector {
	if p == single {
		return p.pattern(uint64(math.Float32bits(float32(v))))
	}
	return p.pattern(math.Float64bits(v))
}

func (p element) signBits() vector { return p.pattern(1 << (8*p.size - 1)) }

func (p element) add(a, b vector) vector        { return target.binary(add, p, a, b) }
func (p element) sub(a, b vector) vector        { return target.binary(subtract, p, a, b) }
func (p element) mul(a, b vector) vector        { return target.binary(multiply, p, a, b) }
func (p element) div(a, b vector) vector        { return target.binary(divide, p, a, b) }
func (p element) min(a, b vector) vector        { return target.binary(minimum, p, a, b) }
func (p element) max(a, b vector) vector        { return target.binary(maximum, p, a, b) }
func (p element) absDiff(a, b vector) vector    { return target.binary(absoluteDifference, p, a, b) }
func (p element) greater(a, b vector) vector    { return target.binary(greater, p, a, b) }
func (p element) equal(a, b vector) vector      { return target.binary(equal, p, a, b) }
func (p element) and(a, b vector) vector        { return target.binary(and, p, a, b) }
func (p element) andNot(a, b vector) vector     { return target.binary(andNot, p, a, b) }
func (p element) or(a, b vector) vector         { return target.binary(or, p, a, b) }
func (p element) xor(a, b vector) vector        { return target.binary(xor, p, a, b) }
func (p element) abs(a vector) vector           { return target.unary(absolute, p, a) }
func (p element) sqrt(a vector) vector          { return target.unary(squareRoot, p, a) }
func (p element) shift(a vector, by int) vector { return target.shift(p, a, by) }

func (p element) zip(a, b vector) (low, high vector) {
	return target.binary(zipLow, p, a, b), target.binary(zipHigh, p, a, b)
}

func (p element) broadcast(from address) vector   { return target.broadcast(p, from) }
func (p element) factor(from address) vector      { return target.factor(p, from) }
func (p element) addProduct(sum, a, b vector)     { target.addProduct(p, sum, a, b, false) }
func (p element) subProduct(sum, a, b vector)     { target.addProduct(p, sum, a, b, true) }
func (p element) mulAdd(a, b, c vector) vector    { return target.mulAdd(p, a, b, c) }
func (p element) storeFirst(v vector, to address) { target.store(v, to, p.size) }

// loadWide loads four elements as float64.
func (p element) loadWide(from address) vector {
	if p == single {
		return target.unary(widen, p, inMemory(from))
	}
	return load(from)
}

// storeWide stores four float64 values as elements.
func (p element) storeWide(v vector, to address) {
	if p == single {
		v = target.unary(narrow, p, v)
	}
	target.store(v, to, 4*p.size)
}

// combine is an operation such as [element.add].
type combine func(p element, a, b vector) vector

// reduce combines a power of two of vectors into one.
func (p element) reduce(join combine, vs []vector) vector {
	for len(vs) > 1 {
		vs = each(len(vs)/2, func(i int) vector { return join(p, vs[2*i], vs[2*i+1]) })
	}
	return vs[0]
}

// fold is reduce that goes on to combine all lanes into the first.
func (p element) fold(join combine, vs ...vector) vector {
	v := p.reduce(join, vs)
	v = join(p, target.half(v, 0), target.half(v, 1))
	for bytes := 8; bytes >= p.size; bytes /= 2 {
		v = join(p, v, target.dropBytes(v, bytes))
	}
	return v
}
