package simd

// Transpose sets dst[j·dstRow + i] to src[i·srcRow + j] for a rows × cols src.
// It reads [PanelWidth] rows at a time, from end to end.
func Transpose[T Float](dst []T, dstRow int, src []T, srcRow, rows, cols int) {
	if h := split(cols, min(rows, PanelWidth[T]())); h > 0 {
		Transpose(dst, dstRow, src, srcRow, rows, h)
		Transpose(dst[h*dstRow:], dstRow, src[h:], srcRow, rows, cols-h)
		return
	}
	if rows == 0 || cols == 0 {
		return
	}
	_, _ = dst[(cols-1)*dstRow+rows-1], src[(rows-1)*srcRow+cols-1]
	strip := PanelWidth[T]()
	if h := split(rows/strip, strip*cols) * strip; h > 0 {
		Transpose(dst, dstRow, src, srcRow, h, cols)
		Transpose(dst[h:], dstRow, src[h*srcRow:], srcRow, rows-h, cols)
		return
	}
	for i := 0; i < rows; i += strip {
		dst, src, done := dst[i:], src[i*srcRow:], 0
		if Accelerated && i+strip <= rows {
			done = cols &^ (Lanes[T]()/2 - 1)
			transposeStripAsm(dst, dstRow, src, srcRow, done)
		}
		for j := done; j < cols; j++ {
			target, column := dst[j*dstRow:][:min(strip, rows-i)], &src[j]
			for r := range target {
				target[r] = *ahead[T](column, r*srcRow*sizeOf[T]())
			}
		}
	}
}
