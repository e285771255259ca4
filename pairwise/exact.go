package pairwise

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// exactPair computes one pair of rows accurately: from differences, and at a scale
// where nothing overflows or underflows. It gives the same bits in either order.
type exactPair[T matrix.Float] struct {
	*formula
	a, unitA, unitB []T
	hasDirection    bool
	sum             [1]T
}

// from sets the first row of the pairs that follow.
func (r *exactPair[T]) from(a []T) {
	r.a = a
	if r.basis == angle {
		r.unitA = resized(r.unitA, len(a))
		r.hasDirection = vec.Normalize(r.unitA, a)
	}
}

// least returns a distance that no row is below.
func (r *exactPair[T]) least() float64 {
	switch {
	case r.basis == angle && !r.hasDirection:
		return 1
	case r.basis == product && vec.MaxAbs(r.a) > 0:
		return math.Inf(-1)
	}
	return 0
}

// to returns the distance to b, or for a kernel the quantity that it is a function of.
func (r *exactPair[T]) to(b []T) float64 {
	if r.basis == angle {
		return r.cosine(b)
	}
	sum := r.pair(directPairings[r.basis], r.a, b)
	if r.basis == product && r.distance {
		return -sum
	}
	if r.basis != squares {
		return sum
	}
	scale := 1.0
	if low, high := vec.SafeSquares[T](); sum < float64(low) || sum > float64(high) {
		if scale = r.pair(simd.LargestDifference, r.a, b); scale == 0 || math.IsInf(scale, 0) {
			return scale
		}
		sum = 0
		for k, v := range r.a {
			difference := float64(v-b[k]) / scale
			sum += difference * difference
		}
	}
	if r.root {
		return scale * math.Sqrt(sum)
	}
	return scale * (scale * sum)
}

func (r *exactPair[T]) cosine(b []T) float64 {
	similarity := 0.0
	r.unitB = resized(r.unitB, len(b))
	if r.hasDirection && vec.Normalize(r.unitB, b) {
		similarity = min(1, max(-1, r.pair(simd.Product, r.unitA, r.unitB)))
	}
	switch {
	case !r.distance:
		return similarity
	case similarity > 0.5:
		return r.pair(simd.SquaredDifference, r.unitA, r.unitB) / 2
	}
	return 1 - similarity
}

func (r *exactPair[T]) pair(p simd.Pairing, a, b []T) float64 {
	simd.Along(p, r.sum[:], a, 0, b, 0, len(a))
	return float64(r.sum[0])
}
