package files

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/pipe"
	"github.com/lowrank-go/lowrank/matrix"
)

// block is consecutive rows of a table. A format adds rows and sets, in any order, each
// cell that the layout needs; the block sends the cell where its column's role says.
type block struct {
	*layout
	lines  []int // where each row starts
	wide   []float64
	narrow []float32 // in place of wide, if the layout is single
	texts  []textColumn

	incomplete []int // rows to leave out, perhaps more than once
	findings   findings
	points     pointWatch
	scratch    []byte
}

// textColumn holds its cells in one buffer, so that they become parts of one string.
type textColumn struct {
	buffer []byte
	spans  [][2]int
	cells  []string // set by finish
}

// readBlocks fills blocks on every thread and commits them in order. take fetches the
// next piece of the file into an S, which each thread reuses.
func readBlocks[S any](ctx context.Context, l *layout, take func(*S) (more bool, err error), fill func(*S, *block) error, commit func(*block) error) error {
	type item struct {
		source S
		block  block
	}
	return pipe.Ordered(ctx, func(it *item) (bool, error) { return take(&it.source) }, func(it *item) error {
		it.block.reset(l)
		defer it.block.finish()
		return fill(&it.source, &it.block)
	}, func(it *item) error { return commit(&it.block) })
}

func (b *block) reset(l *layout) {
	*b = block{layout: l, lines: b.lines[:0], wide: b.wide[:0], narrow: b.narrow[:0], texts: b.texts, points: pointWatch{settled: !l.marks.unsure}}
	if b.texts == nil {
		b.texts = make([]textColumn, len(l.textColumns))
	}
	for k, t := range b.texts {
		b.texts[k] = textColumn{t.buffer[:0], t.spans[:0], t.cells[:0]}
	}
}

func (b *block) finish() {
	for k := range b.texts {
		t := &b.texts[k]
		all := string(t.buffer)
		for _, span := range t.spans {
			t.cells = append(t.cells, all[span[0]:span[1]])
		}
	}
}

// addRow adds a row that starts on the given line of the file, and returns its index.
func (b *block) addRow(line int) int {
	if n := len(b.features); b.single {
		b.narrow = slices.Grow(b.narrow, n)[:len(b.narrow)+n]
	} else {
		b.wide = slices.Grow(b.wide, n)[:len(b.wide)+n]
	}
	for k := range b.texts {
		b.texts[k].spans = append(b.texts[k].spans, [2]int{})
	}
	b.lines = append(b.lines, line)
	return len(b.lines) - 1
}

// valuesOf returns the features of all rows. T must be the layout's precision.
func valuesOf[T matrix.Float](b *block) []T {
	if values, ok := any(b.narrow).([]T); ok {
		return values
	}
	values, _ := any(b.wide).([]T)
	return values
}

// cellsOf returns the text of column j in each row. A missing value is empty.
func (b *block) cellsOf(j int) []string { return b.texts[b.columns[j].text].cells }

// joined returns the text of several columns in each row, or nil if there are none.
func (b *block) joined(columns []int, separator string) []string {
	if len(columns) == 0 {
		return nil
	}
	rows := slices.Clone(b.cellsOf(columns[0]))
	for _, j := range columns[1:] {
		for i, cell := range b.cellsOf(j) {
			rows[i] += separator + cell
		}
	}
	return rows
}

func (b *block) put(i, j int, value float64) {
	if at := i*len(b.features) + b.columns[j].feature; b.single {
		b.narrow[at] = float32(value)
	} else {
		b.wide[at] = value
	}
}

// setNumeral sets a feature from a plain number, and reports whether cell is one.
func (b *block) setNumeral(i, j int, cell []byte) (ok bool) {
	if at := i*len(b.features) + b.columns[j].feature; b.single {
		b.narrow[at], ok = parseFloat[float32](cell, b.marks.point)
	} else {
		b.wide[at], ok = parseFloat[float64](cell, b.marks.point)
	}
	if !b.points.settled && ok && len(cell) > 2 && (len(cell) > 3 || cell[1] == '.') {
		b.points.see(j, b.lines[i], cell)
	}
	return ok
}

// setText sets row i of column j from its text.
func (b *block) setText(i, j int, cell []byte) error {
	c := &b.columns[j]
	var err error
	switch {
	case c.spacer && len(cell) > 0:
		err = badData("%s is in a column that has no name and is empty above; name the column, or leave it out with {Drop} %d", quote(cell), j+1)
	case c.text != noColumn:
		err = b.keepCell(i, j, cell)
	}
	if err == nil && c.feature != noColumn && !c.category {
		err = b.parseCell(i, j, cell)
	}
	if err != nil {
		return b.fault(b.lines[i], j, err)
	}
	return nil
}

// setMissing says that row i has no value in column j.
func (b *block) setMissing(i, j int) { _ = b.setText(i, j, nil) } // an empty cell is never an error by itself

// setInt sets row i of column j from a whole number, which as text keeps all its digits.
func (b *block) setInt(i, j int, value int64) error {
	if b.columns[j].onlyNumbers {
		b.put(i, j, float64(value))
		return nil
	}
	b.scratch = strconv.AppendInt(b.scratch[:0], value, 10)
	return b.setText(i, j, b.scratch)
}

// setFloat sets row i of column j from a number. NaN is a missing value.
func (b *block) setFloat(i, j int, value float64) error {
	switch size := math.Abs(value); {
	case b.columns[j].onlyNumbers && (size <= math.MaxFloat32 || !b.single && size <= math.MaxFloat64):
		b.put(i, j, value)
		return nil
	case math.IsNaN(value):
		return b.setText(i, j, nil)
	}
	b.scratch = appendFloat(b.scratch[:0], value)
	if point := bytes.IndexByte(b.scratch, '.'); point >= 0 && b.columns[j].feature != noColumn {
		b.scratch[point] = b.marks.point
	}
	return b.setText(i, j, b.scratch)
}

// setFloats sets row i of the columns from j on.
func setFloats[E matrix.Float](b *block, i, j int, values []E) error {
	if len(values) == 0 {
		return nil
	}
	if first := b.columns[j].feature; b.runs[j] >= len(values) && b.single == (bitsOf[E]() == 32) && matrix.FirstNotFinite(values) < 0 {
		copy(valuesOf[E](b)[i*len(b.features)+first:], values)
		return nil
	}
	for k, value := range values {
		if b.needs(j + k) {
			if err := b.setFloat(i, j+k, float64(value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// findRuns counts from each column on how many hold only numbers and are side by side in the matrix too.
func (l *layout) findRuns() {
	l.runs = make([]int, len(l.columns)+1)
	for j, c := range slices.Backward(l.columns) {
		if c.onlyNumbers {
			if l.runs[j] = 1; l.runs[j+1] > 0 && l.columns[j+1].feature == c.feature+1 {
				l.runs[j] += l.runs[j+1]
			}
		}
	}
}

func (b *block) keepCell(i, j int, cell []byte) error {
	c := &b.columns[j]
	if !utf8.Valid(cell) {
		return badData(notUTF8)
	}
	isClass, isKey := j == b.label || c.category, b.item != noColumn && c.feature == noColumn
	isGap, settled := c.gaps[string(cell)]
	if isGap || !settled && isClass && b.opts.isMissingClass(cell) || isKey && len(cell) == 0 {
		b.gap(i, j, cell, c.category)
		return nil
	}
	if !c.document {
		cell = cellBytes(cell)
	}
	t := &b.texts[c.text]
	t.spans[i] = [2]int{len(t.buffer), len(t.buffer) + len(cell)}
	t.buffer = append(t.buffer, cell...)
	return nil
}

// gap notes a missing value. allowed says that the row may stay.
func (b *block) gap(i, j int, cell []byte, allowed bool) {
	switch {
	case b.opts.DropIncomplete:
		b.incomplete = append(b.incomplete, i)
	case !allowed:
		b.findings.note(j, hasGaps, b.lines[i], cell)
	}
}

// parseCell sets a feature. Text and gaps are noted, so that one error can list them all.
func (b *block) parseCell(i, j int, cell []byte) error {
	if b.opts.isListedNA(cell) || isMissing(cell) {
		b.put(i, j, math.NaN())
		b.gap(i, j, cell, b.opts.Missing)
		return nil
	}
	if rest, ok := bytes.CutPrefix(cell, []byte("−")); ok {
		cell = append([]byte("-"), rest...)
	}
	if b.setNumeral(i, j, cell) {
		return nil
	}
	if value, ok := parseBool(cell); ok {
		b.put(i, j, value)
		return nil
	}
	if b.kind(j) == prose || !looksNumeric(cell) {
		b.findings.note(j, hasText, b.lines[i], cell)
		return nil
	}
	point := b.marks.point
	other := '.' + ',' - point
	if grouped[point].Match(cell) && (b.marks.grouped || bytes.IndexByte(cell, other) < 0 || bytes.IndexByte(cell, point) >= 0) && b.setNumeral(i, j, ungroup(cell, point)) {
		return nil
	}
	switch {
	case overflows[float32](cell, point):
		return because(matrix.ErrNotFinite, "%s is infinite, or too large for the precision in use", quote(cell))
	case grouped[point].Match(cell):
		return badData("%s has a mark that other numbers do not; if it separates thousands, add {Decimal} %s", quote(cell), map[byte]Decimal{'.': DecimalPoint, ',': DecimalComma}[point])
	case isNumber(cell, other) && other == ',':
		return badData("%s has a decimal comma; if all numbers do, add {Decimal} comma", quote(cell))
	case isNumber(cell, other):
		return badData("%s has a point, and other numbers have a decimal comma; use one mark, or add {Decimal} point", quote(cell))
	}
	return badData("%s is not a plain number; write it without brackets, with its sign in front, and with the decimal mark of the others", quote(cell))
}
