package lanczos

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// The smallest eigenvalues, as of a Laplacian, often lie so close together, for the width of the spectrum, that
// Lanczos needs thousands of steps. Most of each would go into reorthogonalisation, and restarts would
// lose the rest. So it iterates on a Chebyshev polynomial of A, which spreads those values out and keeps
// all others within ±1 (Fang and Saad, "A filtered Lanczos procedure", SIAM J. Sci. Comput. 34(4), 2012).

const (
	spectrumSteps = 60   // bring the extreme Ritz values within spectrumSlack of the spectrum's ends
	spectrumSlack = 0.02 // of the spectrum's width
	longestProbe  = 96   // the degree at which the search for the wanted interval ends

	loosestTolerance = 1e-3 // for the iteration on the filter
	polishingPasses  = 8
)

func (p *transformed[T]) smallest(ctx context.Context) (*Eigenpairs[T], error) {
	low, high, err := p.spectrum(ctx, spectrumSteps)
	if err != nil {
		return nil, err
	}
	op, config, eps, norm := p.a.scaled(-1), p.config, linalg.Epsilon[T](), max(-low, high)
	p.noise = 64 * eps * norm
	passes, filterNoise := 0, 0.0
	if p.a.n > 5*p.k+256 && high-low > p.noise {
		filter := &chebyshev[T]{a: p.a, high: high + spectrumSlack*(high-low)}
		if low, err = p.fit(ctx, filter, low); err != nil {
			return nil, err
		}
		if degree := float64(filter.degree); degree > 1 {
			// A residual of the filter is one of A relative to the spectrum's width, and not to the value.
			// It cannot fall below A's rounding times the filter's slope, which splits a repeated value.
			leastMagnitude := max(0, low-4*(filter.cut-low), -filter.cut)
			config.Tolerance = max(degree*degree*eps*norm/(high-low)/8, config.Tolerance*min(1, leastMagnitude/(high-low))/4)
			config.Tolerance = min(config.Tolerance, loosestTolerance)
			op, passes = operator[T]{p.a.n, filter.mul}, polishingPasses
			filterNoise = 2 * degree * eps * norm
		}
	}
	found, err := p.largest(ctx, op, config)
	if err != nil {
		return nil, err
	}
	// What error is left lies mostly along the far eigenvalues, which each pass of the filter damps.
	for basis := found.Vectors; ; passes-- {
		if passes == 0 { // only what no pass has removed counts as the filter's own rounding
			p.noise += filterNoise
		}
		pairs, err := p.project(ctx, basis, cmp.Compare[float64])
		if err != nil {
			return nil, err
		}
		if passes == 0 || slices.Max(pairs.Residuals) <= p.config.Tolerance {
			return p.accept(pairs)
		}
		if basis, err = orthonormalImage(ctx, op, pairs.Vectors); err != nil {
			return nil, err
		}
	}
}

// spectrum returns the least and the greatest Ritz value after some steps of Lanczos with one vector.
func (p *transformed[T]) spectrum(ctx context.Context, steps int) (low, high float64, err error) {
	blocks := [3]*matrix.Dense[T]{matrix.New[T](p.a.n, 1), p.random(1), matrix.New[T](p.a.n, 1)}
	data := func(i int) []T { return linalg.Raw(blocks[i]).Data }
	normalize(data(1))
	tridiagonal, order := matrix.New[float64](steps+1, steps+1), 0
	for coupling, largest := 0.0, 0.0; order < min(steps, p.a.n) && (order == 0 || coupling > 16*linalg.Epsilon[T]()*largest); order++ {
		if err := p.a.mul(ctx, blocks[2], blocks[1]); err != nil {
			return 0, 0, err
		}
		vec.Axpy(data(2), T(-coupling), data(0))
		diagonal := vec.Dot(data(1), data(2))
		vec.Axpy(data(2), -diagonal, data(1))
		if coupling = normalize(data(2)); math.IsNaN(coupling) {
			return 0, 0, fmt.Errorf("a product with the operator has an entry that is %w", matrix.ErrNotFinite)
		}
		largest = max(largest, coupling, math.Abs(float64(diagonal)))
		tridiagonal.Set(order, order, float64(diagonal))
		tridiagonal.Set(order, order+1, coupling)
		blocks[0], blocks[1], blocks[2] = blocks[1], blocks[2], blocks[0]
	}
	values, _, err := linalg.Eigh(ctx, tridiagonal.Slice(0, order, 0, order), order)
	if err != nil {
		return 0, 0, err
	}
	return values[order-1], values[0], nil
}

// normalize scales x to unit length, unless it is 0, and returns the length that it had.
func normalize[T matrix.Float](x []T) float64 {
	largest := vec.MaxAbs(x)
	if 1/largest*0 != 0 {
		return float64(largest * 0)
	}
	vec.Scale(x, 1/largest, x)
	length := math.Sqrt(float64(vec.Dot(x, x)))
	vec.Scale(x, T(1/length), x)
	return length * float64(largest)
}

// fit chooses the filter's degree and cut, and returns a better estimate of the least eigenvalue. A few
// passes of subspace iteration close in on the wanted values. Their k-th Ritz value is never below the
// k-th eigenvalue, so a cut above it leaves every wanted value where the polynomial is monotonic.
func (p *transformed[T]) fit(ctx context.Context, filter *chebyshev[T], low float64) (float64, error) {
	block := p.random((p.k + 9) &^ 7)
	var values []float64
	// degreeFor returns the degree at which the least value grows by cosh(2·gain) against the block's greatest.
	degreeFor := func(gain float64, most int) int {
		spread := max(values[len(values)-1]-low, p.noise) / (filter.high - low)
		return int(min(gain/math.Sqrt(spread), float64(most))) | 1
	}
	for degree := 1; ; {
		_, err := linalg.QR(ctx, block)
		if err == nil {
			values, block, err = ritz(ctx, p.a, block, block.Cols(), cmp.Compare[float64])
		}
		if err != nil {
			return 0, err
		}
		low = min(low, values[0])
		next := degreeFor(4, 3*degree+1)
		if degree >= longestProbe || 2*next < 3*degree {
			filter.setAbove(values[p.k-1], degreeFor(1, 2*degree))
			return low, nil
		}
		degree = next
		filter.setAbove(values[len(values)-1], degree)
		if err := filter.mul(ctx, block, block); err != nil {
			return 0, err
		}
	}
}

// chebyshev is the polynomial of A that stays within ±1 from cut to high, and grows fastest below cut.
// Its degree is odd, so that an eigenvalue above high, should there be one, becomes negative.
type chebyshev[T matrix.Float] struct {
	a         operator[T]
	degree    int
	cut, high float64
	terms     [3]*matrix.Dense[T]
}

// setAbove puts the cut so far above a value that this grows about fourfold.
func (c *chebyshev[T]) setAbove(value float64, degree int) {
	c.degree, c.cut = degree, value+(c.high-value)/float64(degree*degree+1)
}

// mul runs the recurrence Tⱼ₊₁ = 2·S·Tⱼ - Tⱼ₋₁, where S maps cut to 1 and high to -1. dst may be b.
func (c *chebyshev[T]) mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	const inCache = 1024
	for i, term := range c.terms {
		if term == nil || term.Cols() != b.Cols() {
			c.terms[i] = matrix.New[T](b.Dims())
		}
	}
	previous, current, next := c.terms[0], c.terms[1], c.terms[2]
	if err := linalg.Copy(ctx, current, b); err != nil {
		return err
	}
	centre, radius := (c.high+c.cut)/2, (c.high-c.cut)/2
	for step := range c.degree {
		if err := c.a.mul(ctx, next, current); err != nil {
			return err
		}
		factor := float64(min(2, step+1)) / radius
		x, y, z := linalg.Raw(previous).Data, linalg.Raw(current).Data, linalg.Raw(next).Data
		err := parallel.Each(ctx, len(z), 2, func(lo, end int) {
			for ; lo < end; lo += inCache {
				hi := min(end, lo+inCache)
				vec.Scale(z[lo:hi], T(-factor), z[lo:hi])
				vec.Axpy(z[lo:hi], T(factor*centre), y[lo:hi])
				if step > 0 {
					vec.Axpy(z[lo:hi], -1, x[lo:hi])
				}
			}
		})
		if err != nil {
			return err
		}
		previous, current, next = current, next, previous
	}
	return linalg.Copy(ctx, dst, current)
}
