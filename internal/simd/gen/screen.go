package main

import "math"

// lowerBounds emits the kernel that turns whole vectors of products into bounds, and returns the least.
func lowerBounds() {
	begin("lowerBoundsAsm", "(products, lengths []float32, scale, shift, own float32) float32")
	p := single
	products, lengths, scale, shift, own := base("products"), base("lengths"), p.splat("scale"), p.splat("shift"), p.splat("own")
	least := p.literal(math.Inf(1)).loaded()
	i := copyOf(0)
	loop(i, length("products"), p.lanes(), func() {
		size := load(p.at(lengths, i))
		bound := p.mulAdd(p.add(p.mulAdd(load(p.at(products, i)), scale, shift), size), size, own)
		store(bound, p.at(products, i))
		least.set(p.min(least, bound))
	})
	p.result(p.fold(element.min, least))
}

func prefetchLines() {
	begin("prefetchAsm", "(start unsafe.Pointer, bytes int)")
	start, i := integer("start"), copyOf(0)
	loop(i, integer("bytes"), 64, func() { target.prefetch(int8s.at(start, i), 2) })
	finish()
}
