package logistic

import (
	"context"
	"errors"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// minimizeWide is minimize for dense rows that are fewer than their columns, and so
// cannot be whitened. The best weights are a combination of the rows. If the search
// proves slow, it is therefore made in a basis of theirs, and only checked in the columns.
func minimizeWide[T matrix.Float](ctx context.Context, p *problem, x *matrix.Dense[T]) (int, error) {
	trial := 5 + x.Rows()/32 // iterations that cost a fair share of finding the basis
	iterations, err := minimize(ctx, p, 0, min(trial, p.config.MaxIterations))
	if !errors.Is(err, matrix.ErrNoConvergence) || trial >= p.config.MaxIterations {
		return iterations, err
	}
	basis := linalg.As[float64](x.Transpose())
	r, pending, err := linalg.DeferredQR(ctx, basis)
	if err != nil {
		return 0, err
	}
	config := p.config
	config.Tolerance /= 1000 // the check measures the gradient in other coordinates, where the search crawls
	narrow, err := newProblem(ctx, r.Transpose(), p.codes, p.width, config)
	if err != nil {
		return 0, err
	}
	if iterations, err = minimize(ctx, narrow, trial, p.config.MaxIterations); err != nil && !errors.Is(err, matrix.ErrNoConvergence) {
		return 0, err
	}
	weights, err := linalg.Mul(ctx, basis, linalg.Small(pending, narrow.coefficients()))
	if err != nil {
		return 0, err
	}
	p.origin = append(linalg.Raw(weights).Data, narrow.bias()...)
	return minimize(ctx, p, iterations, p.config.MaxIterations)
}
