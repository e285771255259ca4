package main

import (
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["symmetric"] = func(p precision) {
		downdate(p)
		reflectRows(p)
		if p == double {
			countBelow(p)
		}
	}
}

// downdate takes two rows at a time, from the block on the diagonal to their end.
func downdate(p precision) {
	p.function("downdate", "func(a []$, aRow int, v, w, u, y []$)")
	upper, aRow, n, i := base("a"), p.byteStride("aRow"), length("y"), counter()
	v, w, u, y := base("v"), base("w"), base("u"), base("y")
	stride("rows", i, length("v"), 2, func() {
		lower, j, dots := asm.GP64(), asm.GP64(), vectors(2)
		asm.LEAQ(operand.Mem{Base: upper, Index: aRow, Scale: 1}, lower)
		asm.MOVQ(i, j)
		asm.ANDQ(operand.I8(-p.lanes()), j)
		zero(dots...)
		var vOwn, wOwn, uOwn [2]reg.VecVirtual
		for r := range 2 {
			own := func(x reg.Register) reg.VecVirtual { return p.broadcast(p.at(x, i).Offset(r * p.size)) }
			vOwn[r], wOwn[r], uOwn[r] = own(v), own(w), own(u)
		}
		step := func(mirrored bool) {
			load := func(x reg.Register) reg.VecVirtual {
				loaded := asm.YMM()
				p.op("VMOVUP", p.at(x, j), loaded)
				return loaded
			}
			vs, ws, us, entries := load(v), load(w), load(u), []reg.VecVirtual{load(upper), load(lower)}
			for r, row := range []reg.Register{upper, lower} {
				p.op("VFNMADD231P", ws, vOwn[r], entries[r])
				p.op("VFNMADD231P", vs, wOwn[r], entries[r])
				p.op("VMOVUP", entries[r], p.at(row, j))
				p.op("VFMADD231P", us, entries[r], dots[r])
			}
			if mirrored {
				sums := load(y)
				p.op("VFMADD231P", uOwn[0], entries[0], sums)
				p.op("VFMADD231P", uOwn[1], entries[1], sums)
				p.op("VMOVUP", sums, p.at(y, j))
			}
		}
		step(false)
		asm.ADDQ(operand.U8(p.lanes()), j)
		stride("columns", j, n, p.lanes(), func() { step(true) })
		for r, dot := range dots {
			sum, own := p.fold("VADDP", dot), p.at(y, i).Offset(r*p.size)
			p.op("VADDS", own, sum, sum)
			p.op("VMOVS", sum, own)
		}
		asm.LEAQ(operand.Mem{Base: lower, Index: aRow, Scale: 1}, upper)
	})
	finish()
}

func reflectRows(p precision) {
	p.function("reflectRows", "func(z, weights, u, next []$)")
	z, weights, u, next, n, i := base("z"), base("weights"), base("u"), base("next"), length("u"), counter()
	held, sums := vectors(stripVectors), vectors(2*stripVectors)
	at := func(row reg.Register, v int) operand.Mem { return operand.Mem{Base: row, Disp: v * vectorBytes} }
	for v, weight := range held {
		p.op("VMOVUP", at(weights, v), weight)
	}
	zero(sums...)
	step := func(way int) {
		own, coming := p.broadcast(p.at(u, i).Offset(way*p.size)), p.broadcast(p.at(next, i).Offset(way*p.size))
		for v, weight := range held {
			entries := asm.YMM()
			p.op("VMOVUP", at(z, v), entries)
			p.op("VFNMADD231P", own, weight, entries)
			p.op("VMOVUP", entries, at(z, v))
			p.op("VFMADD231P", coming, entries, sums[way*stripVectors+v])
		}
		asm.ADDQ(operand.U32(stripVectors*vectorBytes), z)
	}
	stride("two", i, n, 2, func() {
		step(0)
		step(1)
	})
	stride("one", i, n, 1, func() { step(0) })
	for v, sum := range sums[:stripVectors] {
		p.op("VADDP", sums[stripVectors+v], sum, sum)
		p.op("VMOVUP", sum, at(weights, v))
	}
	finish()
}

// countBelow keeps four vectors of divisions under way, which hides their latency.
func countBelow(p precision) {
	p.function("countBelow", "func(counts []int64, shifts, diagonal, squares []$)")
	counts, shifts, diagonal, squares, i := base("counts"), base("shifts"), base("diagonal"), base("squares"), counter()
	pivots, negatives := vectors(stripVectors), vectors(stripVectors)
	zero(negatives...)
	for _, pivot := range pivots {
		p.op("VMOVUP", p.literal(1), pivot)
	}
	stride("rows", i, length("diagonal"), 1, func() {
		entry, square := p.broadcast(p.at(diagonal, i)), p.broadcast(p.at(squares, i))
		for v, pivot := range pivots {
			shifted := asm.YMM()
			p.op("VSUBP", operand.Mem{Base: shifts, Disp: v * vectorBytes}, entry, shifted)
			p.op("VDIVP", pivot, square, pivot)
			p.op("VSUBP", pivot, shifted, pivot)
			asm.VPSRLQ(operand.U8(63), pivot, shifted)
			asm.VPADDQ(shifted, negatives[v], negatives[v])
		}
	})
	for v, count := range negatives {
		asm.VMOVDQU(count, operand.Mem{Base: counts, Disp: v * vectorBytes})
	}
	finish()
}
