package files

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/matrix"
)

const unclosedQuote = `a quote opens here and is not properly closed; write a quote inside a cell as ""`

// csvRows is the parsed rows of one chunk.
type csvRows[T matrix.Float] struct {
	batch[T]
	texts  []string
	idText []byte // the ids, which become parts of one string
	idEnds []int
	lines  []int // where each row starts
	shared labelSet
	gap    int // the line of the first empty row, or 0
}

func readCSV[T matrix.Float](ctx context.Context, in *Input, room room, names *Names) (matrix.Source[T], error) {
	l, chunks, err := in.openCSV(false)
	if err != nil {
		return nil, err
	}
	rows, done := &store[T]{in: in, room: room, cols: len(l.features)}, 0
	var gaps gapFinder
	var ids, labels textPile
	err = parseChunks(ctx, chunks,
		func(c *chunk, out *csvRows[T]) error { return out.parse(l, c) },
		func(c *chunk, out *csvRows[T]) error {
			ids.add(out.ids)
			labels.add(out.labels)
			l.mark(done, out.lines)
			gaps.see(in, out.gap, out.lines)
			done += out.rows
			rows.expect(in.scaleUp(len(out.values), c))
			return rows.add(ctx, &out.batch)
		})
	if err != nil {
		return nil, err
	}
	in.layout, names.IDs, names.Labels = l, ids.all(), labels.all()
	if names.IDName, names.LabelName = l.name(l.id), l.name(l.label); l.names != nil {
		for _, j := range l.features {
			names.Columns = append(names.Columns, l.name(j))
		}
	}
	for _, column := range [][]string{names.IDs, names.Labels} {
		if n := len(column); n > 0 && slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.ToLower(column[n-1])) {
			in.notice("the last row, %s, is used as data; if it holds totals, delete it", quote(column[n-1]))
		}
	}
	in.noticeLookalikes(names.Labels)
	return rows.finish(ctx)
}

func (out *csvRows[T]) parse(l *layout, c *chunk) error {
	out.clear()
	out.texts, out.lines, out.gap = out.texts[:0], out.lines[:0], 0
	out.idText, out.idEnds = out.idText[:0], out.idEnds[:0]
	width, line, counted := len(l.features), c.line, 0
	for at := 0; at < len(c.data); {
		if next := l.skipBlank(c.data, at); next > at {
			if out.gap == 0 && (len(l.slots) == 1 || len(bytes.TrimSpace(c.data[at:next])) > 0) {
				out.gap = line + bytes.Count(c.data[counted:at], newline)
			}
			at = next
			continue
		}
		line, counted = line+bytes.Count(c.data[counted:at], newline), at
		out.lines = append(out.lines, line)
		n := len(out.values)
		out.values = slices.Grow(out.values, width)[:n+width]
		var err error
		if at, err = out.parseRow(l, c, at, out.values[n:]); err != nil {
			return err
		}
		out.rows++
	}
	text, start := string(out.idText), 0
	for _, end := range out.idEnds {
		out.ids, start = append(out.ids, text[start:end]), end
	}
	return nil
}

// gapFinder points out the first row of empty cells that has data below it. It may
// be a row of missing values, and skipping it moves every later row up.
type gapFinder struct {
	line int
	told bool
}

func (g *gapFinder) see(in *Input, gap int, rowLines []int) {
	g.line = cmp.Or(g.line, gap)
	if n := len(rowLines); !g.told && g.line > 0 && n > 0 && rowLines[n-1] > g.line {
		g.told = true
		in.notice("line %d has only empty cells; it is skipped, as is any other such row", g.line)
	}
}

// skipBlank returns the end of the row at data[at:] if that is blank, and otherwise at.
// Bare delimiters make a blank row too, unless they stand for missing values.
func (l *layout) skipBlank(data []byte, at int) int {
	for end := at; ; end++ {
		switch c := data[end]; {
		case c == '\n':
			return end + 1
		case c == '\r', l.isPadding(c), c == l.delimiter && (!l.missing || l.id != noColumn):
		case c == '"' && data[end+1] == '"' && !l.missing && (l.endsField(data[end+2]) || data[end+2] == '\r'):
			end++
		default:
			return at
		}
	}
}

// parseRow reads the row at c.data[start:] and returns its end.
func (out *csvRows[T]) parseRow(l *layout, c *chunk, start int, row []T) (int, error) {
	data, at, ended := c.data, start, false
	for j := 0; j < len(l.slots); j++ {
		if ended {
			return 0, l.ragged(c, start)
		}
		cell, next := l.field(data, at)
		if next == 0 {
			return 0, &Error{Line: c.lineAt(at), Column: j + 1, Name: l.name(j), Err: badData(unclosedQuote)}
		}
		if err := out.keep(l, j, cell, row); err != nil {
			if cells, _ := l.record(nil, data, start); len(cells) < len(l.slots) || filled(cells[len(l.slots):]) > 0 {
				return 0, l.ragged(c, start)
			}
			return 0, &Error{Line: c.lineAt(at), Column: j + 1, Name: l.name(j), Err: err}
		}
		at, ended = next, data[next-1] == '\n'
	}
	for !ended { // only empty cells may follow
		cell, next := l.field(data, at)
		if next == 0 || len(cell) > 0 {
			return 0, l.ragged(c, start)
		}
		at, ended = next, data[next-1] == '\n'
	}
	return at, nil
}

// keep stores the cell of column j according to the column's role.
func (out *csvRows[T]) keep(l *layout, j int, cell []byte, row []T) (err error) {
	switch slot := l.slots[j]; {
	case slot >= 0:
		row[slot], err = parseCell[T](l, j, cell)
		return err
	case slot == spacer && len(cell) > 0:
		return badData("%s is in a column that has no name and is empty above; name the column, or leave it out with --drop %d", quote(cell), j+1)
	case j != l.id && j != l.label && j != l.text:
		return nil
	case !isShortASCII(cell) && !utf8.Valid(cell):
		return badData(notUTF8)
	case j == l.label && len(cell) == 0:
		return badData("the label is empty; fill it in or delete the row")
	}
	if j == l.id {
		out.idText = append(out.idText, cellBytes(cell)...)
		out.idEnds = append(out.idEnds, len(out.idText))
	}
	if j == l.label {
		out.labels = append(out.labels, out.shared.get(cell))
	}
	if j == l.text {
		out.texts = append(out.texts, string(cell))
	}
	return nil
}

func parseCell[T matrix.Float](l *layout, j int, cell []byte) (T, error) {
	number := cell
	if rest, ok := bytes.CutPrefix(cell, []byte("−")); ok {
		number = append([]byte("-"), rest...)
	}
	value, ok := parseFloat[T](number, l.point)
	switch {
	case ok:
		return value, nil
	case l.missing && isMissing(cell):
		return T(math.NaN()), nil
	case bytes.EqualFold(cell, []byte("true")): // as pandas and R write indicator columns
		return 1, nil
	case bytes.EqualFold(cell, []byte("false")):
		return 0, nil
	}
	return 0, l.notANumber(j, number)
}

// notANumber says what a cell is instead, and what helps.
func (l *layout) notANumber(j int, cell []byte) error {
	column := strconv.Itoa(j + 1)
	if name := l.name(j); name != "" && len(name) <= 40 && quote(name) == `"`+name+`"` && !strings.ContainsAny(name, " ,'$`&|;<>()*?#") {
		column = name
	}
	narrow, _ := strconv.ParseFloat(strings.Replace(string(cell), string(rune(l.point)), ".", 1), 32) // it overflows to an infinity
	switch {
	case !utf8.Valid(cell):
		return badData(notUTF8)
	case len(cell) == 0:
		return badData("the cell is empty; fill it in, or leave the column out with --drop %s", column)
	case isMissing(cell):
		return because(matrix.ErrNotFinite, "%s marks a missing value; fill it in, or leave the column out with --drop %s", quote(cell), column)
	case math.IsInf(narrow, 0):
		return because(matrix.ErrNotFinite, "%s is infinite, or too large for the precision in use", quote(cell))
	case isNumber(cell, ',') && !thousands.Match(cell):
		return badData("%s has a decimal comma; if all numbers do, add --decimal comma", quote(cell))
	case isNumber(cell, '.'):
		return badData("%s has a point, and other numbers have a decimal comma; use one mark and no thousands separators, or add --decimal point", quote(cell))
	case looksNumeric(cell):
		return badData("%s is not a plain number; write it without thousands separators or brackets, and with its sign in front", quote(cell))
	case j < len(l.numeric) && l.numeric[j] && l.names == nil:
		return badData("%s is not a number; mend the cell or, if the first line names the columns, add --header yes", quote(cell))
	case j < len(l.numeric) && l.numeric[j]:
		return badData("%s is not a number; mend the cell, delete the row if it is not data, or leave the column out with --drop %s", quote(cell), column)
	}
	return badData("%s is not a number; if the column holds text, add --label %s, --id %[2]s or --drop %[2]s", quote(cell), column)
}

func (l *layout) ragged(c *chunk, start int) error {
	cells, next := l.record(nil, c.data, start)
	if next == 0 {
		return badLine(c.lineAt(start), unclosedQuote)
	}
	column := min(len(cells), len(l.slots))
	return &Error{Line: c.lineAt(start), Column: column + 1, Name: l.name(column), Err: badData(
		"the row has %d cells, and the table has %d columns, split at %q; mend the row, or set --delimiter or --skip-rows", len(cells), len(l.slots), l.delimiter)}
}
