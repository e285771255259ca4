package backend

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/blas"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// product is C = alpha·op(A)·op(B) + beta·C.
type product[T Float] struct {
	transA, transB bool
	alpha, beta    T
	a, b, c        Mat[T]
	depth          int
}

// Gemm sets C = alpha·op(A)·op(B) + beta·C on the calling goroutine, where op
// transposes if asked.
func Gemm[T Float](transA, transB bool, alpha T, a, b Mat[T], beta T, c Mat[T]) {
	_ = serialProduct(context.Background(), transA, transB, alpha, a, b, beta, c) // fails only when its context ends
}

// serialProduct is [Gemm] that gives up its wait for OpenBLAS when ctx ends.
func serialProduct[T Float](ctx context.Context, transA, transB bool, alpha T, a, b Mat[T], beta T, c Mat[T]) error {
	p := product[T]{transA, transB, alpha, beta, a, b, c, productDepth(transA, transB, a, b, c)}
	switch {
	case c.Rows == 0 || c.Cols == 0 || p.depth == 0:
		c.scaleBy(beta)
		return ctx.Err()
	case p.depth > longestSum[T]():
		return sumByHalves(0, p.depth, beta, c, func(lo, hi int, beta T, sum Mat[T]) error {
			return serialProduct(ctx, transA, transB, alpha, a.part(transA, 0, c.Rows, lo, hi), b.part(transB, lo, hi, 0, c.Cols), beta, sum)
		})
	}
	switch p.route() {
	case byDots:
		p.byDots()
	case byRowSums:
		p.byRowSums()
	case flipped:
		return p.flipped(ctx)
	case byTiles:
		p.byTiles()
	case byLibrary:
		return p.byLibrary(ctx)
	}
	return ctx.Err()
}

// productDepth returns the inner dimension of op(A)·op(B), which must fit C.
func productDepth[T Float](transA, transB bool, a, b, c Mat[T]) int {
	rows, depth := a.dims(transA)
	inner, cols := b.dims(transB)
	if depth != inner || rows != c.Rows || cols != c.Cols {
		panic(fmt.Sprintf("backend: product of %d×%d and %d×%d into %d×%d", rows, depth, inner, cols, c.Rows, c.Cols))
	}
	return depth
}

// scaledVector returns beta·C, for a C that is one row or one contiguous column.
func (p *product[T]) scaledVector() []T {
	n := p.c.Rows * p.c.Cols
	Mat[T]{1, n, n, p.c.Data}.scaleBy(p.beta)
	return p.c.Data[:n]
}

func (p *product[T]) byDots() {
	y := p.scaledVector()
	for i := range y {
		y[i] += p.alpha * vec.Dot(p.a.Row(i), p.b.Data)
	}
}

func (p *product[T]) byRowSums() {
	weights, rows := p.a.Data[:p.depth], p.b
	if p.transA {
		weights, rows = p.b.Data[:p.depth], p.a
	}
	if p.alpha != 1 {
		scaled, loan := borrow[T](p.depth)
		defer scratchPool.Put(loan)
		vec.Scale(scaled, p.alpha, weights)
		weights = scaled
	}
	simd.AddRows(p.scaledVector(), weights, nil, rows.from(0, 0))
}

func (p *product[T]) flipped(ctx context.Context) error {
	const strip = 768
	data, loan := borrow[T](strip * p.c.Rows)
	defer scratchPool.Put(loan)
	for lo := 0; lo < p.c.Cols; lo += strip {
		hi := min(p.c.Cols, lo+strip)
		transposed := Mat[T]{hi - lo, p.c.Rows, p.c.Rows, data}
		if err := serialProduct(ctx, false, true, p.alpha, p.b.Slice(lo, hi, 0, p.depth), p.a, 0, transposed); err != nil {
			return err
		}
		Transpose(p.c.Slice(0, p.c.Rows, lo, hi), transposed)
	}
	return nil
}

func (p *product[T]) byLibrary(ctx context.Context) error {
	a, b, c, transA, transB := p.a, p.b, p.c, transpose(p.transA), transpose(p.transB)
	place, err := admit(ctx, c.Rows*c.Cols*p.depth)
	if err != nil {
		return err
	}
	defer place.leave()
	if vec.Single[T]() {
		library.Sgemm(transA, transB, c.Rows, c.Cols, p.depth, float32(p.alpha), f32(a), a.Stride, f32(b), b.Stride, float32(p.beta), f32(c), c.Stride)
	} else {
		library.Dgemm(transA, transB, c.Rows, c.Cols, p.depth, float64(p.alpha), f64(a), a.Stride, f64(b), b.Stride, float64(p.beta), f64(c), c.Stride)
	}
	return nil
}

// syrk sets the upper triangle of C to A·Aᵀ + beta·C, or with trans to Aᵀ·A + beta·C,
// on the calling goroutine. The lower triangle is undefined after it.
func syrk[T Float](ctx context.Context, trans bool, a Mat[T], beta T, c Mat[T]) error {
	const strip = 48
	n, depth := c.Rows, productDepth(trans, !trans, a, a, c)
	switch {
	case depth > longestSum[T]():
		return sumByHalves(0, depth, beta, c, func(lo, hi int, beta T, sum Mat[T]) error {
			return syrk(ctx, trans, a.part(trans, 0, n, lo, hi), beta, sum)
		})
	case depth > 0 && (UsesLibrary[T](trans, n, n) || n < 256 && UsesLibrary[T](true, n, 4*n)): // strips waste much of a small triangle
		return syrkByLibrary(ctx, trans, a, beta, c)
	}
	for lo := 0; lo < n; lo += strip {
		hi := min(n, lo+strip)
		err := serialProduct(ctx, trans, !trans, 1, a.part(trans, 0, hi, 0, depth), a.part(trans, lo, hi, 0, depth), beta, c.Slice(0, hi, lo, hi))
		if err != nil {
			return err
		}
	}
	return nil
}

func syrkByLibrary[T Float](ctx context.Context, trans bool, a Mat[T], beta T, c Mat[T]) error {
	n, depth := a.dims(trans)
	place, err := admit(ctx, n*n*depth/2)
	if err != nil {
		return err
	}
	defer place.leave()
	if vec.Single[T]() {
		library.Ssyrk(blas.Upper, transpose(trans), n, depth, 1, f32(a), a.Stride, float32(beta), f32(c), c.Stride)
	} else {
		library.Dsyrk(blas.Upper, transpose(trans), n, depth, 1, f64(a), a.Stride, float64(beta), f64(c), c.Stride)
	}
	return nil
}

// LibraryProduct sets C = A·B + beta·C by OpenBLAS, for a caller that has asked [UsesLibrary]
// once and wants all its tiles rounded alike.
func LibraryProduct[T Float](a, b Mat[T], beta T, c Mat[T]) {
	p := product[T]{alpha: 1, beta: beta, a: a, b: b, c: c, depth: productDepth(false, false, a, b, c)}
	_ = p.byLibrary(context.Background()) // fails only when its context ends
}

func transpose(transposed bool) blas.Transpose {
	if transposed {
		return blas.Trans
	}
	return blas.NoTrans
}

func f32[T Float](m Mat[T]) []float32 { return simd.As[float32](m.Data) }
func f64[T Float](m Mat[T]) []float64 { return simd.As[float64](m.Data) }
