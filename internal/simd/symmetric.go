package simd

import "math"

//go:generate go run -C gen . symmetric

// Downdate sets A to A - v·wᵀ - w·vᵀ and adds its product with u to y, in one pass.
// A is symmetric and of y's length, which is whole vectors. It is given by the square
// blocks, one vector wide, on and above the diagonal.
func Downdate[T Float](a Strided[T], rows int, v, w, u, y []T) {
	last := len(y) - 1
	_, _, _, _ = a.Data[last*a.Stride+last], v[last], w[last], u[last]
	v = v[:rows] // the kernels take the number of rows from its length, and read on past it
	switch {
	case !hasAVX2:
		downdateGo(a, v, w, u, y)
	case Single[T]():
		downdateF32(As[float32](a.Data), a.Stride, As[float32](v), As[float32](w), As[float32](u), As[float32](y))
	default:
		downdateF64(As[float64](a.Data), a.Stride, As[float64](v), As[float64](w), As[float64](u), As[float64](y))
	}
}

func downdateGo[T Float](a Strided[T], v, w, u, y []T) {
	rows := len(v)
	v = v[:len(y)]
	for i := range rows {
		block, row := i&^(Lanes[T]()-1), a.Data[i*a.Stride:][:len(y)]
		vOwn, wOwn, uOwn, dot := v[i], w[i], u[i], T(0)
		for j := block; j < len(row); j++ {
			entry := row[j] - vOwn*w[j] - wOwn*v[j]
			row[j], dot = entry, dot+entry*u[j]
			if j >= block+Lanes[T]() {
				y[j] += entry * uOwn
			}
		}
		y[i] += dot
	}
}

// ReflectWidth returns the number of columns that [Reflect] works on.
func ReflectWidth[T Float]() int { return stripVectors * Lanes[T]() }

// Reflect sets Z to Z - u·weightsᵀ, and then weights to Zᵀ·next, in one pass.
// Z has a row of [ReflectWidth] elements for each of u's.
func Reflect[T Float](z, weights, u, next []T) {
	z, weights, next = z[:len(u)*ReflectWidth[T]()], weights[:ReflectWidth[T]()], next[:len(u)]
	switch {
	case !hasAVX2:
		reflectGo(z, weights, u, next)
	case Single[T]():
		reflectRowsF32(As[float32](z), As[float32](weights), As[float32](u), As[float32](next))
	default:
		reflectRowsF64(As[float64](z), As[float64](weights), As[float64](u), As[float64](next))
	}
}

func reflectGo[T Float](z, weights, u, next []T) {
	for j := 0; j < len(weights); j += 4 {
		w := [4]T(weights[j:])
		var s0, s1, s2, s3 T
		for i, own := range u {
			row, coming := (*[4]T)(z[i*len(weights)+j:]), next[i]
			z0, z1, z2, z3 := row[0]-own*w[0], row[1]-own*w[1], row[2]-own*w[2], row[3]-own*w[3]
			row[0], row[1], row[2], row[3] = z0, z1, z2, z3
			s0, s1, s2, s3 = s0+coming*z0, s1+coming*z1, s2+coming*z2, s3+coming*z3
		}
		weights[j], weights[j+1], weights[j+2], weights[j+3] = s0, s1, s2, s3
	}
}

// Shifts is the number of values that [CountBelow] takes at once.
const Shifts = 16

// CountBelow returns how many eigenvalues of a symmetric tridiagonal matrix lie below
// each shift. squares[i] is the square of the entry left of diagonal[i], and all but
// the first must be positive: a pivot of 0 then passes as an infinity, never a NaN.
func CountBelow(shifts *[Shifts]float64, diagonal, squares []float64) (counts [Shifts]int64) {
	if squares = squares[:len(diagonal)]; !hasAVX2 {
		return countBelowGo(shifts, diagonal, squares)
	}
	countBelowF64(counts[:], shifts[:], diagonal, squares)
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
