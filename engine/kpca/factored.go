package kpca

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// factoredKernel is the linear or cosine kernel of wide sparse rows as the product
// X·Xᵀ, which costs their entries and not n².
type factoredKernel[T matrix.Float] struct {
	gram.Product[T]
	unscale T
	largest float64
}

// newFactoredKernel returns nil if the kernel has no such form, or is too near a
// constant to be centred after each product.
func newFactoredKernel[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (*factoredKernel[T], error) {
	rows, cols := x.Dims()
	csr, ok := x.(*sparse.CSR[T])
	if !ok || rows >= cols || p.Kernel.Kind != pairwise.Linear && p.Kernel.Kind != pairwise.CosineSimilarity {
		return nil, nil
	}
	if p.Kernel.Kind == pairwise.CosineSimilarity {
		normalizer, err := scale.NewNormalizer[T](cols, scale.L2)
		if err != nil {
			return nil, err
		}
		if csr, err = normalizer.TransformSparse(ctx, csr); err != nil {
			return nil, err
		}
	}
	k, sum, trace := &factoredKernel[T]{}, make([]float64, cols), 0.0
	for i := range rows {
		indices, values := csr.Row(i)
		squares := float64(vec.Dot(values, values))
		k.largest, trace = max(k.largest, squares), trace+squares
		for e, j := range indices {
			sum[j] += float64(values[e])
		}
	}
	if !(vec.Dot(sum, sum)/float64(rows) < 0.9*trace) {
		return nil, nil
	}
	a := &gram.Operand[T]{A: csr, Rows: csr, Sparse: true, Entries: csr.NNZ(), Wide: true, Scale: gram.ScaleFor[T](math.Sqrt(trace))}
	product, err := gram.New[T](ctx, a)
	k.Product, k.unscale = product, T(1/a.Scale/a.Scale)
	return k, err
}

func (k *factoredKernel[T]) MaxAbs(context.Context) (float64, error) { return k.largest, nil }

func (k *factoredKernel[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	err := k.Product.Mul(ctx, dst, b)
	for i := range dst.Rows() {
		vec.Scale(dst.Row(i), k.unscale, dst.Row(i))
	}
	return err
}
