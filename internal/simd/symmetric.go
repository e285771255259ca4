package simd

import "math"

// Downdate sets A to A - v·wᵀ - w·vᵀ and adds its product with u to y, in one pass.
// A is symmetric and of y's length, which is whole vectors. It is given by the square
// blocks, one vector wide, on and above the diagonal. Only the first rows of those
// are worked on, which are whole vectors too.
func Downdate[T Float](a Strided[T], rows int, v, w, u, y []T) {
	last := len(y) - 1
	_, _, _, _ = a.Data[(rows-1)*a.Stride+last], v[last], w[last], u[last]
	switch h := split(rows/Lanes[T](), Lanes[T]()*len(y)) * Lanes[T](); {
	case h > 0:
		Downdate(a, h, v, w, u, y)
		Downdate(a.from(h, h), rows-h, v[h:], w[h:], u[h:], y[h:])
	case !Accelerated:
		downdateGo(a, rows, v, w, u, y)
	default:
		downdateAsm(a.Data, a.Stride, rows, v, w, u, y)
	}
}

func downdateGo[T Float](a Strided[T], rows int, v, w, u, y []T) {
	v, w, u = v[:len(y)], w[:len(y)], u[:len(y)]
	for i := range rows {
		block, row := i&^(Lanes[T]()-1), a.Data[i*a.Stride:][:len(y)]
		vOwn, wOwn, uOwn, dot := v[i], w[i], u[i], T(0)
		for j := block; j < block+Lanes[T](); j++ {
			row[j] -= vOwn*w[j] + wOwn*v[j]
			dot += row[j] * u[j]
		}
		for j := uint(block + Lanes[T]()); j < uint(len(row)); j++ {
			entry := row[j] - vOwn*w[j] - wOwn*v[j]
			row[j], dot = entry, dot+entry*u[j]
			y[j] += entry * uOwn
		}
		y[i] += dot
	}
}

// Shifts is the number of values that [CountBelow] takes at once.
const Shifts = 16

// CountBelow returns how many eigenvalues of a symmetric tridiagonal matrix lie below
// each shift. squares[i] is the square of the entry left of diagonal[i], and all but
// the first must be positive: a pivot of 0 then passes as an infinity, never a NaN.
func CountBelow(shifts *[Shifts]float64, diagonal, squares []float64) (counts [Shifts]int64) {
	if squares = squares[:len(diagonal)]; !Accelerated {
		return countBelowGo(shifts, diagonal, squares)
	}
	countBelowAsm(counts[:], shifts[:], diagonal, squares)
	return counts
}

func countBelowGo(shifts *[Shifts]float64, diagonal, squares []float64) (counts [Shifts]int64) {
	var pivots [Shifts]float64
	for s := range pivots {
		pivots[s] = 1
	}
	for i, entry := range diagonal {
		for s, shift := range shifts {
			pivots[s] = entry - shift - squares[i]/pivots[s]
			counts[s] += int64(math.Float64bits(pivots[s]) >> 63)
		}
	}
	return counts
}

// RotateRows rotates rows 0 and 1 of x, then rows 1 and 2, and so on. rotations holds the
// cosine c and sine s of each step, which takes rows (u, v) to (c·u + s·v, c·v - s·u).
// Rows have cols columns, in whole vectors.
func RotateRows(x Strided[float64], cols int, rotations []float64) {
	if h := split(cols/Lanes[float64](), len(rotations)) * Lanes[float64](); h > 0 {
		RotateRows(x, h, rotations)
		RotateRows(x.from(0, h), cols-h, rotations)
		return
	}
	_ = x.Data[len(rotations)/2*x.Stride+cols-1]
	if Accelerated {
		rotateRowsAsm(x.Data, x.Stride, cols, rotations)
	} else {
		rotateRowsGo(x, cols, rotations)
	}
}

func rotateRowsGo(x Strided[float64], cols int, rotations []float64) {
	for i := range len(rotations) / 2 {
		c, s, upper, lower := rotations[2*i], rotations[2*i+1], x.Data[i*x.Stride:][:cols], x.Data[(i+1)*x.Stride:][:cols]
		for j, u := range upper {
			upper[j], lower[j] = c*u+s*lower[j], c*lower[j]-s*u
		}
	}
}
