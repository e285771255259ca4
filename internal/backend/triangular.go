package backend

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Triangular is one triangle of a square matrix, or its transpose. The other triangle is never read.
type Triangular[T Float] struct {
	A     Mat[T]
	Upper bool // which triangle of A, before it is transposed
	Trans bool
	Unit  bool // the diagonal is taken to be ones
}

const (
	substitutedUpTo = 12  // the order up to which rows are combined one at a time, without a product
	stripWidth      = 192 // rows or columns in a task, which repay packing the other operand again
	fewVectors      = 3   // right-hand sides that are taken one at a time
)

// Solve replaces B with T⁻¹·B, or with right B·T⁻¹, on the context's threads.
func (t Triangular[T]) Solve(ctx context.Context, right bool, b Mat[T]) error {
	return t.inStrips(ctx, true, right, b)
}

// Multiply replaces B with T·B, or with right B·T, on the context's threads.
func (t Triangular[T]) Multiply(ctx context.Context, right bool, b Mat[T]) error {
	return t.inStrips(ctx, false, right, b)
}

func (t Triangular[T]) inStrips(ctx context.Context, inverse, right bool, b Mat[T]) error {
	n, count := b.dims(right)
	t.Trans = t.Trans != right // B·T is (Tᵀ·Bᵀ)ᵀ
	return parallel.Ranges(ctx, count, stripSize(ctx, count, n*n/2), func(_, lo, hi int) error {
		strip, asRows := b.part(right, 0, n, lo, hi), hi-lo <= fewVectors
		own := strip
		if asRows != right {
			scratch, loan := borrowMat[T](strip.Cols, strip.Rows)
			defer scratchPool.Put(loan)
			own = scratch
			Transpose(own, strip)
			defer Transpose(strip, own)
		}
		if !asRows {
			return t.apply(ctx, inverse, own)
		}
		for i := range own.Rows {
			t.ApplyToVector(inverse, own.Row(i))
		}
		return nil
	})
}

// stripSize cuts n rows or columns, of workEach multiply-adds, into equal strips for the workers.
func stripSize(ctx context.Context, n, workEach int) int {
	if n*workEach < smallProduct {
		return n
	}
	workers := parallel.Workers(ctx)
	strips := (n + workers*stripWidth - 1) / (workers * stripWidth) * workers
	return wholeTiles(n, strips)
}

// apply replaces B with T·B or T⁻¹·B on the calling goroutine. It halves T, so that products do most of the work.
func (t Triangular[T]) apply(ctx context.Context, inverse bool, b Mat[T]) error {
	n := t.A.Rows
	if n <= substitutedUpTo {
		t.substitute(inverse, b)
		return nil
	}
	half := (n/2 + substitutedUpTo - 1) / substitutedUpTo * substitutedUpTo
	// Rows from of B contribute to rows to, and not the other way round.
	from, to := [2]int{0, half}, [2]int{half, n}
	if t.Upper != t.Trans {
		from, to = to, from
	}
	rows := func(r [2]int) Mat[T] { return b.Slice(r[0], r[1], 0, b.Cols) }
	diagonal := func(r [2]int) error {
		return Triangular[T]{t.A.Slice(r[0], r[1], r[0], r[1]), t.Upper, t.Trans, t.Unit}.apply(ctx, inverse, rows(r))
	}
	first, second, sign := to, from, T(1)
	if inverse {
		first, second, sign = from, to, -1
	}
	if err := diagonal(first); err != nil {
		return err
	}
	if err := serialProduct(ctx, t.Trans, false, sign, t.A.part(t.Trans, to[0], to[1], from[0], from[1]), rows(from), 1, rows(to)); err != nil {
		return err
	}
	return diagonal(second)
}

func (t Triangular[T]) substitute(inverse bool, b Mat[T]) {
	n, lower := t.A.Rows, t.Upper == t.Trans
	down, across := t.A.Stride, 1
	if t.Trans {
		down, across = across, down
	}
	var weights [substitutedUpTo]T
	for step := range n {
		i := inOrder(lower == inverse, step, n)
		row, lo, hi := b.Row(i), i+1, n
		if lower {
			lo, hi = 0, i
		}
		for j := lo; j < hi; j++ {
			if weights[j] = t.A.Data[i*down+j*across]; inverse {
				weights[j] = -weights[j]
			}
		}
		if !t.Unit && !inverse {
			vec.Scale(row, t.A.Row(i)[i], row)
		}
		addRows(row, weights[lo:hi], b.Slice(lo, hi, 0, b.Cols))
		if !t.Unit && inverse {
			vec.Scale(row, 1/t.A.Row(i)[i], row)
		}
	}
}

// ApplyToVector replaces x with T·x, or with inverse T⁻¹·x.
func (t Triangular[T]) ApplyToVector(inverse bool, x []T) {
	n, lower := t.A.Rows, t.Upper == t.Trans
	for step := range n {
		i := inOrder(lower == inverse, step, n)
		row, diagonal := t.A.Row(i), T(1)
		if !t.Unit {
			diagonal = row[i]
		}
		entries, others := row[:i], x[:i]
		if t.Upper {
			entries, others = row[i+1:], x[i+1:n]
		}
		switch {
		case inverse && t.Trans:
			x[i] /= diagonal
			vec.Axpy(others, -x[i], entries)
		case inverse:
			x[i] = (x[i] - vec.Dot(entries, others)) / diagonal
		case t.Trans:
			vec.Axpy(others, x[i], entries)
			x[i] *= diagonal
		default:
			x[i] = x[i]*diagonal + vec.Dot(entries, others)
		}
	}
}

// UpdateTriangle sets one triangle of C to that of alpha·A·Bᵀ + beta·C, or with trans of
// alpha·Aᵀ·B + beta·C, on the context's threads. It does not touch the other triangle.
func UpdateTriangle[T Float](ctx context.Context, upper, trans bool, alpha T, a, b Mat[T], beta T, c Mat[T]) error {
	n, depth := a.dims(trans)
	width := stripWidth / 2
	if n < 4*width {
		width /= 2
	}
	strips := (n + width - 1) / width
	product := serialProduct[T]
	if n*n*depth < smallProduct {
		ctx = parallel.WithSplit(ctx, 1)
	} else if strips < 2*parallel.Workers(ctx) {
		product = Multiply[T]
	}
	return parallel.For(ctx, strips, func(_, task int) error {
		lo := width * (strips - 1 - task) // the longest strip first
		hi := min(n, lo+width)
		aOwn, bOwn := a.part(trans, lo, hi, 0, depth), b.part(trans, lo, hi, 0, depth)
		tile, loan := borrowMat[T](hi-lo, hi-lo)
		defer scratchPool.Put(loan)
		if err := product(ctx, trans, !trans, alpha, aOwn, bOwn, 0, tile); err != nil {
			return err
		}
		for i := range tile.Rows {
			j0, j1 := 0, i+1
			if upper {
				j0, j1 = i, tile.Cols
			}
			row := c.Slice(lo+i, lo+i+1, lo+j0, lo+j1)
			row.scaleBy(beta)
			vec.Axpy(row.Data, 1, tile.Row(i)[j0:j1])
		}
		if upper {
			return product(ctx, trans, !trans, alpha, a.part(trans, 0, lo, 0, depth), bOwn, beta, c.Slice(0, lo, lo, hi))
		}
		return product(ctx, trans, !trans, alpha, aOwn, b.part(trans, 0, lo, 0, depth), beta, c.Slice(lo, hi, 0, lo))
	})
}
