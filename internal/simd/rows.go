package simd

const (
	stripVectors = 4
	longestRows  = 2048 // of a table, that [AddRows] and [Gather] sum in order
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
	if !Accelerated {
		addRowsGo(y, x, shift, w)
		return
	}
	// The last strip is read in whole vectors, and summed aside. The rows where that would pass the end of w are left to Go.
	var spare [stripVectors * 8]T
	full, height, readable := len(y)&^(stripVectors*Lanes[T]()-1), len(zeros), len(x)
	if full > 0 {
		height = 32 // rows whose cache lines the next strip finds fetched
	}
	for readable > 0 && (readable-1)*w.Stride+Padded[T](len(y)) > len(w.Data) {
		readable--
	}
	for lo := 0; lo < readable; lo += height {
		part, origin, rows := x[lo:min(readable, lo+height)], Reinterpret[T](zeros[:]), w.Data[lo*w.Stride:]
		if len(shift) > 0 {
			origin = shift[lo:][:len(part)]
		} else if part[0] == 0 && MaxAbs(part) == 0 {
			continue
		}
		if full > 0 {
			addRowsAsm(y[:full], part, origin, rows, w.Stride)
		}
		if full < len(y) {
			addRowsAsm(spare[:Padded[T](len(y)-full)], part, origin, rows[full:], w.Stride)
		}
	}
	Axpy(y[full:], 1, spare[:len(y)-full])
	if readable < len(x) {
		addRowsGo(y, x[readable:], shift[min(readable, len(shift)):], w.from(readable, 0))
	}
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
			Axpy(y, v, w.Data[i*w.Stride:][:len(y)])
		}
	}
}
