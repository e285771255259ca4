package nmf

import (
	"cmp"
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/work"
)

const (
	warmUpIterations = 10
	smallTable       = 250 // observed cells
)

// alternate fits the observed cells alone, solving each row of each factor exactly in turn.
//
// With shrinkage it is mean-field variational Bayes (Raiko, Ilin and Karhunen,
// ECML 2007): each column of a factor has a normal prior, each entry an uncertainty,
// and both are learnt with the noise. The penalty is the noise over the prior's
// variance, so it vanishes where an exact fit exists.
func alternate(ctx context.Context, d *data[float64], p settled, f *factors[float64]) error {
	wSide, hSide, err := newSides(ctx, d, p, f)
	if err != nil {
		return err
	}
	problems := make([]rowProblem, parallel.Workers(ctx))
	w, h := &maskedSide{side: wSide, problems: problems}, &maskedSide{side: hSide, problems: problems}
	observed := float64(d.stored())
	noise := 0.0
	if p.shrink {
		noise = max(d.squares/observed-d.mean*d.mean, 0) / 100
		for _, s := range []*maskedSide{w, h} {
			s.variances = backend.NewMat[float64](s.factor.Rows, s.factor.Cols)
		}
	}
	before := math.Inf(1)
	for f.iterations < p.MaxIterations && !f.converged {
		_, wErr := w.update(ctx, h, noise)
		sums, hErr := h.update(ctx, w, noise)
		if err := cmp.Or(wErr, hErr); err != nil {
			return err
		}
		if p.shrink {
			// Too much noise erases components, and then confirms itself. So early errors,
			// which are mostly misfit, count in part, and so does the uncertainty in a small table.
			uncertainty := min(sums[1], sums[0]*max(1, observed/smallTable))
			noise = (sums[0] + uncertainty) / observed * min(1, float64(f.iterations+1)/warmUpIterations)
		}
		f.iterations++
		work.Report(ctx, fitStage, f.iterations, p.MaxIterations)
		if p.Iterations == 0 && f.iterations%checkEvery == 0 {
			// The squared error comes from a difference, so it has half the digits.
			after := math.Sqrt(sums[0])
			f.converged, before = hasSettled[float32](before, after, math.Sqrt(d.squares)/16, p.Tolerance), after
		}
	}
	return nil
}

type maskedSide struct {
	side[float64]
	variances backend.Mat[float64] // with shrinkage: the variance of each entry of the factor
	problems  []rowProblem
}

// update solves every row while other is held. It returns the squared error, and
// what the variances are expected to add to it.
func (s *maskedSide) update(ctx context.Context, other *maskedSide, noise float64) ([2]float64, error) {
	k, shrink := len(s.penalty.ridge), s.variances.Data != nil
	if shrink {
		s.learnPrior(noise)
	}
	return sumBlocks(ctx, s.x, 4*k, func(worker, lo, hi int) (squares, expected float64) {
		r, otherVariances := &s.problems[worker], make([]float64, s.factor.Cols)
		for i := lo; i < hi; i++ {
			indices, values := cells(s.x, i)
			load(r, k, other.factor, indices, values, nil)
			r.formGram(r.design)
			clear(otherVariances)
			for e := 0; e < len(indices) && shrink; e++ {
				vec.Axpy(otherVariances, 1, other.variances.Row(int(indices[e])))
			}
			for t := range k {
				r.gram.Row(t)[t] += otherVariances[t]
			}
			copy(r.w, s.factor.Row(i))
			r.leastSquares(s.penalty)
			copy(s.factor.Row(i), r.w)

			rowSquares := r.gram.Row(k)[k]
			for t, v := range r.w {
				row := r.gram.Row(t)
				rowSquares += v * (vec.Dot(r.w, row) - 2*row[k] - v*(otherVariances[t]+s.penalty.ridge[t]))
				if shrink && row[t] > 0 {
					variance := noise / row[t]
					s.variances.Row(i)[t] = variance
					expected += v*v*otherVariances[t] + variance*(row[t]-s.penalty.ridge[t])
				}
			}
			squares += max(rowSquares, 0)
		}
		return squares, expected
	})
}

// learnPrior sets the penalty that draws each column of the factor to its mean.
// Rows without observations say nothing about it.
func (s *maskedSide) learnPrior(noise float64) {
	k := len(s.penalty.ridge)
	mean, second, rows := make([]float64, k), make([]float64, k), 0.0
	for i := range s.factor.Rows {
		if _, values := cells(s.x, i); len(values) > 0 {
			rows++
			variances := s.variances.Row(i)
			for t, v := range s.factor.Row(i)[:k] {
				mean[t], second[t] = mean[t]+v, second[t]+v*v+variances[t]
			}
		}
	}
	for t := range k {
		center, square := mean[t]/rows, second[t]/rows
		ridge := 0.0
		if variance := max(square-center*center, 1e-6*square); variance > 0 {
			ridge = noise / variance
		}
		s.penalty.ridge[t], s.penalty.linear[t] = ridge, -ridge*center
	}
}
