package simd

// SubtractRows sets each row of y to that of x less shift, and pads it with zeros
// to whole vectors.
func SubtractRows[T Float](y, x Strided[T], rows int, shift []T) {
	if h := split(rows, len(shift)); h > 0 {
		SubtractRows(y, x, h, shift)
		SubtractRows(y.from(h, 0), x.from(h, 0), rows-h, shift)
		return
	}
	_, _ = y.Data[(rows-1)*y.Stride+Padded[T](len(shift))-1], x.Data[(rows-1)*x.Stride+len(shift)-1]
	if Accelerated {
		subtractRowsAsm(y.Data, y.Stride, x.Data, x.Stride, rows, shift)
	} else {
		subtractRowsGo(y, x, rows, shift)
	}
}

func subtractRowsGo[T Float](y, x Strided[T], rows int, shift []T) {
	for i := range rows {
		to, from := y.Data[i*y.Stride:][:len(shift)], x.Data[i*x.Stride:][:len(shift)]
		for j, origin := range shift {
			to[j] = from[j] - origin
		}
		clear(y.Data[i*y.Stride:][len(shift):Padded[T](len(shift))])
	}
}

// Pack writes (x[i][j] - shift[j])·factor[j], worked out in float64, to
// dst[i·dstRow + places[j/4] + j%4]. The rows of x are stride apart and as long
// as shift, and zeros complete their last four. places must ascend.
func Pack[P, T Float](dst []P, places []int, dstRow int, x []T, stride, rows int, shift, factor []float64) {
	if h := split(rows, len(shift)); h > 0 {
		Pack(dst, places, dstRow, x, stride, h, shift, factor)
		Pack(dst[h*dstRow:], places, dstRow, x[h*stride:], stride, rows-h, shift, factor)
		return
	}
	last := len(shift) - 1
	_, _, _ = dst[(rows-1)*dstRow+places[last/4]+3], x[(rows-1)*stride+last], factor[last]
	switch {
	case !Accelerated:
		packGo(dst, places, dstRow, x, stride, rows, shift, factor)
	case Single[P]():
		packToF32Asm(As[float32](dst), places, dstRow, x, stride, rows, shift, factor)
	default:
		packToF64Asm(As[float64](dst), places, dstRow, x, stride, rows, shift, factor)
	}
}

func packGo[P, T Float](dst []P, places []int, dstRow int, x []T, stride, rows int, shift, factor []float64) {
	whole := len(shift) &^ 3
	for i := range rows {
		to, row := dst[i*dstRow:], x[i*stride:][:len(shift)]
		for quad, place := range places[:whole/4] {
			out, v, s, f := (*[4]P)(to[place:]), (*[4]T)(row[4*quad:]), (*[4]float64)(shift[4*quad:]), (*[4]float64)(factor[4*quad:])
			out[0], out[1] = P((float64(v[0])-s[0])*f[0]), P((float64(v[1])-s[1])*f[1])
			out[2], out[3] = P((float64(v[2])-s[2])*f[2]), P((float64(v[3])-s[3])*f[3])
		}
		if whole < len(row) {
			out := to[places[whole/4]:][:4]
			clear(out)
			for j := whole; j < len(row); j++ {
				out[j-whole] = P((float64(row[j]) - shift[j]) * factor[j])
			}
		}
	}
}
