package main

// downdate takes two rows at a time, from the block on the diagonal to their end.
func downdate(p element) {
	p.begin("downdate", "(a []T, aRow, rows int, v, w, u, y []T)")
	upper, aRow, n, i := base("a"), p.byteStride("aRow"), length("y"), copyOf(0)
	v, w, u, y := base("v"), base("w"), base("u"), base("y")
	loop(i, integer("rows"), 2, func() {
		rows, j, dots := []*register{upper, int8s.at(upper, aRow).pointer()}, copyOf(i).apply(and, -p.lanes()), zeros(2)
		own := func(x *register) []vector {
			return each(2, func(r int) vector { return p.factor(p.at(x, i).plus(r * p.size)) })
		}
		vOwn, wOwn, uOwn := own(v), own(w), own(u)
		step := func(mirrored bool) {
			vs, ws, us := load(p.at(v, j)), load(p.at(w, j)), load(p.at(u, j))
			entries := each(2, func(r int) vector { return load(p.at(rows[r], j)) })
			for r, row := range rows {
				p.subProduct(entries[r], vOwn[r], ws)
				p.subProduct(entries[r], wOwn[r], vs)
				store(entries[r], p.at(row, j))
				p.addProduct(dots[r], entries[r], us)
			}
			if mirrored {
				sums := load(p.at(y, j))
				p.addProduct(sums, uOwn[0], entries[0])
				p.addProduct(sums, uOwn[1], entries[1])
				store(sums, p.at(y, j))
			}
		}
		step(false)
		loop(j.apply(add, p.lanes()), n, p.lanes(), func() { step(true) })
		for r, dot := range dots {
			own := p.at(y, i).plus(r * p.size)
			p.storeFirst(p.add(p.fold(element.add, dot), target.load(own, p.size)), own)
		}
		upper.advance(aRow)
		upper.advance(aRow)
	})
	finish()
}

// rotateRows carries a strip of one row down through all of the rotations.
func rotateRows() {
	begin("rotateRowsAsm", "(x []float64, xRow, cols int, rotations []float64)")
	p := double
	x, xRow, rotations, count := base("x"), p.byteStride("xRow"), base("rotations"), length("rotations")
	p.wholeSpans(integer("cols"), stripVectors, func(s span) {
		row, i := p.at(x, s.i).pointer(), copyOf(0)
		carried := each(s.ways, func(way int) vector { return load(at(row).next(way)) })
		loop(i, count, 2, func() {
			cos, sin := p.factor(p.at(rotations, i)), p.factor(p.at(rotations, i).plus(p.size))
			for way, upper := range carried {
				lower := load(int8s.at(row, xRow).next(way))
				result, rest := p.mul(sin, lower), p.mul(cos, lower)
				p.addProduct(result, cos, upper)
				store(result, at(row).next(way))
				p.subProduct(rest, sin, upper)
				upper.set(rest)
			}
			row.advance(xRow)
		})
		for way, v := range carried {
			store(v, at(row).next(way))
		}
	})
	finish()
}

// countBelow keeps four vectors of divisions under way, which hides their latency.
func countBelow() {
	begin("countBelowAsm", "(counts []int64, shifts, diagonal, squares []float64)")
	p, counts, shifts, diagonal, squares, i := double, base("counts"), base("shifts"), base("diagonal"), base("squares"), copyOf(0)
	pivots, negatives := each(stripVectors, func(int) vector { return p.literal(1).loaded() }), zeros(stripVectors)
	loop(i, length("diagonal"), 1, func() {
		entry, square := p.broadcast(p.at(diagonal, i)), p.broadcast(p.at(squares, i))
		for v, pivot := range pivots {
			pivot.set(p.sub(p.sub(entry, inMemory(at(shifts).next(v))), p.div(square, pivot)))
			negatives[v].set(int64s.add(negatives[v], int64s.shift(pivot, -63)))
		}
	})
	for v, count := range negatives {
		store(count, at(counts).next(v))
	}
	finish()
}
