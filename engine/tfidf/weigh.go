package tfidf

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

// arrays is the memory of a CSR matrix, which the blocks of a stream reuse.
type arrays[T matrix.Float] struct {
	offsets []int64
	columns []uint32
	values  []T
}

// reuse returns n elements, in the memory of x if they fit. A slice that is
// outgrown once is given room to spare.
func reuse[E any](x []E, n int) []E {
	if n <= cap(x) {
		return x[:n]
	}
	return memory.Make[E](n + min(n, cap(x))/4)[:n]
}

// weighBlocks returns the weights of finished blocks as one matrix, in a's memory.
func (m *Model[T]) weighBlocks(ctx context.Context, blocks []*text.Block, a *arrays[T]) (*sparse.CSR[T], error) {
	type place struct{ row, entry int }
	starts := make([]place, len(blocks)+1)
	for i, b := range blocks {
		starts[i+1] = place{starts[i].row + b.Rows(), starts[i].entry + len(b.Columns)}
	}
	end := starts[len(blocks)]
	a.offsets, a.columns, a.values = reuse(a.offsets, end.row+1), reuse(a.columns, end.entry), reuse(a.values, end.entry)
	err := parallel.Ranges(ctx, len(blocks), max(1, len(blocks)/(8*parallel.Workers(ctx))), func(_, lo, hi int) error {
		for i := lo; i < hi; i++ {
			b, start := blocks[i], starts[i]
			for row, offset := range b.Offsets[1:] {
				a.offsets[start.row+row+1] = int64(start.entry) + offset
			}
			copy(a.columns[start.entry:], b.Columns)
			m.weighBlock(a.values[start.entry:][:len(b.Columns)], b)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sparse.New(end.row, m.columns, a.offsets, a.columns, a.values)
}

func (m *Model[T]) weighBlock(values []T, b *text.Block) {
	if m.config.Binary {
		for e := range values {
			values[e] = 1
		}
	} else {
		for e, count := range b.Counts[:len(values)] {
			values[e] = T(count)
		}
	}
	m.weighRows(b.Offsets, b.Columns, values)
}

// weighRows turns counts into weights, in place, in the rows that offsets bounds.
func (m *Model[T]) weighRows(offsets []int64, columns []uint32, values []T) {
	first, end := offsets[0], offsets[len(offsets)-1]
	own := values[first:end]
	if m.config.Sublinear {
		for e, count := range own {
			if whole := uint8(count); T(whole) == count {
				own[e] = T(damped[whole])
			} else {
				own[e] = T(damp(float64(count)))
			}
		}
	}
	if idf := m.idf; idf != nil {
		for e, column := range columns[first:end] {
			own[e] = T(float64(own[e]) * idf[column])
		}
	}
	for i := 1; i < len(offsets) && m.config.Norm != NoNorm; i++ {
		normalize(values[offsets[i-1]:offsets[i]], m.config.Norm)
	}
}

// damp is 1 + ln(count), with the sign of a hashed count.
func damp(count float64) float64 {
	if count == 0 {
		return 0
	}
	return math.Copysign(1, count) * (1 + math.Log(math.Abs(count)))
}

var damped = func() (table [256]float64) {
	for count := range table {
		table[count] = damp(float64(count))
	}
	return table
}()

func normalize[T matrix.Float](row []T, norm Norm) {
	size := length(row, norm)
	if !(size > 0x1p-400 && size < 0x1p400) { // the sum may have overflowed or lost digits
		largest := float64(simd.MaxAbs(row))
		if !(largest > 0) {
			return
		}
		divide(row, largest)
		size = length(row, norm)
	}
	divide(row, size)
}

func length[T matrix.Float](row []T, norm Norm) float64 {
	var sum float64
	if norm == L1 {
		for _, v := range row {
			sum += math.Abs(float64(v))
		}
		return sum
	}
	for _, v := range row {
		sum += float64(v) * float64(v)
	}
	return math.Sqrt(sum)
}

// divide does not multiply by the inverse, so that a lone entry becomes exactly 1.
func divide[T matrix.Float](row []T, by float64) {
	for e, v := range row {
		row[e] = T(float64(v) / by)
	}
}
