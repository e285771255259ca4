// Package lanczos finds the largest or smallest eigenvalues of a symmetric operator, or
// those near a shift, and the largest singular values of any operator, to a stated tolerance.
//
// It is block Lanczos with full reorthogonalisation, thick restarts and locking.
// A block is one cache line wide, so that a sparse product serves 8 or 16 vectors
// for the memory traffic of one, and reorthogonalisation is a matrix product.
//
// For k values of an operator of order n it keeps about 2.5k + 100 vectors, and
// typically takes 4k to 8k products with single vectors and O(n·k²) other work. An
// operator not much larger than that basis is decomposed directly.
//
// References: Golub and Underwood, "The block Lanczos method for computing
// eigenvalues", 1977; Wu and Simon, SIAM J. Matrix Anal. Appl. 22(2), 2000.
package lanczos

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/krylov"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Symmetric is a symmetric linear map. A square matrix.Operator is one if it
// equals its transpose, which is not checked.
type Symmetric[T matrix.Float] interface {
	Dims() (rows, cols int)
	// Mul sets dst = A·b.
	Mul(ctx context.Context, dst, b *matrix.Dense[T]) error
}

// Config controls the iteration. The zero value asks for full accuracy.
type Config struct {
	// Which chooses the eigenvalues that Eigen finds; the default is the largest.
	Which Which
	// Tolerance bounds each residual, and so the error of each value, relative to
	// that value. 0 means 1e-10 in float64 and 1e-5 in float32. Iteration also stops
	// for a value whose residual is down to the rounding error of the largest.
	Tolerance float64
	// MaxRestarts limits the iteration; 0 means 500.
	MaxRestarts int
	// BasisSize is the number of vectors kept between restarts, which bounds the
	// memory. 0 means about 2.5k + 100; the least is 2k and four blocks.
	BasisSize int
	// BlockSize is the number of vectors in one product. 0 means 8 in float64 and 16
	// in float32, or half that for few values of a small or sparse matrix. A wider
	// block takes fewer products, for more arithmetic.
	BlockSize int
	// Squared tells Eigen that the operator is AᵀA, applied as two products, so that
	// it can resolve small values as SVD does.
	Squared bool
	Seed    uint32
}

func resolve[T matrix.Float](c Config, k, rows, cols int) (Config, error) {
	least := 2*k + 4*cmp.Or(c.BlockSize, 16)
	switch {
	case !(c.Tolerance >= 0 && c.Tolerance < 1):
		return c, setting.Errorf("%w: {Tolerance} is %g, want 0 to below 1", matrix.ErrConfig, c.Tolerance)
	case c.MaxRestarts < 0:
		return c, setting.Errorf("%w: {MaxRestarts} is %d, want 0 or more", matrix.ErrConfig, c.MaxRestarts)
	case c.BlockSize < 0 || c.BlockSize == 1:
		return c, setting.Errorf("%w: {BlockSize} is %d, want 0 or at least 2", matrix.ErrConfig, c.BlockSize)
	case c.BasisSize != 0 && c.BasisSize < least:
		return c, setting.Errorf("%w: {BasisSize} is %d, want 0 or at least %d", matrix.ErrConfig, c.BasisSize, least)
	}
	c.Tolerance = cmp.Or(c.Tolerance, plan.FullTolerance(vec.Single[T]()))
	return c, check.Components(k, rows, cols)
}

// ConvergenceError says how far an iteration got before it reached its limit.
// It wraps matrix.ErrNoConvergence.
type ConvergenceError = matrix.ConvergenceError

// Eigenpairs is the result of [Eigen].
type Eigenpairs[T matrix.Float] struct {
	Values  []float64        // in the order that Config.Which gives
	Vectors *matrix.Dense[T] // n × k, orthonormal
	// Residuals estimates ‖A·v - λ·v‖ / |λ| for each pair. For a λ that is lost in
	// the rounding of larger ones, it is relative to the least λ that would not be.
	Residuals []float64
	Products  int // of A with single vectors
}

// Eigen returns k eigenvalues of A, each as often as it is repeated, and their eigenvectors.
// They are the algebraically largest unless Config.Which says otherwise. For values in the
// interior of the spectrum, use [EigenNear].
func Eigen[T matrix.Float](ctx context.Context, a Symmetric[T], k int, config Config) (*Eigenpairs[T], error) {
	pairs, err := eigen(ctx, a, k, config)
	return pairs, check.Named("lanczos", err)
}

// checkEigen returns A's order, and the settings with their defaults.
func checkEigen[T matrix.Float](a Symmetric[T], k int, config Config) (int, Config, error) {
	rows, cols, err := check.Data(a, 1)
	if err != nil {
		return 0, config, err
	}
	if rows != cols {
		return 0, config, fmt.Errorf("%w: the operator is %d×%d, not square", matrix.ErrShape, rows, cols)
	}
	config, err = resolve[T](config, k, rows, cols)
	return rows, config, err
}

func eigen[T matrix.Float](ctx context.Context, a Symmetric[T], k int, config Config) (*Eigenpairs[T], error) {
	if config.Which != Largest {
		return otherEigen(ctx, a, k, config)
	}
	_, config, err := checkEigen(a, k, config)
	if err != nil {
		return nil, err
	}
	pairs, err := krylov.Eigen(ctx, a, k, krylov.Config{
		Tolerance: config.Tolerance, MaxRestarts: config.MaxRestarts, BasisSize: config.BasisSize,
		BlockSize: config.BlockSize, Squared: config.Squared, Seed: config.Seed,
	})
	return (*Eigenpairs[T])(pairs), err
}
