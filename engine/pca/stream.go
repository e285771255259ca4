package pca

import (
	"cmp"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
)

// TransformStream is [Model.Transform] for a stream: its blocks are computed as they are read.
func (m *Model[T]) TransformStream(x matrix.Source[T]) (matrix.Source[T], error) {
	in, _ := m.Dims()
	if err := check.Width(x, in); err != nil {
		return nil, named(err)
	}
	return m.forward.Scores(x), nil
}

// StreamMemory returns about the least bytes that [Fit] needs for a stream of the given
// shape in all, beside its blocks. It may use more if config.Memory allows. Where a
// rule picks the number of components, an iterative solver's need grows with it.
func StreamMemory[T matrix.Float](rows, cols int, config Config) int64 {
	const tile = 16 << 20
	direct := directBytes(min(rows, cols), cols)
	if config.Solver == solver.Covariance || config.Solver == solver.Incremental {
		direct = directBytes(cols, cols)
	}
	iterative := tsvd.Config(config.options(min(rows, cols, cmp.Or(config.Components, 4*firstGuess))))
	if config.Solver == solver.Incremental {
		iterative.Solver = solver.Lanczos
	}
	bytes := float64(tsvd.StreamMemory[T](rows, cols, iterative))
	switch all := config.Components == 0 && config.Variance == 0 && config.Rule != Kaiser; {
	case all || config.Solver == solver.Full || config.Solver == solver.Covariance:
		bytes = direct
	case config.Solver == solver.Auto || config.Solver == solver.Incremental:
		bytes = min(bytes, direct)
	}
	return int64(min(1<<62, bytes+100*float64(cols)+tile))
}
