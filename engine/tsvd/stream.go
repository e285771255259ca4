package tsvd

import (
	"cmp"
	"unsafe"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/check"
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
// blocks with the given shape in all, beside the blocks themselves.
func StreamMemory[T matrix.Float](rows, cols int, config Config) int64 {
	options := config.options()
	k, size := float64(options.Components), float64(unsafe.Sizeof(T(0)))
	long, short, d := float64(max(rows, cols)), float64(min(rows, cols)), float64(cols)
	bytes := d * (size*k + 250) // the components, and the sums of a product
	switch options.Solver {
	case solver.Full:
		bytes += size * short * (3*d + 5*short)
	case solver.Randomized:
		bytes += size * (long + 2*short) * (k + float64(cmp.Or(options.Oversamples, 10)))
	default:
		basis := size
		if options.Tolerance >= 1e-4 || options.Tolerance == 0 && options.Solver == solver.Auto {
			basis = 4
		}
		bytes += short * (basis*(2.5*k+130) + size*k)
	}
	return int64(min(bytes, 1<<62))
}
