package decompose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Scaling is what is done to the columns of the data before it is decomposed.
type Scaling int

const (
	// AsGiven changes nothing.
	AsGiven Scaling = iota
	// Centered subtracts each column's mean.
	Centered
	// Standardized also divides by its deviation, and erases a column that varies only by rounding.
	Standardized
)

// Matrix is A = (X - mean)·diag(Factors) for data X, with what one pass has shown of it.
// It keeps what its decompositions can share, and is for one goroutine.
type Matrix[T matrix.Float] struct {
	Stats   *moments.Stats // of X; nil for an operator, like the next two
	Factors []float64
	Spread  []float64 // the root mean square of each column of A
	Total   float64   // the norm of Spread

	shape    plan.Problem
	centered bool
	x        matrix.Source[T] // nil for an operator or a summary

	single      *gram.Operand[float32]
	double      *gram.Operand[float64]
	correlation *matrix.Dense[float64]
	root        func(context.Context) (*matrix.Dense[float64], error)
}

// Of reads x once. It fails if x is not finite.
func Of[T matrix.Float](ctx context.Context, x matrix.Source[T], scaling Scaling) (*Matrix[T], error) {
	counted := &entryCounter[T]{Source: x}
	stats, err := moments.Of(ctx, counted)
	if err != nil {
		return nil, err
	}
	m := OfSummary[T](stats, scaling, nil, nil)
	m.x, m.shape.Storage, m.shape.Sparse, m.shape.Entries = x, plan.Streamed, !counted.dense, counted.entries
	switch x.(type) {
	case *matrix.Dense[T], *sparse.CSR[T]:
		m.shape.Storage = plan.InMemory
	}
	return m, nil
}

// OfOperator is [Of] for any operator, whose rows it reads if it can.
func OfOperator[T matrix.Float](ctx context.Context, a matrix.Operator[T]) (m *Matrix[T], err error) {
	inner, scaling := a, AsGiven
	if centered, ok := a.(*matrix.Centered[T]); ok {
		inner, _ = centered.Parts()
		scaling = Centered
	}
	if x, ok := inner.(matrix.Source[T]); ok {
		return Of(ctx, x, scaling)
	}
	m = &Matrix[T]{shape: plan.Problem{Single: vec.Single[T](), Storage: plan.Operator}}
	m.shape.Rows, m.shape.Cols = a.Dims()
	*cachedOperand[T](m), err = gram.OfOperator(ctx, a)
	return m, err
}

// OfSummary returns the matrix of rows that can no longer be read. It can be decomposed if
// it has their correlation matrix, and a function that returns a fresh R with RᵀR that matrix.
func OfSummary[T matrix.Float](stats *moments.Stats, scaling Scaling, correlation *matrix.Dense[float64], root func(context.Context) (*matrix.Dense[float64], error)) *Matrix[T] {
	m := &Matrix[T]{
		Stats: stats, Factors: slices.Repeat([]float64{1}, len(stats.Columns)), Spread: stats.Devs(),
		shape:    plan.Problem{Rows: stats.Rows, Cols: len(stats.Columns), Single: vec.Single[T](), Storage: plan.Summary},
		centered: scaling != AsGiven, correlation: correlation, root: root,
	}
	for j, c := range stats.Columns {
		switch {
		case scaling == AsGiven:
			m.Spread[j] = math.Hypot(c.Mean, c.Dev)
		case scaling == Centered:
		case moments.Constant[T](c):
			m.Factors[j], m.Spread[j] = 0, 0
		default:
			m.Factors[j], m.Spread[j] = 1/c.Dev, 1
		}
	}
	m.Total = floats.Norm(m.Spread, 2)
	return m
}

// Dims returns the shape of the matrix.
func (m *Matrix[T]) Dims() (rows, cols int) { return m.shape.Rows, m.shape.Cols }

// Shape returns the part of a problem that describes the data.
func (m *Matrix[T]) Shape() plan.Problem { return m.shape }

// rootRows returns the factor from a root mean square to a norm.
func (m *Matrix[T]) rootRows() float64 { return math.Sqrt(float64(m.shape.Rows)) }

// means returns what is subtracted from each column of the data.
func (m *Matrix[T]) means() []float64 {
	if m.centered {
		return m.Stats.Means()
	}
	return make([]float64, m.shape.Cols)
}

// entryCounter notes how the blocks of a source are stored.
type entryCounter[T matrix.Float] struct {
	matrix.Source[T]
	dense   bool // some block is not sparse
	entries int
}

func (c *entryCounter[T]) Blocks(ctx context.Context, visit func(int, matrix.Matrix[T]) error) error {
	return c.Source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		if csr, ok := block.(*sparse.CSR[T]); ok {
			c.entries += csr.NNZ()
		} else {
			c.dense = true
		}
		return visit(first, block)
	})
}
