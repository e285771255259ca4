package sparse

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// Diagonal returns the square matrix with a copy of values on its diagonal.
func Diagonal[T matrix.Float](values []T) *CSR[T] {
	n := len(values)
	m := &CSR[T]{n, make([]int64, n+1), make([]uint32, n), slices.Clone(values)}
	for i := range n {
		m.offsets[i+1], m.indices[i] = int64(i+1), uint32(i)
	}
	return m
}

// Add returns alpha·A + beta·B. Entries that come to 0 are not stored.
func Add[T matrix.Float](ctx context.Context, alpha T, a *CSR[T], beta T, b *CSR[T]) (*CSR[T], error) {
	a, b = orEmpty(a), orEmpty(b)
	if a.Rows() != b.Rows() || a.cols != b.cols {
		return nil, fmt.Errorf("sparse: %w: %d×%d plus %d×%d", matrix.ErrShape, a.Rows(), a.cols, b.Rows(), b.cols)
	}
	return assemble(ctx, a.Rows(), a.cols, 4*(a.NNZ()+b.NNZ()), func(_, i int) int {
		x, _ := a.Row(i)
		y, _ := b.Row(i)
		return unionSize(x, y)
	}, func(_, i int, indices []uint32, values []T) (n int) {
		x, xValues := a.Row(i)
		y, yValues := b.Row(i)
		for p, q := 0, 0; p < len(x) || q < len(y); {
			switch {
			case q == len(y) || p < len(x) && x[p] < y[q]:
				indices[n], values[n] = x[p], alpha*xValues[p]
				p++
			case p == len(x) || y[q] < x[p]:
				indices[n], values[n] = y[q], beta*yValues[q]
				q++
			default:
				//nolint:unconvert // the conversions forbid a fused multiply-add, under which A - A need not be 0
				indices[n], values[n] = x[p], T(alpha*xValues[p])+T(beta*yValues[q])
				p, q = p+1, q+1
			}
			if values[n] != 0 {
				n++
			}
		}
		return n
	})
}

func unionSize(x, y []uint32) int {
	n, p, q := 0, 0, 0
	for ; p < len(x) && q < len(y); n++ {
		i, j := x[p], y[q]
		p, q = p+oneIf(i <= j), q+oneIf(j <= i)
	}
	return n + len(x) - p + len(y) - q
}

// oneIf compiles to code without a branch, for conditions that cannot be predicted.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// ScaleRows returns m with row i multiplied by factors[i]. The two share their pattern.
func (m *CSR[T]) ScaleRows(ctx context.Context, factors []T) (*CSR[T], error) {
	if m = orEmpty(m); len(factors) != m.Rows() {
		return nil, fmt.Errorf("sparse: %w: %d factors for %d rows", matrix.ErrShape, len(factors), m.Rows())
	}
	return m.mapRows(ctx, func(i int, scaled []T) {
		_, values := m.Row(i)
		vec.Scale(scaled, factors[i], values)
	})
}

// ScaleCols returns m with column j multiplied by factors[j]. The two share their pattern.
func (m *CSR[T]) ScaleCols(ctx context.Context, factors []T) (*CSR[T], error) {
	if m = orEmpty(m); len(factors) != m.cols {
		return nil, fmt.Errorf("sparse: %w: %d factors for %d columns", matrix.ErrShape, len(factors), m.cols)
	}
	return m.mapRows(ctx, func(i int, scaled []T) {
		indices, values := m.Row(i)
		for e, j := range indices {
			scaled[e] = values[e] * factors[j]
		}
	})
}

// mapRows returns a matrix of m's pattern, whose values fill writes row by row.
func (m *CSR[T]) mapRows(ctx context.Context, fill func(i int, values []T)) (*CSR[T], error) {
	mapped := WithValues(m, memory.Make[T](m.NNZ()))
	err := parallel.Each(ctx, m.Rows(), 1+m.NNZ()/max(1, m.Rows()), func(lo, hi int) {
		for i := lo; i < hi; i++ {
			_, values := mapped.Row(i)
			fill(i, values)
		}
	})
	if err != nil {
		return nil, err
	}
	return mapped, nil
}

// SelectCols returns a copy of the given columns, in that order. They may repeat. Stored zeros are dropped.
func (m *CSR[T]) SelectCols(ctx context.Context, cols []int) (*CSR[T], error) {
	m = orEmpty(m)
	for _, j := range cols {
		if j < 0 || j >= m.cols {
			return nil, fmt.Errorf("sparse: %w: column %d of a matrix with %d", matrix.ErrShape, j, m.cols)
		}
	}
	// It is a product with a matrix of zeros and ones, which has a row for each column of m.
	var used []uint32
	if m.cols > m.NNZ()+len(cols) {
		m, used = m.withoutEmptyCols()
	}
	var from, to []int
	for place, j := range cols {
		found := true
		if used != nil {
			j, found = slices.BinarySearch(used, uint32(j))
		}
		if found {
			from, to = append(from, j), append(to, place)
		}
	}
	selector, err := FromTriplets(m.cols, len(cols), from, to, slices.Repeat([]T{1}, len(from)))
	if err != nil {
		return nil, err
	}
	return Mul(ctx, m, selector)
}

// withoutEmptyCols returns m with only the columns that hold entries, and what their indices were.
func (m *CSR[T]) withoutEmptyCols() (narrow *CSR[T], used []uint32) {
	offsets, indices, values := m.Raw()
	used = append(make([]uint32, 0, len(indices)), indices...)
	slices.Sort(used)
	used = slices.Compact(used)
	renumbered := make([]uint32, len(indices))
	for e, j := range indices {
		place, _ := slices.BinarySearch(used, j)
		renumbered[e] = uint32(place)
	}
	return &CSR[T]{len(used), offsets, renumbered, values}, used
}

// VStack returns the rows of the blocks, one block below another.
func VStack[T matrix.Float](ctx context.Context, blocks ...*CSR[T]) (*CSR[T], error) {
	blocks, entries, err := stackable(blocks, "columns", (*CSR[T]).Cols)
	if err != nil {
		return nil, err
	}
	starts := make([]int, len(blocks)+1)
	for b, block := range blocks {
		starts[b+1] = starts[b] + block.Rows()
	}
	row := func(i int) ([]uint32, []T) {
		next, _ := slices.BinarySearch(starts, i+1)
		return blocks[next-1].Row(i - starts[next-1])
	}
	return assemble(ctx, starts[len(blocks)], blocks[0].cols, entries, func(_, i int) int {
		indices, _ := row(i)
		return len(indices)
	}, func(_, i int, indices []uint32, values []T) int {
		from, fromValues := row(i)
		copy(indices, from)
		return copy(values, fromValues)
	})
}

// HStack returns the columns of the blocks, one block to the right of another.
func HStack[T matrix.Float](ctx context.Context, blocks ...*CSR[T]) (*CSR[T], error) {
	blocks, entries, err := stackable(blocks, "rows", (*CSR[T]).Rows)
	if err != nil {
		return nil, err
	}
	cols := 0
	for _, block := range blocks {
		cols += block.cols
	}
	return assemble(ctx, blocks[0].Rows(), cols, entries, func(_, i int) (n int) {
		for _, block := range blocks {
			n += int(block.offsets[i+1] - block.offsets[i])
		}
		return n
	}, func(_, i int, indices []uint32, values []T) (n int) {
		first := 0
		for _, block := range blocks {
			from, fromValues := block.Row(i)
			for e, j := range from {
				indices[n+e] = uint32(first) + j
			}
			n, first = n+copy(values[n:], fromValues), first+block.cols
		}
		return n
	})
}

// stackable checks that the blocks agree in one dimension, and counts their entries.
func stackable[T matrix.Float](blocks []*CSR[T], dimension string, size func(*CSR[T]) int) (checked []*CSR[T], entries int, err error) {
	if len(blocks) == 0 {
		return nil, 0, fmt.Errorf("sparse: %w: no blocks to stack", matrix.ErrEmpty)
	}
	for b, block := range blocks {
		block = orEmpty(block)
		if checked, entries = append(checked, block), entries+block.NNZ(); size(block) != size(checked[0]) {
			return nil, 0, fmt.Errorf("sparse: %w: block %d has %d %s, and block 0 has %d", matrix.ErrShape, b, size(block), dimension, size(checked[0]))
		}
	}
	return checked, entries, nil
}

// orEmpty stands a 0×0 matrix in for a nil or zero one.
func orEmpty[T matrix.Float](m *CSR[T]) *CSR[T] {
	if m == nil || m.offsets == nil {
		return &CSR[T]{offsets: []int64{0}}
	}
	return m
}
