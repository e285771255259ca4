package decompose

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/columns"
	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/internal/spmm"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Rows returns the rows of the matrix, dense and in float64, computed as they are read.
func (m *Matrix[T]) Rows() matrix.Source[float64] {
	return columns.New[float64](m.means(), m.Factors, false).Dense(inPrecision[float64](m.x))
}

// Operator returns the matrix as an operator in float64.
func (m *Matrix[T]) Operator(ctx context.Context) (matrix.Operator[float64], error) {
	a, err := operand[float64](ctx, m)
	if err != nil {
		return nil, err
	}
	return a.A, nil
}

func cachedOperand[W, T matrix.Float](m *Matrix[T]) **gram.Operand[W] {
	if single, ok := any(&m.single).(**gram.Operand[W]); ok {
		return single
	}
	return any(&m.double).(**gram.Operand[W])
}

// operand returns the matrix for products in precision W, which is at least T. It is centred
// after each product, which keeps it sparse. Columns whose digits that would cancel are centred first.
func operand[W, T matrix.Float](ctx context.Context, m *Matrix[T]) (*gram.Operand[W], error) {
	cached := cachedOperand[W](m)
	if *cached != nil {
		return *cached, nil
	}
	a := &gram.Operand[W]{
		Rows: inPrecision[W](m.x), Sparse: m.shape.Sparse, Entries: m.shape.Entries,
		Wide: m.shape.Rows < m.shape.Cols, Scale: gram.ScaleFor[T](vec.MaxAbs(m.Spread) * m.rootRows()),
	}
	if csr, ok := m.x.(*sparse.CSR[T]); ok && vec.Single[W]() != vec.Single[T]() {
		a.Rows = sparse.Convert[W](csr)
	}
	a.A = matrix.AsOperator(a.Rows)
	if m.centered {
		var shift []float64
		var err error
		if a.Mean, shift = m.splitMean(); vec.MaxAbs(shift) != 0 || slices.ContainsFunc(m.Factors, func(f float64) bool { return f != 1 }) {
			if a.Rows, err = mapColumns(ctx, a.Rows, columns.New[W](shift, m.Factors, false)); err != nil {
				return nil, err
			}
		}
		if a.A, err = matrix.Center(matrix.AsOperator(a.Rows), a.Mean); err != nil {
			return nil, err
		}
	}
	*cached = a
	return a, nil
}

// iterationOperand is [operand] for many products. It is also the matrix's operand, for the check, until release.
func iterationOperand[W, T matrix.Float](ctx context.Context, m *Matrix[T]) (a *gram.Operand[W], release func(), err error) {
	plain, err := operand[W](ctx, m)
	if err != nil {
		return nil, nil, err
	}
	if a, err = plain.ForIteration(ctx); err != nil {
		return nil, nil, err
	}
	*cachedOperand[W](m) = a
	return a, func() {
		*cachedOperand[W](m) = plain
		a.Release()
	}, nil
}

// splitMean returns the part of the scaled mean to subtract after a product, and the shift to subtract before.
func (m *Matrix[T]) splitMean() (after, before []float64) {
	after, before = m.Stats.Means(), make([]float64, m.shape.Cols)
	floats.Mul(after, m.Factors)
	cancels := moments.Cancels(after, m.Total)
	for j, c := range m.Stats.Columns {
		// A column with three digits of offset loses them even if a larger one hides that in the total.
		if cancels && c.Far() || math.Abs(c.Mean) > 1e3*c.Dev {
			before[j], after[j] = c.Mean, c.Low*m.Factors[j]
		}
	}
	return after, before
}

// mapColumns maps a matrix in memory at once, and a stream as it is read.
func mapColumns[W matrix.Float](ctx context.Context, x matrix.Source[W], mapping *columns.Map[W]) (matrix.Source[W], error) {
	switch x := x.(type) {
	case *sparse.CSR[W]:
		return mapping.Sparse(ctx, x)
	case *matrix.Dense[W]:
		return matrix.Collect(ctx, mapping.Dense(x))
	}
	return mapping.Stream(x), nil
}

// inPrecision returns x itself if it has precision W, and otherwise converts it as it is read.
func inPrecision[W, T matrix.Float](x matrix.Source[T]) matrix.Source[W] {
	if same, ok := x.(matrix.Source[W]); ok {
		return same
	}
	return converted[W, T]{x}
}

// converted yields blocks that are copies, of bounded size if they are dense.
type converted[W, T matrix.Float] struct{ matrix.Source[T] }

func (c converted[W, T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[W]) error) error {
	var tile spmm.Tile[W]
	defer tile.Release()
	return c.Source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		if csr, ok := block.(*sparse.CSR[T]); ok {
			return visit(first, sparse.Convert[W](csr))
		}
		_, cols := block.Dims()
		return matrix.Chunks(block, max(16, 1<<19/cols)).Blocks(ctx, func(lo int, piece matrix.Matrix[T]) (err error) {
			dense, ok := piece.(*matrix.Dense[T])
			if !ok {
				if dense, err = matrix.Collect(ctx, piece); err != nil {
					return err
				}
			}
			copied := linalg.FromRaw(tile.Shaped(dense.Dims()))
			if err := linalg.Copy(ctx, copied, dense); err != nil {
				return err
			}
			return visit(first+lo, copied)
		})
	})
}
