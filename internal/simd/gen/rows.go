package main

import (
	"math"
	"slices"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["rows"] = func(p precision) {
		addRows(p, "addRows", false)
		addRows(p, "addShortRows", true)
		rotateRows(p)
	}
}

const stripVectors = 4

// addRows works down strips of four vectors, two rows at a time. If masked, it
// reads only the first cols elements of one strip, and still writes all of it.
func addRows(p precision, name string, masked bool) {
	p.function(name, "func(y []$, cols int, x, shift, w []$, wRow int)")
	y, cols, x, shift, rows, wRow := base("y"), integer("cols"), base("x"), base("shift"), length("x"), p.byteStride("wRow")
	var masks []reg.VecVirtual
	strip := func(j reg.Register) {
		sums, w, i := vectors(2*stripVectors), base("w"), counter()
		zero(sums...)
		asm.LEAQ(p.at(w, j), w)
		step := func(way int) {
			factor, origin := p.broadcast(p.at(x, i).Offset(way*p.size)), p.broadcast(p.at(shift, i).Offset(way*p.size))
			p.op("VSUBP", origin, factor, factor)
			for v, sum := range sums[way*stripVectors:][:stripVectors] {
				var entries operand.Op = operand.Mem{Base: w, Disp: v * vectorBytes}
				if masked {
					loaded := asm.YMM()
					p.op("VMASKMOVP", entries, masks[v], loaded)
					entries = loaded
				}
				p.op("VFMADD231P", entries, factor, sum)
			}
			asm.ADDQ(wRow, w)
		}
		stride("two", i, rows, 2, func() {
			step(0)
			step(1)
		})
		stride("one", i, rows, 1, func() { step(0) })
		for v, sum := range sums[:stripVectors] {
			p.op("VADDP", sums[stripVectors+v], sum, sum)
			p.op("VADDP", p.vectorAt(y, j, v), sum, sum)
			p.op("VMOVUP", sum, p.vectorAt(y, j, v))
		}
	}
	if j := counter(); masked {
		const words = stripVectors * vectorBytes / 8
		ramp := asm.GP64()
		asm.LEAQ(table("stripRamp", append(slices.Repeat([]uint64{math.MaxUint64}, words), make([]uint64, words)...)...), ramp)
		asm.NEGQ(cols)
		masks = vectors(stripVectors)
		for v, mask := range masks {
			asm.VMOVUPS(p.vectorAt(ramp, cols, stripVectors+v), mask)
		}
		strip(j)
	} else {
		stride("strips", j, cols, stripVectors*p.lanes(), func() { strip(j) })
	}
	finish()
}

// rotateRows carries a strip of one row down through all of the rotations.
func rotateRows(p precision) {
	p.function("rotateRows", "func(x []$, xRow, cols int, turns []$)")
	x, xRow, cols, turns, count, j := base("x"), p.byteStride("xRow"), integer("cols"), base("turns"), length("turns"), counter()
	strip := func(label string, ways int) {
		stride(label, j, cols, ways*p.lanes(), func() {
			row, carried, i := asm.GP64(), vectors(ways), counter()
			asm.LEAQ(p.at(x, j), row)
			for way, v := range carried {
				p.op("VMOVUP", operand.Mem{Base: row, Disp: way * vectorBytes}, v)
			}
			stride(label+"Turns", i, count, 2, func() {
				cos, sin := p.broadcast(p.at(turns, i)), p.broadcast(p.at(turns, i).Offset(p.size))
				for way, upper := range carried {
					lower, result := asm.YMM(), asm.YMM()
					p.op("VMOVUP", operand.Mem{Base: row, Index: xRow, Scale: 1, Disp: way * vectorBytes}, lower)
					p.op("VMULP", sin, lower, result)
					p.op("VFMADD231P", cos, upper, result)
					p.op("VMOVUP", result, operand.Mem{Base: row, Disp: way * vectorBytes})
					p.op("VMULP", cos, lower, lower)
					p.op("VFNMADD213P", lower, sin, upper)
				}
				asm.ADDQ(xRow, row)
			})
			for way, v := range carried {
				p.op("VMOVUP", v, operand.Mem{Base: row, Disp: way * vectorBytes})
			}
		})
	}
	strip("four", stripVectors)
	strip("one", 1)
	finish()
}
