package backend

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Reflectors is the orthogonal matrix Q = Hₖ₋₁···H₁·H₀ as LAPACK's LQ factorisation
// stores it. Hᵢ = I - Tau[i]·v·vᵀ, where v is 0 before entry i, 1 at it, and row i of V after it.
type Reflectors[T Float] struct {
	V   Mat[T]
	Tau []T
}

const (
	reflectorBlock = 64 // reflectors that one product applies
	unblockedRows  = 12 // rows that do not repay forming a block
)

// FactorLQ replaces A with the L of A = L·Q on and below its diagonal, and the
// [Reflectors] of Q above it. tau has min(rows, cols) elements.
func FactorLQ[T Float](ctx context.Context, a Mat[T], tau []T) error {
	width := reflectorBlock
	switch {
	case len(tau) == 1:
		a.Data[0], tau[0] = makeReflector(a.Row(0), 0)
		return Reflectors[T]{a, tau}.applySingly(ctx, true, a.Slice(1, a.Rows, 0, a.Cols))
	case a.Rows <= 2*unblockedRows:
		width = 1
	case a.Rows <= 2*reflectorBlock:
		width = reflectorBlock / 4
	}
	for lo := 0; lo < len(tau); lo += width {
		hi := min(len(tau), lo+width)
		panel := Reflectors[T]{a.Slice(lo, hi, lo, a.Cols), tau[lo:hi]}
		if err := FactorLQ(ctx, panel.V, panel.Tau); err != nil {
			return err
		}
		if err := panel.Apply(ctx, true, a.Slice(hi, a.Rows, lo, a.Cols)); err != nil {
			return err
		}
	}
	return nil
}

// makeReflector finds the reflector that takes x to (beta, 0, …, 0), with LAPACK's signs,
// and leaves its v in x[1:]. If the norm of x[1:] is negligible, the reflector is I.
func makeReflector[T Float](x []T, negligible float64) (beta, tau T) {
	first, rest := float64(x[0]), x[1:]
	squares, safe := float64(vec.Dot(rest, rest)), 0x1p600
	if vec.Single[T]() {
		safe = 0x1p70
	}
	unit := 1.0
	if !(squares > 1/safe && squares+first*first < safe) {
		largest := float64(vec.MaxAbs(rest))
		if largest <= negligible {
			return x[0], 0
		}
		unit = powerOfTwoNear[T](max(largest, math.Abs(first)))
		vec.Scale(rest, T(1/unit), rest)
		first, squares = first/unit, float64(vec.Dot(rest, rest))
	}
	norm := -math.Copysign(math.Sqrt(first*first+squares), first)
	vec.Scale(rest, T(1/(first-norm)), rest)
	return T(norm * unit), T((norm - first) / norm)
}

// Apply replaces C with C·Q, or with trans C·Qᵀ.
func (q Reflectors[T]) Apply(ctx context.Context, trans bool, c Mat[T]) error {
	k := len(q.Tau)
	if c.Rows <= unblockedRows || k < 4 {
		return q.applySingly(ctx, trans, c)
	}
	width := reflectorBlock
	if c.Rows < 4*reflectorBlock {
		width /= 2
	}
	for step, blocks := 0, (k+width-1)/width; step < blocks; step++ {
		lo := width * inOrder(trans, step, blocks)
		block := q.part(lo, min(k, lo+width))
		if err := block.applyAsBlock(ctx, trans, c.Slice(0, c.Rows, lo, c.Cols), nil); err != nil {
			return err
		}
	}
	return nil
}

// Expand replaces V, which may have more rows than there are reflectors, with as many first rows of Q.
func (q Reflectors[T]) Expand(ctx context.Context) error {
	toIdentity := func(lo, hi int) {
		for i := lo; i < hi; i++ {
			clear(q.V.Row(i))
			q.V.Row(i)[i] = 1
		}
	}
	toIdentity(len(q.Tau), q.V.Rows)
	for hi := len(q.Tau); hi > 0; hi -= reflectorBlock {
		lo := max(0, hi-reflectorBlock)
		err := q.part(lo, hi).applyAsBlock(ctx, false, q.V.Slice(lo, q.V.Rows, lo, q.V.Cols), func() { toIdentity(lo, hi) })
		if err != nil {
			return err
		}
	}
	return nil
}

// part returns reflectors lo to hi-1, which act on the columns from lo on.
func (q Reflectors[T]) part(lo, hi int) Reflectors[T] {
	return Reflectors[T]{q.V.Slice(lo, hi, lo, q.V.Cols), q.Tau[lo:hi]}
}

// inOrder returns the index that a loop over n items is at in a step, going forwards or backwards.
func inOrder(forwards bool, step, n int) int {
	if forwards {
		return step
	}
	return n - 1 - step
}

func (q Reflectors[T]) applySingly(ctx context.Context, trans bool, c Mat[T]) error {
	for step := range q.Tau {
		i := inOrder(trans, step, len(q.Tau))
		v := q.V.Row(i)[i+1:]
		for r := range c.Rows {
			row := c.Row(r)[i:]
			weight := q.Tau[i] * (row[0] + vec.Dot(v, row[1:]))
			row[0] -= weight
			vec.Axpy(row[1:], -weight, v)
		}
	}
	return ctx.Err()
}

// applyAsBlock applies Q = I - Vᵀ·F·V, with a lower triangular F (Schreiber and Van Loan, "A
// storage-efficient WY representation", 1989). It calls copied, if any, once V may be overwritten.
func (q Reflectors[T]) applyAsBlock(ctx context.Context, trans bool, c Mat[T], copied func()) error {
	k := len(q.Tau)
	v, vLoan := borrowMat[T](k, c.Cols)
	defer scratchPool.Put(vLoan)
	small, smallLoan := borrowMat[T](2*k+2*c.Rows, k)
	defer scratchPool.Put(smallLoan)
	gram, f := small.Slice(0, k, 0, k), small.Slice(k, 2*k, 0, k)
	products, weights := small.Slice(2*k, 2*k+c.Rows, 0, k), small.Slice(2*k+c.Rows, small.Rows, 0, k)

	for i := range k {
		clear(v.Row(i)[:i])
		v.Row(i)[i] = 1
		copy(v.Row(i)[i+1:], q.V.Row(i)[i+1:])
	}
	if copied != nil {
		copied()
	}
	if err := Multiply(ctx, false, true, 1, v, v, 0, gram); err != nil {
		return err
	}
	for i, tau := range q.Tau {
		row := f.Row(i)
		clear(row)
		addRows(row[:i], gram.Row(i)[:i], f)
		vec.Scale(row[:i], -tau, row[:i])
		row[i] = tau
	}
	if err := Multiply(ctx, false, true, 1, c, v, 0, products); err != nil {
		return err
	}
	if err := Multiply(ctx, false, trans, 1, products, f, 0, weights); err != nil {
		return err
	}
	return Multiply(ctx, false, false, -1, weights, v, 1, c)
}

// addRows adds Σ x[i]·(row i of A) to y, over the length of y.
func addRows[T Float](y, x []T, a Mat[T]) {
	if len(x) > 0 && len(y) > 0 {
		simd.AddRows(y, x, nil, a.from(0, 0))
	}
}

// borrowMat is borrow for a matrix, whose entries are undefined.
func borrowMat[T Float](rows, cols int) (Mat[T], *[]float64) {
	data, loan := borrow[T](rows * cols)
	return Mat[T]{rows, cols, cols, data}, loan
}
