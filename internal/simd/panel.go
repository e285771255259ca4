package simd

//go:generate go run -C gen . panel

// PanelWidth returns the width at which [Panel] is fastest: one cache line.
func PanelWidth[T Float]() int { return 2 * Lanes[T]() }

// Panel sets C = alpha·A·B, or adds that to C, without packing its operands.
// A is rows × depth with element (i, k) at a[i·aRow + k·aCol], so it may be
// transposed. B and C have width columns, in whole vectors, and rows bRow and cRow
// apart. rows and depth must be positive.
func Panel[T Float](c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, rows, depth, width int, alpha T, add bool) {
	if h := split(rows/12, depth*width) * 12; h > 0 {
		Panel(c, cRow, a, aRow, aCol, b, bRow, h, depth, width, alpha, add)
		Panel(c[h*cRow:], cRow, a[h*aRow:], aRow, aCol, b, bRow, rows-h, depth, width, alpha, add)
		return
	}
	_, _, _ = c[(rows-1)*cRow+width-1], a[(rows-1)*aRow+(depth-1)*aCol], b[(depth-1)*bRow+width-1]
	if !hasAVX2 {
		panelGo(c, cRow, a, aRow, aCol, b, bRow, rows, depth, width, alpha, add)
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
	for left := width / Lanes[T](); left > 0; {
		vectors, col, row := min(left, 3), width-left*Lanes[T](), 0
		if left == 4 {
			vectors = 2
		}
		for tall, tiles := range tileCounts(rows, vectors) {
			if tiles == 0 {
				continue
			}
			c, a, b := c[row*cRow+col:], a[row*aRow:], b[col:]
			if Single[T]() {
				panelsF32[vectors-1][tall](As[float32](c), cRow, As[float32](a), aRow, aCol, As[float32](b), bRow, tiles, depth, float32(alpha), adding, ahead, spread)
			} else {
				panelsF64[vectors-1][tall](As[float64](c), cRow, As[float64](a), aRow, aCol, As[float64](b), bRow, tiles, depth, float64(alpha), adding, ahead, spread)
			}
			row += tiles * tileHeights[tall]
		}
		left -= vectors
	}
}

// tileCounts returns how many tiles of each height cover the rows.
func tileCounts(rows, vectors int) [3]int {
	sixes := 0
	if vectors <= 2 {
		sixes = rows / 6
	}
	if sixes > 0 && rows%6/2 == 1 {
		sixes-- // 4+4 beats 6+1+1
	}
	rest := rows - 6*sixes
	return [3]int{sixes, rest / 4, rest % 4}
}

type panelKernel[T Float] = func(c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, tiles, depth int, alpha T, add, ahead, spread int)

// The kernels, by width in vectors and then by height.
var (
	tileHeights = [3]int{6, 4, 1}
	panelsF32   = [3][3]panelKernel[float32]{{panel6x1F32, panel4x1F32, panel1x1F32}, {panel6x2F32, panel4x2F32, panel1x2F32}, {nil, panel4x3F32, panel1x3F32}}
	panelsF64   = [3][3]panelKernel[float64]{{panel6x1F64, panel4x1F64, panel1x1F64}, {panel6x2F64, panel4x2F64, panel1x2F64}, {nil, panel4x3F64, panel1x3F64}}
)

func panelGo[T Float](c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, rows, depth, width int, alpha T, add bool) {
	for i := range rows {
		for j := 0; j < width; j += 4 {
			var s0, s1, s2, s3 T
			for k, left, right := 0, i*aRow, j; k < depth; k, left, right = k+1, left+aCol, right+bRow {
				v, r := a[left], (*[4]T)(b[right:right+4])
				s0, s1, s2, s3 = s0+v*r[0], s1+v*r[1], s2+v*r[2], s3+v*r[3]
			}
			target := c[i*cRow+j:][:4]
			if !add {
				clear(target)
			}
			axpyGo(target, alpha, []T{s0, s1, s2, s3})
		}
	}
}
