package simd

//go:generate go run -C gen . rows

const (
	stripVectors = 4
	longestRows  = 2048 // that [AddRows] sums in order
)

// zeros stands for a missing operand.
var zeros [256]float64

// AddRows adds Σ (x[i] - shift[i])·wᵢ to y, for rows wᵢ as long as y. shift may be
// empty, and then a run of zeros in x costs little.
func AddRows[T Float](y, x, shift []T, w Strided[T]) {
	if len(x) > longestRows {
		addManyRows(y, x, shift, w)
		return
	}
	if h := split(len(y), len(x)); h > 0 {
		AddRows(y[:h], x, shift, w)
		AddRows(y[h:], x, shift, w.from(0, h))
		return
	}
	_ = w.Data[(len(x)-1)*w.Stride+len(y)-1]
	if !hasAVX2 {
		addRowsGo(y, x, shift, w)
		return
	}
	var spare [stripVectors * 4]float64
	rest, full, height := Reinterpret[T](spare[:]), len(y)&^(stripVectors*Lanes[T]()-1), len(zeros)
	if full > 0 {
		height = 32 // rows whose cache lines the next strip finds fetched
	}
	for lo := 0; lo < len(x); lo += height {
		part, origin, rows := x[lo:min(len(x), lo+height)], Reinterpret[T](zeros[:]), w.Data[lo*w.Stride:]
		if len(shift) > 0 {
			origin = shift[lo:][:len(part)]
		} else if part[0] == 0 && MaxAbs(part) == 0 {
			continue
		}
		if Single[T]() {
			addRowsF32(As[float32](y), full, As[float32](part), As[float32](origin), As[float32](rows), w.Stride)
		} else {
			addRowsF64(As[float64](y), full, As[float64](part), As[float64](origin), As[float64](rows), w.Stride)
		}
		switch {
		case full == len(y):
		case Single[T]():
			addShortRowsF32(As[float32](rest), len(y)-full, As[float32](part), As[float32](origin), As[float32](rows[full:]), w.Stride)
		default:
			addShortRowsF64(As[float64](rest), len(y)-full, As[float64](part), As[float64](origin), As[float64](rows[full:]), w.Stride)
		}
	}
	Axpy(y[full:], 1, rest[:len(y)-full])
}

// addManyRows sums each half of the rows apart, so that rounding errors grow only with their logarithm.
func addManyRows[T Float](y, x, shift []T, w Strided[T]) {
	var buffer [512]T
	h := len(x) / 2
	AddRows(y, x[:h], shift, w)
	for j := 0; j < len(y); j += len(buffer) {
		sum := buffer[:min(len(buffer), len(y)-j)]
		clear(sum)
		AddRows(sum, x[h:], shift[min(h, len(shift)):], w.from(h, j))
		Axpy(y[j:], 1, sum)
	}
}

func addRowsGo[T Float](y, x, shift []T, w Strided[T]) {
	for i, v := range x {
		if len(shift) > 0 {
			v -= shift[i]
		}
		if v != 0 {
			axpyGo(y, v, w.Data[i*w.Stride:][:len(y)])
		}
	}
}

// RotateRows turns rows 0 and 1 of x, then rows 1 and 2, and so on. turns holds the
// cosine c and sine s of each step, which takes rows (u, v) to (c·u + s·v, c·v - s·u).
// Rows have cols columns, in whole vectors.
func RotateRows[T Float](x Strided[T], cols int, turns []T) {
	if h := split(cols/Lanes[T](), len(turns)) * Lanes[T](); h > 0 {
		RotateRows(x, h, turns)
		RotateRows(x.from(0, h), cols-h, turns)
		return
	}
	_ = x.Data[len(turns)/2*x.Stride+cols-1]
	switch {
	case !hasAVX2:
		rotateRowsGo(x, cols, turns)
	case Single[T]():
		rotateRowsF32(As[float32](x.Data), x.Stride, cols, As[float32](turns))
	default:
		rotateRowsF64(As[float64](x.Data), x.Stride, cols, As[float64](turns))
	}
}

func rotateRowsGo[T Float](x Strided[T], cols int, turns []T) {
	for i := range len(turns) / 2 {
		c, s, upper, lower := turns[2*i], turns[2*i+1], x.Data[i*x.Stride:][:cols], x.Data[(i+1)*x.Stride:][:cols]
		for j, u := range upper {
			upper[j], lower[j] = c*u+s*lower[j], c*lower[j]-s*u
		}
	}
}
