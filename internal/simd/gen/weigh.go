package main

// eachSparseRow emits the loops over sparse rows and their entries, four at a time in
// float64. inRow masks the lanes that are the row's: the last four may pass its end.
func (p element) eachSparseRow(row func(i *register, entries func(four func(v, inRow vector, a address)))) {
	values, offsets, i := base("values"), base("offsets"), copyOf(0)
	places, step := load(table(0, 1, 2, 3)), int64s.pattern(4).loaded()
	loop(i, length("lengths"), 1, func() {
		row(i, func(four func(v, inRow vector, a address)) {
			first := int64s.at(offsets, i)
			e, end, left := loadInteger(first, 8), loadInteger(first.plus(8), 8), int64s.sub(double.broadcast(first.plus(8)), double.broadcast(first))
			again := newLabel("four").place()
			four(p.loadWide(p.at(values, e)), int64s.greater(left, places), p.at(values, e))
			left.set(int64s.sub(left, step))
			jumpIf(e.apply(add, 4), "<", end, again)
		})
	})
	finish()
}

func rowLengths(p element) {
	p.begin("rowLengths", "(lengths []float64, values []T, offsets []int64)")
	lengths := base("lengths")
	p.eachSparseRow(func(i *register, entries func(func(v, inRow vector, a address))) {
		sum := zero()
		entries(func(v, inRow vector, _ address) {
			v = double.and(v, inRow)
			sum.set(double.add(sum, double.mul(v, v)))
		})
		double.storeFirst(double.sqrt(double.fold(element.add, sum)), double.at(lengths, i))
	})
}

func divideRows(p element) {
	p.begin("divideRows", "(values []T, offsets []int64, lengths []float64)")
	lengths := base("lengths")
	p.eachSparseRow(func(i *register, entries func(func(v, inRow vector, a address))) {
		divisor := double.broadcast(double.at(lengths, i))
		entries(func(v, inRow vector, a address) {
			p.storeWide(double.or(double.and(double.div(v, divisor), inRow), double.andNot(v, inRow)), a)
		})
	})
}

// weigh works four entries at a time, and so writes up to three past the end of a
// row, which the next row writes again. It returns nonzero if a column is too large.
func weigh(p element) {
	p.begin("weigh", "(columns []uint32, values []T, entries []byte, ends []int64, norms, byCode, byColumn []float64, scratch []uint32, shift, mask, lastCode, lastColumn uint32) uint32")
	columns, values, entries, byCode, byColumn, scratch := base("columns"), base("values"), base("entries"), base("byCode"), base("byColumn"), base("scratch")
	shift, mask, lastCode, lastColumn, excess := single.splat("shift"), single.splat("mask"), single.splat("lastCode"), single.splat("lastColumn"), zero()
	// NEON has no gather, and on Zen 3 four plain loads beat AVX2's.
	lookUp := func(table *register, indices vector, spare address) vector {
		target.store(indices, spare, 16)
		found := each(4, func(i int) vector { return target.load(double.at(table, loadInteger(spare.plus(4*i), 4)), 8) })
		return target.joinHalves(target.binary(zipLow, double, found[0], found[1]), target.binary(zipLow, double, found[2], found[3]))
	}
	row, e := copyOf(0), copyOf(0)
	loop(row, length("ends"), 1, func() {
		end, norm := loadInteger(int64s.at(base("ends"), row), 8), double.broadcast(double.at(base("norms"), row))
		again := newLabel("four").place()
		coded := target.load(int32s.at(entries, e), 16)
		column := int32s.and(coded, mask)
		target.store(column, int32s.at(columns, e), 16)
		safe, code := int32s.min(column, lastColumn), int32s.min(target.binary(shiftRight, int32s, coded, shift), lastCode)
		excess.set(int32s.or(excess, int32s.xor(safe, column)))
		weight := double.mul(lookUp(byCode, code, at(scratch)), lookUp(byColumn, safe, at(scratch).plus(16)))
		if p == single {
			weight = target.unary(widen, p, target.unary(narrow, p, weight))
		}
		p.storeWide(double.div(weight, norm), p.at(values, e))
		jumpIf(e.apply(add, 4), "<", end, again)
		e.apply(assign, end)
	})
	int32s.result(int32s.fold(element.or, excess))
}
