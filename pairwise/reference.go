package pairwise

import (
	"context"
	"sync"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
)

// Reference compares single rows with a fixed matrix, which it checks only once.
// It is safe for concurrent use.
type Reference[T matrix.Float] struct {
	rows, cols int
	workers    sync.Pool
}

// NewReference returns a reference to y, which must not change afterwards.
func NewReference[T matrix.Float](ctx context.Context, y matrix.Matrix[T], m Measure) (*Reference[T], error) {
	checked, err := newJob(y, nil, m)
	if err == nil {
		err = checked.scan(ctx, "y", "y")
	}
	if err != nil {
		return nil, named(err)
	}
	r := &Reference[T]{rows: checked.rows, cols: checked.depth}
	r.workers.New = func() any {
		j := *checked
		j.x, j.rows, j.self = matrix.New[T](1, j.depth), 1, false
		j.choose()
		return j.newWorker()
	}
	return r, nil
}

// Row sets dst to the measure between row and each row of the matrix. It runs on
// the calling goroutine and, once warm, does not allocate.
func (r *Reference[T]) Row(dst, row []T) error {
	if err := check.Row(dst, row, r.cols, r.rows); err != nil {
		return named(err)
	}
	w := r.workers.Get().(*worker[T])
	defer r.workers.Put(w)
	copy(w.job.x.(*matrix.Dense[T]).Row(0), row)
	w.job.method.Prepare(0, 1)
	for lo := 0; lo < r.rows; lo += w.job.width {
		n := min(w.job.width, r.rows-lo)
		w.tiler.Load(lo, lo+n)
		w.tiler.Fill(backend.Mat[T]{Rows: 1, Cols: n, Stride: n, Data: dst[lo : lo+n]}, 0)
	}
	return nil
}
