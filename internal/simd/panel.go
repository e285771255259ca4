package simd

// Panel sets C = alpha·A·B, or adds that to C. B and C have width columns, in whole vectors.
func Panel[T Float](c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, rows, depth, width int, alpha T, add bool) {
	for j := 0; j < width; j += 3 * Lanes[T]() {
		block := Block[T]{Rows: rows, Depth: depth, Width: min(3*Lanes[T](), width-j), Panels: 1, A: a, ARow: aRow, ACol: aCol, B: Strided[T]{b[j:], bRow}}
		if c := (Strided[T]{c[j:], cRow}); add {
			block.Into(c, c, alpha)
		} else {
			block.Into(c, Strided[T]{}, alpha)
		}
	}
}
