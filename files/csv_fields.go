package files

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// dialect is the punctuation of a CSV file. encoding/csv cannot share one file
// among threads, nor parse a number without first making a string of it.
type dialect struct {
	delimiter byte // ' ' stands for any run of spaces and tabs
	point     byte
}

func (d dialect) isPadding(c byte) bool { return c == ' ' || c == '\t' && d.delimiter != '\t' }

func (d dialect) endsField(c byte) bool {
	return c == d.delimiter || c == '\n' || c == '\t' && d.delimiter == ' '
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
	if data[at] == '"' {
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

func filled(cells [][]byte) (n int) {
	for _, cell := range cells {
		if len(cell) > 0 {
			n++
		}
	}
	return n
}

// isMissing reports whether a cell is one of the usual spellings of no value.
func isMissing(cell []byte) bool {
	if len(cell) > 4 {
		return false
	}
	switch strings.ToLower(string(cell)) {
	case "", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "?":
		return true
	}
	return false
}

// looksNumeric is true of a number in any spelling, such as "1 234,5" or "-inf".
func looksNumeric(cell []byte) bool {
	bare := bytes.Trim(cell, "+-−()")
	if isNumber(bare, '.') || bytes.EqualFold(bare, []byte("inf")) || bytes.EqualFold(bare, []byte("infinity")) {
		return true
	}
	return bytes.ContainsAny(bare, "0123456789") && len(bytes.Trim(bare, "0123456789.,' \u00a0\u202f")) == 0
}

// formulaMarks are the first characters that make a spreadsheet run a cell.
const formulaMarks = "=+-@\t\r"

// cellText returns a name, id or label in composed form, without the apostrophe
// that guards it in a spreadsheet.
func cellText(cell []byte) string { return string(cellBytes(cell)) }

func cellBytes(cell []byte) []byte {
	if len(cell) > 1 && cell[0] == '\'' && strings.IndexByte(formulaMarks, cell[1]) >= 0 {
		cell = cell[1:]
	}
	if isShortASCII(cell) {
		return cell
	}
	return norm.NFC.Bytes(cell)
}

// isShortASCII spares most names and labels the work that Unicode takes.
func isShortASCII(cell []byte) bool {
	if len(cell) > 40 {
		return false
	}
	var all byte
	for _, c := range cell {
		all |= c
	}
	return all < utf8.RuneSelf
}

// labelSet hands out one string for each distinct label.
type labelSet map[string]string

func (s *labelSet) get(cell []byte) string {
	label, seen := (*s)[string(cell)]
	if !seen {
		if *s == nil || len(*s) > 1<<16 {
			*s = labelSet{}
		}
		label = cellText(cell)
		(*s)[string(cell)] = label
	}
	return label
}
