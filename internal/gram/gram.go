// Package gram turns an operator A into the symmetric operator AᵀA or AAᵀ, in the
// fastest form that A's type allows. Solvers iterate on it and stay ignorant of A.
//
// Every form is multiplied by a power of two that brings A's norm near 1, so
// that its squares neither overflow nor underflow.
package gram

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Product is a symmetric operator with scratch memory. It is for one goroutine.
type Product[W matrix.Float] interface {
	Dims() (rows, cols int)
	Mul(ctx context.Context, dst, b *matrix.Dense[W]) error
	// ReleaseScratch hands the scratch memory back. The product is unusable afterwards.
	ReleaseScratch()
}

// Operand is a matrix A with what its Gram operator needs to know of it.
type Operand[T matrix.Float] struct {
	A matrix.Operator[T]
	// Rows is A before centring, if it can be read. Mean, if not nil, is what centring takes away.
	Rows    matrix.Source[T]
	Mean    []float64
	Sparse  bool // the rows are all in CSR blocks
	Entries int  // about how many those store
	// Wide chooses Scale²·AAᵀ for the Gram matrix, in place of Scale²·AᵀA.
	Wide  bool
	Scale float64

	columns *sparse.CSR[T] // the transpose of Rows, if it is kept
}

// ScaleFor returns the power of two that brings a norm near 1, or 1 if it is near enough.
func ScaleFor[T matrix.Float](norm float64) float64 {
	_, exponent := math.Frexp(min(norm, math.MaxFloat64))
	limit := 1000
	if vec.Single[T]() {
		limit = 120
	}
	if max(exponent, -exponent) <= 12 {
		return 1
	}
	return math.Ldexp(1, -min(max(exponent, -limit), limit))
}

// OfOperator returns the operand of a matrix that offers only products. It takes one to
// estimate the matrix's size, and fails if that is not finite.
func OfOperator[T matrix.Float](ctx context.Context, a matrix.Operator[T]) (*Operand[T], error) {
	rows, cols := a.Dims()
	p := &Operand[T]{A: a, Wide: rows < cols}
	long, short := p.Tall().Dims()
	x, y := matrix.New[T](short, 1), matrix.New[T](long, 1)
	for i := range short {
		x.Set(i, 0, T(math.Sin(float64(i+1)*float64(i+1))/math.Sqrt(float64(short))))
	}
	if err := p.Tall().Mul(ctx, y, x); err != nil {
		return nil, err
	}
	largest := float64(vec.MaxAbs(linalg.Raw(y).Data))
	if math.IsNaN(largest) {
		return nil, fmt.Errorf("a product of the operator is %w", matrix.ErrNotFinite)
	}
	p.Scale = ScaleFor[T](largest)
	return p, nil
}

// ForIteration returns the operand for many products. That may hold a transposed copy of
// sparse rows, until [Operand.Release].
func (p *Operand[T]) ForIteration(ctx context.Context) (_ *Operand[T], err error) {
	csr, ok := p.Rows.(*sparse.CSR[T])
	if !ok || !plan.KeepsTranspose(csr.NNZ(), csr.Cols(), parallel.Workers(ctx)) {
		return p, nil
	}
	both := *p
	if both.columns, err = csr.Transpose(ctx); err != nil {
		return nil, err
	}
	if both.A = (bothWays[T]{csr, both.columns}); p.Mean != nil {
		both.A, err = matrix.Center(both.A, p.Mean)
	}
	return &both, err
}

// Release hands back the memory of a transposed copy, after which an operand that had one is unusable.
func (p *Operand[T]) Release() {
	if p.columns != nil {
		_, indices, values := p.columns.Raw()
		memory.Release(indices)
		memory.Release(values)
	}
}

// bothWays is a matrix with its transpose.
type bothWays[T matrix.Float] struct {
	matrix.Operator[T]
	transposed matrix.Operator[T]
}

func (b bothWays[T]) MulTrans(ctx context.Context, dst, x *matrix.Dense[T]) error {
	return b.transposed.Mul(ctx, dst, x)
}

// Tall returns A, or Aᵀ if Wide. The Gram matrix is Scale²·TallᵀTall.
func (p *Operand[T]) Tall() matrix.Operator[T] {
	if p.Wide {
		return transposed[T]{p.A}
	}
	return p.A
}

// Order returns the size of the Gram matrix.
func (p *Operand[T]) Order() int {
	_, order := p.Tall().Dims()
	return order
}

// Streamed reports whether A's rows come in blocks that are not all in memory.
func (p *Operand[T]) Streamed() bool {
	_, inMemory := p.Rows.(matrix.Matrix[T])
	return p.Rows != nil && !inMemory
}

// New returns the Gram operator in precision W, which must be T unless the rows are sparse.
func New[W, T matrix.Float](ctx context.Context, p *Operand[T]) (Product[W], error) {
	if p.Sparse {
		return newSparse[W](ctx, p)
	}
	return any(&composed[T]{operand: p}).(Product[W]), nil
}

// eachBlock calls visit on blocks of rows of Tall, as operators, short enough for
// their products of the given width to take little memory. If Tall's rows cannot
// be read, it is one block.
func (p *Operand[T]) eachBlock(ctx context.Context, width int, visit func(block matrix.Operator[T]) error) error {
	if p.Wide || p.Rows == nil {
		return visit(p.Tall())
	}
	short := matrix.Chunks(p.Rows, max(p.Order(), 1<<22/width))
	return short.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		if p.Mean == nil {
			return visit(block)
		}
		centered, err := matrix.Center(block, p.Mean)
		if err != nil {
			return err
		}
		return visit(centered)
	})
}

type transposed[T matrix.Float] struct{ a matrix.Operator[T] }

func (t transposed[T]) Dims() (rows, cols int) {
	cols, rows = t.a.Dims()
	return rows, cols
}

func (t transposed[T]) Mul(ctx context.Context, dst, b *matrix.Dense[T]) error {
	return t.a.MulTrans(ctx, dst, b)
}

func (t transposed[T]) MulTrans(ctx context.Context, dst, b *matrix.Dense[T]) error {
	return t.a.Mul(ctx, dst, b)
}
