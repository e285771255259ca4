package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["packed"] = func(p precision) {
		for width := 1; width <= 3; width++ {
			if width < 3 {
				packed(p, 6, width)
			} else {
				packed(p, 4, width)
			}
			packed(p, 1, width)
		}
		subtractRows(p)
	}
}

// rowCursor addresses up to six rows, three from each of its pointers.
type rowCursor struct {
	pointers []reg.Register
	stride   reg.Register
}

func newRowCursor(first, stride reg.Register, height int) rowCursor {
	c := rowCursor{[]reg.Register{first}, stride}
	if height > 3 {
		lower := asm.GP64()
		asm.LEAQ(operand.Mem{Base: first, Index: stride, Scale: 2}, lower)
		asm.ADDQ(stride, lower)
		c.pointers = append(c.pointers, lower)
	}
	return c
}

func (c rowCursor) at(row int) operand.Mem {
	element := operand.Mem{Base: c.pointers[row/3]}
	if row%3 > 0 {
		return element.Idx(c.stride, uint8(row%3))
	}
	return element
}

func (c rowCursor) advance(bytes operand.Op) {
	for _, pointer := range c.pointers {
		asm.ADDQ(bytes, pointer)
	}
}

// packed emits C = A·B + D for a run of tiles, each height rows by width vectors.
// Each operand moves on by its step from one tile to the next.
// Every four steps it prefetches from as many rows of next, and moves pace bytes along them.
func packed(p precision, height, width int) {
	const unroll = 4
	p.function(fmt.Sprintf("packed%dx%d", height, width),
		"func(c *$, cRow int, d *$, dRow int, a *$, aRow int, b *$, tiles, depth, last int, next *$, nextRow, pace, cStep, dStep, aStep, bStep, nextStep int)")
	tiles, done := integer("tiles"), counter()
	all := vectors(height * max(width, 2)) // one vector a row needs two sums to hide the latency
	start := func(name string) reg.Register {
		first := p.byteStride(name + "Step")
		asm.IMULQ(done, first)
		asm.ADDQ(integer(name), first)
		return first
	}
	cursor := func(name string) rowCursor { return newRowCursor(start(name), p.byteStride(name+"Row"), height) }

	asm.Label("tile")
	zero(all...)
	a, next, b, depth := cursor("a"), cursor("next"), start("b"), integer("depth")
	pace, err := asm.Param("pace").Resolve()
	if err != nil {
		panic(err)
	}
	steps := func(label string, count int) {
		asm.CMPQ(depth, operand.U8(count))
		asm.JL(operand.LabelRef(label + "Done"))
		asm.Label(label)
		for way := range count {
			right, sums := vectors(width), all[way*height*width%len(all):]
			for j, v := range right {
				p.op("VMOVUP", operand.Mem{Base: b, Disp: (way*width + j) * vectorBytes}, v)
			}
			for row := range height {
				left := asm.YMM()
				p.op("VBROADCASTS", a.at(row).Offset(way*p.size), left)
				for j, v := range right {
					p.op("VFMADD231P", v, left, sums[width*row+j])
				}
				if row%count == way {
					asm.PREFETCHT1(next.at(row))
				}
			}
		}
		a.advance(operand.U8(count * p.size))
		if count == unroll {
			next.advance(pace.Addr)
		}
		asm.ADDQ(operand.U32(count*width*vectorBytes), b)
		asm.SUBQ(operand.U8(count), depth)
		asm.CMPQ(depth, operand.U8(count))
		asm.JGE(operand.LabelRef(label))
		asm.Label(label + "Done")
	}
	steps("four", unroll)
	steps("one", 1)

	c, d := start("c"), start("d")
	cRow, dRow, last := p.byteStride("cRow"), p.byteStride("dRow"), integer("last")
	place := func(row reg.Register, j int) operand.Mem {
		if j == width-1 {
			return p.at(row, last)
		}
		return operand.Mem{Base: row, Disp: j * vectorBytes}
	}
	for row := range height {
		sums := all[width*row:][:width]
		if width == 1 {
			p.op("VADDP", all[height+row], sums[0], sums[0])
		}
		for j, sum := range sums { // all loads first, since the last two vectors may overlap
			p.op("VADDP", place(d, j), sum, sum)
		}
		for j, sum := range sums {
			p.op("VMOVUP", sum, place(c, j))
		}
		asm.ADDQ(cRow, c)
		asm.ADDQ(dRow, d)
	}
	asm.INCQ(done)
	asm.DECQ(tiles)
	asm.JNZ(operand.LabelRef("tile"))
	finish()
}

func subtractRows(p precision) {
	p.function("subtractRows", "func(y []$, yRow int, x []$, xRow, rows int, shift []$)")
	y, yRow, x, xRow := base("y"), p.byteStride("yRow"), base("x"), p.byteStride("xRow")
	shift, cols := base("shift"), length("shift")
	stride("rows", counter(), integer("rows"), 1, func() {
		p.spans(cols, 4, func(s span) {
			values := s.load(x)
			for way, origin := range s.load(shift) {
				p.op("VSUBP", origin, values[way], values[way])
			}
			s.mask = nil // a masked store is slow
			s.store(y, values)
		})
		asm.ADDQ(xRow, x)
		asm.ADDQ(yRow, y)
	})
	finish()
}
