package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func init() {
	families["sparse"] = func(p precision) {
		sparseKernel(p, "gather", 14, func(k *sparseLoop) {
			zero(k.held...)
			k.entries(func(value reg.VecVirtual, row func(j int) operand.Mem) {
				for j, sum := range k.held {
					if len(k.held) > 2 {
						p.op("VFMADD231P", row(j), value, sum)
						continue
					}
					term := asm.YMM() // so few sums wait on their last step, and an addition is quicker
					p.op("VMULP", row(j), value, term)
					p.op("VADDP", term, sum, sum)
				}
			})
			for j, sum := range k.held {
				p.op("VMOVUP", sum, k.ownVector(j))
			}
		})
		sparseKernel(p, "scatter", 8, func(k *sparseLoop) {
			for j, v := range k.held {
				p.op("VMOVUP", k.ownVector(j), v)
			}
			k.entries(func(value reg.VecVirtual, row func(j int) operand.Mem) {
				for j, v := range k.held {
					sum := asm.YMM()
					p.op("VMOVUP", row(j), sum)
					p.op("VFMADD231P", v, value, sum)
					p.op("VMOVUP", sum, row(j))
				}
			})
		})
	}
}

// sparseLoop is the state of a kernel that walks sparse rows, holding each
// row's own dense row in registers while its entries pick rows of a table.
type sparseLoop struct {
	precision
	label                      string
	held                       []reg.VecVirtual
	own, table, tableRow, tail reg.Register
	indices, values, entry     reg.Register
	end, tableTail             reg.Register
}

// ownVector addresses vector j of the dense row. The last one is at the tail offset,
// where it may overlap the one before, so that any width needs no mask.
func (k *sparseLoop) ownVector(j int) operand.Mem {
	if j == len(k.held)-1 {
		return operand.Mem{Base: k.own, Index: k.tail, Scale: 1}
	}
	return operand.Mem{Base: k.own, Disp: j * vectorBytes}
}

// rowOffset returns the offset of the table row that an entry names.
func rowOffset(indices, entry, rowBytes reg.Register) reg.Register {
	row := asm.GP64()
	asm.MOVL(operand.Mem{Base: indices, Index: entry, Scale: 4}, row.As32())
	asm.IMULQ(rowBytes, row)
	return row
}

// entries emits the loop over the entries of one sparse row.
func (k *sparseLoop) entries(body func(value reg.VecVirtual, row func(j int) operand.Mem)) {
	lines := (len(k.held) + 1) / 2
	asm.CMPQ(k.entry, k.end)
	asm.JGE(operand.LabelRef(k.label + "Empty"))
	// Look ahead far enough for about 32 cache lines to be on their way, but not past the end.
	distance, ahead := max(6, 32/lines), length("indices")
	asm.SUBQ(k.end, ahead)
	asm.CMPQ(ahead, operand.U8(distance))
	asm.LEAQ(operand.Mem{Base: k.indices, Disp: 4 * distance}, ahead)
	asm.CMOVQLT(k.indices, ahead)

	asm.Label(k.label + "Entry")
	coming := rowOffset(ahead, k.entry, k.tableRow)
	for line := range lines {
		asm.PREFETCHT0(operand.Mem{Base: k.table, Index: coming, Scale: 1, Disp: 64 * line})
	}
	value, row := asm.YMM(), rowOffset(k.indices, k.entry, k.tableRow)
	k.op("VBROADCASTS", k.at(k.values, k.entry), value)
	body(value, func(j int) operand.Mem {
		if j == len(k.held)-1 {
			return operand.Mem{Base: k.tableTail, Index: row, Scale: 1}
		}
		return operand.Mem{Base: k.table, Index: row, Scale: 1, Disp: j * vectorBytes}
	})
	asm.INCQ(k.entry)
	asm.CMPQ(k.entry, k.end)
	asm.JL(operand.LabelRef(k.label + "Entry"))
	asm.Label(k.label + "Empty")
}

// sparseKernel emits one function with a loop for each width up to most vectors.
func sparseKernel(p precision, name string, most int, row func(*sparseLoop)) {
	p.function(name, "func(own []$, ownRow int, table []$, tableRow int, offsets []int64, indices []uint32, values []$, vectors, tail int)")
	k := &sparseLoop{precision: p, entry: asm.GP64(), end: asm.GP64()}
	count := integer("vectors")
	for width := 1; width <= most; width++ {
		asm.CMPQ(count, operand.U8(width))
		asm.JEQ(operand.LabelRef(fmt.Sprintf("width%d", width)))
	}
	asm.RET()
	for width := 1; width <= most; width++ {
		k.label, k.held = fmt.Sprintf("width%d", width), vectors(width)
		asm.Label(k.label)
		k.own, k.table, k.tableRow, k.tail = base("own"), base("table"), p.byteStride("tableRow"), p.byteStride("tail")
		k.indices, k.values, k.tableTail = base("indices"), base("values"), base("table")
		asm.ADDQ(k.tail, k.tableTail)
		offsets, rows := base("offsets"), length("offsets")
		asm.DECQ(rows)
		asm.MOVQ(operand.Mem{Base: offsets}, k.entry)
		asm.Label(k.label + "Row")
		asm.ADDQ(operand.U8(8), offsets)
		asm.MOVQ(operand.Mem{Base: offsets}, k.end)
		ownRow := p.byteStride("ownRow")
		for line := range width/2 + 1 { // own rows may be a narrow strip of a wide block
			asm.PREFETCHT0(operand.Mem{Base: k.own, Index: ownRow, Scale: 4, Disp: 64 * line})
		}
		row(k)
		asm.ADDQ(ownRow, k.own)
		asm.DECQ(rows)
		asm.JNZ(operand.LabelRef(k.label + "Row"))
		finish()
	}
}
