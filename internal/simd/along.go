package simd

import (
	"math"
	"math/bits"
)

const (
	// alongDepth is the number of terms that [Along] sums before it starts a new sum.
	alongDepth = 1024
	// alongRuns is how many of those sums it adds in order. Longer rows are summed by halves.
	alongRuns = 16
)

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
			c[i] = join(p, first, c[i])
		}
		return
	}
	for k := 0; k < depth; k += alongDepth {
		switch a, b, terms := a[k:], b[k:], min(alongDepth, depth-k); {
		case !Accelerated:
			alongGo(p, c, a, aRow, b, bRow, terms, k > 0)
		case p == Product:
			alongProductAsm(c, a, aRow, b, bRow, terms, k)
		case p == SquaredDifference:
			alongSquaredDifferenceAsm(c, a, aRow, b, bRow, terms, k)
		case p == AbsoluteDifference:
			alongAbsoluteDifferenceAsm(c, a, aRow, b, bRow, terms, k)
		default:
			alongLargestDifferenceAsm(c, a, aRow, b, bRow, terms, k)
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
			sum = join(p, sum, pairGo(p, left, b[i*bRow+k:]))
		}
		if !add {
			c[i] = 0
		}
		c[i] = join(p, c[i], T(sum))
	}
}

func pairGo[T Float](p Pairing, a, b []T) (sum float64) {
	b = b[:len(a)]
	switch p {
	case Product:
		for k, v := range a {
			sum += float64(v) * float64(b[k])
		}
	case SquaredDifference:
		for k, v := range a {
			difference := float64(v) - float64(b[k])
			sum += difference * difference
		}
	case AbsoluteDifference:
		for k, v := range a {
			sum += math.Abs(float64(v) - float64(b[k]))
		}
	default:
		for k, v := range a {
			sum = max(sum, math.Abs(float64(v)-float64(b[k])))
		}
	}
	return sum
}
