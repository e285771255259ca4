package backend

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/internal/parallel"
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
	reflectorBlock = 72 // reflectors that one product applies
	unblockedRows  = 12 // rows that do not repay forming a block
)

// FactorLQ replaces A with the L of A = L·Q on and below its diagonal, and the
// [Reflectors] of Q above it. tau has min(rows, cols) elements.
func FactorLQ[T Float](ctx context.Context, a Mat[T], tau []T) error {
	if a.Rows <= 2*reflectorBlock {
		return lqOfPanel(ctx, a, tau)
	}
	q, serial := Reflectors[T]{a, tau}, parallel.WithSplit(ctx, 1)
	blocks := make([]blockReflector[T], (len(tau)+reflectorBlock-1)/reflectorBlock)
	waiting := make([]atomic.Int64, len(blocks)) // rows that have yet to meet each block
	if a.Rows < 2*reflectorBlock*parallel.Workers(ctx) {
		serial = ctx // there are too few strips for the workers
	}
	return blocked{
		n: a.Rows, factored: len(tau), width: reflectorBlock, work: a.Rows * a.Cols * len(tau),
		factor: func(lo, hi int) (err error) {
			panel, b := q.part(lo, hi), lo/reflectorBlock
			if err = lqOfPanel(serial, panel.V, panel.Tau); err == nil && hi < a.Rows {
				waiting[b].Store(int64(a.Rows - hi))
				blocks[b], err = panel.block(serial)
			}
			return err
		},
		update: func(lo, _, from, to int) error {
			b := lo / reflectorBlock
			err := blocks[b].apply(serial, true, a.Slice(from, to, lo, a.Cols))
			if waiting[b].Add(int64(from-to)) == 0 {
				blocks[b].release()
			}
			return err
		},
	}.run(ctx)
}

// lqOfPanel is FactorLQ for a few rows, where only the products are threaded.
func lqOfPanel[T Float](ctx context.Context, a Mat[T], tau []T) error {
	width := 1
	if a.Rows > 2*unblockedRows {
		width = unblockedRows
	}
	for lo := 0; lo < len(tau); lo += width {
		hi := min(len(tau), lo+width)
		panel := Reflectors[T]{a, tau}.part(lo, hi)
		if width == 1 {
			panel.V.Data[0], tau[lo] = makeReflector(panel.V.Data, 0)
		} else if err := lqOfPanel(ctx, panel.V, panel.Tau); err != nil {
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
	// A few blocks are formed at once, so that a worker can take a strip of C through all of them.
	const together = 8
	for step, groups := 0, (k+together*width-1)/(together*width); step < groups; step++ {
		first := together * width * inOrder(trans, step, groups)
		group := q.part(first, min(k, first+together*width))
		if err := group.applyInBlocks(ctx, trans, width, c.Slice(0, c.Rows, first, c.Cols)); err != nil {
			return err
		}
	}
	return nil
}

func (q Reflectors[T]) applyInBlocks(ctx context.Context, trans bool, width int, c Mat[T]) error {
	k := len(q.Tau)
	blocks, strip, inner := make([]blockReflector[T], (k+width-1)/width), stripSize(ctx, c.Rows, 2*k*c.Cols), parallel.WithSplit(ctx, 1)
	if strip < stripWidth/4 || strip >= c.Rows { // too few rows to share, but the products may be long
		strip, inner = c.Rows, ctx
	}
	err := parallel.Ranges(ctx, len(blocks), parallel.Grain(width*width*c.Cols/8), func(_, lo, hi int) (err error) {
		for b := lo; b < hi && err == nil; b++ {
			blocks[b], err = q.part(b*width, min(k, (b+1)*width)).block(inner)
		}
		return err
	})
	if err != nil {
		return err
	}
	err = parallel.Ranges(ctx, c.Rows, strip, func(_, lo, hi int) (err error) {
		for step := 0; step < len(blocks) && err == nil; step++ {
			b := inOrder(trans, step, len(blocks))
			err = blocks[b].apply(inner, trans, c.Slice(lo, hi, b*width, c.Cols))
		}
		return err
	})
	for b := range blocks {
		blocks[b].release()
	}
	return err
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
		block, err := q.part(lo, hi).block(ctx)
		if err != nil {
			return err
		}
		toIdentity(lo, hi)
		err = block.apply(ctx, false, q.V.Slice(lo, q.V.Rows, lo, q.V.Cols))
		block.release()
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

// blockReflector is Q in the form I - Vᵀ·F·V, with a lower triangular F
// (Schreiber and Van Loan, "A storage-efficient WY representation", 1989).
type blockReflector[T Float] struct {
	v, f Mat[T]
	loan *[]float64
}

func (q Reflectors[T]) block(ctx context.Context) (blockReflector[T], error) {
	k, cols := len(q.Tau), q.V.Cols
	data, loan := borrow[T](k * (cols + 2*k))
	v, f, gram := Mat[T]{k, cols, cols, data[2*k*k:]}, Mat[T]{k, k, k, data[:k*k]}, Mat[T]{k, k, k, data[k*k : 2*k*k]}
	for i := range k {
		clear(v.Row(i)[:i])
		v.Row(i)[i] = 1
		copy(v.Row(i)[i+1:], q.V.Row(i)[i+1:])
	}
	err := Multiply(ctx, false, true, 1, v, v, 0, gram)
	for i, tau := range q.Tau {
		row := f.Row(i)
		clear(row)
		addRows(row[:i], gram.Row(i)[:i], f)
		vec.Scale(row[:i], -tau, row[:i])
		row[i] = tau
	}
	return blockReflector[T]{v, f, loan}, err
}

func (b *blockReflector[T]) release() {
	scratchPool.Put(b.loan)
	*b = blockReflector[T]{}
}

// apply replaces C with C·Q, or with trans C·Qᵀ.
func (b *blockReflector[T]) apply(ctx context.Context, trans bool, c Mat[T]) error {
	both, loan := borrowMat[T](2*c.Rows, b.f.Rows)
	defer scratchPool.Put(loan)
	products, weights := both.Slice(0, c.Rows, 0, both.Cols), both.Slice(c.Rows, both.Rows, 0, both.Cols)
	product := Multiply[T]
	if parallel.Workers(ctx) == 1 && c.Rows <= 2*stripWidth {
		product = serialProduct[T]
	}
	if err := product(ctx, false, true, 1, c, b.v, 0, products); err != nil {
		return err
	}
	if err := product(ctx, false, trans, 1, products, b.f, 0, weights); err != nil {
		return err
	}
	return product(ctx, false, false, -1, weights, b.v, 1, c)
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
