package text

import (
	"math"
	"math/bits"
	"slices"
)

// Block holds the counts of a run of documents as sparse rows. Row i is the
// entries Offsets[i] to Offsets[i+1].
type Block struct {
	Offsets []int64
	Columns []uint32
	Counts  []int32 // negative or zero only where hashed signs alternate
	// Shard tells [Counter.Finish] whose numbers the Columns of an unfinished block are.
	Shard int
}

// Rows returns the number of documents.
func (b *Block) Rows() int { return len(b.Offsets) - 1 }

const (
	blockRows  = math.MaxUint16 // a sort key has 16 bits for the row
	digitBits  = 11             // the most bits that one pass of the radix sort takes
	radixAbove = 96             // up to this many entries, comparing is faster
)

// rowSorter builds a block from entries in any order of columns. Sorting all its
// rows at once by radix costs a fraction of sorting each by comparison.
type rowSorter struct {
	keys, spare []uint64 // column<<32 | row<<16 | count
	starts      []int    // of the rows in keys
	compacted   int      // the length of keys after compact
}

func (s *rowSorter) reset() { s.keys, s.starts, s.compacted = s.keys[:0], s.starts[:0], 0 }

func (s *rowSorter) startRow() { s.starts = append(s.starts, len(s.keys)) }

// extendRow gives each of columns, unless it is absent, its count in the last row, or 1 if counts is nil.
func (s *rowSorter) extendRow(columns []uint32, counts []int32) {
	row, n := uint64(len(s.starts)-1)<<16, len(s.keys)
	keys := slices.Grow(s.keys, len(columns))[:n+len(columns)]
	for e, column := range columns {
		key, left := uint64(column)<<32|row, int32(1)
		if counts != nil {
			left = counts[e]
		}
		for left != int32(int16(left)) && column != absent { // finish adds the parts up
			part := max(math.MinInt16, min(left, math.MaxInt16))
			keys = append(keys, 0)
			keys[n], left = key|uint64(uint16(part)), left-part
			n++
		}
		keys[n] = key | uint64(uint16(left))
		n += count(column != absent)
	}
	s.keys = keys[:n]
}

// load replaces the rows with those of b.
func (s *rowSorter) load(b *Block) {
	s.reset()
	for i := range b.Rows() {
		s.startRow()
		s.extendRow(b.Columns[b.Offsets[i]:b.Offsets[i+1]], b.Counts[b.Offsets[i]:b.Offsets[i+1]])
	}
}

// compact adds up repeated entries once they have piled up, so that a long document
// takes memory only for its distinct terms. It overwrites spare.
func (s *rowSorter) compact(spare *Block, columns int) {
	if len(s.keys) > 3*s.compacted+piece {
		s.finish(spare, columns)
		s.load(spare)
		s.compacted = len(s.keys)
	}
}

// finish writes the rows to b, in its memory, with each column once and in order.
func (s *rowSorter) finish(b *Block, columns int) {
	rows := len(s.starts)
	s.spare = resize(s.spare, len(s.keys))
	s.sortByColumn(bits.Len(uint(columns - 1)))
	for _, key := range s.keys {
		next := &s.starts[uint16(key>>16)]
		s.spare[*next] = key
		*next++
	}
	// Entries of one row and column now lie together. Add them up in s.keys, as column<<32 | count.
	b.Offsets = append(slices.Grow(b.Offsets[:0], rows+1), 0)
	merged, n, start := s.keys, 0, 0
	for _, end := range s.starts {
		previous, sum := uint64(math.MaxUint64), int32(0)
		for _, key := range s.spare[start:end] {
			repeat := count(key>>32 == previous)
			previous, sum, n = key>>32, sum&int32(-repeat)+int32(int16(key)), n+1-repeat
			merged[n-1] = previous<<32 | uint64(uint32(sum))
		}
		b.Offsets, start = append(b.Offsets, int64(n)), end
	}
	b.Columns, b.Counts = resize(b.Columns, n), resize(b.Counts, n)
	for e, entry := range merged[:n] {
		b.Columns[e], b.Counts[e] = uint32(entry>>32), int32(entry)
	}
}

func (s *rowSorter) sortByColumn(columnBits int) {
	if len(s.keys) <= radixAbove {
		slices.Sort(s.keys)
		return
	}
	widest := min(digitBits, bits.Len(uint(len(s.keys))))
	passes := (columnBits + widest - 1) / widest
	for pass := range passes {
		width := (columnBits + passes - 1) / passes
		shift, mask := uint(32+pass*width)&63, uint64(1<<width-1)&(1<<digitBits-1)
		var next [1 << digitBits]uint32
		for _, key := range s.keys {
			next[key>>shift&mask]++
		}
		var start uint32
		for digit, n := range next[:mask+1] {
			next[digit], start = start, start+n
		}
		sorted := s.spare
		for _, key := range s.keys {
			at := &next[key>>shift&mask]
			sorted[*at] = key
			*at++
		}
		s.keys, s.spare = sorted, s.keys
	}
}
