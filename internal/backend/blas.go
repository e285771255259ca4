package backend

import (
	"fmt"
	"slices"
	"sync"

	"gonum.org/v1/gonum/blas"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Gemm sets C = alpha·op(A)·op(B) + beta·C on the calling goroutine, where op
// transposes if asked.
func Gemm[T Float](transA, transB bool, alpha T, a, b Mat[T], beta T, c Mat[T]) {
	switch depth := productDepth(transA, transB, a, b, c); {
	case c.Rows == 0 || c.Cols == 0:
	case depth == 0:
		c.scaleBy(beta)
	case depth > longestSum[T]():
		sumByHalves(0, depth, beta, c, func(lo, hi int, beta T, sum Mat[T]) {
			Gemm(transA, transB, alpha, a.part(transA, 0, c.Rows, lo, hi), b.part(transB, lo, hi, 0, c.Cols), beta, sum)
		})
	case c.Cols == 1 && c.Stride == 1 && (transB || b.Stride == 1) && a.Cols >= 2*simd.PanelWidth[T]():
		gemv(transA, alpha, a, b.Data[:depth], beta, c.Data[:c.Rows])
	case c.Rows == 1 && !transA && !transB && alpha == 1:
		c.scaleBy(beta)
		simd.AddRows(c.Row(0), a.Row(0), nil, b.from(0, 0))
	case c.Rows <= fewRows && c.Cols > 8*fewRows && !transA && transB && beta == 0:
		flippedGemm(alpha, a, b, c)
	case !transA && c.Cols > simd.Lanes[T]() && !readsInPlace[T](transB, c.Cols) && preferPacked[T](depth, c.Cols):
		packedGemm(transB, alpha, a, b, beta, c)
	case !preferLibrary[T](transA, c.Cols):
		panelGemm(transA, transB, alpha, a, b, beta, c)
	default:
		defer enter()()
		ta, tb := transpose(transA), transpose(transB)
		if vec.Single[T]() {
			library.Sgemm(ta, tb, c.Rows, c.Cols, depth, float32(alpha), f32(a), a.Stride, f32(b), b.Stride, float32(beta), f32(c), c.Stride)
		} else {
			library.Dgemm(ta, tb, c.Rows, c.Cols, depth, float64(alpha), f64(a), a.Stride, f64(b), b.Stride, float64(beta), f64(c), c.Stride)
		}
	}
}

// gemv is Gemm for one column, which reads each row of A once and packs nothing.
func gemv[T Float](transA bool, alpha T, a Mat[T], x []T, beta T, y []T) {
	Mat[T]{1, len(y), len(y), y}.scaleBy(beta)
	if transA {
		scaled, loan := borrow[T](len(x))
		defer scratchPool.Put(loan)
		vec.Scale(scaled, alpha, x)
		simd.AddRows(y, scaled, nil, a.from(0, 0))
		return
	}
	for i := range a.Rows {
		y[i] += alpha * vec.Dot(a.Row(i), x)
	}
}

// fewRows is how many rows of A do not repay packing a transposed B.
const fewRows = 16

// flippedGemm sets C = alpha·A·Bᵀ by way of B·Aᵀ, which reads B in place.
func flippedGemm[T Float](alpha T, a, b, c Mat[T]) {
	const strip = 768
	data, loan := borrow[T](strip * c.Rows)
	defer scratchPool.Put(loan)
	for lo := 0; lo < c.Cols; lo += strip {
		hi := min(c.Cols, lo+strip)
		flipped := Mat[T]{hi - lo, c.Rows, c.Rows, data}
		Gemm(false, true, alpha, b.Slice(lo, hi, 0, b.Cols), a, 0, flipped)
		Transpose(c.Slice(0, c.Rows, lo, hi), flipped)
	}
}

// preferLibrary reports whether the BLAS library beats the panel kernel on a
// product of the given width. OpenBLAS packs both operands, which a narrow
// product does not repay; gonum's BLAS never wins.
func preferLibrary[T Float](transA bool, width int) bool {
	panel := simd.PanelWidth[T]()
	narrow := width <= 2*panel && width%simd.Lanes[T]() == 0 || !transA && width <= 4*panel
	return Name == "openblas" && !(narrow && simd.Kernels() == "avx2")
}

// WideVectors reports whether the BLAS library has AVX-512 kernels, which package
// simd matches only on products that wait on memory.
var WideVectors = sync.OnceValue(func() bool {
	return slices.Contains([]string{"SkylakeX", "Cooperlake", "SapphireRapids"}, Core())
})

// preferPacked reports whether simd.Packed is the best kernel for a right operand of this shape.
func preferPacked[T Float](depth, width int) bool {
	limit := 512
	if WideVectors() {
		limit = 4 * simd.PanelWidth[T]()
	}
	return simd.Kernels() == "avx2" && (min(depth, width) <= limit || Name != "openblas")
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

// Syrk sets the upper triangle of C to alpha·A·Aᵀ + beta·C, or with trans to
// alpha·Aᵀ·A + beta·C, on the calling goroutine. The lower triangle is undefined after it.
func Syrk[T Float](trans bool, alpha T, a Mat[T], beta T, c Mat[T]) {
	n, depth := c.Rows, productDepth(trans, !trans, a, a, c)
	if depth > longestSum[T]() {
		sumByHalves(0, depth, beta, c, func(lo, hi int, beta T, sum Mat[T]) {
			Syrk(trans, alpha, a.part(trans, 0, n, lo, hi), beta, sum)
		})
		return
	}
	if depth == 0 || n == 0 || !preferLibrary[T](true, n) || !trans && n >= 256 && preferPacked[T](n, n) {
		const strip = 48
		for lo := 0; lo < n; lo += strip {
			hi := min(n, lo+strip)
			Gemm(trans, !trans, alpha, a.part(trans, 0, hi, 0, depth), a.part(trans, lo, hi, 0, depth), beta, c.Slice(0, hi, lo, hi))
		}
		return
	}
	defer enter()()
	if vec.Single[T]() {
		library.Ssyrk(blas.Upper, transpose(trans), n, depth, float32(alpha), f32(a), a.Stride, float32(beta), f32(c), c.Stride)
	} else {
		library.Dsyrk(blas.Upper, transpose(trans), n, depth, float64(alpha), f64(a), a.Stride, float64(beta), f64(c), c.Stride)
	}
}

// Trsm replaces B with R⁻¹·B, or with trans R⁻ᵀ·B, for an upper triangular R.
func Trsm[T Float](trans bool, r, b Mat[T]) {
	if b.Rows == 0 || b.Cols == 0 {
		return
	}
	defer enter()()
	if vec.Single[T]() {
		library.Strsm(blas.Left, blas.Upper, transpose(trans), blas.NonUnit, b.Rows, b.Cols, 1, f32(r), r.Stride, f32(b), b.Stride)
	} else {
		library.Dtrsm(blas.Left, blas.Upper, transpose(trans), blas.NonUnit, b.Rows, b.Cols, 1, f64(r), r.Stride, f64(b), b.Stride)
	}
}

func transpose(transposed bool) blas.Transpose {
	if transposed {
		return blas.Trans
	}
	return blas.NoTrans
}

func f32[T Float](m Mat[T]) []float32 { return simd.As[float32](m.Data) }
func f64[T Float](m Mat[T]) []float64 { return simd.As[float64](m.Data) }
