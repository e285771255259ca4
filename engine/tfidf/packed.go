package tfidf

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// packed is a block of counts as a temporary file holds it. A solver reads the file
// dozens of times, so the form is small, and yields weights in a single loop.
type packed struct {
	header
	rows    []byte // for each, where it ends among the entries (4 bytes) and its norm (8)
	entries []byte // for each, Width bytes: its column, and above that its count less Least
}

type header struct {
	Rows, Entries, Shard uint32
	Least, Most          int32
	ColumnBits, Width    uint8
}

const (
	headerBytes = 22
	rowBytes    = 12
	spareBytes  = 8 // after the entries, which are all read and written as 8 bytes
)

var errDamaged = fmt.Errorf("%w: the temporary file of counts is damaged", matrix.ErrData)

func (h header) size() (rows, entries int) { return int(h.Rows), int(h.Entries) }

// cut takes the parts of a block from the start of data, and returns the rest.
func (h header) cut(data []byte) (p packed, rest []byte) {
	rows, end := headerBytes+int(h.Rows)*rowBytes, h.bytes()
	return packed{h, data[headerBytes:rows], data[rows:end]}, data[end:]
}

func (h header) bytes() int {
	return headerBytes + int(h.Rows)*rowBytes + int(h.Entries)*int(h.Width) + spareBytes
}

// pack returns the packed form of b, in the memory of dst. norm gives that of a run of entries.
func pack(dst []byte, b *text.Block, norm func(lo, hi int64) float64) []byte {
	var columns uint32
	var least, most int32
	for e, column := range b.Columns {
		columns, least, most = columns|column, min(least, b.Counts[e]), max(most, b.Counts[e])
	}
	shift := bits.Len32(columns)
	width := max(4, (shift+bits.Len32(uint32(most-least))+7)/8)
	h := header{uint32(b.Rows()), uint32(len(b.Columns)), uint32(b.Shard), least, most, uint8(shift), uint8(width)}
	dst = reuse(dst, h.bytes())
	clear(dst)
	_, _ = binary.Encode(dst, binary.LittleEndian, h) // dst has room for it
	p, _ := h.cut(dst)
	for i, end := range b.Offsets[1:] {
		binary.LittleEndian.PutUint32(p.rows[i*rowBytes:], uint32(end))
		binary.LittleEndian.PutUint64(p.rows[i*rowBytes+4:], math.Float64bits(norm(b.Offsets[i], end)))
	}
	for e, column := range b.Columns {
		binary.LittleEndian.PutUint64(p.entries[e*width:], uint64(column)|uint64(uint32(b.Counts[e]-least))<<(shift&63))
	}
	return dst
}

// split returns the blocks of a record.
func split(record []byte) (parts []packed, err error) {
	for len(record) > 0 {
		var h header
		if _, err := binary.Decode(record, binary.LittleEndian, &h); err != nil || h.Width < 4 || h.Width > 8 || h.ColumnBits > 32 || h.bytes() > len(record) {
			return nil, errDamaged
		}
		var p packed
		p, record = h.cut(record)
		parts = append(parts, p)
	}
	return parts, nil
}

// ends writes where each row ends.
func (p *packed) ends(dst []int64) error {
	var last uint32
	for i := range dst {
		end := binary.LittleEndian.Uint32(p.rows[i*rowBytes:])
		if end < last {
			return errDamaged
		}
		dst[i], last = int64(end), end
	}
	if last != p.Entries {
		return errDamaged
	}
	return nil
}

// unpack restores the block, in b's memory.
func (p *packed) unpack(b *text.Block) error {
	rows, entries := p.size()
	columns, counts := reuse(b.Columns, entries), reuse(b.Counts, entries)
	*b = text.Block{Offsets: reuse(b.Offsets, rows+1), Columns: columns, Counts: counts, Shard: int(p.Shard)}
	b.Offsets[0] = 0
	width, entryMask, columnMask := int(p.Width), uint64(1)<<(8*p.Width)-1, uint64(1)<<p.ColumnBits-1
	for e := range columns {
		entry := binary.LittleEndian.Uint64(p.entries[e*width:]) & entryMask
		columns[e], counts[e] = uint32(entry&columnMask), int32(entry>>(p.ColumnBits&63))+p.Least
	}
	return p.ends(b.Offsets[1:])
}

// weigher turns final blocks into rows. It serves one goroutine.
type weigher[T matrix.Float] struct {
	norms []float64
	block text.Block
}

// weigh writes the rows of p, rounded just as weighBlocks rounds them.
func (w *weigher[T]) weigh(m *Model[T], dst arrays[T], p *packed) error {
	if err := p.ends(dst.offsets); err != nil {
		return err
	}
	if p.Width == 4 && m.idf != nil && p.Least >= -commonCounts && p.Least <= p.Most && p.Most < commonCounts {
		w.norms = reuse(w.norms, len(dst.offsets))
		for i := range w.norms {
			w.norms[i] = math.Float64frombits(binary.LittleEndian.Uint64(p.rows[i*rowBytes+4:]))
		}
		rows := vec.CodedRows{Entries: p.entries[:4*len(dst.columns)], Shift: uint(p.ColumnBits), Ends: dst.offsets, Norms: w.norms}
		if !vec.DecodeRows(dst.columns, dst.values, rows, m.frequencies[p.Least+commonCounts:], m.idf) {
			return errDamaged
		}
		return nil
	}
	if err := p.unpack(&w.block); err != nil {
		return err
	}
	if len(w.block.Columns) > 0 && int(slices.Max(w.block.Columns)) >= m.columns {
		return errDamaged
	}
	copy(dst.columns, w.block.Columns)
	m.weighBlock(dst.values, &w.block)
	m.normalizeRows(w.block.Offsets, dst.values)
	return nil
}
