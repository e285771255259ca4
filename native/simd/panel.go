package simd

//go:generate go run -C gen . panel

// PanelWidth returns the number of columns that [Panel] works on: one cache line.
func PanelWidth[T Float]() int { return 2 * Lanes[T]() }

// Panel sets C = alpha·A·B, or adds that to C, without packing its operands.
// A is rows × depth with element (i, k) at a[i·aRow + k·aCol], so it may be
// transposed. B and C have [PanelWidth] columns, and rows bRow and cRow apart.
// rows and depth must be positive.
func Panel[T Float](c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, rows, depth int, alpha T, add bool) {
	last := PanelWidth[T]() - 1
	_, _, _ = c[(rows-1)*cRow+last], a[(rows-1)*aRow+(depth-1)*aCol], b[(depth-1)*bRow+last]
	if !hasAVX2 {
		panelGo(c, cRow, a, aRow, aCol, b, bRow, rows, depth, alpha, add)
		return
	}
	adding := 0
	if add {
		adding = 1
	}
	// A is read across several rows at once, which the hardware does not follow.
	// Prefetch the tiles below or, for a transposed A, the caller's next run of depth.
	ahead, spread := 12*aRow, aRow
	if aRow == 1 {
		ahead, spread = depth*aCol, 0
	}
	sixes := rows / 6
	if sixes > 0 && rows%6/2 == 1 {
		sixes-- // 4+4 beats 6+1+1
	}
	rest := rows - 6*sixes
	row := 0
	for kernel, tiles := range [...]int{sixes, rest / 4, rest % 4} {
		if tiles == 0 {
			continue
		}
		c, a := c[row*cRow:], a[row*aRow:]
		if Single[T]() {
			panelsF32[kernel](As[float32](c), cRow, As[float32](a), aRow, aCol, As[float32](b), bRow, tiles, depth, float32(alpha), adding, ahead, spread)
		} else {
			panelsF64[kernel](As[float64](c), cRow, As[float64](a), aRow, aCol, As[float64](b), bRow, tiles, depth, float64(alpha), adding, ahead, spread)
		}
		row += tiles * panelHeights[kernel]
	}
}

type panelKernel[T Float] = func(c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, tiles, depth int, alpha T, add, ahead, spread int)

var (
	panelHeights = [...]int{6, 4, 1}
	panelsF32    = [...]panelKernel[float32]{panel6F32, panel4F32, panel1F32}
	panelsF64    = [...]panelKernel[float64]{panel6F64, panel4F64, panel1F64}
)

func panelGo[T Float](c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, rows, depth int, alpha T, add bool) {
	for i := range rows {
		for j := 0; j < PanelWidth[T](); j += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 T
			for k, left, right := 0, i*aRow, j; k < depth; k, left, right = k+1, left+aCol, right+bRow {
				v, r := a[left], (*[8]T)(b[right:right+8])
				s0, s1, s2, s3 = s0+v*r[0], s1+v*r[1], s2+v*r[2], s3+v*r[3]
				s4, s5, s6, s7 = s4+v*r[4], s5+v*r[5], s6+v*r[6], s7+v*r[7]
			}
			target := c[i*cRow+j:][:8]
			if !add {
				clear(target)
			}
			axpyGo(target, alpha, []T{s0, s1, s2, s3, s4, s5, s6, s7})
		}
	}
}
