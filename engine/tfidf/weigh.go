package tfidf

import (
	"context"
	"math"
	"sync"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

// arrays is the memory of a CSR matrix, which the blocks of a stream reuse.
type arrays[T matrix.Float] struct {
	offsets []int64
	columns []uint32
	values  []T
}

// reuse returns n elements of any value, in the memory of x if they fit. A slice
// that is outgrown once is given room to spare.
func reuse[E matrix.Float | byte | int32 | uint32 | int64](x []E, n int) []E {
	if n <= cap(x) {
		return x[:n]
	}
	return memory.Make[E](n + min(n, cap(x))/4)[:n]
}

// build returns the rows of n blocks as one matrix, in a's memory. size tells the
// rows and entries of a block. fill writes the entries, and where each row ends among them.
func (a *arrays[T]) build(ctx context.Context, n, columns int, size func(block int) (rows, entries int), fill func(worker, block int, own arrays[T]) error) (*sparse.CSR[T], error) {
	type place struct{ row, entry int }
	starts := make([]place, n+1)
	for i := range n {
		rows, entries := size(i)
		starts[i+1] = place{starts[i].row + rows, starts[i].entry + entries}
	}
	a.offsets, a.columns, a.values = reuse(a.offsets, starts[n].row+1), reuse(a.columns, starts[n].entry), reuse(a.values, starts[n].entry)
	a.offsets[0] = 0
	err := parallel.Ranges(ctx, n, n/(8*parallel.Workers(ctx)), func(worker, lo, hi int) error {
		for i := lo; i < hi; i++ {
			start, end := starts[i], starts[i+1]
			own := arrays[T]{a.offsets[start.row+1 : end.row+1], a.columns[start.entry:end.entry], a.values[start.entry:end.entry]}
			if err := fill(worker, i, own); err != nil {
				return err
			}
			for row := range own.offsets {
				own.offsets[row] += int64(start.entry)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return sparse.New(starts[n].row, columns, a.offsets, a.columns, a.values)
}

// weighBlocks returns the weights of finished blocks as one matrix.
func (m *Model[T]) weighBlocks(ctx context.Context, blocks []*text.Block) (*sparse.CSR[T], error) {
	size := func(i int) (rows, entries int) { return blocks[i].Rows(), len(blocks[i].Columns) }
	return new(arrays[T]).build(ctx, len(blocks), m.columns, size, func(_, i int, own arrays[T]) error {
		copy(own.offsets, blocks[i].Offsets[1:])
		copy(own.columns, blocks[i].Columns)
		m.weighBlock(own.values, blocks[i])
		m.normalizeRows(blocks[i].Offsets, own.values)
		return nil
	})
}

// weighBlock writes the weights of a block, before its rows are normalised.
func (m *Model[T]) weighBlock(values []T, b *text.Block) {
	for e, count := range b.Counts[:len(values)] {
		values[e] = m.frequency(count)
	}
	m.applyIDF(values, values, b.Columns)
}

// frequency returns what a count weighs before the idf.
func (m *Model[T]) frequency(count int32) T {
	if at := uint32(count + commonCounts); at < uint32(len(m.frequencies)) {
		return T(m.frequencies[at])
	}
	return T(m.config.frequency(float64(count)))
}

// frequencyOf is frequency for a count that need not be whole.
func (m *Model[T]) frequencyOf(count T) T {
	if whole := int16(count); T(whole) == count {
		return m.frequency(int32(whole))
	}
	return T(m.config.frequency(float64(count)))
}

// commonCounts bounds the counts whose weights are kept in a table.
const commonCounts = 2048

// frequencyTables holds, for each way to weigh a count and each precision, the
// weights of the counts from -commonCounts on.
var frequencyTables sync.Map

func frequencyTable[T matrix.Float](c *Config) *[2 * commonCounts]float64 {
	key := [...]bool{c.Binary, c.Sublinear, vec.Single[T]()}
	table, ok := frequencyTables.Load(key)
	if !ok {
		fresh := new([2 * commonCounts]float64)
		for i := range fresh {
			fresh[i] = float64(T(c.frequency(float64(i - commonCounts))))
		}
		table, _ = frequencyTables.LoadOrStore(key, fresh)
	}
	return table.(*[2 * commonCounts]float64)
}

func (c *Config) frequency(count float64) float64 {
	switch {
	case c.Binary:
		return 1
	case c.Sublinear && count != 0: // a hashed count keeps its sign
		return math.Copysign(1, count) * (1 + math.Log(math.Abs(count)))
	}
	return count
}

// applyIDF sets each of values to its frequency times the idf of its column.
func (m *Model[T]) applyIDF(values, frequencies []T, columns []uint32) {
	idf := m.idf
	if idf == nil {
		copy(values, frequencies)
		return
	}
	frequencies = frequencies[:len(values)]
	for e, column := range columns[:len(values)] {
		values[e] = T(float64(frequencies[e]) * idf[column])
	}
}

// normalizeRows divides, and does not multiply by an inverse, so that a lone entry becomes exactly 1.
func (m *Model[T]) normalizeRows(offsets []int64, values []T) {
	var buffer [64]float64
	for norm := m.config.Norm; len(offsets) > 1 && norm != NoNorm; {
		lengths := buffer[:min(len(buffer), len(offsets)-1)]
		measure(lengths, values, offsets, norm)
		for i, length := range lengths {
			if !(length > 0x1p-400 && length < 0x1p400) { // the sum may have overflowed or lost digits
				lengths[i] = rescale(values, offsets[i:i+2], norm)
			}
		}
		vec.DivideRows(values, offsets, lengths)
		offsets = offsets[len(lengths):]
	}
}

// rescale brings the largest entry of one row to 1, and returns the row's length. That of zeros is 1.
func rescale[T matrix.Float](values []T, bounds []int64, norm Norm) float64 {
	size := [1]float64{float64(vec.MaxAbs(values[bounds[0]:bounds[1]]))}
	if !(size[0] > 0) {
		return 1
	}
	vec.DivideRows(values, bounds, size[:])
	measure(size[:], values, bounds, norm)
	return size[0]
}

// longRow is the most entries that are summed one after another. A longer row is summed by
// halves, which keeps the relative error below 1e-12 at any length.
const longRow = 1 << 12

// measure writes the lengths of the first rows.
func measure[T matrix.Float](lengths []float64, values []T, offsets []int64, norm Norm) {
	if norm == L2 {
		vec.RowLengths(lengths, values, offsets)
	}
	for i := range lengths {
		if norm == L1 || offsets[i+1]-offsets[i] > longRow {
			lengths[i] = length(values[offsets[i]:offsets[i+1]], norm)
		}
	}
}

func length[T matrix.Float](row []T, norm Norm) float64 {
	var result [1]float64
	switch half := len(row) / 2; {
	case len(row) > longRow && norm == L2:
		return math.Hypot(length(row[:half], norm), length(row[half:], norm))
	case len(row) > longRow:
		return length(row[:half], norm) + length(row[half:], norm)
	case norm == L2:
		vec.RowLengths(result[:], row, []int64{0, int64(len(row))})
	default:
		for _, v := range row {
			result[0] += math.Abs(float64(v))
		}
	}
	return result[0]
}
