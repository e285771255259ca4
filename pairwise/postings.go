package pairwise

import "math/bits"

// postings lists, for each column of a block of sparse rows, the rows that use
// it. Nothing is much larger than the block: if the matrix is wider, columns are hashed.
type postings struct {
	slots   []int32 // 1 + an index into columns, or 0
	shift   int     // of a hash, or 0 if each column has its own slot
	columns []posting
	added   []addition
	found   []posting
	rows    []uint16
	values  []float64
}

// posting is one column. Its count values, and their rows, begin at start.
type posting struct {
	column uint32
	count  uint16
	start  int
}

type addition struct {
	posting int32
	row     uint16
	value   float64
}

// reset empties p, to take at most so many entries of a matrix with so many columns.
func (p *postings) reset(entries, cols int) {
	order := bits.Len(uint(entries)) + 1
	if p.shift = 64 - order; cols <= 2<<order {
		p.slots, p.shift = resized(p.slots, cols), 0
	} else {
		p.slots = resized(p.slots, 1<<order)
	}
	clear(p.slots)
	p.columns, p.added = resized(p.columns, min(entries, cols))[:0], resized(p.added, entries)[:0]
}

func scramble(column uint32) uint64 { return uint64(column) * 0x9e3779b97f4a7c15 }

// slot returns the slot that holds the column, or the free one where it belongs.
func (p *postings) slot(column uint32) *int32 {
	if p.shift == 0 {
		return &p.slots[column]
	}
	at := int(scramble(column) >> p.shift)
	for p.slots[at] != 0 && p.columns[p.slots[at]-1].column != column {
		at = (at + 1) & (len(p.slots) - 1)
	}
	return &p.slots[at]
}

// add records an entry. Rows must come in order.
func (p *postings) add(row int, column uint32, value float64) {
	slot := p.slot(column)
	if *slot == 0 {
		p.columns = append(p.columns, posting{column: column})
		*slot = int32(len(p.columns))
	}
	p.columns[*slot-1].count++
	p.added = append(p.added, addition{*slot - 1, uint16(row), value})
}

// addFiltered adds the entries of a row whose columns the filter may hold.
func (p *postings) addFiltered(row int, columns []uint32, values []float64, filter *columnFilter) {
	for e, column := range columns {
		if filter.mayHold(column) {
			p.add(row, column, values[e])
		}
	}
}

// arrange groups the entries by column.
func (p *postings) arrange() {
	end := 0
	for c := range p.columns {
		column := &p.columns[c]
		column.start, end, column.count = end, end+int(column.count), 0
	}
	p.rows, p.values = resized(p.rows, end), resized(p.values, end)
	for _, entry := range p.added {
		column := &p.columns[entry.posting]
		at := column.start + int(column.count)
		p.rows[at], p.values[at] = entry.row, entry.value
		column.count++
	}
}

// find returns the postings of some columns, valid until the next call. That of a
// column which no row uses is empty. Looked up together, their cache misses overlap.
func (p *postings) find(columns []uint32) []posting {
	p.found = resized(p.found, len(columns))
	for e, column := range columns {
		p.found[e] = posting{}
		if slot := *p.slot(column); slot != 0 {
			p.found[e] = p.columns[slot-1]
		}
	}
	return p.found
}

func (p *postings) entries(c posting) (rows []uint16, values []float64) {
	return p.rows[c.start:][:c.count], p.values[c.start:][:c.count]
}

// addProducts adds value times a column to sums.
func (p *postings) addProducts(sums []float64, c posting, value float64) {
	rows, values := p.entries(c)
	for e, j := range rows {
		sums[j] += value * values[e]
	}
}

// columnFilter holds a few columns, and may also claim to hold others.
type columnFilter [1 << 10]uint64

func (f *columnFilter) add(column uint32) {
	bit := scramble(column) >> 48
	f[bit/64] |= 1 << (bit % 64)
}

func (f *columnFilter) mayHold(column uint32) bool {
	bit := scramble(column) >> 48
	return f[bit/64]>>(bit%64)&1 != 0
}
