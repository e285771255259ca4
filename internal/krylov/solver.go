package krylov

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// pair is an approximate eigenpair, whose vector is a column of the basis.
type pair struct {
	value, residual float64
	noise           float64 // the residual that rounding alone accounts for
	sweep           int     // which sweep found it
}

// solver finds k eigenpairs in sweeps. A sweep starts from a random block, stays
// orthogonal to the locked vectors, and ends with the best k pairs so far locked.
// One sweep is the rule; [solver.keepForNextSweep] has the exceptions.
type solver[T matrix.Float] struct {
	op     Symmetric[T]
	n, k   int
	config Config
	start  *matrix.Dense[T] // a guess for the first sweep, or nil

	basis  *basis[T] // the locked vectors, then the sweep's own
	locked []pair
	rng    *nprand.Rand

	sweeps, restarts, products int
	norm, sweepNorm            float64 // the largest |λ| seen at all, and in this sweep

	leastResidual float64 // the least that the worst residual has been at a restart of this sweep
	idleRestarts  int     // since that last halved
}

// stored is an operator whose entries can be had without products.
type stored[T matrix.Float] interface{ Clone() *matrix.Dense[T] }

// dense reports whether a dense decomposition costs less than iterating.
func (s *solver[T]) dense() bool {
	_, isStored := s.op.(stored[T])
	return plan.DenseEigen(s.n, s.config.BasisSize) || isStored && plan.DenseEigenOfStored(s.n, s.k, s.config.Tolerance)
}

func (s *solver[T]) solve(ctx context.Context) error {
	sweep := s.denseSweep
	if !s.dense() {
		basis, err := newBasis[T](s.n, s.config.BasisSize, s.config.BlockSize)
		if err != nil {
			return err
		}
		s.basis, sweep = basis, s.krylovSweep
	}
	for {
		s.sweeps, s.sweepNorm, s.leastResidual, s.idleRestarts = s.sweeps+1, 0, math.Inf(1), 0
		if err := sweep(ctx); err != nil {
			return err
		}
		keep := s.keepForNextSweep()
		if keep == 0 {
			return nil
		}
		s.locked = s.locked[:keep]
	}
}

// keepForNextSweep returns how many pairs stay locked, or 0 if all are found.
func (s *solver[T]) keepForNextSweep() int {
	if len(s.locked) < s.k {
		return len(s.locked)
	}
	if last := s.locked[s.k-1]; s.config.Squared && last.sweep == s.sweeps && s.lostToRounding(last) {
		if stage := s.stage(s.locked); stage > 0 {
			return stage
		}
	}
	if !s.dense() && s.mayLackCopies(s.locked, s.sweeps) {
		return s.k
	}
	return 0
}

// mayLackCopies reports whether a sweep found a whole block's worth of values
// that it cannot tell apart, above the last one wanted. A Krylov space holds no
// more copies of an eigenvalue than its block has columns, so there may be others.
func (s *solver[T]) mayLackCopies(best []pair, sweep int) bool {
	last := best[len(best)-1]
	own := slices.DeleteFunc(slices.Clone(best), func(p pair) bool { return p.sweep != sweep })
	for width := s.config.BlockSize; len(own) >= width; own = own[1:] {
		var uncertainty float64
		for _, p := range own[:width] {
			uncertainty = max(uncertainty, 2*p.residual+16*p.noise)
		}
		if top := own[0].value; top-own[width-1].value <= uncertainty && top > last.value+s.allowed(last)+16*last.noise {
			return true
		}
	}
	return false
}

// observe takes in the first eigenvalue and the largest entry of a sweep's projected
// matrix, and returns the rounding noise of its eigenvalues.
func (s *solver[T]) observe(first, largestEntry float64) float64 {
	s.sweepNorm = max(s.sweepNorm, math.Abs(first), largestEntry)
	s.norm = max(s.norm, s.sweepNorm)
	if s.config.Squared {
		return 2 * linalg.Epsilon[T]() * math.Sqrt(s.norm) * math.Sqrt(s.sweepNorm)
	}
	return 2 * linalg.Epsilon[T]() * s.norm
}

// allowed returns the residual at which p has converged. The noise is a bound, and is far too large
// if it comes from one huge column. Unless it is near the value itself, it therefore excuses only a
// residual whose square, which is about the value's error, is well within the tolerance,
// until the iteration stalls and so shows that the noise is real.
func (s *solver[T]) allowed(p pair) float64 {
	size, excused := math.Abs(p.value), p.noise
	if p.noise < size/4 && s.idleRestarts < stallRestarts {
		excused = min(p.noise, math.Sqrt(s.config.Tolerance)/64*size)
	}
	return max(s.config.Tolerance*size, excused)
}

func (s *solver[T]) relativeResidual(p pair) float64 {
	if p.noise == 0 {
		return 0
	}
	return s.config.Tolerance * max(p.residual, min(p.noise, s.allowed(p))) / s.allowed(p)
}

// stallRestarts is how many restarts without progress make a stall.
const stallRestarts = 4

func (s *solver[T]) worstResidual(pairs []pair) (worst float64) {
	for _, p := range pairs {
		worst = max(worst, s.relativeResidual(p))
	}
	return worst
}

// countRestart notes whether the iteration still gains.
func (s *solver[T]) countRestart(best []pair) {
	s.restarts, s.idleRestarts = s.restarts+1, s.idleRestarts+1
	if worst := s.worstResidual(best); worst < s.leastResidual/2 && s.idleRestarts <= stallRestarts {
		s.leastResidual, s.idleRestarts = worst, 0
	}
}

// rank returns the positions of the k largest of the locked pairs followed by the others.
func (s *solver[T]) rank(others []pair) (best []pair, positions []int) {
	all := slices.Concat(s.locked, others)
	positions = make([]int, len(all))
	for i := range positions {
		positions[i] = i
	}
	slices.SortStableFunc(positions, func(a, b int) int { return cmp.Compare(all[b].value, all[a].value) })
	positions = positions[:min(s.k, len(all))]
	for _, at := range positions {
		best = append(best, all[at])
	}
	return best, positions
}

// lockBest ends a sweep whose vectors for found stand after the locked ones.
func (s *solver[T]) lockBest(ctx context.Context, found []pair) error {
	best, positions := s.rank(found)
	s.locked = best
	if slices.IsSorted(positions) && positions[s.k-1] == s.k-1 {
		return nil
	}
	choice := matrix.New[T](s.basis.cols, s.k)
	for to, from := range positions {
		choice.Set(from, to, 1)
	}
	return s.basis.rotate(ctx, 0, choice)
}

func (s *solver[T]) release() {
	if s.basis != nil {
		s.basis.release()
		s.basis = nil
	}
}
