package files

import (
	"bytes"
	"slices"
	"strings"
)

// tally returns what a record has in the numeric columns.
func (s *sample) tally(r record) (texts int, numbers [][]byte) {
	shift := 0
	if len(r.cells) == s.width-1 { // R leaves out the name of the row names
		shift = 1
	}
	for j, cell := range r.cells {
		switch {
		case j+shift >= s.width || !s.numeric[j+shift]:
		case looksNumeric(cell):
			numbers = append(numbers, cell)
		case !isMissing(cell):
			texts++
		}
	}
	return texts, numbers
}

// isTitle reports whether a record is a comment, or text with too few cells for
// a header, which may lack only the name of its first column.
func (s *sample) isTitle(i int) bool {
	cells, used := s.records[i].cells, 0
	if bytes.HasPrefix(cells[0], []byte("#")) && (len(cells) != s.width || i+1 < len(s.records) && bytes.HasPrefix(s.records[i+1].cells[0], []byte("# "))) {
		return true
	}
	if s.width == 2 && len(cells) == 1 && s.countsRows(i+1, 0) && !s.records[i+1].afterBlank { // R's table of one column
		return false
	}
	for _, r := range s.body {
		used = max(used, filled(r.cells))
	}
	first := slices.IndexFunc(cells, func(cell []byte) bool { return len(cell) > 0 })
	return isText(cells[first]) && (filled(cells) < used-1 || filled(cells) == 1 && used > 1 && first == 0)
}

// top returns the index of the table's first record, and whether that is a header.
// wanted holds the columns that the user has asked for.
func (s *sample) top(header Header, wanted []string, texts bool) (first int, isHeader bool) {
	for first < len(s.records)-1 && s.isTitle(first) {
		first++
	}
	// Details of an export may be as wide as the table, with a blank row below them.
	for i := first; i < len(s.records)-1 && header != NoHeader; i++ {
		words, numbers := s.tally(s.records[i])
		if words == 0 && (len(numbers) > 1 || i-first > 20) {
			break
		}
		if s.records[i].afterBlank && len(s.records[i].cells) == s.width && words > 0 && len(numbers) == 0 {
			first = i
			break
		}
	}
	if header == WithHeader || header == AutoHeader && s.isHeader(first, wanted, texts) {
		return first, true
	}
	for i, r := range s.records[:first] { // without a header, a row with a number is data, however empty
		if _, numbers := s.tally(r); len(numbers) > 0 && len(r.cells) >= s.width-1 && !bytes.HasPrefix(r.cells[0], []byte("#")) {
			return i, false
		}
	}
	return first, false
}

func (s *sample) isHeader(i int, wanted []string, texts bool) bool {
	r := s.records[i]
	for _, name := range wanted {
		if !isNumber([]byte(name), '.') && slices.ContainsFunc(r.cells, func(cell []byte) bool { return strings.EqualFold(cellText(cell), name) }) {
			return true
		}
	}
	words, numbers := s.tally(r)
	switch {
	case isIDName(string(r.cells[0])) && len(r.cells) > 1 && !isIDName(string(s.records[len(s.records)-1].cells[0])):
		return true
	case len(r.cells[0]) == 0 && filled(r.cells) == len(r.cells)-1 && (s.countsRows(i+1, 0) || s.numeric[0] && len(numbers) == 0):
		return true // over an index column
	case !slices.Contains(s.numeric, true):
		return !texts || len(wanted) == 0 || r.namesText()
	case words > 0:
		return words > len(numbers) || isText(r.cells[0]) && ascending(numbers) // years, say; otherwise a bad cell
	case len(r.cells[0]) == 0 && len(numbers) == len(r.cells)-1 && len(numbers) > 0:
		return !s.numeric[0] || countsFrom(numbers, 0) // over an index of names, or a shuffled one
	}
	return s.isPandasHeader(r) && (len(r.cells) >= 10 || s.hasFractions())
}

func (r record) namesText() bool {
	return slices.ContainsFunc(r.cells, func(cell []byte) bool { return bytes.EqualFold(cell, []byte("text")) })
}

// mayBeHeader reports whether a record of numbers could name the columns: as pandas
// does, or by years or wavelengths, which are in order where no other record is.
func (s *sample) mayBeHeader(i int) bool {
	r, below := s.records[i], s.records[i+1:]
	if len(r.cells) == 1 {
		return string(r.cells[0]) == "0" && len(below) > 1 && s.hasFractions()
	}
	return s.isPandasHeader(r) || len(below) > 2 && s.isOrdered(r) && !slices.ContainsFunc(below, s.isOrdered)
}

// isOrdered reports whether r has three or more numbers, which only rise or only fall.
func (s *sample) isOrdered(r record) bool {
	_, numbers := s.tally(r)
	rises, falls, previous := true, true, 0.0
	for j, cell := range numbers {
		value, _ := parseFloat[float64](bytes.ReplaceAll(cell, []byte(","), []byte(".")), '.')
		if j > 0 {
			rises, falls = rises && value > previous, falls && value < previous
		}
		if previous = value; !rises && !falls {
			return false
		}
	}
	return len(numbers) > 2
}

// isPandasHeader reports whether r is 0, 1, 2, …, the names that pandas gives by default.
func (s *sample) isPandasHeader(r record) bool {
	return len(r.cells) > 1 && len(s.records) > 2 && countsFrom(r.cells, 0)
}

func (s *sample) hasFractions() bool {
	return !slices.ContainsFunc(s.body, func(r record) bool {
		return !slices.ContainsFunc(r.cells, func(cell []byte) bool { return bytes.ContainsAny(cell, ".,") })
	})
}

// ascending reports whether cells are whole numbers, each above the last.
func ascending(cells [][]byte) bool {
	previous := -1
	for _, cell := range cells {
		value, ok := parseIndex(cell)
		if !ok || value <= previous {
			return false
		}
		previous = value
	}
	return true
}
