package pairwise

import (
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// basis is the quantity that a measure is a function of.
type basis int

const (
	product   basis = iota // x·y
	angle                  // x·y/(‖x‖‖y‖)
	squares                // Σ(x - y)², by the expansion ‖x‖² + ‖y‖² - 2x·y
	absolutes              // Σ|x - y|
	largest                // max|x - y|
)

// directPairings computes each basis without an expansion.
var directPairings = [...]simd.Pairing{
	product: simd.Product, angle: simd.Product, squares: simd.SquaredDifference, absolutes: simd.AbsoluteDifference, largest: simd.LargestDifference,
}

// formula is a checked [Measure].
type formula struct {
	basis    basis
	distance bool // a metric, so that kernel is unused
	root     bool
	kernel   Kernel
}

func resolve[T matrix.Float](m Measure, cols int) (formula, error) {
	if m == nil {
		return formula{}, fmt.Errorf("%w: no metric or kernel", matrix.ErrConfig)
	}
	f, err := m.formula(cols)
	if gamma := f.kernel.Gamma; gamma != 0 && (T(gamma) == 0 || math.IsInf(float64(T(gamma)), 0)) {
		return f, fmt.Errorf("%w: Gamma is %g, which float32 cannot hold", matrix.ErrConfig, gamma)
	}
	return f, err
}

// cancellationLimit returns the share of its operands' size under which a difference
// may miss the promised accuracy, when the operands went through so many roundings.
func cancellationLimit[T matrix.Float](f *formula, roundings int) T {
	tolerance := 1e-10
	if vec.Single[T]() {
		tolerance = 1e-4
	}
	switch {
	case f.root:
		tolerance *= 2 // the root halves the error
	case f.basis == angle || !f.distance:
		tolerance *= 8 // held to the usual error, and not to the worst case
	}
	return T(float64(roundings) * vec.Roundoff[T]() / tolerance)
}

// norms holds what an expansion needs to know of some rows.
type norms[T matrix.Float] struct {
	values []T // ‖x‖², Σ|x|, or for an angle 1/‖x‖
	floors []T // a result under the sum of two of these is computed again
}

func (p *norms[T]) resize(rows int) {
	p.values, p.floors = resized(p.values, rows), resized(p.floors, rows)
}

func (p norms[T]) slice(lo, hi int) norms[T] {
	return norms[T]{p.values[lo:hi], p.floors[lo:hi]}
}

// resized returns n elements of scratch space, in s if it has the room.
func resized[E any](s []E, n int) []E {
	if n > cap(s) {
		return make([]E, n)
	}
	return s[:n]
}

// finisher turns rows of sums into rows of a measure.
type finisher[T matrix.Float] struct {
	*formula
	expanded     bool // the sums are the last term of an expansion
	normalized   bool // the sums are of rows scaled to length 1
	cancellation T    // a cosine distance under this is computed again
	x, y         norms[T]
	exact        func(i, j int) float64 // recomputes an entry that may have lost its digits
}

// finish completes the sums v between row i of x and the rows that y describes.
func (f *finisher[T]) finish(v []T, i int) {
	if f.evaluate(v, i) {
		nanOnly := T(math.Inf(-1))
		for j := simd.FirstWithin(v, nanOnly); j < len(v); j += 1 + simd.FirstWithin(v[j+1:], nanOnly) {
			v[j] = T(f.exact(i, j))
		}
	}
	switch k := &f.kernel; k.Kind {
	case RBF, Laplacian:
		simd.Decay(v, T(k.Gamma))
	case Polynomial:
		simd.Power(v, T(k.Gamma), T(*k.Coef0), k.Degree)
	case Sigmoid:
		simd.Tanh(v, T(k.Gamma), T(*k.Coef0))
	case Linear, CosineSimilarity:
	}
}

// evaluate computes the basis, with NaN for entries to compute again, and reports whether there may be any.
func (f *finisher[T]) evaluate(v []T, i int) bool {
	switch {
	case f.expanded:
		return simd.Expand(v, f.y.values, f.y.floors, f.x.values[i], f.x.floors[i], f.root)
	case f.basis == squares:
		low, _ := vec.SafeSquares[T]()
		return simd.Guard(v, 1, 0, low, f.root)
	case f.normalized: // the sums are squared differences, and each norm is ½, so this clips half of them to 2
		simd.Cosines(v, f.y.values, f.x.values[i])
		return simd.Guard(v, 2, 0, 0, false)
	case f.basis == angle:
		simd.Cosines(v, f.y.values, f.x.values[i])
		return !f.distance || simd.Guard(v, -1, 1, f.cancellation, false)
	case f.basis == product && f.distance:
		vec.Scale(v, -1, v)
	}
	return f.basis == largest
}
