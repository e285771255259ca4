// Package randomized approximates the k leading singular triplets of an m×n
// operator A. It samples A's range with l = k + oversamples Gaussian vectors,
// sharpens the sample by q power iterations, and decomposes A exactly within it.
//
// It costs 2q+2 products of A or Aᵀ with l columns, O((m+n)·l²) other work an
// iteration at most, and O((m+n)·l) memory. There is no test of convergence: values
// are never too large, but on a slowly falling spectrum the last ones are several
// percent too small. Package lanczos iterates to a tolerance.
//
// The samples come from numpy's stream, so a seed gives scikit-learn's result.
//
// Reference: Halko, Martinsson and Tropp, SIAM Review 53(2), 2011, Algorithms 4.4
// and 5.1. One departure: while the sample stays well conditioned, it is
// normalised only on the shorter side, and only as often as rounding demands.
package randomized

import (
	"cmp"
	"context"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/matrix"
)

// None asks for no oversamples or no iterations, since 0 means the default.
const None = -1

// Config controls SVD. The zero value is that of scikit-learn's randomized_svd.
type Config struct {
	Oversamples int // 0 means 10
	Iterations  int // 0 means 7 if k is below a tenth of the shorter side, and otherwise 4
	Seed        uint32
	// SkipLeft leaves out the left vectors of a tall A. That saves time, and memory
	// then does not grow with the rows, unless the sample is ill-conditioned.
	SkipLeft bool
}

// Triplets is the approximation A ≈ Left·diag(Values)·Rightᵀ. Signs are arbitrary.
type Triplets[T matrix.Float] struct {
	Values []float64        // descending
	Left   *matrix.Dense[T] // m × k, orthonormal; for a wide A exactly A·Right / Values
	Right  *matrix.Dense[T] // n × k, orthonormal
}

// SVD approximates the k leading singular triplets of A.
func SVD[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	triplets, err := svd(ctx, a, k, config)
	return triplets, check.Named("randomized", err)
}

func svd[T matrix.Float](ctx context.Context, a matrix.Operator[T], k int, config Config) (*Triplets[T], error) {
	rows, cols, err := check.Data(a, 1)
	if err != nil {
		return nil, err
	}
	options := decompose.Options{
		Components: k, Solver: solver.Randomized, Iterations: config.Iterations, Oversamples: config.Oversamples,
		Seed: config.Seed, Left: !config.SkipLeft || rows < cols,
	}
	if err := cmp.Or(options.Check(), check.Components(k, rows, cols)); err != nil {
		return nil, err
	}
	m, err := decompose.OfOperator(ctx, a)
	if err != nil {
		return nil, err
	}
	r, err := m.SVD(ctx, options)
	if err != nil {
		return nil, err
	}
	return &Triplets[T]{r.Values[:k], r.Left, r.Vectors}, nil
}
