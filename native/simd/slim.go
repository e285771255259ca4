package simd

//go:generate go run -C gen . slim

// Slim is [Panel] for any width of whole vectors, with alpha 1. It takes up to three
// vectors in one pass over A, so a width of one or three wastes nothing.
func Slim[T Float](c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, rows, depth, width int, add bool) {
	_, _, _ = c[(rows-1)*cRow+width-1], a[(rows-1)*aRow+(depth-1)*aCol], b[(depth-1)*bRow+width-1]
	if !hasAVX2 {
		slimGo(c, cRow, a, aRow, aCol, b, bRow, rows, depth, width, add)
		return
	}
	adding := 0
	if add {
		adding = 1
	}
	for left := width / Lanes[T](); left > 0; {
		vectors, col := min(left, 3), width-left*Lanes[T]()
		if left == 4 {
			vectors = 2
		}
		if Single[T]() {
			slimF32(As[float32](c[col:]), cRow, As[float32](a), aRow, aCol, As[float32](b[col:]), bRow, rows, depth, vectors, adding)
		} else {
			slimF64(As[float64](c[col:]), cRow, As[float64](a), aRow, aCol, As[float64](b[col:]), bRow, rows, depth, vectors, adding)
		}
		left -= vectors
	}
}

func slimGo[T Float](c []T, cRow int, a []T, aRow, aCol int, b []T, bRow, rows, depth, width int, add bool) {
	for i := range rows {
		for j := 0; j < width; j += 4 {
			var s0, s1, s2, s3 T
			for k := range depth {
				v, r := a[i*aRow+k*aCol], (*[4]T)(b[k*bRow+j:])
				s0, s1, s2, s3 = s0+v*r[0], s1+v*r[1], s2+v*r[2], s3+v*r[3]
			}
			target := (*[4]T)(c[i*cRow+j:])
			if add {
				s0, s1, s2, s3 = s0+target[0], s1+target[1], s2+target[2], s3+target[3]
			}
			*target = [4]T{s0, s1, s2, s3}
		}
	}
}
