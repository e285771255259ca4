package main

const stripVectors = 4

// addRows works down strips of up to four vectors, two rows at a time.
func addRows(p element) {
	p.begin("addRows", "(y, x, shift, w []T, wRow int)")
	y, cols, x, shift, rows, wRow, j := base("y"), length("y"), base("x"), base("shift"), length("x"), p.byteStride("wRow"), copyOf(0)
	for width := stripVectors; width > 0; width-- {
		loop(j, cols, width*p.lanes(), func() {
			sums, w, i := zeros(2*width), p.at(base("w"), j).pointer(), copyOf(0)
			for count := 2; count > 0; count-- {
				loop(i, rows, count, func() {
					for way := range count {
						factor := p.sub(p.broadcast(p.at(x, i).plus(way*p.size)), p.broadcast(p.at(shift, i).plus(way*p.size)))
						for v := range width {
							p.addProduct(sums[way*width+v], factor, inMemory(at(w).next(v)))
						}
						w.advance(wRow)
					}
				})
			}
			for v := range width {
				own := p.at(y, j).next(v)
				store(p.add(p.add(sums[v], sums[width+v]), inMemory(own)), own)
			}
		})
	}
	finish()
}

func subtractRows(p element) {
	p.begin("subtractRows", "(y []T, yRow int, x []T, xRow, rows int, shift []T)")
	y, yRow, x, xRow, shift, cols := base("y"), p.byteStride("yRow"), base("x"), p.byteStride("xRow"), base("shift"), length("shift")
	countDown(integer("rows"), 1, func() {
		p.spans(cols, 4, byVector(func(s span, way int) {
			store(p.sub(s.load(x, way), s.operand(shift, way)), p.at(y, s.i).next(way))
		}))
		x.advance(xRow)
		y.advance(yRow)
	})
	finish()
}

// packRows emits the kernels that centre and scale rows into either precision, four columns at a time.
func packRows(p element) {
	for _, to := range []element{single, double} {
		p.begin("packTo"+to.suffix(), "(dst []"+to.goType()+", places []int, dstRow int, x []T, stride, rows int, shift, factor []float64)")
		dst, places, dstRow, x, stride := base("dst"), base("places"), to.byteStride("dstRow"), base("x"), p.byteStride("stride")
		shift, factor, cols := base("shift"), base("factor"), length("shift")
		left := copyOf(cols).apply(and, 3)
		wide, own := double.part(left), p.part(left)
		countDown(integer("rows"), 1, func() {
			j := copyOf(0)
			put := func(s span, v vector) {
				place := loadInteger(int16s.at(places, j), 8) // eight bytes for every four columns
				to.storeWide(double.mul(double.sub(v, s.operand(shift, 0)), s.operand(factor, 0)), to.at(dst, place))
			}
			loop(j, cols, 4, func() { put(span{double, j, 1, nil}, p.loadWide(p.at(x, j))) })
			unless(j, "==", cols, func() {
				v := target.loadPart(p, p.at(x, j), own)
				if p == single {
					v = target.unary(widen, p, v)
				}
				put(span{double, j, 1, &wide}, v)
			})
			x.advance(stride)
			dst.advance(dstRow)
		})
		finish()
	}
}

// standardize returns the OR of every x-x, which is NaN once an element is not finite.
func standardize(p element) {
	p.begin("standardize", "(y, x []T, shift, factor []float64) float64")
	y, x, shift, factor, invalid := base("y"), base("x"), base("shift"), base("factor"), zeros(2)
	double.wholeSpans(length("x"), 4, byVector(func(s span, way int) {
		v := p.loadWide(p.at(x, s.i).plus(4 * way * p.size))
		invalid[way%2].set(double.or(invalid[way%2], double.sub(v, v)))
		p.storeWide(double.mul(double.sub(v, s.operand(shift, way)), s.operand(factor, way)), p.at(y, s.i).plus(4*way*p.size))
	}))
	double.result(double.fold(element.or, invalid...))
}

// deviations takes four rows at a time, so that the sums are loaded and stored
// once for four elements while memory is still read in order.
func deviations(p element) {
	p.begin("deviations", "(sum, squares, largest, shift []float64, x []T, stride, rows int)")
	sum, squares, largest, shift := base("sum"), base("squares"), base("largest"), base("shift")
	x, stride, cols := base("x"), p.byteStride("stride"), length("shift")
	countDown(integer("rows"), 4, func() {
		j, rows := copyOf(0), rowCursor{[2]*register{copyOf(x), int16s.at(x, stride).pointer()}, stride, 2}
		loop(j, cols, 4, func() {
			origin, s, q, m := load(double.at(shift, j)), load(double.at(sum, j)), load(double.at(squares, j)), load(double.at(largest, j))
			for row := range 4 {
				v := double.sub(p.loadWide(rows.at(row)), origin)
				s, m = double.add(s, v), double.max(m, double.abs(v))
				double.addProduct(q, v, v)
			}
			store(s, double.at(sum, j))
			store(q, double.at(squares, j))
			store(m, double.at(largest, j))
			rows.advance(4 * p.size)
		})
		x.advance(copyOf(stride).apply(shiftLeft, 2))
	})
	finish()
}

// descend sweeps once over some coordinates of eight vectors of problems. own is the first of them in w.
func descend(p element) {
	const ways = 8
	p.begin("descend", "(own, w, b, coupling, terms []T, count, k int) T")
	own, b, coupling, terms, moved, origin := base("own"), base("b"), base("coupling"), base("terms"), zeros(2), zero()
	countDown(integer("count"), 1, func() {
		gain, shift := p.broadcast(at(terms)), p.broadcast(at(terms).plus(p.size))
		sums := each(ways, func(way int) vector { return p.mulAdd(load(at(b).next(way)), gain, shift) })
		other := base("w")
		countDown(integer("k"), 1, func() {
			weight := p.factor(at(coupling))
			for way, sum := range sums {
				p.addProduct(sum, weight, inMemory(at(other).next(way)))
			}
			coupling.advance(p.size)
			other.advance(ways * vectorBytes)
		})
		length := p.factor(at(terms).plus(2 * p.size))
		for way, sum := range sums {
			sum = p.max(sum, origin)
			step := p.mul(length, p.sub(sum, inMemory(at(own).next(way))))
			store(sum, at(own).next(way))
			p.addProduct(moved[way%2], step, step)
		}
		terms.advance(3 * p.size)
		own.advance(ways * vectorBytes)
		b.advance(ways * vectorBytes)
	})
	p.result(p.fold(element.add, moved...))
}
