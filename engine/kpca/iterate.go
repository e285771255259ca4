package kpca

import (
	"context"
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
)

// flat is the size of a centred kernel's entries, beside the largest before centring,
// under which centring after each product leaves too much rounding to converge.
const flat = 1e-3

// kernelOperator multiplies by a kernel matrix. MaxAbs is valid after a first product.
type kernelOperator[T matrix.Float] interface {
	lanczos.Symmetric[T]
	MaxAbs(context.Context) (float64, error)
}

// iterate is the Lanczos solver, on the fastest form of the kernel matrix.
func iterate[T matrix.Float](ctx context.Context, x matrix.Matrix[T], p settled) (e eigensystem[T], err error) {
	if p.Precomputed {
		return iterateUncentred(ctx, x, p)
	}
	factored, err := newFactoredKernel(ctx, x, p)
	if err != nil {
		return e, err
	}
	if factored != nil {
		defer factored.ReleaseScratch()
		return iterateUncentred[T](ctx, factored, p)
	}
	tiles := newTiledKernel(x, p)
	defer tiles.release()
	return iterateUncentred[T](ctx, tiles, p)
}

// iterateUncentred centres after each product.
func iterateUncentred[T matrix.Float](ctx context.Context, k kernelOperator[T], p settled) (e eigensystem[T], err error) {
	n, _ := k.Dims()
	// One product gives the means, and the typical size of an entry once centred.
	probes, products := matrix.New[T](n, vec.Padded[T](2)), matrix.New[T](n, vec.Padded[T](2))
	order := nprand.New(0).Perm(n)
	for i, row := range order {
		probes.Set(row, 0, 1/T(n))
		if i < n-n%2 {
			probes.Set(row, 1, T(1-i%2*2)/T(n))
		}
	}
	if err := k.Mul(ctx, products, probes); err != nil {
		return e, err
	}
	e.means = linalg.Vector[float64](products.Col(0))
	if e.largest, err = k.MaxAbs(ctx); err != nil {
		return e, err
	}
	typical := stat.StdDev(linalg.Vector[float64](products.Col(1)), nil) * math.Sqrt(float64(n))
	if tiles, ok := k.(*tiledKernel[T]); ok && typical < flat*e.largest {
		if err := tiles.doubleCenter(ctx, e.means); err != nil {
			return e, err
		}
	}
	pairs, err := lanczos.Eigen(ctx, centered[T]{k}, p.Components, lanczos.Config{Seed: p.Seed})
	if err == nil {
		e.values, e.vectors = pairs.Values, pairs.Vectors
	}
	return e, err
}

// centered is H·K·H, where H removes the mean.
type centered[T matrix.Float] struct{ lanczos.Symmetric[T] }

func (c centered[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	level := matrix.New[T](b.Dims())
	if err := subtract(ctx, level, b, linalg.ColumnMeans(b)); err != nil {
		return err
	}
	if err := c.Symmetric.Mul(ctx, dst, level); err != nil {
		return err
	}
	return subtract(ctx, dst, dst, linalg.ColumnMeans(dst))
}
