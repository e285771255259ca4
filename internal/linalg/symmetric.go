package linalg

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/matrix"
)

// Eigh returns the k largest eigenvalues of a symmetric matrix and their n×k
// eigenvectors. It reads the upper triangle and destroys A.
func Eigh[T matrix.Float](ctx context.Context, a *matrix.Dense[T], k int) ([]float64, *matrix.Dense[T], error) {
	values, rows, err := backend.Eigen(ctx, Raw(a), k)
	if err != nil {
		return nil, nil, err
	}
	vectors := FromRaw(rows).Transpose()
	slices.Reverse(values)
	for i := range vectors.Rows() {
		slices.Reverse(vectors.Row(i))
	}
	return values, vectors, nil
}

// Cholesky replaces a symmetric matrix, given by its upper triangle, with the
// upper triangular R of A = RᵀR. It reports whether A was positive definite.
func Cholesky[T matrix.Float](ctx context.Context, a *matrix.Dense[T]) (bool, error) {
	return backend.Cholesky(ctx, Raw(a))
}

// SolveCholesky replaces B with A⁻¹·B, given A's factor from [Cholesky].
func SolveCholesky[T matrix.Float](ctx context.Context, r, b *matrix.Dense[T]) error {
	if err := backend.Solve(ctx, true, Raw(r), Raw(b)); err != nil {
		return err
	}
	return backend.Solve(ctx, false, Raw(r), Raw(b))
}
