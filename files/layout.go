package files

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const noColumn = -1

// column says where the cells of one column of a table go.
type column struct {
	feature     int  // its place in the matrix, or noColumn
	text        int  // its place among the columns that are kept as text, or noColumn
	onlyNumbers bool // a feature that is not also kept as text
	taken       bool // an option has given it a role, or has left it out
	spacer      bool // it has no name and no values, and must stay empty
	document    bool // its text is kept exactly as it is
	category    bool // a feature whose values are coded

	gaps map[string]bool // whether a spelling is a missing category, where a model settles that
}

// layout says what each column of a table is for.
type layout struct {
	*sample // its records are those of the data
	in      *Input
	opts    *Options

	firstLine int // the line on which the data starts
	columns   []column
	single    bool // the matrix is float32
	marks     decimalMarks

	// The rest are indices into columns.
	features, textColumns  []int
	ids, documents, fields []int
	label, item, caption   int // item names the column of a triplet, and caption a row of totals

	runs      []int      // see findRuns
	doubts    findings   // what the sample leaves to the user
	lineMarks []lineMark // the first row, and each that is not on the line after the last
}

// openLayout reads the top of the table and finds its header. No column has a role yet.
func (in *Input) openLayout(ctx context.Context, o *Options, texts bool) (*layout, tableFormat, error) {
	table := in.openTable(texts)
	s, err := table.top(ctx)
	if err != nil {
		return nil, nil, err
	}
	if len(s.records) == 0 {
		return nil, nil, errNoRows
	}
	l := &layout{sample: s, in: in, opts: o, label: noColumn, item: noColumn, caption: noColumn, marks: decimalMarks{point: '.'}}
	if s.names == nil {
		if err := l.takeHeader(texts); err != nil {
			return nil, nil, err
		}
	}
	s.classify(s.records, o)
	width := s.width
	if s.names != nil {
		width = len(s.names)
	}
	l.columns = slices.Repeat([]column{{feature: noColumn, text: noColumn}}, width)
	for j := range l.columns {
		if l.name(j) == "" && (s.names != nil || !o.Missing && j == width-1) && filled(columnOf(s.records, j)) == 0 {
			l.columns[j].spacer, l.columns[j].taken = true, true
		}
	}
	for len(l.columns) > 1 && l.columns[len(l.columns)-1].spacer {
		l.columns = l.columns[:len(l.columns)-1]
	}
	return l, table, nil
}

// takeHeader removes from the sample what lies above the data.
func (l *layout) takeHeader(texts bool) error {
	first, isHeader, err := l.findHeader(l.opts, texts)
	if err != nil {
		return err
	}
	top := l.records[first]
	if first > 0 {
		l.firstLine = top.line
		l.in.notice("the table starts on line %d; the lines above it are skipped", top.line)
	}
	if l.records = l.records[first:]; !isHeader {
		return nil
	}
	if slices.ContainsFunc(top.cells, func(cell []byte) bool { return !utf8.Valid(cell) }) {
		return badLine(top.line, notUTF8)
	}
	l.names, l.records, l.firstLine = cellTexts(top.cells), l.records[1:], top.line+top.breaks+1
	l.names[0] = strings.TrimPrefix(l.names[0], "# ")
	if len(l.names) == l.width-1 && filled(columnOf(l.records, l.width-1)) > 0 {
		l.names = slices.Insert(l.names, 0, "")
	}
	return nil
}

// needs reports whether the cells of column j have to be read.
func (l *layout) needs(j int) bool {
	return j < len(l.columns) && (l.columns[j].feature != noColumn || l.columns[j].text != noColumn || l.columns[j].spacer)
}

// keepText keeps the cells of the columns as text, and returns the columns.
func (l *layout) keepText(columns ...int) []int {
	for _, j := range columns {
		c := &l.columns[j]
		if c.taken, c.spacer = true, false; c.text == noColumn {
			c.text, l.textColumns = len(l.textColumns), append(l.textColumns, j)
		}
	}
	return columns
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

// reference returns what an option can call column j: its name if that is plain
// and unique, and otherwise its number.
func (l *layout) reference(j int) string {
	name := l.name(j)
	if name == "" || name == None || len(name) > 60 || strings.Contains(name, ",") || quote(name) != `"`+name+`"` || count(l.names, name) > 1 {
		return strconv.Itoa(j + 1)
	}
	return name
}

func (l *layout) fault(line, j int, err error) *Error {
	return &Error{Line: line, Column: j + 1, Name: l.name(j), Err: err}
}

// finder returns a function from a name to its column, or noColumn. An exact name
// beats one in another case, and a name asked for again gives its next column.
// Of two columns with one name, one that has no role yet comes first.
func (l *layout) finder() func(name string) int {
	exact, folded := map[string][]int{}, map[string][]int{}
	for j, name := range l.names[:min(len(l.names), len(l.columns))] {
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
		if len(found) > 1 && l.columns[found[0]].taken {
			found = append(found[1:], found[0])
		}
		index[name] = append(found[1:], found[0])
		return found[0]
	}
}

// resolve returns the columns that an option gives by name or number. The name of a
// list stands for its elements, name[0], name[1] and so on.
func (l *layout) resolve(option string, names ...string) (columns []int, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	find := l.finder()
	for _, name := range names {
		j, before := find(name), len(columns)
		number, isNumber := parseIndex([]byte(name))
		switch {
		case j != noColumn:
			columns = append(columns, j)
		case isNumber && number >= 1 && number <= len(l.columns):
			columns = append(columns, number-1)
		case l.names == nil:
			return nil, badData("%s %s: the file has no header, so give a column number from 1 to %d", optionName(option), quote(name), len(l.columns))
		default:
			for j = find(name + "[0]"); j != noColumn; j = find(name + "[" + strconv.Itoa(len(columns)-before) + "]") {
				columns = append(columns, j)
			}
			if len(columns) == before {
				return nil, badData("%s %s: there is no such column; the %d columns are %s", optionName(option), quote(name), len(l.names), list(l.names))
			}
		}
	}
	return columns, nil
}

// resolveOne is resolve for an option that may be empty or [None].
func (l *layout) resolveOne(option, name string) (int, error) {
	if name == "" || name == None && !slices.Contains(l.names, None) {
		return noColumn, nil
	}
	found, err := l.resolve(option, name)
	if err != nil {
		return noColumn, err
	}
	return found[0], nil
}

// takeRoles applies the options that tables of numbers and of texts share.
func (l *layout) takeRoles() (err error) {
	o := l.opts
	if l.label, err = l.resolveOne("Label", o.Label); err != nil {
		return err
	}
	if last := len(l.columns) - 1; l.label != noColumn {
		if !isNumber([]byte(o.Label), '.') && l.name(last) == l.name(l.label) {
			l.label = last // where labels are written, after any feature of the same name
		}
		l.keepText(l.label)
	}
	id, err := l.resolveOne("ID", o.ID)
	if err != nil {
		return err
	}
	if o.ID == "" && o.MatchID != "" && (l.names != nil && !slices.Contains(o.Match, o.MatchID) || len(l.columns) > o.Width+len(o.Drop)+len(l.textColumns)) {
		if _, isNumber := parseIndex([]byte(o.MatchID)); isNumber == (l.names == nil) {
			id, _ = l.resolveOne("MatchID", o.MatchID) // new rows need not have ids
		}
	}
	if id != noColumn {
		l.ids = l.keepText(id)
	}
	dropped, err := l.resolve("Drop", o.Drop...)
	if err != nil {
		return err
	}
	for _, j := range dropped {
		l.columns[j].taken, l.columns[j].spacer = true, false
	}
	if o.OptionalFields {
		o.Fields = slices.DeleteFunc(slices.Clone(o.Fields), func(name string) bool {
			_, err := l.resolve("Fields", name)
			return err != nil
		})
	}
	l.fields, err = l.resolve("Fields", o.Fields...)
	if err == nil && len(l.fields) != len(o.Fields) {
		return badData("{Fields} cannot name a list of numbers")
	}
	l.keepText(l.fields...)
	return err
}

// chooseDocuments gives the columns their roles in a table of texts. By default the
// text is in the column named text, or else in the only one with words.
func (l *layout) chooseDocuments() (err error) {
	if err := l.takeRoles(); err != nil {
		return err
	}
	if l.opts.Text != "" {
		if l.documents, err = l.resolve("Text", textNames(l.opts.Text, l.names)...); err != nil {
			return err
		}
	} else if j := l.finder()("text"); j != noColumn {
		l.documents = []int{j}
	} else {
		for j, c := range l.columns {
			if !c.taken && l.kind(j) != numbers && !isIDName(l.name(j)) && (j > 0 || l.names == nil || l.name(j) != "") || len(l.columns) == 1 {
				l.documents = append(l.documents, j)
			}
		}
		if len(l.documents) != 1 {
			return badData("say which of the %d columns holds the text with {Text}: %s", len(l.columns), list(l.names))
		}
	}
	for _, j := range l.keepText(l.documents...) {
		l.columns[j].document = j != l.label && !slices.Contains(l.ids, j)
	}
	if l.ids == nil && l.opts.ID == "" {
		j := documentID(l.names[:min(len(l.names), len(l.columns))], func(j int) bool { return !repeats(columnOf(l.records, j)) })
		if j != noColumn && !l.columns[j].document && !l.columns[j].spacer && j != l.label {
			l.ids = l.keepText(j)
		}
	}
	return nil
}

// textNames splits Options.Text at its commas, unless it is one of the names as it is.
func textNames(text string, names []string) []string {
	if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, text) }) {
		return []string{text}
	}
	return strings.Split(text, ",")
}
