package simd

import (
	"math"
	"math/bits"
	"unsafe"
)

//go:generate go run -C gen . cross

// Pairing is a way to reduce two rows a and b to one number.
type Pairing int

// The pairings. Each gives the same bits for (a, b) as for (b, a).
const (
	Product     Pairing = iota // Σ a·b
	SquaredGap                 // Σ (a - b)²
	AbsoluteGap                // Σ |a - b|
	LargestGap                 // max |a - b|
	Minimum                    // Σ min(a, b)
)

const (
	// CrossHeight is the number of rows that [Cross] takes at full speed.
	CrossHeight = 6
	// alongDepth is the number of terms that [Along] sums before it starts a new sum.
	alongDepth = 1024
	// alongRuns is how many of those sums it adds in order. Longer rows are summed by halves.
	alongRuns = 16
)

type (
	crossKernel[Out, In Float] = func(c []Out, cRow int, a []In, aRow int, b []In, panels, depth, add int)
	alongKernel[T Float]       = func(c, a []T, aRow int, b []T, bRow, depth, add int)

	pairingKernels[T Float] struct {
		six, one crossKernel[T, T]
		along    alongKernel[T]
	}
)

var (
	pairingsF32 = [...]pairingKernels[float32]{
		{crossProduct6F32, crossProduct1F32, alongProductF32},
		{crossSquaredGap6F32, crossSquaredGap1F32, alongSquaredGapF32},
		{crossAbsoluteGap6F32, crossAbsoluteGap1F32, alongAbsoluteGapF32},
		{crossLargestGap6F32, crossLargestGap1F32, alongLargestGapF32},
		{crossMinimum6F32, crossMinimum1F32, alongMinimumF32},
	}
	pairingsF64 = [...]pairingKernels[float64]{
		{crossProduct6F64, crossProduct1F64, alongProductF64},
		{crossSquaredGap6F64, crossSquaredGap1F64, alongSquaredGapF64},
		{crossAbsoluteGap6F64, crossAbsoluteGap1F64, alongAbsoluteGapF64},
		{crossLargestGap6F64, crossLargestGap1F64, alongLargestGapF64},
		{crossMinimum6F64, crossMinimum1F64, alongMinimumF64},
	}
)

func asInt(b bool) int {
	if b {
		return 1
	}
	return 0
}

// Cross pairs each of the rows of A, which are aRow apart, with each column of B,
// and writes the results to C or, with add, joins them to those there. B is
// packed: panels of depth rows and [PanelWidth] columns, one after another.
//
// Terms are summed in order, so a result does not depend on its place in C.
// rows, panels and depth must be positive.
func Cross[T Float](p Pairing, c []T, cRow int, a []T, aRow int, b []T, rows, panels, depth int, add bool) {
	width := panels * PanelWidth[T]()
	_, _, _ = c[(rows-1)*cRow+width-1], a[(rows-1)*aRow+depth-1], b[width*depth-1]
	switch {
	case !hasAVX2:
		crossGo(p, c, cRow, a, aRow, b, rows, panels, depth, add)
	case Single[T]():
		k := &pairingsF32[p]
		crossRows(k.six, k.one, As[float32](c), cRow, As[float32](a), aRow, As[float32](b), rows, panels, depth, add)
	default:
		k := &pairingsF64[p]
		crossRows(k.six, k.one, As[float64](c), cRow, As[float64](a), aRow, As[float64](b), rows, panels, depth, add)
	}
}

func crossRows[Out, In Float](six, one crossKernel[Out, In], c []Out, cRow int, a []In, aRow int, b []In, rows, panels, depth int, add bool) {
	for i := 0; i < rows; {
		kernel, height := six, CrossHeight
		if rows-i < CrossHeight {
			kernel, height = one, 1
		}
		kernel(c[i*cRow:], cRow, a[i*aRow:], aRow, b, panels, depth, asInt(add))
		i += height
	}
}

func crossGo[T Float](p Pairing, c []T, cRow int, a []T, aRow int, b []T, rows, panels, depth int, add bool) {
	width := PanelWidth[T]()
	for i := range rows {
		left := a[i*aRow:][:depth]
		for j := 0; j < panels*width; j += 4 {
			target := c[i*cRow+j:][:4]
			for lane, sum := range crossFour(p, left, b[j/width*width*depth+j%width:], width) {
				target[lane] = joinSums(p, target[lane], sum, add)
			}
		}
	}
}

// crossFour pairs a with the first four columns of b.
func crossFour[T Float](p Pairing, a, b []T, bRow int) [4]T {
	var s0, s1, s2, s3 T
	for k, v := range a {
		r := (*[4]T)(b[k*bRow : k*bRow+4])
		switch p {
		case Product:
			s0, s1, s2, s3 = s0+v*r[0], s1+v*r[1], s2+v*r[2], s3+v*r[3]
		case SquaredGap:
			d0, d1, d2, d3 := v-r[0], v-r[1], v-r[2], v-r[3]
			s0, s1, s2, s3 = s0+d0*d0, s1+d1*d1, s2+d2*d2, s3+d3*d3
		case AbsoluteGap:
			s0, s1, s2, s3 = s0+gap(v, r[0]), s1+gap(v, r[1]), s2+gap(v, r[2]), s3+gap(v, r[3])
		case LargestGap:
			s0, s1, s2, s3 = max(s0, gap(v, r[0])), max(s1, gap(v, r[1])), max(s2, gap(v, r[2])), max(s3, gap(v, r[3]))
		case Minimum:
			s0, s1, s2, s3 = s0+min(v, r[0]), s1+min(v, r[1]), s2+min(v, r[2]), s3+min(v, r[3])
		}
	}
	return [4]T{s0, s1, s2, s3}
}

func gap[T Float](a, b T) T { return T(math.Abs(float64(a - b))) }

func joinSums[T Float](p Pairing, earlier, sum T, add bool) T {
	switch {
	case !add:
		return sum
	case p == LargestGap:
		return max(earlier, sum)
	}
	return earlier + sum
}

// CrossShorts is [Cross] for the [Product] of 16-bit integers, two to each element
// of A and B (see [Shorts]). It is exact while a sum fits 32 bits and T.
func CrossShorts[T Float](c []T, cRow int, a []float32, aRow int, b []float32, rows, panels, depth int, add bool) {
	width := panels * PanelWidth[float32]()
	_, _, _ = c[(rows-1)*cRow+width-1], a[(rows-1)*aRow+depth-1], b[width*depth-1]
	switch {
	case !hasAVX2:
		crossShortsGo(c, cRow, Shorts(a), aRow, Shorts(b), rows, panels, depth, add)
	case Single[T]():
		crossRows(crossShorts6F32, crossShorts1F32, As[float32](c), cRow, a, aRow, b, rows, panels, depth, add)
	default:
		crossRows(crossShorts6F64, crossShorts1F64, As[float64](c), cRow, a, aRow, b, rows, panels, depth, add)
	}
}

// Shorts views each element of x as two 16-bit integers. Stored so, they are
// packed and moved by the code for float32.
func Shorts(x []float32) []int16 {
	return unsafe.Slice((*int16)(unsafe.Pointer(unsafe.SliceData(x))), 2*len(x))
}

func crossShortsGo[T Float](c []T, cRow int, a []int16, aRow int, b []int16, rows, panels, depth int, add bool) {
	width := PanelWidth[float32]()
	for i := range rows {
		for j := range panels * width {
			var sum int32
			left, right := a[2*i*aRow:], b[2*(j/width*width*depth+j%width):]
			for k := range depth {
				sum += int32(left[2*k])*int32(right[2*k*width]) + int32(left[2*k+1])*int32(right[2*k*width+1])
			}
			c[i*cRow+j] = joinSums(Product, c[i*cRow+j], T(sum), add)
		}
	}
}

// Along sets c[i] to the pairing of row i of A with row i of B, for rows of a
// positive depth that are aRow and bRow apart. A distance of 0 repeats one row.
func Along[T Float](p Pairing, c, a []T, aRow int, b []T, bRow, depth int) {
	if len(c) == 0 {
		return
	}
	_, _ = a[(len(c)-1)*aRow+depth-1], b[(len(c)-1)*bRow+depth-1]
	if h := split(len(c), depth); h > 0 {
		Along(p, c[:h], a, aRow, b, bRow, depth)
		Along(p, c[h:], a[h*aRow:], aRow, b[h*bRow:], bRow, depth)
		return
	}
	if depth > alongRuns*alongDepth {
		for i := range c {
			a, b, h := a[i*aRow:], b[i*bRow:], depth/2
			Along(p, c[i:i+1], a, 0, b, 0, h)
			first := c[i]
			Along(p, c[i:i+1], a[h:], 0, b[h:], 0, depth-h)
			c[i] = joinSums(p, first, c[i], true)
		}
		return
	}
	for k := 0; k < depth; k += alongDepth {
		switch a, b, terms := a[k:], b[k:], min(alongDepth, depth-k); {
		case !hasAVX2:
			alongGo(p, c, a, aRow, b, bRow, terms, k > 0)
		case Single[T]():
			pairingsF32[p].along(As[float32](c), As[float32](a), aRow, As[float32](b), bRow, terms, k)
		default:
			pairingsF64[p].along(As[float64](c), As[float64](a), aRow, As[float64](b), bRow, terms, k)
		}
	}
}

// AlongRoundings returns the most roundings that a term of [Along] goes through.
func AlongRoundings[T Float](depth int) int {
	return min(depth, alongDepth)/PanelWidth[T]()/2 + min(depth/alongDepth, alongRuns) + bits.Len(uint(depth/alongDepth/alongRuns)) + 10
}

// alongGo sums in runs, to round no more often than the assembly does.
func alongGo[T Float](p Pairing, c, a []T, aRow int, b []T, bRow, depth int, add bool) {
	const run = 32
	for i := range c {
		var sum float64
		for k := 0; k < depth; k += run {
			left := a[i*aRow+k:][:min(run, depth-k)]
			sum = joinSums(p, sum, pairGo(p, left, b[i*bRow+k:][:len(left)]), true)
		}
		c[i] = joinSums(p, c[i], T(sum), add)
	}
}

func pairGo[T Float](p Pairing, a, b []T) (sum float64) {
	for k := range a {
		switch u, v := float64(a[k]), float64(b[k]); p {
		case Product:
			sum += u * v
		case SquaredGap:
			sum += (u - v) * (u - v)
		case AbsoluteGap:
			sum += math.Abs(u - v)
		case LargestGap:
			sum = max(sum, math.Abs(u-v))
		case Minimum:
			sum += min(u, v)
		}
	}
	return sum
}
