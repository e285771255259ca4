package backend

import (
	"github.com/lowrank-go/lowrank/internal/simd"
)

const (
	panelDepth           = 256 // one panel of B fills half of the L1 cache
	panelDepthTransposed = 64  // each step along a transposed A is another row, and unless A is narrow another page
	panelRows            = 96  // rows of A that stay in the L2 cache while the panels pass
	panelCount           = 16  // panels of B packed at once
)

// panelGemm is Gemm on simd.Panel. It reads A in place, and B too when B is narrow.
func panelGemm[T Float](transA, transB bool, alpha T, a, b Mat[T], beta T, c Mat[T]) {
	lanes, width := simd.Lanes[T](), simd.PanelWidth[T]()
	buffer, loan := borrow[T]((min(panelCount, c.Cols/width+1)*panelDepth + panelRows) * width)
	defer scratchPool.Put(loan)
	tile := Mat[T]{panelRows, width, width, buffer[len(buffer)-panelRows*width:]}
	inPlace := readsInPlace[T](transB, c.Cols)

	aRow, aCol, step := a.Stride, 1, panelDepth
	if transA {
		aRow, aCol, step = 1, a.Stride, min(panelDepth, max(panelDepthTransposed, 512*lanes/a.Stride))
	}
	if beta != 0 {
		c.scaleBy(beta)
	}
	_, depth := a.dims(transA)
	if inPlace && !transA && depth <= 4*panelDepth {
		step = depth // a second pass over a tall A costs more than B spilling from L1
	}
	var panels [panelCount]Mat[T]
	for j0 := 0; j0 < c.Cols; j0 += panelCount * width {
		used := panels[:min(panelCount, (c.Cols-j0+width-1)/width)]
		for k0 := 0; k0 < depth; k0 += step {
			k1, add := min(depth, k0+step), beta != 0 || k0 > 0
			for p := range used {
				j := j0 + p*width
				used[p] = b.part(transB, k0, k1, j, min(c.Cols, j+width))
				if !inPlace {
					used[p] = pack(buffer[p*panelDepth*width:], used[p], transB)
				}
			}
			for i0 := 0; i0 < c.Rows; i0 += panelRows {
				rows, left := min(panelRows, c.Rows-i0), a.Data[i0*aRow+k0*aCol:]
				for p, panel := range used {
					j := j0 + p*width
					padded := (panel.Cols + lanes - 1) &^ (lanes - 1)
					if panel.Cols == padded {
						simd.Panel(c.Data[i0*c.Stride+j:], c.Stride, left, aRow, aCol, panel.Data, panel.Stride, rows, k1-k0, padded, alpha, add)
						continue
					}
					edge, part := c.Slice(i0, i0+rows, j, c.Cols), tile.Slice(0, rows, 0, panel.Cols)
					if add {
						Copy(part, edge)
					}
					simd.Panel(tile.Data, width, left, aRow, aCol, panel.Data, panel.Stride, rows, k1-k0, padded, alpha, add)
					Copy(edge, part)
				}
			}
		}
	}
}

// readsInPlace reports whether a B of this width is a panel or two as it stands.
func readsInPlace[T Float](transB bool, width int) bool {
	return !transB && width%simd.Lanes[T]() == 0 && width <= 2*simd.PanelWidth[T]()
}

// pack copies b, or its transpose, into rows of one panel's width, padded with zeros.
func pack[T Float](buffer []T, b Mat[T], transposed bool) Mat[T] {
	rows, cols := b.dims(transposed)
	width := simd.PanelWidth[T]()
	packed := Mat[T]{rows, cols, width, buffer[:rows*width]}
	if cols < width {
		clear(packed.Data)
	}
	if transposed {
		Transpose(packed, b)
	} else {
		Copy(packed, b)
	}
	return packed
}
