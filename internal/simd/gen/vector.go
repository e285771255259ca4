package main

// reduction emits a kernel over x that folds each vector into one of four accumulators.
func (p element) reduction(join combine, step func(s span, way int, sum vector)) vector {
	sums := zeros(4)
	p.wholeSpans(length("x"), len(sums), byVector(func(s span, way int) { step(s, way, sums[way]) }))
	return p.fold(join, sums...)
}

func dot(p element) {
	p.begin("dot", "(x, y []T) T")
	x, y := base("x"), base("y")
	p.result(p.reduction(element.add, func(s span, way int, sum vector) { p.addProduct(sum, s.load(x, way), s.operand(y, way)) }))
}

func sumAbs(p element) {
	p.begin("sumAbs", "(x []T) T")
	x := base("x")
	p.result(p.reduction(element.add, func(s span, way int, sum vector) { sum.set(p.add(sum, p.abs(s.load(x, way)))) }))
}

// maxAbs keeps the OR of every x-x beside the maximum: that is NaN once an element is not finite.
func maxAbs(p element) {
	p.begin("maxAbs", "(x []T) T")
	x, invalid := base("x"), zeros(2)
	largest := p.reduction(element.max, func(s span, way int, largest vector) {
		v := p.abs(s.load(x, way))
		largest.set(p.max(largest, v))
		invalid[way%2].set(p.or(invalid[way%2], p.sub(v, v)))
	})
	p.result(p.add(largest, p.fold(element.or, invalid...)))
}

func axpy(p element) {
	p.begin("axpy", "(y []T, alpha T, x []T)")
	x, y, alpha := base("x"), base("y"), p.splat("alpha")
	p.wholeSpans(length("x"), 4, byVector(func(s span, way int) {
		sum := s.load(y, way)
		p.addProduct(sum, alpha, s.operand(x, way))
		s.store(y, way, sum)
	}))
	finish()
}

func scale(p element) {
	p.begin("scale", "(y []T, alpha T, x []T)")
	x, y, alpha := base("x"), base("y"), p.splat("alpha")
	p.wholeSpans(length("x"), 4, byVector(func(s span, way int) { s.store(y, way, p.mul(alpha, s.operand(x, way))) }))
	finish()
}

func multiplyBy(p element) {
	p.begin("multiply", "(y, x []T)")
	x, y := base("x"), base("y")
	p.wholeSpans(length("x"), 4, byVector(func(s span, way int) { s.store(y, way, p.mul(s.load(y, way), s.operand(x, way))) }))
	finish()
}

func quotient(p element) {
	p.begin("quotient", "(dst, x, y []T, floor T)")
	dst, x, y, floor := base("dst"), base("x"), base("y"), p.splat("floor")
	p.wholeSpans(length("dst"), 4, byVector(func(s span, way int) { s.store(dst, way, p.div(s.load(x, way), p.max(floor, s.operand(y, way)))) }))
	finish()
}

// convert emits the kernel that writes p's precision from the other one.
func convert(p element) {
	from := element{12 - p.size, true}
	begin("convertTo"+p.suffix(), "(y []"+p.goType()+", x []"+from.goType()+")")
	x, y := base("x"), base("y")
	double.wholeSpans(length("x"), 4, byVector(func(s span, way int) {
		p.storeWide(from.loadWide(from.at(x, s.i).plus(4*way*from.size)), p.at(y, s.i).plus(4*way*p.size))
	}))
	finish()
}

// transposeStrip emits the kernel that turns two vectors' worth of rows into
// columns, half a vector of columns at a time, so that it writes whole cache lines.
func transposeStrip(p element) {
	p.begin("transposeStrip", "(dst []T, dstRow int, src []T, srcRow, cols int)")
	dst, dstRow, src, srcRow, half := base("dst"), p.byteStride("dstRow"), base("src"), p.byteStride("srcRow"), p.lanes()/2
	countDown(integer("cols"), half, func() {
		from := copyOf(src)
		columns := each(2, func(int) []vector {
			rows := each(half, func(int) vector {
				defer from.advance(srcRow)
				return target.load(at(from), vectorBytes/2)
			})
			for i := range rows {
				rows[i] = target.joinHalves(rows[i], inMemory(at(from)))
				from.advance(srcRow)
			}
			return p.transposeHalves(rows)
		})
		for j := range half {
			store(columns[0][j], at(dst))
			store(columns[1][j], at(dst).next(1))
			dst.advance(dstRow)
		}
		src.advance(vectorBytes / 2)
	})
	finish()
}

// transposeHalves transposes the square in the low halves of rows, and the one in the high halves.
func (p element) transposeHalves(rows []vector) []vector {
	a, b := p.zip(rows[0], rows[1])
	if p == double {
		return []vector{a, b}
	}
	c, d := p.zip(rows[2], rows[3])
	a, c = double.zip(a, c)
	b, d = double.zip(b, d)
	return []vector{a, c, b, d}
}
