package krylov

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Small residuals show that the Ritz values are eigenvalues, but not that they are the
// largest: one just above a tight cluster appears long after the cluster has converged.
//
// The next block is start·P(A) for a matrix polynomial P. An eigenvector z with the value
// λ therefore has ‖zᵀ·start·P(λ)‖ ≤ 1, which confines zᵀ·start to an ellipsoid of volume
// 1/|det P(λ)| times the unit ball's. As start is Gaussian, that volume bounds the
// probability that such a λ exists and is still unseen. The determinant is the product of
// λ - θ over all Ritz values θ, those that restarts dropped too, over the product of the
// coupling blocks' determinants.

// missedProbability is the chance of an unseen eigenvalue at which a sweep may end.
const missedProbability = 1e-5

// mayHaveMissed reports whether an eigenvalue of lambda could still be unseen.
func (f *factorization[T]) mayHaveMissed(lambda float64) bool {
	growth := f.logGrowth + logCharacteristic(f.projected(), lambda)
	for _, p := range f.locked[f.lockedBefore:] {
		growth += math.Log(math.Abs(lambda - p.value))
	}
	half := float64(f.config.BlockSize) / 2
	gamma, _ := math.Lgamma(half + 1)
	logChance := half*math.Log(float64(f.n)/2) - gamma - growth
	return logChance > math.Log(missedProbability)
}

// recordRestart adds to the growth the Ritz values that a restart drops, which are all but
// kept. Those lie below lambda, so their factors only grow as later steps raise it.
func (f *factorization[T]) recordRestart(kept []pair, lambda float64) {
	f.logGrowth += logCharacteristic(f.projected(), lambda)
	for _, p := range kept {
		f.logGrowth -= math.Log(math.Abs(lambda - p.value))
	}
}

// recordStep divides the growth by the determinant of the newest coupling block.
func (f *factorization[T]) recordStep() {
	data, _ := f.coupling.Clone().Data()
	logDet, _ := mat.LogDet(mat.NewDense(f.coupling.Rows(), f.coupling.Cols(), data))
	f.logGrowth -= logDet
}

// logCharacteristic returns log|det(T - λ·I)|, given the upper triangle of a symmetric T.
// As in a Sturm sequence, it needs no pivoting.
func logCharacteristic(t *matrix.Dense[float64], lambda float64) (sum float64) {
	t = t.Clone()
	for i := range t.Rows() {
		row := t.Row(i)
		pivot := cmp.Or(row[i]-lambda, 0x1p-52*lambda)
		sum += math.Log(math.Abs(pivot))
		for j := i + 1; j < len(row); j++ {
			vec.Axpy(t.Row(j)[j:], -row[j]/pivot, row[j:])
		}
	}
	return sum
}
