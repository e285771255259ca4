package main

func gather(p element) {
	sparseKernel(p, "gather", 14, func(k *sparseLoop) {
		sums := zeros(k.width)
		k.entries(func(value vector, row func(j int) address) {
			for j, sum := range sums {
				if k.width <= 2 && target.traits().slowFusedSums { // so few sums wait on their last step
					sum.set(p.add(sum, p.mul(value, inMemory(row(j)))))
				} else {
					p.addProduct(sum, value, inMemory(row(j)))
				}
			}
		})
		for j, sum := range sums {
			store(sum, k.ownVector(j))
		}
	})
}

func scatter(p element) {
	sparseKernel(p, "scatter", 8, func(k *sparseLoop) {
		own := each(k.width, func(j int) vector { return load(k.ownVector(j)) })
		k.entries(func(value vector, row func(j int) address) {
			for j, v := range own {
				sum := load(row(j))
				p.addProduct(sum, value, v)
				store(sum, row(j))
			}
		})
	})
}

// sparseLoop is the state of a kernel that walks sparse rows, holding each
// row's own dense row in registers while its entries pick rows of a table.
type sparseLoop struct {
	element
	width                       int // in vectors
	own, table, tableRow, tail  *register
	indices, values, entry, end *register
	tableTail                   *register
}

// ownVector addresses vector j of the dense row. The last one is at the tail offset,
// where it may overlap the one before, so that any width needs no mask.
func (k *sparseLoop) ownVector(j int) address {
	if j == k.width-1 {
		return int8s.at(k.own, k.tail)
	}
	return at(k.own).next(j)
}

// pick returns the address of the table row that an entry names.
func pick(table, rowBytes, indices, entry *register) address {
	return target.tableRow(table, loadInteger(int32s.at(indices, entry), 4), rowBytes)
}

// entries emits the loop over the entries of one sparse row.
func (k *sparseLoop) entries(body func(value vector, row func(j int) address)) {
	lines := (k.width + 1) / 2
	unless(k.entry, ">=", k.end, func() {
		// Look ahead far enough for about 32 cache lines to be on their way, but not past the end.
		distance := length("indices").apply(subtract, k.end).apply(minimum, copyOf(max(6, 32/lines)))
		ahead := int32s.at(k.indices, distance).pointer()
		again := newLabel("entry").place()
		coming := pick(k.table, k.tableRow, ahead, k.entry)
		for line := range lines {
			target.prefetch(coming.plus(64*line), 1)
		}
		row := pick(k.table, k.tableRow, k.indices, k.entry)
		body(k.factor(k.at(k.values, k.entry)), func(j int) address {
			switch {
			case j == 0 || j < k.width-1:
				return row.next(j)
			case row.index == nil:
				return int8s.at(row.base, k.tail)
			}
			return int8s.at(k.tableTail, row.index)
		})
		jumpIf(k.entry.apply(add, 1), "<", k.end, again)
	})
}

// sparseKernel emits one function with a loop for each width up to most vectors.
func sparseKernel(p element, name string, most int, row func(*sparseLoop)) {
	p.begin(name, "(own []T, ownRow int, table []T, tableRow int, offsets []int64, indices []uint32, values []T, vectors, tail int)")
	for width := 1; width <= most; width++ {
		unless(integer("vectors"), "!=", width, func() {
			k := &sparseLoop{
				element: p, width: width, own: base("own"), table: base("table"), tableRow: p.byteStride("tableRow"),
				tail: p.byteStride("tail"), indices: base("indices"), values: base("values"),
			}
			offsets := base("offsets")
			k.tableTail, k.entry = int8s.at(k.table, k.tail).pointer(), loadInteger(at(offsets), 8)
			countDown(length("offsets").apply(subtract, 1), 1, func() {
				k.end = loadInteger(at(offsets.apply(add, 8)), 8)
				ownRow := p.byteStride("ownRow")
				for line := range width/2 + 1 { // own rows may be a narrow strip of a wide block
					target.prefetch(int32s.at(k.own, ownRow).plus(64*line), 1)
				}
				row(k)
				k.own.advance(p.byteStride("ownRow"))
			})
			finish()
		})
	}
	finish()
}

// sample takes the products of own with the table rows that indices name. It
// prefetches through all of indices, which may run on past dst into the next rows.
func sample(p element) {
	p.begin("sample", "(dst, own, table []T, indices []uint32)")
	dst, own, table, indices, entry := base("dst"), base("own"), base("table"), base("indices"), copyOf(0)
	rowBytes, last := length("own").apply(shiftLeft, p.log()), length("indices").apply(subtract, 1)
	loop(entry, length("dst"), 1, func() {
		coming := pick(table, rowBytes, indices, at(entry).plus(12).pointer().apply(minimum, last)).pointer()
		row, sum, i := pick(table, rowBytes, indices, entry).pointer(), zero(), copyOf(0)
		loop(i, rowBytes, vectorBytes, func() {
			target.prefetch(int8s.at(coming, i), 1)
			p.addProduct(sum, load(int8s.at(own, i)), inMemory(int8s.at(row, i)))
		})
		p.storeFirst(p.fold(element.add, sum), p.at(dst, entry))
	})
	finish()
}
