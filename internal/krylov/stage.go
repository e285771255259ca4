package krylov

import (
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
)

// stageRange is the ratio of eigenvalues of a Gram operator that one sweep
// resolves well enough for the next to build on.
const stageRange = 1e3

// lostToRounding reports whether p's value is lost in the rounding of this sweep, with
// something left to gain from another.
func (s *solver[T]) lostToRounding(p pair) bool {
	eps := linalg.Epsilon[T]()
	return p.noise > s.config.Tolerance*math.Abs(p.value) && s.sweepNorm > 16*eps*eps*s.norm
}

// needsStage reports whether the leading Ritz pairs of a squared operator, as far as they
// have converged, already include a wanted value that is lost to rounding.
func (s *solver[T]) needsStage(pairs []pair) bool {
	if !s.config.Squared {
		return false
	}
	for _, p := range pairs[:min(len(pairs), s.k-len(s.locked))] {
		if p.residual > max(p.value/2, p.noise) {
			return false
		}
		if p.value += p.residual; s.lostToRounding(p) {
			return true
		}
	}
	return false
}

// stage returns how many of the pairs are within stageRange of the sweep's largest,
// or -1 if all are. With those locked, the rounding of two products shrinks with what is left.
func (s *solver[T]) stage(pairs []pair) int {
	return slices.IndexFunc(pairs, func(p pair) bool { return p.value < s.sweepNorm/stageRange })
}

// convergedStage is stage for Ritz pairs, and 0 until they are as good as they will get.
func (s *solver[T]) convergedStage(pairs []pair) int {
	count := s.stage(pairs)
	if count < 0 || len(s.locked)+count >= s.k || slices.ContainsFunc(pairs[:count], func(p pair) bool { return p.residual > p.noise }) {
		return 0
	}
	return count
}
