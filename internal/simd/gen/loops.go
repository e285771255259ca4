package main

import "math"

// jumpIf compares a register with another or with an int, by "<", "<=", "==", "!=", ">=" or ">".
func jumpIf(r *register, condition string, operand any, to *label) {
	target.jumpIf(r, condition, operand, to)
	to.jumped()
}

// unless emits body, which is skipped if the condition holds.
func unless(r *register, condition string, operand any, body func()) {
	skip := newLabel("skip")
	jumpIf(r, condition, operand, skip)
	body()
	skip.place()
}

// loop emits "for ; i+step <= n; i += step { body }".
func loop(i, n *register, step int, body func()) {
	last := at(n).plus(-step).pointer()
	unless(i, ">", last, func() {
		again := newLabel("loop").place()
		body()
		i.advance(step)
		jumpIf(i, "<=", last, again)
	})
}

// countDown emits "for ; n >= step; n -= step { body }".
func countDown(n *register, step int, body func()) {
	unless(n, "<", step, func() {
		again := newLabel("loop").place()
		body()
		jumpIf(n.apply(subtract, step), ">=", step, again)
	})
}

// part is the elements after an array's last whole vector.
type part struct {
	count *register
	mask  vector
}

// part describes the first count lanes, which are fewer than all.
func (p element) part(count *register) part {
	const on = math.MaxUint64
	ramp := table(on, on, on, on, 0, 0, 0, 0).next(1).pointer()
	return part{count, load(p.at(ramp, copyOf(0).apply(subtract, count)))}
}

// span is the vectors of an array that one pass of a loop works on.
type span struct {
	element
	i    *register // the first element
	ways int
	tail *part // nil for whole vectors
}

// operand returns one of the span's vectors, perhaps still in memory.
func (s span) operand(base *register, way int) vector {
	if s.tail != nil {
		return target.loadPart(s.element, s.at(base, s.i), *s.tail)
	}
	return inMemory(s.at(base, s.i).next(way))
}

func (s span) load(base *register, way int) vector { return s.operand(base, way).loaded() }

func (s span) store(base *register, way int, v vector) {
	if s.tail != nil {
		target.storePart(s.element, v, s.at(base, s.i), *s.tail)
	} else {
		store(v, s.at(base, s.i).next(way))
	}
}

// wholeSpans emits loops over the whole vectors among n elements: several at a time, and
// then one. It returns the number of elements that they have taken.
func (p element) wholeSpans(n *register, ways int, body func(span)) *register {
	i := copyOf(0)
	loop(i, n, ways*p.lanes(), func() { body(span{p, i, ways, nil}) })
	loop(i, n, p.lanes(), func() { body(span{p, i, 1, nil}) })
	return i
}

// spans is wholeSpans for all of n elements. The last few go through the same
// arithmetic as the others, so that no result depends on its position.
func (p element) spans(n *register, ways int, body func(span)) {
	i := p.wholeSpans(n, ways, body)
	unless(i, ">=", n, func() { body(span{p, i, 1, new(p.part(copyOf(n).apply(subtract, i)))}) })
}

// byVector turns the work on one vector into that on a span.
func byVector(body func(s span, way int)) func(span) {
	return func(s span) {
		for way := range s.ways {
			body(s, way)
		}
	}
}
