package decompose

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/matrix"
)

// qr is the route plan.QR.
func (j *job[T]) qr(ctx context.Context) (*Result[T], error) {
	rows, err := j.rowsOrRoot(ctx)
	if err != nil {
		return nil, err
	}
	if workers := j.problem.DirectMemory / plan.TriangleBytes(j.shape.Cols); workers < float64(parallel.Workers(ctx)) {
		ctx = parallel.WithSplit(ctx, max(1, int(workers)))
	}
	values, vectors, err := gradedSVD(ctx, rows)
	if err != nil {
		return nil, err
	}
	return j.direct(ctx, solver.Full, values, vectors, make([]float64, len(values)))
}

// rowsOrRoot returns rows whose Gram matrix is A's.
func (m *Matrix[T]) rowsOrRoot(ctx context.Context) (matrix.Source[float64], error) {
	if m.x != nil {
		return m.Rows(), nil
	}
	root, err := m.root(ctx)
	if err != nil {
		return nil, err
	}
	return root, linalg.ScaleColumns(ctx, root, floats.ScaleTo(make([]float64, len(m.Spread)), m.rootRows(), m.Spread))
}

// gradedSVD is linalg.GradedSVD of rows of any shape. Tall ones take no memory for each row.
func gradedSVD(ctx context.Context, x matrix.Source[float64]) ([]float64, *matrix.Dense[float64], error) {
	reduce := matrix.Collect[float64]
	if rows, cols := x.Dims(); rows > cols {
		reduce = linalg.Triangle[float64]
	}
	a, err := reduce(ctx, x)
	if err != nil {
		return nil, nil, err
	}
	return linalg.GradedSVD(ctx, a)
}

// staged is the route plan.Staged.
func (j *job[T]) staged(ctx context.Context) (*Result[T], error) {
	a, err := matrix.Collect(ctx, j.Rows())
	if err != nil {
		return nil, err
	}
	vectors := a.Transpose()
	memory.Release(linalg.Raw(a).Data)
	values, err := linalg.StagedSVD(ctx, vectors)
	if err != nil {
		return nil, err
	}
	return j.direct(ctx, solver.Covariance, values, vectors, make([]float64, len(values)))
}
