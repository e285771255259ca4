package files

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/matrix"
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
	firstLine       int    // of the data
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
	l = &layout{dialect: s.dialect, id: noColumn, label: noColumn, text: noColumn, missing: o.Missing}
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
	case s.isPandasHeader(top), !hasHeader && !slices.Contains(s.numeric, true):
		in.notice("line %d is taken for data; if it names the columns, add --header yes", line)
	}
	l.slots, l.firstLine = slices.Repeat([]int{pending}, width), c.line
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

// finder returns a function from a name to its column, or noColumn. An exact name
// beats one in another case, and a name asked for again gives its next column.
func (l *layout) finder() func(name string) int {
	exact, folded := map[string][]int{}, map[string][]int{}
	for j, name := range l.names[:min(len(l.names), len(l.slots))] {
		exact[name], folded[strings.ToLower(name)] = append(exact[name], j), append(folded[strings.ToLower(name)], j)
	}
	return func(name string) int {
		index := exact
		if name = norm.NFC.String(strings.TrimSpace(name)); exact[name] == nil {
			index, name = folded, strings.ToLower(name)
		}
		found := index[name]
		if len(found) == 0 {
			return noColumn
		}
		index[name] = append(found[1:], found[0])
		return found[0]
	}
}

// resolve returns the columns that a flag gives by name or number.
func (l *layout) resolve(flag string, names ...string) ([]int, error) {
	if len(names) == 0 {
		return nil, nil
	}
	find, columns := l.finder(), make([]int, len(names))
	for i, name := range names {
		if columns[i] = find(name); columns[i] != noColumn {
			continue
		}
		number, err := strconv.Atoi(name)
		switch {
		case err == nil && number >= 1 && number <= len(l.slots):
			columns[i] = number - 1
		case l.names == nil:
			return nil, badData("%s %s: the file has no header, so give a column number from 1 to %d", flag, quote(name), len(l.slots))
		default:
			return nil, badData("%s %s: there is no such column; the %d columns are %s", flag, quote(name), len(l.names), list(l.names))
		}
	}
	return columns, nil
}

func (l *layout) chooseRoles(o *Options) error {
	for _, role := range []struct {
		flag, name string
		column     *int
	}{{"--label", o.Label, &l.label}, {"--id", o.ID, &l.id}, {"--text", o.Text, &l.text}} {
		if role.name != "" {
			found, err := l.resolve(role.flag, role.name)
			if err != nil {
				return err
			}
			*role.column, l.slots[found[0]] = found[0], aside
		}
	}
	dropped, err := l.resolve("--drop", o.Drop...)
	for _, j := range dropped {
		l.slots[j] = aside
	}
	return err
}

// chooseText takes the column named text, or else the only one with words in it.
func (l *layout) chooseText(s *sample) error {
	var wordy []int
	for j, slot := range l.slots {
		if slot == pending && (j >= s.width || !s.numeric[j]) && !isIDName(l.name(j)) || len(l.slots) == 1 {
			wordy = append(wordy, j)
		}
		l.slots[j] = aside
	}
	if l.text == noColumn {
		l.text = l.finder()("text")
	}
	if l.text == noColumn && len(wordy) == 1 {
		l.text = wordy[0]
	}
	if l.text == noColumn {
		return badData("say which of the %d columns holds the text with --text: %s", len(l.slots), list(l.names))
	}
	return nil
}

func (in *Input) chooseFeatures(l *layout, s *sample, first int) (err error) {
	if l.features, err = l.resolve("--columns", in.opts.Columns...); err != nil {
		return err
	}
	if l.features == nil && l.names != nil {
		if l.features, err = l.match(in.opts.Match); err != nil {
			return err
		}
	}
	chosen := l.features != nil
	for slot, j := range l.features {
		if l.slots[j] != pending && l.slots[j] != spacer {
			return because(matrix.ErrConfig, "%s is asked for twice: as a feature and again, or by --label, --id or --drop", l.title(j))
		}
		l.slots[j] = slot
	}
	for j := range l.slots {
		isID := l.slots[j] == pending && l.names != nil && (isIDName(l.name(j)) || j == 0 && l.name(j) == "")
		switch {
		case l.slots[j] != pending:
		case isID && l.id == noColumn:
			l.id, l.slots[j] = j, aside
			in.notice("%s is taken for row ids, not a feature; --id and --columns choose otherwise", l.title(j))
		case chosen:
			l.slots[j] = aside
		case isID:
			l.slots[j] = aside
			in.notice("%s looks like an id and is left out; --columns chooses the features", l.title(j))
		default:
			if len(l.features) == 0 && len(s.records)-first >= 5 && s.countsRows(first, j) {
				in.notice("%s counts the rows and is used as a feature; if it is an id, add --id %d", l.title(j), j+1)
			}
			l.slots[j], l.features = len(l.features), append(l.features, j)
		}
	}
	if len(l.features) == 0 {
		return because(matrix.ErrEmpty, "no column is left to be a feature")
	}
	return nil
}

// match returns the columns that have a model's names.
func (l *layout) match(names []string) (columns []int, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	var absent []string
	find := l.finder()
	for _, name := range names {
		j := find(name)
		if columns = append(columns, j); j == noColumn {
			absent = append(absent, name)
		}
	}
	if absent != nil {
		return nil, because(matrix.ErrShape, "it lacks the model's column %s; rename its columns, or give them in the model's order with --columns", list(absent))
	}
	return columns, nil
}

func (in *Input) chooseDecimal(l *layout, s *sample, first int) error {
	if in.opts.Decimal == AutoDecimal {
		points, commas, unsure := s.marks(first, l.slots)
		if commas == 0 && points == 0 && unsure != nil {
			return badData("the comma in %s may mark decimals or thousands; add --decimal comma, or save the numbers without thousands separators", quote(unsure))
		}
		if commas > points {
			l.point = ','
		}
	}
	if in.opts.Decimal == DecimalComma {
		l.point = ','
	}
	return nil
}
