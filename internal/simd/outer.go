package simd

import "math"

//go:generate go run -C gen . outer

const (
	// OuterHeight is the number of rows of a tile of [Outer], and what its depth is a multiple of.
	OuterHeight = 4
	// OuterDepth is the depth at which both operands of [Outer] fit in the L1 cache.
	OuterDepth = 128
	// WholeLimit is the largest whole number of which float32 holds OuterDepth squares exactly.
	WholeLimit = 362
)

// OuterWidth returns the number of columns of a tile of [Outer]: three vectors.
func OuterWidth[T Float]() int { return 3 * Lanes[T]() }

// Outer adds Σₖ a[k·w + i]·b[k·w + j] to c[i·w + j], for k below depth, i below
// [OuterHeight] and j below w, the [OuterWidth].
func Outer[T Float](c []float64, a, b []T, depth int) {
	w := OuterWidth[T]()
	_, _, _ = c[OuterHeight*w-1], a[(depth-1)*w+OuterHeight-1], b[depth*w-1]
	switch {
	case !hasAVX2:
		outerGo(c, a, b, depth)
	case Single[T]():
		outerF32(c, As[float32](a), As[float32](b), depth)
	default:
		outerF64(c, As[float64](a), As[float64](b), depth)
	}
}

func outerGo[T Float](c []float64, a, b []T, depth int) {
	w := OuterWidth[T]()
	for at := range OuterHeight * w {
		var sum T
		for k := range depth {
			sum += a[k*w+at/w] * b[k*w+at%w]
		}
		c[at] += float64(sum)
	}
}

// Pack writes (x[i][j] - shift[j])·factor[j], worked out in float64, to
// dst[i·dstRow + places[j/4] + j%4]. The rows of x are stride apart and as long
// as shift, and zeros complete their last four. places must ascend, and P must be no narrower than T.
func Pack[P, T Float](dst []P, places []int, dstRow int, x []T, stride, rows int, shift, factor []float64) {
	if h := split(rows, len(shift)); h > 0 {
		Pack(dst, places, dstRow, x, stride, h, shift, factor)
		Pack(dst[h*dstRow:], places, dstRow, x[h*stride:], stride, rows-h, shift, factor)
		return
	}
	last := len(shift) - 1
	lastPlace := places[last/4]
	_, _, _ = dst[(rows-1)*dstRow+lastPlace+3], x[(rows-1)*stride+last], factor[last]
	switch {
	case !hasAVX2:
		packGo(dst, places, dstRow, x, stride, rows, shift, factor)
	case Single[P]():
		packNarrowF32(As[float32](dst), places, dstRow, As[float32](x), stride, rows, shift, factor, lastPlace)
	case Single[T]():
		packWideF32(As[float64](dst), places, dstRow, As[float32](x), stride, rows, shift, factor, lastPlace)
	default:
		packWideF64(As[float64](dst), places, dstRow, As[float64](x), stride, rows, shift, factor, lastPlace)
	}
}

func packGo[P, T Float](dst []P, places []int, dstRow int, x []T, stride, rows int, shift, factor []float64) {
	for i := range rows {
		to := dst[i*dstRow:]
		clear(to[places[(len(shift)-1)/4]:][:4])
		for j, v := range x[i*stride:][:len(shift)] {
			to[places[j>>2]+j&3] = P((float64(v) - shift[j]) * factor[j])
		}
	}
}

// PackWhole is [Pack] for finite, whole multiples of 1/perStep: it writes the whole
// numbers x[i][j]·perStep - shift[j]. It reports whether each product was whole but
// for rounding, and each difference within [WholeLimit].
func PackWhole[T Float](dst []float32, places []int, dstRow int, x []T, stride, rows int, shift []float64, perStep float64) bool {
	last, slack := len(shift)-1, 0x1p-51
	_, _ = dst[(rows-1)*dstRow+places[last/4]+last%4], x[(rows-1)*stride+last]
	if Single[T]() {
		slack = 0x1p-22
	}
	var excess float64
	n := whole[float64](len(shift))
	switch {
	case n == 0:
	case Single[T]():
		excess = packWholeF32(dst, places, dstRow, As[float32](x), stride, rows, shift, perStep, slack, WholeLimit)
	default:
		excess = packWholeF64(dst, places, dstRow, As[float64](x), stride, rows, shift, perStep, slack, WholeLimit)
	}
	return excess <= 0 && packWholeGo(dst, places[n/4:], dstRow, x[n:], stride, rows, shift[n:], perStep, slack)
}

func packWholeGo[T Float](dst []float32, places []int, dstRow int, x []T, stride, rows int, shift []float64, perStep, slack float64) bool {
	for i := 0; i < rows && len(shift) > 0; i++ {
		for j, origin := range shift {
			steps := float64(float64(x[i*stride+j]) * perStep)
			rounded := math.RoundToEven(steps)
			if math.Abs(steps-rounded) > slack*math.Abs(rounded) || math.Abs(rounded-origin) > WholeLimit {
				return false
			}
			dst[i*dstRow+places[j/4]+j%4] = float32(rounded - origin)
		}
	}
	return true
}
