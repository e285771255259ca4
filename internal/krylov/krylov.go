// Package krylov finds the largest eigenvalues of a symmetric operator by block Lanczos
// iteration, with full reorthogonalisation, thick restarts and locking.
//
// References: Golub and Underwood, "The block Lanczos method for computing
// eigenvalues", 1977; Wu and Simon, SIAM J. Matrix Anal. Appl. 22(2), 2000.
package krylov

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// Symmetric is a symmetric linear map.
type Symmetric[T matrix.Float] interface {
	Dims() (rows, cols int)
	// Mul sets dst = A·b.
	Mul(ctx context.Context, dst, b *matrix.Dense[T]) error
}

// Config controls the iteration. Its caller checks it. Only Tolerance has no default.
type Config struct {
	Tolerance   float64 // of each residual, relative to its value
	MaxRestarts int
	BasisSize   int
	BlockSize   int
	// Squared says that the operator is AᵀA applied as two products, whose rounding
	// shrinks once the large eigenvalues are locked.
	Squared bool
	Seed    uint32
	// Unnormalized says that the caller makes the vectors orthonormal itself, so they
	// may lose as much orthogonality as the tolerance allows.
	Unnormalized bool
}

// Pairs is eigenpairs in descending order.
type Pairs[T matrix.Float] struct {
	Values  []float64
	Vectors *matrix.Dense[T]
	// Residuals estimates ‖A·v - λ·v‖ / |λ| for each pair. For a λ that is lost in
	// the rounding of larger ones, it is relative to the least λ that would not be.
	Residuals []float64
	Products  int // of A with single vectors
}

// Eigen returns the k algebraically largest eigenpairs of A.
func Eigen[T matrix.Float](ctx context.Context, a Symmetric[T], k int, config Config) (*Pairs[T], error) {
	return EigenFrom(ctx, a, k, config, nil)
}

// EigenFrom is [Eigen] with a guess at the vectors, in the unit columns of start, if that is not nil.
func EigenFrom[T matrix.Float](ctx context.Context, a Symmetric[T], k int, config Config, start *matrix.Dense[T]) (*Pairs[T], error) {
	n, _ := a.Dims()
	config.BlockSize = cmp.Or(config.BlockSize, plan.BlockSize(n, k, vec.Single[T]()))
	config.BasisSize = cmp.Or(config.BasisSize, plan.BasisSize(k, config.BlockSize))
	config.MaxRestarts = cmp.Or(config.MaxRestarts, 500)
	s := &solver[T]{op: a, n: n, k: k, config: config, start: start, rng: nprand.New(config.Seed)}
	defer s.release()
	if err := s.solve(ctx); err != nil {
		return nil, err
	}
	if scratch, ok := a.(interface{ ReleaseScratch() }); ok {
		scratch.ReleaseScratch() // before the vectors add to the peak
	}
	pairs := &Pairs[T]{Products: s.products}
	for _, p := range s.locked {
		pairs.Values, pairs.Residuals = append(pairs.Values, p.value), append(pairs.Residuals, s.relativeResidual(p))
	}
	var err error
	pairs.Vectors, err = s.basis.collect(ctx, k)
	return pairs, err
}
