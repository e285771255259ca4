package lanczos

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/work"
)

// leastDepth is the number of steps after which a value just above a tight crowd
// has shown itself. Before that, the crowd's small residuals prove nothing.
const leastDepth = 12

// earlyLook is the number of steps after which a value that towers over the rest has settled.
const earlyLook = 5

// standing is how a sweep's Ritz pairs compare with what is wanted.
type standing struct {
	best    []pair // the k largest, locked ones included
	wanted  int    // how many of those are the sweep's leading Ritz pairs
	pending int    // how many pairs have yet to converge
}

// krylovSweep iterates until the best k pairs have converged, or until it has
// locked a stage of large ones that drown the rest.
func (s *search[T]) krylovSweep(ctx context.Context) error {
	f, err := newKrylov(ctx, s)
	defer func() { s.basis.giveBack(f.next) }()
	if err != nil {
		return err
	}
	nextLook := f.nextLook(2 * (s.k - len(s.locked)))
	for depth := 1; ; depth++ {
		if err := f.extend(ctx); err != nil {
			return err
		}
		if s.products < nextLook && !f.full() && (depth != earlyLook || !s.mended && !s.config.Squared) {
			continue
		}
		pairs, vectors, err := f.ritz(ctx)
		if err != nil {
			return err
		}
		drowned := s.drowned(pairs)
		if drowned && !s.config.Squared {
			return errDrowned
		}
		if stage := s.settledStage(pairs); drowned && stage > 0 {
			err := f.compress(ctx, pairs, vectors, stage)
			s.locked = append(s.locked, pairs[:stage]...)
			return err
		}
		state := s.assess(pairs)
		if state.pending == 0 && depth < leastDepth && s.crowded(pairs, state.wanted) {
			state.pending++
		}
		work.Report(ctx, "finding components", max(0, s.k-state.pending), s.k)
		if state.pending == 0 {
			if err := f.compress(ctx, pairs, vectors, state.wanted); err != nil {
				return err
			}
			return s.lockBest(ctx, pairs[:state.wanted])
		}
		f.slack = s.slack(state)
		if nextLook = f.nextLook(state.pending); drowned {
			nextLook = min(nextLook, s.products+depth/2*s.config.BlockSize)
		}
		if !f.full() {
			continue
		}
		if s.restarts == s.config.MaxRestarts {
			return s.giveUp(state)
		}
		s.restarts++
		if err := f.compress(ctx, pairs, vectors, f.kept(state.wanted)); err != nil {
			return err
		}
		s.lockSettled(pairs, state)
	}
}

// nextLook returns after how many products to test convergence again. Each pending
// pair takes at least one more, and a test, being a dense eigenproblem, costs as much
// as order²/n steps. One that is due just before a restart waits for it.
func (f *krylov[T]) nextLook(pending int) int {
	width, order := f.config.BlockSize, f.basis.cols-len(f.locked)+pending
	wait := max(pending, min(width*order*order/f.n, f.config.BasisSize/4))
	if left := f.config.BasisSize - f.basis.cols; !f.full() && left < wait+wait/2 {
		wait = left
	}
	return f.products + wait
}

func (s *search[T]) assess(pairs []pair) standing {
	var state standing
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
	// It has seen them all once its first unwanted pair has settled.
	if s.sweeps > 1 && state.wanted < len(pairs) && state.pending == 0 {
		p, last := pairs[state.wanted], state.best[s.k-1]
		if p.residual > s.allowed(p) && (p.residual > 1e-3*math.Abs(p.value) || p.value+p.residual > last.value) {
			state.pending++
		}
	}
	return state
}

// slack returns how far new vectors may lean on the basis: so little that, times
// the largest value and over all restarts, it is lost in the tolerance of the last.
func (s *search[T]) slack(state standing) float64 {
	if !s.mended || len(state.best) < s.k {
		return 0
	}
	return s.config.Tolerance * state.best[s.k-1].value / (4 * s.norm * float64(1+s.restarts))
}

// crowded reports whether the Ritz values after the wanted ones follow closely.
func (s *search[T]) crowded(pairs []pair, wanted int) bool {
	last, after := pairs[max(0, wanted-1)], pairs[min(wanted+s.config.BlockSize/2, len(pairs)-1)]
	return last.value > last.noise && last.value-after.value < 0.1*last.value
}

// lockSettled locks the leading pairs whose residuals are too small to disturb any
// other wanted pair. They then cost nothing in restarts and eigenproblems.
func (s *search[T]) lockSettled(pairs []pair, state standing) {
	harmless := s.allowed(state.best[len(state.best)-1]) / 16
	for _, p := range pairs[:state.wanted] {
		if p.residual > harmless || len(s.locked) >= s.k-1 {
			return
		}
		s.locked = append(s.locked, p)
	}
}

func (s *search[T]) giveUp(state standing) error {
	e := &ConvergenceError{
		Converged: s.k - state.pending, Wanted: s.k, Tolerance: s.config.Tolerance,
		Restarts: s.restarts, Products: s.products,
	}
	for _, p := range state.best {
		e.Residual = max(e.Residual, s.relativeResidual(p))
	}
	return e
}
