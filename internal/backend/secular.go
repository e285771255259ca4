package backend

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// secular is the equation 1 + Σ z[j]²/(pⱼ - λ) = 0, whose roots are the eigenvalues of diag(p) + z·zᵀ.
// The poles pⱼ are d[j] or its square. They ascend strictly, and no z[j] is 0.
//
// Each root is held as its offset from the nearer pole, so that its distance from every pole
// is known to high relative accuracy. The orthogonality of the vectors rests on that.
type secular struct {
	d, z    []float64
	squared bool
	origins []int
	offsets []float64
}

// gap returns pⱼ - pᵢ.
func (s *secular) gap(j, i int) float64 {
	if s.squared {
		return (s.d[j] - s.d[i]) * (s.d[j] + s.d[i])
	}
	return s.d[j] - s.d[i]
}

// distance returns pⱼ less root i.
func (s *secular) distance(j, i int) float64 { return s.gap(j, s.origins[i]) - s.offsets[i] }

// value returns root i, or its square root if the poles are squares.
func (s *secular) value(i int) float64 {
	d := s.d[s.origins[i]]
	if s.squared {
		return math.Sqrt(d*d + s.offsets[i])
	}
	return d + s.offsets[i]
}

// solve finds the roots, and replaces z with the vector for which they are exact (Gu and
// Eisenstat, "A divide-and-conquer algorithm for the symmetric tridiagonal eigenproblem", 1995).
func (s *secular) solve(ctx context.Context) error {
	k := len(s.d)
	s.origins, s.offsets = make([]int, k), make([]float64, k)
	err := parallel.Each(ctx, k, 16*k, func(lo, hi int) {
		gaps, loan := borrow[float64](k)
		defer scratchPool.Put(loan)
		for i := lo; i < hi; i++ {
			s.origins[i], s.offsets[i] = s.root(i, gaps)
		}
	})
	if err != nil {
		return err
	}
	return parallel.Each(ctx, k, 4*k, func(lo, hi int) {
		for j := lo; j < hi; j++ {
			square := -s.distance(j, j)
			for i := range k {
				if i != j {
					square *= s.distance(j, i) / s.gap(j, i)
				}
			}
			s.z[j] = math.Copysign(math.Sqrt(square), s.z[j])
		}
	})
}

// root finds the root above pole i. Each step solves a model with the two nearest poles (the
// "middle way" of Li, LAPACK Working Note 89), or bisects if that leaves the bracket.
func (s *secular) root(i int, gaps []float64) (origin int, offset float64) {
	const eps, trustedSteps = 0x1p-53, 20
	k := len(s.d)
	if k == 1 {
		return 0, s.z[0] * s.z[0]
	}
	measureFrom := func(pole int) {
		origin = pole
		for j := range gaps {
			gaps[j] = s.gap(j, pole)
		}
	}
	measureFrom(i)
	last, below := i == k-1, min(i, k-2) // the model's poles are below and below+1
	var lo, hi float64
	if last {
		hi = 2 * vec.Dot(s.z, s.z)
	} else {
		hi = gaps[i+1]
	}
	offset = hi / 2
	for step := 0; ; step++ {
		left, leftSlope := poleSum(s.z[:below+1], gaps[:below+1], offset)
		right, rightSlope := poleSum(s.z[below+1:], gaps[below+1:], offset)
		f := 1 + left + right
		if step == 0 && f < 0 && !last {
			measureFrom(i + 1)
			offset, hi = -offset, 0
		}
		if !(math.Abs(f) > 8*eps*(1+math.Abs(left)+math.Abs(right))) {
			return origin, offset
		}
		if f < 0 {
			lo = offset
		} else {
			hi = offset
		}
		toLeft, toRight := gaps[below]-offset, gaps[below+1]-offset
		near, far := leftSlope*toLeft*toLeft, rightSlope*toRight*toRight
		if step == 0 { // the poles' own weights find a root that is very close to one at once
			near, far = s.z[below]*s.z[below], s.z[below+1]*s.z[below+1]
		}
		constant, other := f-near/toLeft-far/toRight, gaps[below+1]
		if origin != below {
			near, far, other = far, near, gaps[below]
		}
		next := modelRoot(constant, near, far, other, last)
		if math.Abs(next-offset) <= 4*eps*math.Abs(offset) && step > 0 {
			return origin, offset
		}
		if !(lo < next && next < hi) || step > trustedSteps && step%2 == 0 {
			if next = (lo + hi) / 2; next == lo || next == hi {
				return origin, offset
			}
		}
		offset = next
	}
}

// poleSum returns Σ z[j]²/(poles[j] - x) and its derivative.
func poleSum(z, poles []float64, x float64) (sum, slope float64) {
	for j, pole := range poles[:len(z)] {
		ratio := z[j] / (pole - x)
		sum += ratio * z[j]
		slope += ratio * ratio
	}
	return sum, slope
}

// modelRoot solves c - near/x + far/(pole - x) = 0 for the x between 0 and pole, or with outside for the other.
func modelRoot(c, near, far, pole float64, outside bool) float64 {
	b, difference := c*pole+far+near, c*pole+far-near
	q := (b + math.Copysign(math.Sqrt(difference*difference+4*near*far), b)) / 2
	if (b >= 0) != outside {
		return near * pole / q
	}
	return q / c
}
