package files

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A column's slot is its index among the features, or one of these.
const (
	noColumn = -1
	aside    = -1 // not a feature
	spacer   = -2 // it has no name and no values, and must stay empty
	pending  = -3
)

// layout says what each column of a CSV file is for.
type layout struct {
	dialect
	names           []string // nil without a header
	slots           []int
	features        []int // the column in each slot
	id, label, text int
	missing         bool
	numeric         []bool // the columns that hold numbers near the top
	marks           []mark // the first row, and each that is not on the line after the last
}

// openCSV works out the layout and leaves the chunker at the first row of data.
func (in *Input) openCSV(texts bool) (*layout, *chunker, error) {
	c, s, err := in.sampleCSV(texts)
	if err != nil {
		return nil, nil, err
	}
	l, first, err := in.findTable(c, s, texts)
	if err != nil {
		return nil, nil, err
	}
	if err = l.chooseRoles(&in.opts); err == nil && texts {
		err = l.chooseText(s)
	} else if err == nil {
		if err = in.chooseFeatures(l, s, first); err == nil {
			err = in.chooseDecimal(l, s, first)
		}
	}
	return l, c, err
}

func (in *Input) sampleCSV(texts bool) (*chunker, *sample, error) {
	c, err := in.chunker()
	if err != nil {
		return nil, nil, err
	}
	for range in.opts.SkipRows {
		if line, err := c.readLine(); err != nil {
			return nil, nil, err
		} else if len(line) == 0 {
			break
		}
	}
	data, err := c.peek(sampleRecords)
	if err != nil {
		return nil, nil, err
	}
	if err := checkColumns(data, c.line, texts); err != nil {
		return nil, nil, err
	}
	delimiter := in.opts.Delimiter
	if hint, ok := bytes.CutPrefix(data, []byte("sep=")); ok && validDelimiter(hint[0]) && (hint[1] == '\r' || hint[1] == '\n') { // as Excel reads it
		if delimiter == 0 {
			delimiter = hint[0]
		}
		c.skip(bytes.IndexByte(data, '\n') + 1)
		data = c.rest[:wholeLines(c.rest)]
	}
	s := takeSample(data, delimiter, in.format, texts)
	for len(s.records) < 2 && c.r != nil && len(data) < 8<<20 { // one quoted text may have many lines
		if data, err = c.peek(4 * bytes.Count(data, newline)); err != nil {
			return nil, nil, err
		}
		s = takeSample(data, delimiter, in.format, texts)
	}
	if len(s.records) == 0 && bytes.Count(data, []byte(`"`))%2 == 1 {
		return nil, nil, badLine(c.line, unclosedQuote)
	}
	if len(s.records) == 0 {
		return nil, nil, errNoRows
	}
	c.whole = s.wholeRecords
	return c, s, nil
}

// findTable consumes what lies above the data, and returns the first record of that.
func (in *Input) findTable(c *chunker, s *sample, texts bool) (l *layout, first int, err error) {
	for i, r := range s.records { // numpy starts a header with "# "
		if name, ok := bytes.CutPrefix(r.cells[0], []byte("#")); !ok {
			break
		} else if s.delimiter == ' ' && len(name) == 0 && len(r.cells) == s.width+1 {
			s.records[i].cells = append([][]byte{append([]byte("# "), r.cells[1]...)}, r.cells[2:]...)
		}
	}
	o := &in.opts
	wanted := slices.DeleteFunc(slices.Concat([]string{o.Label, o.ID, o.Text}, o.Columns, o.Drop, o.Match[:min(1, len(o.Match))]), func(name string) bool { return name == "" })
	first, hasHeader := s.top(o.Header, wanted, texts)
	top := s.records[first]
	if c.skip(top.start); first > 0 {
		in.notice("the table starts on line %d; the lines above it are skipped", c.line)
	}
	l = &layout{dialect: s.dialect, id: noColumn, label: noColumn, text: noColumn, missing: o.Missing, numeric: s.numeric}
	width, line := s.width, c.line
	if hasHeader {
		if !utf8.Valid(c.rest[:top.end-top.start]) {
			return nil, 0, badLine(line, notUTF8)
		}
		c.skip(top.end - top.start)
		first++
		l.names = headerNames(top.cells)
		if len(l.names) == s.width-1 && filled(s.column(first, s.width-1)) > 0 {
			l.names = slices.Insert(l.names, 0, "")
		}
		width = len(l.names)
	}
	switch _, numbers := s.tally(top); {
	case o.Header != AutoHeader:
	case hasHeader && len(numbers) > 0:
		in.notice("line %d has numbers and is taken for column names; if it is data, add --header no", line)
	case hasHeader && texts && len(wanted) == 0 && width == 1 && !top.namesText():
		in.notice("line %d is taken for the column's name; if it is a document, add --header no", line)
	case !hasHeader && (s.mayBeHeader(first) || !slices.Contains(s.numeric, true)):
		in.notice("line %d is taken for data; if it names the columns, add --header yes", line)
	}
	if s.undivided && !texts {
		in.notice("it is taken for one column with decimal commas; if it has two, add --delimiter ,")
	}
	l.slots = slices.Repeat([]int{pending}, width)
	for j := range l.slots {
		if l.name(j) == "" && (hasHeader || !o.Missing && j == width-1) && filled(s.column(first, j)) == 0 {
			l.slots[j] = spacer
		}
	}
	for len(l.slots) > 1 && l.slots[len(l.slots)-1] == spacer {
		l.slots = l.slots[:len(l.slots)-1]
	}
	return l, first, nil
}

func headerNames(cells [][]byte) []string {
	names := make([]string, len(cells))
	for j, cell := range cells {
		names[j] = cellText(cell)
	}
	names[0] = strings.TrimPrefix(names[0], "# ")
	return names
}

func (l *layout) name(j int) string {
	if j < 0 || j >= len(l.names) {
		return ""
	}
	return l.names[j]
}

// title describes column j for a message.
func (l *layout) title(j int) string {
	if l.name(j) == "" {
		return "column " + strconv.Itoa(j+1)
	}
	return "column " + strconv.Itoa(j+1) + " (" + quote(l.name(j)) + ")"
}
