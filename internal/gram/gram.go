// Package gram turns an operator A into the symmetric operator AᵀA or AAᵀ, in the
// fastest form that A's type allows. Solvers iterate on it and stay ignorant of A.
//
// Every form is multiplied by a power of two that brings A's entries near 1, so
// that their squares neither overflow nor underflow.
package gram

import (
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Product is a symmetric operator with scratch memory. It is for one goroutine.
type Product[W matrix.Float] interface {
	Dims() (rows, cols int)
	Mul(ctx context.Context, dst, b *matrix.Dense[W]) error
	// Release hands the scratch memory back. The product is unusable afterwards.
	Release()
}

// Plan is what one pass over an operator has shown.
type Plan[T matrix.Float] struct {
	// Tall is A, or Aᵀ if Wide. The Gram matrix is Scale²·TallᵀTall, on the shorter side.
	Tall    matrix.Operator[T]
	Wide    bool
	Scale   float64
	Entries int  // stored entries, or rows × cols if that is not known
	Sparse  bool // the rows are known, and all in CSR blocks
	// Offset is the squared norm of the mean that centring removes, times Scale².
	// Forms that centre after squaring round as if the Gram matrix were that much larger.
	Offset float64

	a    matrix.Operator[T]
	rows matrix.Source[T] // A before centring, if its rows can be read
	mean []T
}

// NewPlan inspects A. It fails if A is not finite.
func NewPlan[T matrix.Float](ctx context.Context, a matrix.Operator[T]) (*Plan[T], error) {
	rows, cols := a.Dims()
	p := &Plan[T]{Tall: a, a: a, Wide: rows < cols}
	if p.Wide {
		p.Tall = transposed[T]{a}
	}
	inner := a
	if centered, ok := a.(*matrix.Centered[T]); ok {
		inner, p.mean = centered.Parts()
	}
	p.rows, p.Sparse = inner.(matrix.Source[T])
	measure := p.scan
	if p.rows == nil {
		measure = p.probe
	}
	largest, err := measure(ctx)
	if err != nil {
		return nil, err
	}
	_, exponent := math.Frexp(largest)
	limit := 1000
	if vec.Single[T]() {
		limit = 120
	}
	p.Scale = math.Ldexp(1, -min(max(exponent, -limit), limit))
	for _, mu := range p.mean {
		p.Offset += float64(rows) * (float64(mu) * p.Scale) * (float64(mu) * p.Scale)
	}
	return p, nil
}

func (p *Plan[T]) scan(ctx context.Context) (largest float64, err error) {
	err = matrix.Visit(ctx, p.rows, func(_ int, block matrix.Matrix[T]) error {
		if csr, ok := block.(*sparse.CSR[T]); ok {
			p.Entries += csr.NNZ()
		} else {
			rows, cols := block.Dims()
			p.Entries, p.Sparse = p.Entries+rows*cols, false
		}
		size, err := block.MaxAbs(ctx)
		largest = max(largest, size)
		return err
	})
	return largest, err
}

// probe estimates the size of the entries from one product.
func (p *Plan[T]) probe(ctx context.Context) (float64, error) {
	long, short := p.Tall.Dims()
	p.Entries = long * short
	x, y := matrix.New[T](short, 1), matrix.New[T](long, 1)
	for i := range short {
		x.Set(i, 0, T(math.Sin(float64(i+1)*float64(i+1))/math.Sqrt(float64(short))))
	}
	if err := p.Tall.Mul(ctx, y, x); err != nil {
		return 0, err
	}
	largest := float64(vec.MaxAbs(linalg.Raw(y).Data))
	if math.IsNaN(largest) {
		return 0, fmt.Errorf("a product of the operator is %w", matrix.ErrNotFinite)
	}
	return largest, nil
}

// Order returns the size of the Gram matrix: the shorter side of A.
func (p *Plan[T]) Order() int {
	_, short := p.Tall.Dims()
	return short
}

// Streamed reports whether A's rows come in blocks that are not all in memory.
func (p *Plan[T]) Streamed() bool {
	_, inMemory := p.rows.(matrix.Matrix[T])
	return p.rows != nil && !inMemory
}

// Accurate returns the form that is as accurate as a product with A and then with Aᵀ.
func Accurate[T matrix.Float](ctx context.Context, p *Plan[T]) (Product[T], error) {
	if p.Sparse && p.mean == nil {
		return Sparse[T](ctx, p)
	}
	return &composed[T]{plan: p}, nil
}

// eachBlock calls visit on blocks of rows of Tall, as operators, short enough for
// their products of the given width to take little memory. If Tall's rows cannot
// be read, it is one block.
func (p *Plan[T]) eachBlock(ctx context.Context, width int, visit func(block matrix.Operator[T]) error) error {
	if p.Wide || p.rows == nil {
		return visit(p.Tall)
	}
	mean := linalg.Vector[float64](p.mean)
	short := matrix.Chunks(p.rows, max(p.Order(), 1<<22/width))
	return short.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		if p.mean == nil {
			return visit(block)
		}
		centered, err := matrix.Center(block, mean)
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
