package tsvd

import (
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
	return m.projection.Scores(x), nil
}

// StreamMemory returns about how many bytes [Fit] holds for a stream of sparse
// blocks with the given shape in all, beside the blocks themselves. A very wide
// spectrum needs more, and takes it if config.Memory allows.
func StreamMemory[T matrix.Float](rows, cols int, config Config) int64 {
	stream := plan.Problem{Rows: rows, Cols: cols, Sparse: true, Single: vec.Single[T](), Storage: plan.Streamed}
	return int64(min(config.options().Problem(stream).LeastBytes(), 1<<62))
}
