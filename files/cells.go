package files

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

func filled(cells [][]byte) (n int) {
	for _, cell := range cells {
		if len(cell) > 0 {
			n++
		}
	}
	return n
}

// isMissing reports whether a cell is one of the usual spellings of no number.
func isMissing(cell []byte) bool {
	if len(cell) > 4 {
		return false
	}
	switch strings.ToLower(view(cell)) {
	case "", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "<na>", "?":
		return true
	}
	return false
}

// isListedNA reports whether the user has said that a cell is a missing value.
func (o *Options) isListedNA(cell []byte) bool { return slices.Contains(o.NA, view(cell)) }

// isMissingClass reports whether a label or a category is missing. "None" and "Na"
// are ordinary names for a class.
func (o *Options) isMissingClass(cell []byte) bool {
	if o.NA != nil {
		return len(cell) == 0 || o.isListedNA(cell)
	}
	return isMissing(cell) && !bytes.EqualFold(cell, []byte("none")) && view(cell) != "Na"
}

// parseBool reads True and False, as pandas and R write indicator columns.
func parseBool(cell []byte) (value float64, ok bool) {
	if bytes.EqualFold(cell, []byte("true")) {
		return 1, true
	}
	return 0, bytes.EqualFold(cell, []byte("false"))
}

// grouped matches, for each decimal mark, a number with thousands separators.
var grouped = map[byte]*regexp.Regexp{
	'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([,'’ \x{a0}\x{202f}]\d{3})+(\.\d*)?$`),
	',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.'’ \x{a0}\x{202f}]\d{3})+(,\d*)?$`),
}

// ungroup returns a number without its thousands separators.
func ungroup(cell []byte, point byte) []byte {
	return bytes.Map(func(r rune) rune {
		if r == rune(point) || r == '-' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, cell)
}

// looksNumeric is true of a number in any spelling, such as "1 234,5" or "-inf".
func looksNumeric(cell []byte) bool {
	bare := bytes.Trim(cell, "+-−()")
	if len(bare) > 0 && bare[0] <= '9' {
		return isNumber(bare, '.') || isNumber(bare, ',') || grouped['.'].Match(bare) || grouped[','].Match(bare) || overflows[float64](bare, '.')
	}
	_, isBool := parseBool(cell)
	return isBool || bytes.EqualFold(bare, []byte("inf")) || bytes.EqualFold(bare, []byte("infinity"))
}

func isText(cell []byte) bool { return !looksNumeric(cell) && !isMissing(cell) }

// shape returns a cell with each run of digits as one 0, so that S1 and S25 are alike.
func shape(cell []byte) string {
	return string(slices.CompactFunc(bytes.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return r
	}, cell), func(a, b byte) bool { return a == '0' && b == '0' }))
}

// numberedAlike reports whether two cells differ only in the numbers that they hold.
func numberedAlike(a, b []byte) bool {
	return bytes.ContainsAny(a, "0123456789") && shape(a) == shape(b)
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
	return norm.NFC.Bytes(cell)
}

func repeats[S string | []byte](texts []S) bool {
	seen := map[string]bool{}
	for _, text := range texts {
		seen[string(text)] = true
	}
	return len(seen) < len(texts)
}

func count[E comparable](x []E, want E) (n int) {
	for _, v := range x {
		if v == want {
			n++
		}
	}
	return n
}
