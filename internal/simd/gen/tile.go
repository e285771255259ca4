package main

import "fmt"

const cacheLine = 64

// pairing reduces two rows to one number.
type pairing struct {
	name string
	join combine // of two partial results
	step func(p element, sum, a, b vector)
}

var (
	product  = pairing{"Product", element.add, element.addProduct}
	pairings = []pairing{
		product,
		{"SquaredDifference", element.add, func(p element, sum, a, b vector) {
			difference := p.sub(a, b)
			p.addProduct(sum, difference, difference)
		}},
		{"AbsoluteDifference", element.add, func(p element, sum, a, b vector) { sum.set(p.add(sum, p.absDiff(a, b))) }},
		{"LargestDifference", element.max, func(p element, sum, a, b vector) { sum.set(p.max(sum, p.absDiff(a, b))) }},
	}
	// shortProduct sees each 32-bit lane as two 16-bit integers.
	shortProduct = pairing{"Shorts", element.add, func(_ element, sum, a, b vector) { target.addShortProducts(sum, a, b) }}
)

// tile describes a kernel that holds height rows by width vectors of results in registers.
type tile struct {
	element
	pairing
	height, width int
	widens        bool // C and D are float64
}

func tiles(p element) {
	for _, pair := range pairings {
		tile{p, pair, 6, 2, false}.emit()
	}
	for width := 1; width <= 3; width++ {
		tile{p, product, 4, width, false}.emit()
	}
	if p == single {
		tile{p, shortProduct, 6, 2, false}.emit()
		tile{p, product, 4, 3, true}.emit()
	}
}

// wideTiles emits the tiles for vectors of a cache line, which may be a panel each.
func wideTiles(p element) {
	for width := 1; width <= 3; width++ {
		for _, pair := range pairings {
			tile{p, pair, 6, width, false}.emit()
		}
		if p == single {
			tile{p, shortProduct, 6, width, false}.emit()
		}
	}
	if p == single {
		tile{p, product, 6, 3, true}.emit()
	}
}

func (tile) wide() bool { return vectorBytes == cacheLine }

// rowCursor addresses the rows of a tile as an upper and a lower group, which may overlap.
// That is how one kernel also serves fewer rows than its height.
type rowCursor struct {
	groups [2]*register
	stride *register
	each   int // rows in a group
}

func (t tile) cursor(name string) rowCursor {
	upper := integer(name)
	return rowCursor{[2]*register{upper, integer(name+"Lower").apply(add, upper)}, integer(name + "Row"), t.height / 2}
}

func (c rowCursor) at(row int) address {
	if row%c.each == 0 {
		return at(c.groups[row/c.each])
	}
	return address{base: c.groups[row/c.each], index: c.stride, scale: row % c.each}
}

func (c rowCursor) advance(bytes any) {
	for _, group := range c.groups {
		group.advance(bytes)
	}
}

// emit writes the kernel for a run of tiles of C = alpha·pair(A, B) + D. All distances are
// in bytes, and each operand moves on by its step from one tile to the next. The last
// vector of a row of B, C or D is at the offset "last", where it may overlap the one before.
// Wide tiles take B's vectors from the offsets bMiddle and bLast.
func (t tile) emit() {
	name := fmt.Sprintf("tile%s%dx%d%s", t.name, t.height, t.width, t.suffix())
	if t.widens {
		name += "To64"
	}
	if t.wide() {
		name += "Wide"
	}
	begin(name, "(a, b, c, d unsafe.Pointer, next, aRow, aLower, aStep, aCol, bRow, bMiddle, bLast, bStep, cRow, cLower, cStep, dRow, dLower, dStep, "+
		"nextRow, nextLower, nextStep, pace, last, depth, tiles int, alphaF64 float64, alphaF32 float32)")
	again := newLabel("tile").place()
	t.prefetchC()
	if sums := t.accumulate(); t.widens {
		t.drain(sums)
	} else {
		t.store(sums)
	}
	for _, operand := range []string{"a", "b", "c", "d", "next"} {
		target.storeInteger(integer(operand).apply(add, integer(operand+"Step")), param(operand), 8)
	}
	left := integer("tiles").apply(subtract, 1) // the loop over the depth has no register to spare for it
	target.storeInteger(left, param("tiles"), 8)
	jumpIf(left, ">", 0, again)
	finish()
}

func (t tile) prefetchC() {
	c, bytes := t.cursor("c"), t.width*vectorBytes
	if t.widens {
		bytes *= 2
	}
	for row := range t.height {
		for end := bytes; end > 0; end -= cacheLine {
			target.prefetch(c.at(row).plus(end-8), 1)
		}
	}
}

// right returns how to address vector j of the row of B at b. A packed row is one cache line.
func (t tile) right(b *register, packed bool) func(j int) address {
	switch {
	case t.wide():
		offsets := []*register{nil, integer("bMiddle"), integer("bLast")}
		if t.width == 2 {
			offsets[1] = offsets[2]
		}
		return func(j int) address { return int8s.at(b, offsets[j]) }
	case packed:
		return at(b).next
	}
	last := integer("last")
	return func(j int) address { return t.column(b, last, j) }
}

// column addresses vector j of a row of B, C or D.
func (t tile) column(row, last *register, j int) address {
	if j > 0 && j == t.width-1 {
		return int8s.at(row, last)
	}
	return at(row).next(j)
}

// accumulate emits the loop over the depth. Every four steps it prefetches from as many
// rows of "next" as the tile has, and moves "pace" along them.
func (t tile) accumulate() []vector {
	const unroll = 4
	size := t.height * t.width
	sums := zeros(size)
	if size == 4 { // too few to hide the latency
		sums = append(sums, zeros(size)...)
	}
	a, aCol, b, bRow := t.cursor("a"), integer("aCol"), integer("b"), integer("bRow")
	// Other pairings take two or three instructions for a product's one, and have none to spare for strides.
	strided := t.name == product.name
	right := t.right(b, !strided)
	next, depth := t.cursor("next"), integer("depth")
	for _, steps := range []int{unroll, 1} {
		countDown(depth, steps, func() {
			for k := range steps {
				if sums := sums[k*size%len(sums):]; strided {
					t.step(sums, func(row int) vector { return t.factor(a.at(row)) }, right)
					a.advance(aCol)
					b.advance(bRow)
				} else {
					t.step(sums, func(row int) vector { return t.broadcast(a.at(row).plus(k * t.size)) }, func(j int) address { return right(j).plus(k * cacheLine) })
				}
				for row := k; row < t.height; row += steps {
					target.prefetch(next.at(row), 2)
				}
			}
			if !strided {
				a.advance(steps * t.size)
				b.advance(steps * cacheLine)
			}
			if steps == unroll {
				next.advance(integer("pace"))
			}
		})
	}
	for i, second := range sums[size:] {
		sums[i] = t.add(sums[i], second)
	}
	return sums[:size]
}

// step folds a column of A and a row of B into the sums.
func (t tile) step(sums []vector, left func(row int) vector, right func(j int) address) {
	b := each(t.width, func(j int) vector { return load(right(j)) })
	for row := range t.height {
		a := left(row)
		for j, v := range b {
			t.pairing.step(t.element, sums[row*t.width+j], a, v)
		}
	}
}

// eachSum visits the sums with their addresses in C or D.
func (t tile) eachSum(operand string, visit func(i int, a address)) {
	rows, last := t.cursor(operand), integer("last")
	for row := range t.height {
		start := rows.at(row).pointer()
		for j := range t.width {
			visit(row*t.width+j, t.column(start, last, j))
		}
	}
}

// store reads all of D before it writes C, since they may be the same and parts of a tile may overlap.
func (t tile) store(sums []vector) {
	alpha := t.splat("alpha" + t.suffix())
	t.eachSum("d", func(i int, a address) {
		switch t.name {
		case product.name:
			sums[i] = t.mulAdd(sums[i], alpha, inMemory(a))
		case shortProduct.name:
			sums[i] = t.add(target.unary(toFloat, single, sums[i]), inMemory(a))
		default:
			sums[i] = t.join(t.element, sums[i], inMemory(a))
		}
	})
	t.eachSum("c", func(i int, a address) { store(sums[i], a) })
}

// drain adds float32 sums to C in float64. The tile must be whole.
func (t tile) drain(sums []vector) {
	c := t.cursor("c")
	for i, sum := range sums {
		for half := range 2 {
			a := c.at(i / t.width).next(2*(i%t.width) + half)
			store(double.add(target.unary(widen, single, target.half(sum, half)), inMemory(a)), a)
		}
	}
}

// alongRows emits the kernels that pair rows one with one, reading both in place.
func alongRows(p element) {
	for _, pair := range pairings {
		p.begin("along"+pair.name, "(c, a []T, aRow int, b []T, bRow, depth, add int)")
		c, depth, adds := base("c"), integer("depth"), integer("add")
		a, aRow, b, bRow := base("a"), p.byteStride("aRow"), base("b"), p.byteStride("bRow")
		countDown(length("c"), 1, func() {
			sums := zeros(4)
			p.spans(depth, len(sums), byVector(func(s span, way int) { pair.step(p, sums[way], s.load(a, way), s.operand(b, way)) }))
			result := p.fold(pair.join, sums...)
			unless(adds, "==", 0, func() { result.set(pair.join(p, result, target.load(at(c), p.size))) })
			p.storeFirst(result, at(c))
			c.advance(p.size)
			a.advance(aRow)
			b.advance(bRow)
		})
		finish()
	}
}
