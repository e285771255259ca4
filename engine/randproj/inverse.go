package randproj

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Inverse multiplies by the pseudo-inverse of R: it returns the shortest rows that
// project to z. Its first call factors a matrix whose side is the lesser of k
// and d. A large sparse R stays sparse.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, z, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	return named(m.inverse(ctx, dst, z))
}

// inverse is Z·(RRᵀ)⁺·R, or Z·R·(RᵀR)⁺ if that is the smaller Gram matrix.
func (m *Model[T]) inverse(ctx context.Context, dst, z *matrix.Dense[T]) error {
	if err := check.Into(dst, z, check.Backward(m.Dims)); err != nil {
		return err
	}
	in, out := m.Dims()
	if side := min(in, out); m.dense != nil || denseIsFaster(m.sparse, side*side) {
		back, err := cached(&m.pseudoInverse, func() (*linear.Map[T], error) { return m.findPseudoInverse(ctx) })
		if err != nil {
			return err
		}
		return back.InverseInto(ctx, dst, z)
	}
	if out <= in {
		divided, err := m.divide(ctx, z)
		if err != nil {
			return err
		}
		return denseProduct(ctx, dst, divided, m.sparse)
	}
	if err := denseProduct(ctx, dst, z, m.sparse); err != nil {
		return err
	}
	divided, err := m.divide(ctx, dst)
	if err != nil {
		return err
	}
	return linalg.Copy(ctx, dst, divided)
}

// findPseudoInverse returns the map whose weights are R⁺.
func (m *Model[T]) findPseudoInverse(ctx context.Context) (*linear.Map[T], error) {
	forward, err := m.asDense(ctx)
	if err != nil {
		return nil, err
	}
	if in, out := m.Dims(); out <= in {
		weights, err := m.divide(ctx, forward.Weights())
		return linear.New(weights, nil, nil), err
	}
	transposed, err := m.divide(ctx, forward.Components())
	if err != nil {
		return nil, err
	}
	return linear.New(transposed.Transpose(), nil, nil), nil
}

// divide returns rows times the pseudo-inverse of the smaller Gram matrix.
func (m *Model[T]) divide(ctx context.Context, rows *matrix.Dense[T]) (*matrix.Dense[T], error) {
	inverse, err := cached(&m.inverseGram, func() (*linear.Map[T], error) {
		root, err := m.findInverseRoot(ctx)
		if err != nil {
			return nil, err
		}
		square := matrix.New[float64](root.Dims())
		err = backend.Gram(ctx, false, linalg.Raw(root), 0, linalg.Raw(square))
		return linear.New(linalg.As[T](square), nil, nil), err
	})
	if err != nil {
		return nil, err
	}
	return inverse.Transform(ctx, rows)
}

// findInverseRoot returns F such that F·Fᵀ is the pseudo-inverse of the smaller Gram matrix.
func (m *Model[T]) findInverseRoot(ctx context.Context) (*matrix.Dense[float64], error) {
	gram, err := m.gram(ctx)
	if err != nil {
		return nil, err
	}
	factor, err := linalg.FactorGram(ctx, gram.Clone())
	if err != nil {
		return nil, err
	}
	if factor != nil && factor.Growth < 1e10 {
		return factor.Inverse, nil
	}
	// A thin sparse matrix may well have empty or repeated rows.
	values, vectors, err := linalg.Eigh(ctx, gram, gram.Rows())
	if err != nil {
		return nil, err
	}
	noise := 4 * float64(len(values)) * linalg.Epsilon[float64]() * values[0]
	for i, v := range values {
		if values[i] = 0; v > noise {
			values[i] = 1 / math.Sqrt(v)
		}
	}
	if err := linalg.ScaleColumns(ctx, vectors, values); err != nil {
		return nil, err
	}
	return vectors, nil
}

// gram returns the smaller of RRᵀ and RᵀR.
func (m *Model[T]) gram(ctx context.Context) (*matrix.Dense[float64], error) {
	in, out := m.Dims()
	gram, err := matrix.Allocate[float64](min(in, out), min(in, out))
	if err != nil {
		return nil, err
	}
	if m.dense != nil {
		return gram, backend.Gram(ctx, out <= in, linalg.Raw(linalg.As[float64](m.dense.Weights())), 0, linalg.Raw(gram))
	}
	r, err := m.transposed(ctx)
	if err != nil {
		return nil, err
	}
	left, right := sparse.Convert[float64](r), sparse.Convert[float64](m.sparse)
	if out > in {
		left, right = right, left
	}
	return gram, parallel.Each(ctx, left.Rows(), rowCost(left, right), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			indices, values := left.Row(i)
			addProduct(gram.Row(i), indices, values, right)
		}
	})
}
