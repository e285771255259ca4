package pca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/scatter"
	"github.com/lowrank-go/lowrank/matrix"
)

// sampleFactor is the randomized solver for tall, dense data. A power iteration sees
// A only through AᵀA, so it runs as well on the d×d Cholesky factor of that, and one
// pass over the data replaces all of its own. It returns nil where that would be
// slower or less accurate.
func (p *problem[T]) sampleFactor(ctx context.Context) (*spectrum[T], error) {
	width := max(p.Components, firstGuess) + cmp.Or(p.Oversamples, 10)
	passes := 2*cmp.Or(p.Iterations, 4) + 2
	if p.sparse || p.total == 0 || p.rows < 3*p.cols || p.cols > 2*passes*width || !p.fits(p.cols, p.cols) || p.outOfReach(p.needed(), p.reach()) {
		return nil, nil
	}
	factor, _, err := scatter.Correlation(ctx, p.x, p.stats, false)
	if err != nil {
		return nil, err
	}
	for j := range p.cols {
		factor.Row(j)[j] += 0x1p-52 * float64(p.cols) // lets a singular matrix through, and is no more than its rounding
	}
	if definite, err := linalg.Cholesky(ctx, factor); !definite {
		return nil, err
	}
	weights := slices.Clone(p.spread)
	for j := range weights {
		weights[j] /= p.total
	}
	if err := linalg.ScaleColumns(ctx, factor, weights); err != nil {
		return nil, err
	}
	s, err := p.search(func(k int) (*spectrum[T], error) {
		s, err := truncate(ctx, matrix.Operator[float64](factor), p.options(k))
		if err != nil {
			return nil, err
		}
		for i := range s.values {
			s.values[i] *= p.total * math.Sqrt(float64(p.rows))
		}
		return &spectrum[T]{s.values, linalg.As[T](s.vectors), s.solver, s.residual}, nil
	})
	if err != nil || !p.reaches(s.values, p.cols, p.reach()) {
		return nil, err
	}
	return s, nil
}
