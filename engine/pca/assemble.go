package pca

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/moments"
	"github.com/lowrank-go/lowrank/matrix"
)

// Parts is an SVD of centred data that was computed elsewhere, such as on a cluster.
// For Config.Standardize, it is that of the scaled columns.
type Parts[T matrix.Float] struct {
	Vectors          *matrix.Dense[T] // the leading right singular vectors, columns × k, of any sign
	SingularValues   []float64        // descending
	Mean, Deviations []float64        // of each column before scaling, with divisor n
	Samples          int
	Solver           solver.Solver
	Residual         float64
}

// Assemble returns the model that [Fit] would have made of a decomposition, which
// must hold enough components to tell which ones config keeps.
func Assemble[T matrix.Float](ctx context.Context, parts Parts[T], config Config) (*Model[T], error) {
	m, err := assemble(ctx, parts, config)
	return m, named(err)
}

func assemble[T matrix.Float](ctx context.Context, parts Parts[T], config Config) (*Model[T], error) {
	cols, k, err := check.Data(parts.Vectors, 1)
	if err := cmp.Or(err, config.check(), config.checkShape(parts.Samples, cols), check.Components(k, parts.Samples, cols)); err != nil {
		return nil, err
	}
	if parts.Samples < 2 {
		return nil, fmt.Errorf("%w: at least 2 rows are needed, and the data has %d", matrix.ErrShape, parts.Samples)
	}
	if len(parts.SingularValues) != k || len(parts.Mean) != cols || len(parts.Deviations) != cols {
		return nil, fmt.Errorf("%w: %d singular values, %d means and %d deviations for %d×%d vectors",
			matrix.ErrShape, len(parts.SingularValues), len(parts.Mean), len(parts.Deviations), cols, k)
	}
	if _, err := parts.Vectors.MaxAbs(ctx); err != nil {
		return nil, err
	}
	stats := &moments.Stats{Rows: parts.Samples}
	for j, mean := range parts.Mean {
		stats.Columns = append(stats.Columns, moments.Column{Count: float64(parts.Samples), Mean: mean, Dev: parts.Deviations[j]})
	}
	p := summarized[T](config, stats)
	if kept, settled := p.keep(parts.SingularValues); !settled || kept > k || config.Rule == MLE && k < p.limit() {
		return nil, fmt.Errorf("%w: %d components are too few for the settings", matrix.ErrShape, k)
	}
	svd := &decompose.Result[T]{Vectors: parts.Vectors.Clone(), Solver: parts.Solver, Residuals: []float64{parts.Residual}}
	if svd.Values, err = p.Null(ctx, parts.SingularValues, svd.Vectors); err != nil {
		return nil, err
	}
	return p.model(ctx, svd)
}
