package files

import (
	"bytes"
	"context"
	"strconv"
)

const unclosedQuote = `a quote opens here and is not properly closed; write a quote inside a cell as "", or add {Quotes} no if quotes are plain text`

// csvTable reads CSV and TSV. encoding/csv cannot share one file among threads, nor
// take quotes as plain text.
type csvTable struct {
	in     *Input
	texts  bool
	chunks *chunker
	dialect
}

func (t *csvTable) rows(ctx context.Context, l *layout, commit func(*block) error) error {
	if err := t.chunks.skipTo(l.firstLine); err != nil {
		return err
	}
	return readBlocks(ctx, l, func(c *chunk) (bool, error) {
		defer t.in.progress(ctx)
		return t.chunks.next(c)
	}, t.parse, commit)
}

func (t *csvTable) parse(c *chunk, b *block) error {
	// Bare delimiters are a blank row, unless every cell of a row may be missing.
	keepsEmpty := b.opts.Missing && len(b.features) == len(b.columns)
	for at, line := 0, c.line; at < len(c.data); line++ {
		if next := t.skipBlank(c.data, at, keepsEmpty, len(b.columns)); next > at {
			at = next
			continue
		}
		end, err := t.parseRow(b, c.data, at, line)
		if err != nil {
			return err
		}
		if row := c.data[at : end-1]; bytes.IndexByte(row, '\n') >= 0 {
			breaks := bytes.Count(row, newline)
			if b.opts.Quotes == AutoAnswer && t.mayBeRows(row, b.width) {
				return badLine(line, "lines %d to %d are one row if the quote on line %[1]d opens a cell ({Quotes} yes), and %[3]d rows if it is plain text ({Quotes} no)", line, line+breaks, breaks+1)
			}
			line += breaks
		}
		at = end
	}
	return nil
}

// parseRow adds the row at data[start:] to b and returns its end.
func (t *csvTable) parseRow(b *block, data []byte, start, line int) (int, error) {
	i, at, ended := b.addRow(line), start, false
	for j := range b.columns {
		if ended {
			return 0, t.ragged(b.layout, data[start:], line)
		}
		if b.columns[j].onlyNumbers && t.delimiter != ' ' {
			if next := t.parseBare(b, i, j, data, at); next > 0 {
				at, ended = next, data[next-1] == '\n'
				continue
			}
		}
		cell, next := t.field(data, at)
		if next == 0 {
			return 0, b.fault(line, j, badData(unclosedQuote))
		}
		if err := b.setText(i, j, cell); err != nil {
			if cells, _ := t.record(nil, data, start); len(cells) < len(b.columns) || filled(cells[len(b.columns):]) > 0 {
				return 0, t.ragged(b.layout, data[start:], line)
			}
			return 0, err
		}
		at, ended = next, data[next-1] == '\n'
	}
	for !ended { // only empty cells may follow
		cell, next := t.field(data, at)
		if next == 0 || len(cell) > 0 {
			return 0, t.ragged(b.layout, data[start:], line)
		}
		at, ended = next, data[next-1] == '\n'
	}
	return at, nil
}

// parseBare sets a feature from a number with no quotes or padding, and returns the
// start of the next cell, or 0 if the cell is anything else. Counts and pixels are whole
// numbers, which strconv reads in a third of the time if it is told so.
func (t *csvTable) parseBare(b *block, i, j int, data []byte, at int) (next int) {
	const exactDigits = 7 // in float32 too
	mark := t.delimiter
	if j == len(b.columns)-1 {
		mark = '\n'
	}
	end := at
	for data[end]-'0' <= 9 {
		end++
	}
	if data[end] == mark && end > at && end-at <= exactDigits {
		whole, _ := strconv.Atoi(view(data[at:end])) // they are digits
		b.put(i, j, float64(whole))
		return end + 1
	}
	length := bytes.IndexByte(data[end:], mark)
	if length < 0 || data[at] <= '"' {
		return 0
	}
	cell := data[at : end+length]
	if mark == '\n' {
		cell = bytes.TrimSuffix(cell, []byte("\r"))
	}
	if b.marks.point == t.delimiter && bytes.IndexByte(cell, t.delimiter) >= 0 || !b.setNumeral(i, j, cell) {
		return 0
	}
	return end + length + 1
}

func (t *csvTable) ragged(l *layout, row []byte, line int) error {
	cells, next := t.record(nil, row, 0)
	if next == 0 {
		return badLine(line, unclosedQuote)
	}
	return l.fault(line, min(len(cells), len(l.columns)), badData(
		"the row has %d cells, and the table has %d columns, split at %q; mend the row, or set {Delimiter} or {SkipRows}", len(cells), len(l.columns), t.delimiter))
}

// dialect is the punctuation of a CSV file.
type dialect struct {
	delimiter byte // ' ' stands for any run of spaces and tabs
	noQuotes  bool // a quote is plain text
}

func (d dialect) isPadding(c byte) bool { return c == ' ' || c == '\t' && d.delimiter != '\t' }

func (d dialect) endsField(c byte) bool {
	return c == d.delimiter || c == '\n' || c == '\t' && d.delimiter == ' '
}

// skipBlank returns the end of the row at data[at:] if that is blank, and otherwise at.
// In a table of one column, "" is how a writer tells an empty cell from a blank line.
func (d dialect) skipBlank(data []byte, at int, keepsEmpty bool, columns int) int {
	for end := at; ; end++ {
		switch c := data[end]; {
		case c == '\n':
			return end + 1
		case c == '\r', d.isPadding(c), c == d.delimiter && !keepsEmpty:
		case c == '"' && data[end+1] == '"' && !keepsEmpty && columns > 1 && (d.endsField(data[end+2]) || data[end+2] == '\r'):
			end++
		default:
			return at
		}
	}
}

// mayBeRows reports whether each line of a record would be a whole row if its quotes
// were plain text. Commas are common in prose, so there the lines must also start alike.
func (d dialect) mayBeRows(record []byte, width int) bool {
	delimiter := []byte{d.delimiter}
	first, _, _ := bytes.Cut(record, delimiter)
	for line := range bytes.Lines(record) {
		start, _, _ := bytes.Cut(line, delimiter)
		cells := bytes.Count(line, delimiter) + 1
		if len(bytes.TrimSpace(line)) > 0 && (cells < width || !numberedAlike(first, start) && (cells > width || d.delimiter != '\t')) {
			return false
		}
	}
	return width > 1 && bytes.Contains(record[bytes.IndexByte(record, '\n'):], delimiter)
}

// closingQuote returns the index of the quote that ends the one before data[at], or -1.
func closingQuote(data []byte, at int) int {
	for {
		i := bytes.IndexByte(data[at:], '"')
		if i < 0 {
			return -1
		}
		if at += i + 1; at == len(data) || data[at] != '"' {
			return at - 1
		}
		at++
	}
}

// wholeRecords returns the length of the whole records at the start of data.
func (d dialect) wholeRecords(data []byte) (end int) {
	if d.noQuotes {
		return wholeLines(data)
	}
	for at := 0; ; {
		opening := len(data)
		if i := bytes.IndexByte(data[at:], '"'); i >= 0 {
			opening = at + i
		}
		if lines := wholeLines(data[at:opening]); lines > 0 {
			end = at + lines
		}
		if opening == len(data) {
			return end
		}
		before := opening
		for before > 0 && !d.endsField(data[before-1]) && d.isPadding(data[before-1]) {
			before--
		}
		if at = opening + 1; before == 0 || d.endsField(data[before-1]) { // elsewhere a quote is plain text
			if at = closingQuote(data, at) + 1; at == 0 {
				return end
			}
		}
	}
}

// field returns the cell at data[at:], unquoted and trimmed, and the start of the
// next. The record is over if data[next-1] is a line feed, as the last byte must be.
// next is 0 if the cell opens a quote that is not properly closed.
func (d dialect) field(data []byte, at int) (cell []byte, next int) {
	for d.isPadding(data[at]) {
		at++
	}
	end, closing := at, -1
	if data[at] == '"' && !d.noQuotes {
		if closing = closingQuote(data, at+1); closing < 0 {
			return nil, 0
		}
		end = closing
	}
	for !d.endsField(data[end]) {
		end++
	}
	cell = bytes.TrimSpace(data[at:end])
	switch {
	case closing >= 0 && at+len(cell) == closing+1:
		if cell = bytes.TrimSpace(data[at+1 : closing]); bytes.IndexByte(cell, '"') >= 0 {
			cell = bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`))
		}
	case closing >= 0 && bytes.IndexByte(cell, '\n') >= 0:
		return nil, 0
	}
	for d.delimiter == ' ' && data[end] != '\n' && (d.isPadding(data[end+1]) || data[end+1] == '\r' || data[end+1] == '\n') {
		end++
	}
	return cell, end + 1
}

// record appends the cells of the record at data[at:] and returns the start of the
// next, or 0 after a quote that is not closed.
func (d dialect) record(cells [][]byte, data []byte, at int) (_ [][]byte, next int) {
	for {
		var cell []byte
		if cell, at = d.field(data, at); at == 0 {
			return cells, 0
		}
		if cells = append(cells, cell); data[at-1] == '\n' {
			return cells, at
		}
	}
}
