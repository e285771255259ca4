package pca

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/internal/moments"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/native/simd"
)

// stripWidth is how many columns of wide data are centred at a time.
const stripWidth = 256

// byRows reports whether the covariance route multiplies rows with rows, which for
// wide data gives the same eigenvalues from a smaller matrix.
func (p *problem[T]) byRows() bool {
	_, dense := p.x.(*matrix.Dense[T])
	return dense && p.rows < p.cols && p.total > 0x1p-1000
}

// rowCovariance is [problem.covariance] by A·Aᵀ = U·S²·Uᵀ and V = Aᵀ·U·S⁻¹.
func (p *problem[T]) rowCovariance(ctx context.Context) (*spectrum[T], bool, error) {
	if err := p.checkMemory(p.rows, p.rows); err != nil {
		return nil, false, err
	}
	sums := make([]*matrix.Dense[float64], min(parallel.Parts(ctx, p.cols, p.rows*p.rows/8), 1+p.cols/(2*p.rows)))
	for part := range sums {
		sums[part] = matrix.New[float64](p.rows, p.rows)
	}
	err := p.eachStrip(ctx, len(sums), func(part, _ int, strip native.Mat[float64]) error {
		if len(sums) == 1 {
			return native.Gram(ctx, false, strip, 1, sums[0].Raw())
		}
		native.Syrk(false, 1, strip, 1, sums[part].Raw())
		return ctx.Err()
	})
	if err != nil {
		return nil, false, err
	}
	for _, sum := range sums[1:] {
		simd.Axpy(sums[0].Raw().Data, 1, sum.Raw().Data)
	}
	native.Mirror(sums[0].Raw())
	roots, left, err := leadingRoots[T](ctx, sums[0], cmp.Or(p.Components, p.rows))
	if err != nil {
		return nil, false, err
	}
	s := &spectrum[T]{values: floats.ScaleTo(make([]float64, len(roots)), p.total, roots), solver: solver.Covariance}
	accurate := p.reaches(s.values, p.rows, p.reach())
	if !accurate && p.Solver == solver.Auto {
		return p.refinable(ctx, s, left, roots)
	}
	k, _ := p.keep(s.values)
	if s.vectors, err = p.rightVectors(ctx, linalg.Columns(left, 0, k), roots[:k]); err != nil || accurate {
		return s, accurate, err
	}
	_, err = linalg.QR(ctx, s.vectors)
	return s, false, err
}

// refinable completes a spectrum for [problem.refine], or returns nil if a direction is lost.
func (p *problem[T]) refinable(ctx context.Context, s *spectrum[T], left *matrix.Dense[float64], roots []float64) (_ *spectrum[T], _ bool, err error) {
	if len(roots) < p.rows || roots[p.rows-2] == 0 || 3*p.head(roots) < p.rows {
		return nil, false, nil
	}
	if s.vectors, err = p.rightVectors(ctx, left, roots); err != nil {
		return nil, false, err
	}
	err = straighten(ctx, linalg.Columns(s.vectors, 0, p.rows-1), p.head(roots))
	completeLast(s.vectors)
	return s, false, err
}

func (p *problem[T]) rightVectors(ctx context.Context, left *matrix.Dense[float64], roots []float64) (*matrix.Dense[T], error) {
	k := len(roots)
	right, err := matrix.Allocate[T](p.cols, k)
	if err := cmp.Or(err, linalg.ScaleColumns(ctx, left, moments.Reciprocals(roots))); err != nil {
		return nil, err
	}
	products := make([]native.Mat[float64], parallel.Parts(ctx, p.cols, p.rows*k))
	err = p.eachStrip(ctx, len(products), func(part, lo int, strip native.Mat[float64]) error {
		if products[part].Data == nil {
			products[part] = native.NewMat[float64](min(p.cols, stripWidth), k)
		}
		product := products[part].Slice(0, strip.Cols, 0, k)
		native.Gemm(true, false, 1, strip, left.Raw(), 0, product)
		native.Copy(right.Raw().Slice(lo, lo+strip.Cols, 0, k), product)
		return ctx.Err()
	})
	if k == p.rows {
		completeLast(right)
	}
	return right, err
}

// completeLast makes the last column of V a unit vector orthogonal to the others.
// Centring leaves n rows with only n-1 directions, so it can be any.
func completeLast[T matrix.Float](v *matrix.Dense[T]) {
	last, lengths := v.Cols()-1, make([]float64, v.Rows())
	for j := range lengths {
		lengths[j] = float64(simd.Dot(v.Row(j)[:last], v.Row(j)))
	}
	axis := floats.MinIdx(lengths) // the one that sticks out of their span most
	along, length := v.Row(axis)[:last], T(math.Sqrt(1-lengths[axis]))
	for j := range lengths {
		v.Set(j, last, -simd.Dot(along, v.Row(j))/length)
	}
	v.Set(axis, last, length)
}

// eachStrip visits the columns of the matrix to decompose, divided by total, in
// strips that start at column lo. Each of the parts has a run of them, in order.
func (p *problem[T]) eachStrip(ctx context.Context, parts int, visit func(part, lo int, strip native.Mat[float64]) error) error {
	x, mean, factors := p.x.(*matrix.Dense[T]).Raw(), p.stats.Means(), slices.Clone(p.factors)
	floats.Scale(1/p.total, factors)
	places := make([]int, stripWidth/4)
	for quad := range places {
		places[quad] = 4 * quad
	}
	return parallel.For(ctx, parts, func(_, part int) error {
		buffer := native.NewMat[float64](p.rows, simd.Padded[float64](min(p.cols, stripWidth))|8)
		for lo, end := parallel.Part(p.cols, parts, part); lo < end; lo += stripWidth {
			hi := min(end, lo+stripWidth)
			simd.Pack(buffer.Data, places, buffer.Stride, x.Data[lo:], x.Stride, p.rows, mean[lo:hi], factors[lo:hi])
			if err := visit(part, lo, buffer.Slice(0, p.rows, 0, hi-lo)); err != nil {
				return err
			}
		}
		return nil
	})
}
