package files

import (
	"bytes"
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
)

const maxColumns = 1 << 22

func (t *csvTable) top(context.Context) (_ *sample, err error) {
	o := &t.in.opts
	if t.chunks, err = t.in.chunker(); err != nil {
		return nil, err
	}
	c := t.chunks
	if err := c.skipTo(o.SkipRows + 1); err != nil {
		return nil, err
	}
	data, err := c.peek(sampleRecords)
	if err != nil {
		return nil, err
	}
	if err := checkColumns(data, c.line, t.texts); err != nil {
		return nil, err
	}
	delimiter := o.Delimiter
	if hint, ok := bytes.CutPrefix(data, []byte("sep=")); ok && validDelimiter(hint[0]) && (hint[1] == '\r' || hint[1] == '\n') { // as Excel reads it
		if delimiter == 0 {
			delimiter = hint[0]
		}
		c.skip(bytes.IndexByte(data, '\n') + 1)
		data = c.rest[:wholeLines(c.rest)]
	}
	s, err := t.chooseDelimiter(data, delimiter)
	for err == nil && len(s.records) < 2 && c.r != nil && len(data) < 8<<20 { // one quoted text may have many lines
		if data, err = c.peek(4 * bytes.Count(data, newline)); err == nil {
			s, err = t.chooseDelimiter(data, delimiter)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case len(s.records) == 0 && bytes.Count(data, []byte(`"`))%2 == 1:
		return nil, badLine(c.line, unclosedQuote)
	}
	t.dialect = dialect{s.delimiter, o.Quotes == No}
	c.whole, s.rows = t.wholeRecords, t.in.scaleUp(bytes.Count(data, newline), &chunk{data: data})
	return s, nil
}

// checkColumns refuses a line whose cells alone would fill memory.
func checkColumns(data []byte, number int, texts bool) error {
	for line := range bytes.Lines(data) {
		for _, delimiter := range "\t;,| " {
			if len(line) > maxColumns && (delimiter != ' ' || !texts) && bytes.Count(line, []byte{byte(delimiter)}) >= maxColumns {
				return &Error{Line: number, Err: because(matrix.ErrTooLarge, "the row has more than %d cells, the limit for CSV; use .npy or .npz", maxColumns)}
			}
		}
		number++
	}
	return nil
}

// split reads the top of data with the given delimiter.
func (t *csvTable) split(data []byte, delimiter byte) *sample {
	d := dialect{delimiter, t.in.opts.Quotes == No}
	var records []record
	for at, line, kept, width := 0, t.chunks.line, 0, 0; at < len(data) && kept < sampleRecords; {
		cells, next := d.record(make([][]byte, 0, width), data, at)
		if next == 0 {
			break
		}
		if delimiter == ' ' && len(cells) > 1 && view(cells[0]) == "#" { // numpy starts a header with "# "
			cells = append([][]byte{append([]byte("# "), cells[1]...)}, cells[2:]...)
		}
		breaks := bytes.Count(data[at:next-1], newline)
		if filled(cells) > 0 {
			records, kept = append(records, record{cells: cells, line: line, breaks: breaks}), kept+1
		}
		at, line, width = next, line+breaks+1, len(cells)
	}
	s := newSample(nil, records, 0)
	s.delimiter = delimiter
	return s
}

// chooseDelimiter picks the delimiter, unless one is given, that cuts the most records
// to one width. Commas come late because they also occur in numbers and in text.
func (t *csvTable) chooseDelimiter(data []byte, given byte) (*sample, error) {
	switch {
	case given != 0:
		return t.split(data, given), nil
	case t.in.format == TSV && (t.texts || bytes.IndexByte(data, '\t') >= 0):
		return t.split(data, '\t'), nil
	}
	var best *sample
	for _, candidate := range []byte("\t;,|") {
		if bytes.IndexByte(data, candidate) >= 0 {
			s := t.split(data, candidate)
			// Under a lone name, such as "review", the marks are the texts' own punctuation.
			isProse := t.texts && candidate != ',' && len(s.records) > 1 && len(s.records[0].cells) == 1 && !s.records[1].afterBlank
			if s.width > 1 && !isProse && (best == nil || s.regular > best.regular) {
				best = s
			}
		}
	}
	if best == nil && !t.texts {
		if s := t.split(data, ' '); s.width > 1 && (t.in.opts.Triplets != nil || 2*count(s.classify(s.body(), &t.in.opts), numbers) >= s.width) {
			best = s
		}
	}
	if best == nil {
		best = t.split(data, ',')
	}
	if best.delimiter != ',' || len(best.records) < 2 || len(best.records[0].cells) > 1 || t.in.opts.Decimal == DecimalPoint {
		return best, nil
	}
	// A European spreadsheet of one column has no semicolon to show its dialect.
	switch column := t.split(data, ';'); {
	case !column.isDecimalColumn():
		return best, nil
	case best.width == 2 && best.regular == len(best.records)-1 && t.in.opts.Decimal == AutoDecimal:
		return nil, badLine(best.records[1].line, "%s is one number if the comma marks decimals ({Decimal} comma), and two if line %d is a title ({Delimiter} ,)",
			quote(column.records[1].cells[0]), best.records[0].line)
	default:
		return column, nil
	}
}

// isDecimalColumn reports whether s is a name right above numbers with decimal commas.
func (s *sample) isDecimalColumn() bool {
	if s.width != 1 || len(s.records) < 2 || s.records[1].afterBlank || s.records[0].isComment() {
		return false
	}
	cells := columnOf(s.records[1:], 0)
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return !isNumber(cell, ',') && !isMissing(cell) }) &&
		slices.ContainsFunc(cells, func(cell []byte) bool { return bytes.Contains(cell, []byte(",")) })
}
