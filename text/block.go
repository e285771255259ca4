package text

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
)

// Block holds the counts of a run of documents as sparse rows. Row i is the
// entries Offsets[i] to Offsets[i+1].
type Block struct {
	Offsets []int64
	Columns []uint32
	Counts  []int32 // negative or zero only where hashed signs alternate

	shard int // of the Counter whose own numbers Columns holds, until it is finished
}

// Rows returns the number of documents.
func (b *Block) Rows() int { return len(b.Offsets) - 1 }

// packedHeader starts the binary form of a block. The length of each row follows,
// and then each entry in Width bytes: its column, and above it its count less Least.
type packedHeader struct {
	Rows, Shard       uint32
	Least             int32
	ColumnBits, Width uint8
}

// AppendBinary appends a compact form of b, for a temporary file. It is for
// [Block.UnmarshalBinary] of the same release.
func (b *Block) AppendBinary(dst []byte) ([]byte, error) {
	var columns uint32
	var least, most int32
	for e, column := range b.Columns {
		columns, least, most = columns|column, min(least, b.Counts[e]), max(most, b.Counts[e])
	}
	shift := bits.Len32(columns)
	width := (shift+bits.Len32(uint32(most-least)))/8 + 1
	dst, err := binary.Append(dst, binary.LittleEndian, packedHeader{uint32(b.Rows()), uint32(b.shard), least, uint8(shift), uint8(width)})
	for i := range b.Rows() {
		dst = binary.AppendUvarint(dst, uint64(b.Offsets[i+1]-b.Offsets[i]))
	}
	start, size := len(dst), len(b.Columns)*width+8 // the last entry is written and read as 8 bytes too
	dst = slices.Grow(dst, size)[:start+size]
	clear(dst[start+size-8:])
	for e, column := range b.Columns {
		binary.LittleEndian.PutUint64(dst[start+e*width:], uint64(column)|uint64(uint32(b.Counts[e]-least))<<(shift&63))
	}
	return dst, err
}

var errBadBlock = fmt.Errorf("text: %w: a block of counts is damaged", matrix.ErrData)

// UnmarshalBinary reads what [Block.AppendBinary] wrote, into b's memory.
func (b *Block) UnmarshalBinary(data []byte) error {
	var h packedHeader
	n, err := binary.Decode(data, binary.LittleEndian, &h)
	if err != nil || int(h.Rows) > len(data) || h.Width == 0 || h.Width > 8 || h.ColumnBits > 32 {
		return errBadBlock
	}
	data, b.shard, b.Offsets = data[n:], int(h.Shard), append(b.Offsets[:0], 0)
	entries, width := 0, int(h.Width)
	for range h.Rows {
		length, n := binary.Uvarint(data)
		if n <= 0 || length > uint64(len(data)) {
			return errBadBlock
		}
		data, entries = data[n:], entries+int(length)
		b.Offsets = append(b.Offsets, int64(entries))
	}
	if len(data) != entries*width+8 {
		return errBadBlock
	}
	columns, counts := resize(b.Columns, entries), resize(b.Counts, entries)
	entryMask, columnMask := uint64(1)<<(8*width)-1, uint64(1)<<h.ColumnBits-1
	for e := range columns {
		entry := binary.LittleEndian.Uint64(data[e*width:]) & entryMask
		columns[e], counts[e] = uint32(entry&columnMask), int32(entry>>(h.ColumnBits&63))+h.Least
	}
	b.Columns, b.Counts = columns, counts
	return nil
}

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
}

func (s *rowSorter) reset() { s.keys, s.starts = s.keys[:0], s.starts[:0] }

// addRow adds a row in which each of columns, unless it is absent, has its count, or 1 if counts is nil.
func (s *rowSorter) addRow(columns []uint32, counts []int32) {
	row, n := uint64(len(s.starts))<<16, len(s.keys)
	s.starts = append(s.starts, n)
	keys := slices.Grow(s.keys, len(columns))[:n+len(columns)]
	for e, column := range columns {
		key, left := uint64(column)<<32|row, int32(1)
		if counts != nil {
			left = counts[e]
		}
		for ; left > math.MaxInt16 && column != absent; left -= math.MaxInt16 { // finish adds the pieces up
			keys = append(keys, 0)
			keys[n] = key | math.MaxInt16
			n++
		}
		keys[n] = key | uint64(uint16(left))
		n += count(column != absent)
	}
	s.keys = keys[:n]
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
