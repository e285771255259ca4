package simd

import (
	"math"
	"unsafe"
)

//go:generate go run -C gen . outer

// Packed is an element of a packed tile. An int32 holds 16-bit values from two rows.
type Packed interface{ float32 | float64 | int32 }

const (
	// OuterHeight is the number of rows of a tile of [Outer], and what its depth is a multiple of.
	OuterHeight = 4
	// WholeLimit is the largest magnitude that [PackWhole] takes, so that the sums
	// of [Outer] cannot overflow up to a depth of 256.
	WholeLimit = 2047
)

// OuterWidth returns the number of columns of a tile of [Outer]: three vectors.
func OuterWidth[P Packed]() int { return 96 / int(unsafe.Sizeof(P(0))) }

// Outer adds Σₖ a[k·w + i]·b[k·w + j] to c[i·w + j], for k below depth, i below
// [OuterHeight] and j below w, the [OuterWidth]. The product of two int32 is that
// of their upper halves plus that of their lower halves.
func Outer[P Packed](c []float64, a, b []P, depth int) {
	w := OuterWidth[P]()
	_, _, _ = c[OuterHeight*w-1], a[(depth-1)*w+OuterHeight-1], b[depth*w-1]
	if !hasAVX2 {
		outerGo(c, a, b, depth)
		return
	}
	switch a := any(a).(type) {
	case []float64:
		outerF64(c, a, any(b).([]float64), depth)
	case []float32:
		outerF32(c, a, any(b).([]float32), depth)
	case []int32:
		outerWhole(c, a, any(b).([]int32), depth)
	}
}

func outerGo[P Packed](c []float64, a, b []P, depth int) {
	w := OuterWidth[P]()
	_, paired := any(a).([]int32)
	for at := range OuterHeight * w {
		var sum P
		for k := range depth {
			if left, right := a[k*w+at/w], b[k*w+at%w]; paired {
				sum += P(int32(left)>>16)*P(int32(right)>>16) + P(int16(int32(left)))*P(int16(int32(right)))
			} else {
				sum += left * right
			}
		}
		c[at] += float64(sum)
	}
}

// Pack writes (x[i][j] - shift[j])·factor[j], worked out in float64, to
// dst[i·dstRow + places[j/4] + j%4]. The rows of x are stride apart and as long
// as shift. places must ascend, and P must be no narrower than T.
func Pack[P, T Float](dst []P, places []int, dstRow int, x []T, stride, rows int, shift, factor []float64) {
	last := len(shift) - 1
	_, _, _ = dst[(rows-1)*dstRow+places[last/4]+last%4], x[(rows-1)*stride+last], factor[last]
	n := whole[float64](len(shift))
	switch {
	case n == 0:
	case Single[P]():
		packNarrowF32(As[float32](dst), places, dstRow, As[float32](x), stride, rows, shift, factor)
	case Single[T]():
		packWideF32(As[float64](dst), places, dstRow, As[float32](x), stride, rows, shift, factor)
	default:
		packWideF64(As[float64](dst), places, dstRow, As[float64](x), stride, rows, shift, factor)
	}
	packGo(dst, places[n/4:], dstRow, x[n:], stride, rows, shift[n:], factor[n:])
}

func packGo[P, T Float](dst []P, places []int, dstRow int, x []T, stride, rows int, shift, factor []float64) {
	for i := 0; i < rows && len(shift) > 0; i++ {
		to := dst[i*dstRow:]
		for j, v := range x[i*stride:][:len(shift)] {
			to[places[j>>2]+j&3] = P((float64(v) - shift[j]) * factor[j])
		}
	}
}

// PackWhole is [Pack] for one finite row of whole multiples of 1/perStep. It moves
// the lower half of each target up, and puts x[j]·perStep - shift[j] in its place.
// It reports whether each x[j]·perStep was whole but for rounding, and each
// difference within [WholeLimit].
func PackWhole[T Float](dst []int32, places []int, x []T, shift []float64, perStep float64) bool {
	last, slack := len(shift)-1, 0x1p-51
	_, _ = dst[places[last/4]+last%4], x[last]
	if Single[T]() {
		slack = 0x1p-22
	}
	var excess float64
	n := whole[float64](len(shift))
	switch {
	case n == 0:
	case Single[T]():
		excess = packWholeF32(dst, places, As[float32](x), shift, perStep, slack, WholeLimit)
	default:
		excess = packWholeF64(dst, places, As[float64](x), shift, perStep, slack, WholeLimit)
	}
	return packWholeGo(dst, places[n/4:], x[n:], shift[n:], perStep, slack) && excess <= 0
}

func packWholeGo[T Float](dst []int32, places []int, x []T, shift []float64, perStep, slack float64) bool {
	for j, origin := range shift {
		steps := float64(float64(x[j]) * perStep)
		rounded, target := math.RoundToEven(steps), &dst[places[j/4]+j%4]
		if math.Abs(steps-rounded) > slack*math.Abs(rounded) || math.Abs(rounded-origin) > WholeLimit {
			return false
		}
		*target = *target<<16 | int32(rounded-origin)&0xffff
	}
	return true
}
