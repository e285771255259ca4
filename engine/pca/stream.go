package pca

import (
	"cmp"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/vec"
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
	k := cmp.Or(config.Components, min(rows, cols))
	if config.searches() {
		k = firstGuess
	}
	options := config.options(min(k, rows, cols))
	if config.Solver == solver.Incremental {
		options.Solver = solver.Auto
	}
	stream := plan.Problem{Rows: rows, Cols: cols, Single: vec.Single[T](), Storage: plan.Streamed}
	return int64(min(1<<62, options.Problem(stream).LeastBytes()+100*float64(cols)+tile))
}
