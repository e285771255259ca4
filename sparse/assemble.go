package sparse

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// assemble makes a matrix in two threaded passes over its rows, of about so many operations each. count returns
// the most entries that a row can have. fill writes them by ascending column, and returns how many there were.
func assemble[T matrix.Float](ctx context.Context, rows, cols, work int, count func(worker, i int) int,
	fill func(worker, i int, indices []uint32, values []T) int,
) (*CSR[T], error) {
	if err := checkShape(rows, cols); err != nil {
		return nil, err
	}
	m, grain := &CSR[T]{cols: cols, offsets: memory.Make[int64](rows + 1)}, parallel.Grain(4+work/max(1, rows))
	var total atomic.Int64
	err := parallel.Ranges(ctx, rows, grain, func(worker, lo, hi int) error {
		var entries int64
		for i := lo; i < hi; i++ {
			m.offsets[i+1] = int64(count(worker, i))
			entries += m.offsets[i+1]
		}
		return checkEntries[T](rows, cols, total.Add(entries))
	})
	if err != nil {
		return nil, err
	}
	for i := range rows {
		m.offsets[i+1] += m.offsets[i]
	}
	m.indices, m.values = memory.Make[uint32](m.NNZ()), memory.Make[T](m.NNZ())
	unused := make([][][2]int, (rows+grain-1)/grain) // for each task, its rows that came out short and by how much
	err = parallel.Ranges(ctx, rows, grain, func(worker, lo, hi int) error {
		for i := lo; i < hi; i++ {
			indices, values := m.Row(i)
			if n := fill(worker, i, indices, values); n < len(indices) {
				unused[lo/grain] = append(unused[lo/grain], [2]int{i, len(indices) - n})
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.closeGaps(slices.Concat(unused...))
	return m, nil
}

// closeGaps removes unused entries from the ends of rows. Each gap is a row and a number of entries, by ascending row.
func (m *CSR[T]) closeGaps(gaps [][2]int) {
	var removed int64
	for g, gap := range gaps {
		from, lastRow, lastGap := m.offsets[gap[0]+1], m.Rows(), 0
		if g+1 < len(gaps) {
			lastRow, lastGap = gaps[g+1][0], gaps[g+1][1]
		}
		end := m.offsets[min(lastRow+1, m.Rows())] - int64(lastGap)
		removed += int64(gap[1])
		copy(m.indices[from-removed:], m.indices[from:end])
		copy(m.values[from-removed:], m.values[from:end])
		for i := gap[0] + 1; i <= lastRow; i++ {
			m.offsets[i] -= removed
		}
	}
	m.indices, m.values = m.indices[:m.NNZ()], m.values[:m.NNZ()]
}

// checkEntries returns an error unless memory holds so many entries.
func checkEntries[T matrix.Float](rows, cols int, entries int64) error {
	need, have := float64(entries)*float64(4+unsafe.Sizeof(T(0))), float64(memory.Limit())
	if need > have {
		return fmt.Errorf("sparse: %w: the %d×%d result has at least %d entries, which take %s, and memory is %s",
			matrix.ErrTooLarge, rows, cols, entries, memory.Format(need), memory.Format(have))
	}
	return nil
}
