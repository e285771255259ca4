package backend

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	gonumlapack "gonum.org/v1/gonum/lapack/gonum"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// FactorSVD finds A = U·diag(s)·Vᵀ by divide and conquer, with s descending. U and V have min(rows, cols)
// columns, or are square, or are empty if they are not wanted. A must be finite, and is destroyed.
func FactorSVD[T Float](ctx context.Context, a, u Mat[T], s []T, vt Mat[T]) error {
	ut := NewMat[T](u.Cols, u.Rows)
	left, right := ut, vt
	if a.Rows > a.Cols {
		a, left, right = Transposed(a), vt, ut
	}
	vt.scaleBy(0)
	unit := normalize(a, false)
	values, err := wideSVD(ctx, a, left, right)
	if err != nil {
		return err
	}
	vec.Scale(values, unit, values)
	vec.Convert(s, values)
	if u.Rows > 0 {
		Transpose(u, ut)
	}
	return nil
}

// Transposed returns a transposed copy.
func Transposed[T Float](a Mat[T]) Mat[T] {
	t := NewMat[T](a.Cols, a.Rows)
	Transpose(t, a)
	return t
}

// wideSVD is FactorSVD for an A that is no taller than wide. It puts the vectors in the rows of ut and vt, which hold zeros.
func wideSVD[T Float](ctx context.Context, a, ut, vt Mat[T]) (values []float64, err error) {
	n := a.Rows
	var corner Mat[T]
	if vt.Rows > 0 {
		corner = vt.Slice(0, n, 0, n)
	}
	right := Reflectors[T]{a, make([]T, n)}
	if 2*a.Cols >= 3*n+2 { // then it is cheaper to reduce the L of A = L·Q
		if err := FactorLQ(ctx, a, right.Tau); err != nil {
			return nil, err
		}
		values, err = wideSVD(ctx, lowerTriangle(a), ut, corner)
	} else {
		values, err = bidiagonalSVD(ctx, right, ut, corner)
	}
	if err != nil || vt.Rows == 0 {
		return values, err
	}
	for i := n; i < vt.Rows; i++ {
		vt.Row(i)[i] = 1
	}
	return values, right.Apply(ctx, false, vt)
}

// lowerTriangle returns a copy of what lies on and below the diagonal, with min(rows, cols) columns.
func lowerTriangle[T Float](a Mat[T]) Mat[T] {
	l := NewMat[T](a.Rows, min(a.Rows, a.Cols))
	for i := range a.Rows {
		copy(l.Row(i), a.Row(i)[:min(i+1, l.Cols)])
	}
	return l
}

// bidiagonalSVD is wideSVD of right.V, except that it leaves the right reflectors for the caller to apply to vt.
func bidiagonalSVD[T Float](ctx context.Context, right Reflectors[T], ut, vt Mat[T]) ([]float64, error) {
	n := right.V.Rows
	d, e, left := make([]float64, n), make([]float64, n), Reflectors[T]{NewMat[T](n-1, n-1), make([]T, n-1)}
	if err := withTeam(ctx, n, func(workers *team) error { return bidiagonalize(ctx, workers, right, left, d, e) }); err != nil {
		return nil, err
	}
	if ut.Rows == 0 && vt.Rows == 0 {
		if !(gonumlapack.Implementation{}).Dbdsqr(blas.Upper, n, 0, 0, 0, d, e, nil, 1, nil, 1, nil, 1, make([]float64, 4*n)) {
			return nil, ErrNoConvergence
		}
		return d, nil
	}
	// The matrix is lower bidiagonal, so its left vectors are the right ones of the upper.
	orNew := func(result Mat[T]) Mat[T] { // a result is scratch space until it is written
		if result.Rows == 0 {
			return NewMat[T](n, n)
		}
		return result
	}
	p := &divideAndConquer[T]{d, e, NewMat[T](n, n), NewMat[T](n, n), orNew(ut), orNew(vt)}
	if err := p.singular(ctx, 0, n); err != nil {
		return nil, err
	}
	order := ascending(d)
	slices.Reverse(order)
	values := make([]float64, n)
	for to, from := range order {
		values[to] = d[from]
		if ut.Rows > 0 {
			copy(ut.Row(to), p.right.Row(from))
		}
		if vt.Rows > 0 {
			copy(vt.Row(to), p.left.Row(from))
		}
	}
	if ut.Rows == 0 || n == 1 {
		return values, nil
	}
	return values, left.Apply(ctx, false, ut.Slice(0, n, 1, n))
}

// bidiagonalize reduces right.V, which is no taller than wide and has entries below about 1, to a lower
// bidiagonal matrix. It leaves the right reflectors in place. The left ones act from row 1 on.
//
// It is LAPACK's blocked reduction, except that a step reads the matrix once and not twice: a row's product with
// the right reflector gives its entry of the left one, by which the row is summed while it is still in cache
// (Howell et al., "Cache efficient bidiagonalization using BLAS 2.5 operators", 2008).
func bidiagonalize[T Float](ctx context.Context, workers *team, right, left Reflectors[T], d, e []float64) error {
	const rowsInCache = 4
	a := right.V
	n, cols := a.Rows, a.Cols
	delayed := 8 * min(4, 1+n/128)
	// The true matrix is A less the sum over t < pending of (row t of xs)ᵀ·(row t of ys).
	xs, ys, pending := NewMat[T](delayed, n), NewMat[T](delayed, cols), 0
	weights, sums := make([]T, delayed), NewMat[T](workers.size, cols)
	subtractPending := func(y []T, from Mat[T], weight func(t int) T) {
		for t := range pending {
			weights[t] = -weight(t)
		}
		addRows(y, weights[:pending], from.Slice(0, pending, from.Cols-len(y), from.Cols))
	}
	for k := range n {
		if err := ctx.Err(); err != nil {
			return err
		}
		if parts := workers.parts(n - k); pending == delayed {
			workers.step(parts, func(part int) {
				lo, hi := parallel.Part(n-k, parts, part)
				Gemm(true, false, -1, xs.Slice(0, delayed, k+lo, k+hi), ys.Slice(0, delayed, k, cols), 1, a.Slice(k+lo, k+hi, k, cols))
			})
			pending = 0
		}
		row := a.Row(k)[k:]
		subtractPending(row, ys, func(t int) T { return xs.Row(t)[k] })
		beta, tau := makeReflector(row, negligible[T]())
		d[k], right.Tau[k], row[0] = float64(beta), tau, 1
		if k == n-1 {
			break
		}

		// x = tau·A·v, and u is the first column of A - x·vᵀ.
		v, x, u, below := ys.Row(pending)[k:], xs.Row(pending)[k+1:], xs.Row(pending + 1)[k+1:], a.Slice(k+1, n, k, cols)
		copy(v, row)
		clear(x)
		clear(u)
		subtractPending(x, xs, func(t int) T { return vec.Dot(v, ys.Row(t)[k:]) })
		subtractPending(u, xs, func(t int) T { return ys.Row(t)[k] })
		y, parts := ys.Row(pending + 1)[k:], workers.parts(below.Rows)
		workers.step(parts, func(part int) {
			sum, products := sums.Row(part)[k:], [rowsInCache]T{}
			clear(sum)
			start, end := parallel.Part(below.Rows, parts, part)
			for step, steps := 0, (end-start+rowsInCache-1)/rowsInCache; step < steps; step++ {
				lo := start + rowsInCache*inOrder(k%2 == 0, step, steps) // to and fro, to begin with the rows still in cache
				hi := min(end, lo+rowsInCache)
				simd.Along(simd.Product, products[:hi-lo], below.Data[lo*below.Stride:], below.Stride, v, 0, len(v))
				for i := lo; i < hi; i++ {
					x[i] = tau * (x[i] + products[i-lo])
					u[i] += below.Data[i*below.Stride] - x[i]
				}
				first := max(lo, 1)
				addRows(sum, u[first:hi], below.Slice(first, hi, 0, below.Cols))
			}
		})
		pending++

		// u becomes the left reflector, and y = tau·Aᵀ·u.
		first := u[0]
		beta, left.Tau[k] = makeReflector(u, negligible[T]())
		e[k], u[0] = float64(beta), 1
		copy(left.V.Row(k)[k:], u)
		copy(y, below.Row(0))
		for part := 0; part < parts && left.Tau[k] != 0; part++ {
			vec.Axpy(y, 1/(first-beta), sums.Row(part)[k:])
		}
		subtractPending(y, ys, func(t int) T { return vec.Dot(u, xs.Row(t)[k+1:]) })
		vec.Scale(y, left.Tau[k], y)
		pending++
	}
	return nil
}
