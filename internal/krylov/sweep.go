package krylov

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// earlyTest is the number of steps after which a value far above the rest has converged.
const earlyTest = 5

// progress is how a sweep's Ritz pairs compare with what is wanted.
type progress struct {
	best    []pair // the k largest, locked ones included
	wanted  int    // how many of those are the sweep's leading Ritz pairs
	pending int    // how many pairs have yet to converge
}

// krylovSweep iterates until the best k pairs have converged, or until it has
// locked a stage of large ones whose rounding hides the rest.
func (s *solver[T]) krylovSweep(ctx context.Context) error {
	f, err := newFactorization(ctx, s)
	defer func() { s.basis.giveBack(f.next) }()
	if err != nil {
		return err
	}
	nextTest := f.nextTest(2 * (s.k - len(s.locked)))
	for depth := 1; ; depth++ {
		if err := f.extend(ctx); err != nil {
			return err
		}
		if s.products < nextTest && !f.full() && (depth != earlyTest || !s.config.Squared) {
			continue
		}
		pairs, vectors, err := f.ritz(ctx)
		if err != nil {
			return err
		}
		staged := s.needsStage(pairs)
		if stage := s.convergedStage(pairs); staged && stage > 0 {
			err := f.compress(ctx, pairs, vectors, stage)
			s.locked = append(s.locked, pairs[:stage]...)
			return err
		}
		state := s.assess(pairs)
		last := state.best[len(state.best)-1]
		above := last.value + 2*s.allowed(last) // the least eigenvalue that it would be wrong to miss
		if state.pending == 0 && !s.lostToRounding(last) && last.value != 0 && f.mayHaveMissed(above) {
			state.pending++
		}
		work.Report(ctx, "finding components", max(0, s.k-state.pending), s.k)
		if state.pending == 0 {
			if err := f.compress(ctx, pairs, vectors, state.wanted); err != nil {
				return err
			}
			return s.lockBest(ctx, pairs[:state.wanted])
		}
		f.allowedLoss = s.allowedLoss(state)
		if nextTest = f.nextTest(state.pending); staged {
			nextTest = min(nextTest, s.products+depth/2*s.config.BlockSize)
		}
		if !f.full() {
			continue
		}
		if s.restarts == s.config.MaxRestarts {
			return s.giveUp(state)
		}
		s.countRestart(state.best)
		f.recordRestart(pairs[:f.kept(state.wanted)], above)
		if err := f.compress(ctx, pairs, vectors, f.kept(state.wanted)); err != nil {
			return err
		}
		s.lockConverged(pairs, state)
	}
}

// nextTest returns after how many products to test convergence again. Each pending
// pair takes at least one more, and a test, being a dense eigenproblem, costs as much
// as order²/n steps. One that is due just before a restart waits for it.
func (f *factorization[T]) nextTest(pending int) int {
	width, order := f.config.BlockSize, f.basis.cols-len(f.locked)+pending
	wait := max(pending, min(width*order*order/f.n, f.config.BasisSize/4))
	if left := f.config.BasisSize - f.basis.cols; !f.full() && left < wait+wait/2 {
		wait = left
	}
	return f.products + wait
}

func (s *solver[T]) assess(pairs []pair) progress {
	var state progress
	var positions []int
	state.best, positions = s.rank(pairs)
	for _, at := range positions {
		if at >= len(s.locked) {
			state.wanted++
		}
	}
	state.pending = s.k - len(positions)
	for _, p := range pairs[:state.wanted] {
		if p.residual > s.allowed(p) {
			state.pending++
		}
	}
	// A later sweep may be bringing up copies that are still below the locked values.
	// It has seen them all once its first unwanted pair has converged.
	if s.sweeps > 1 && state.wanted < len(pairs) && state.pending == 0 {
		p, last := pairs[state.wanted], state.best[s.k-1]
		if p.residual > s.allowed(p) && (p.residual > 1e-3*math.Abs(p.value) || p.value+p.residual > last.value) {
			state.pending++
		}
	}
	return state
}

// allowedLoss returns the largest loss of orthogonality that the tolerance allows: times
// the largest value and over all restarts, it stays below the tolerance of the last.
func (s *solver[T]) allowedLoss(state progress) float64 {
	if !s.config.Unnormalized || len(state.best) < s.k {
		return 0
	}
	return s.config.Tolerance * state.best[s.k-1].value / (4 * s.norm * float64(1+s.restarts))
}

// lockConverged locks the leading pairs whose residuals are too small to disturb any
// other wanted pair. They then cost nothing in restarts and eigenproblems.
func (s *solver[T]) lockConverged(pairs []pair, state progress) {
	harmless := s.allowed(state.best[len(state.best)-1]) / 16
	for _, p := range pairs[:state.wanted] {
		if p.residual > min(harmless, s.allowed(p)) || len(s.locked) >= s.k-1 {
			return
		}
		s.locked = append(s.locked, p)
	}
}

func (s *solver[T]) giveUp(state progress) error {
	return &matrix.ConvergenceError{
		Converged: s.k - state.pending, Wanted: s.k, Tolerance: s.config.Tolerance,
		Restarts: s.restarts, Products: s.products, Residual: s.worstResidual(state.best),
	}
}
