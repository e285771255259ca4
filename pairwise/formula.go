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
	squares                // Σ(x - y)², by the shortcut ‖x‖² + ‖y‖² - 2x·y
	absolutes              // Σ|x - y|
	largest                // max|x - y|
)

// directPairings computes each basis without a shortcut.
var directPairings = [...]simd.Pairing{
	product: simd.Product, angle: simd.Product, squares: simd.SquaredGap, absolutes: simd.AbsoluteGap, largest: simd.LargestGap,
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

func roundoff[T matrix.Float]() float64 {
	if vec.Single[T]() {
		return 0x1p-24
	}
	return 0x1p-53
}

// safeSquares returns the range in which a sum of squares has lost nothing to
// underflow, and a few of them can be added.
func safeSquares[T matrix.Float]() (low, high T) {
	limit := 1e280
	if vec.Single[T]() {
		limit = 1e28
	}
	return T(1 / limit), T(limit)
}

// doubtBelow returns the share of its operands' size under which a difference
// may miss the promised accuracy, when the operands went through so many roundings.
func doubtBelow[T matrix.Float](f *formula, roundings int) T {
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
	return T(float64(roundings) * roundoff[T]() / tolerance)
}

// profiles holds what a shortcut needs to know of some rows.
type profiles[T matrix.Float] struct {
	sizes  []T // ‖x‖², Σ|x|, or for an angle 1/‖x‖
	slacks []T // a result under the sum of two of these is in doubt
}

func (p *profiles[T]) resize(rows int) {
	p.sizes, p.slacks = resized(p.sizes, rows), resized(p.slacks, rows)
}

func (p profiles[T]) slice(lo, hi int) profiles[T] {
	return profiles[T]{p.sizes[lo:hi], p.slacks[lo:hi]}
}

// resized returns n elements of scratch space, in s if it has the room.
func resized[E any](s []E, n int) []E {
	if n > cap(s) {
		return make([]E, n)
	}
	return s[:n]
}

// inverseLength returns 1/‖row‖ from ‖row‖², and 0 for a row of zeros. For a row
// too long or short for that it returns NaN, which puts all its pairs in doubt.
func inverseLength[T matrix.Float](row []T, squared T) T {
	switch low, high := safeSquares[T](); {
	case squared >= low && squared <= high:
		return T(1 / math.Sqrt(float64(squared)))
	case vec.MaxAbs(row) == 0:
		return 0
	}
	return T(math.NaN())
}

// finisher turns rows of sums into rows of a measure.
type finisher[T matrix.Float] struct {
	*formula
	shortcut bool // the sums are the last term of a shortcut
	units    bool // the sums are of rows scaled to length 1
	doubt    T    // a cosine distance under this is in doubt
	x, y     profiles[T]
	exact    func(i, j int) float64 // recomputes an entry in doubt
}

// finish completes the sums v between row i of x and the rows that y describes.
func (f *finisher[T]) finish(v []T, i int) {
	if f.screen(v, i) {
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

// screen computes the basis, with NaN for entries in doubt, and reports whether there may be any.
func (f *finisher[T]) screen(v []T, i int) bool {
	switch {
	case f.shortcut:
		return simd.Expand(v, f.y.sizes, f.y.slacks, f.x.sizes[i], f.x.slacks[i], f.root)
	case f.basis == squares:
		low, _ := safeSquares[T]()
		return simd.Guard(v, 1, 0, low, f.root)
	case f.units: // the sums are squared gaps, and each size is ½, so this clips half of them to 2
		simd.Cosines(v, f.y.sizes, f.x.sizes[i])
		return simd.Guard(v, 2, 0, 0, false)
	case f.basis == angle:
		simd.Cosines(v, f.y.sizes, f.x.sizes[i])
		return !f.distance || simd.Guard(v, -1, 1, f.doubt, false)
	}
	return f.basis == largest
}
