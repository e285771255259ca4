package files

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// reading is what a record at the top of a table can be.
type reading int

const (
	asData reading = iota
	asHeader
	asEither
)

// findHeader returns the index of the table's first record, and whether that is a
// header. What the options say wins; if the record can be read both ways, that is an error.
func (s *sample) findHeader(o *Options, texts bool) (first int, isHeader bool, err error) {
	s.classify(s.body(), o)
	h := headerSearch{s, o, texts, o.namedColumns(s.width)}
	if o.SkipRows == 0 {
		first = h.skipTitles()
	}
	switch as := h.read(first); {
	case o.Header != AutoHeader:
		return first, o.Header == WithHeader, nil
	case as == asEither:
		r := s.records[first]
		return 0, false, badLine(r.line, "%s may be the names of the columns ({Header} yes) or a row of data ({Header} no)", list(cellTexts(r.cells[:min(len(r.cells), 13)])))
	default:
		return first, as == asHeader, nil
	}
}

// cornerName is the words that stand above a first column, and hardly ever in one.
var cornerName = regexp.MustCompile(`^(?i:name|sample|patient|subject|user|customer|item|product|gene|country|region|city|date|time|year|wavelength)$`)

type headerSearch struct {
	*sample
	opts  *Options
	texts bool
	named []string // the columns that the user has asked for by name
}

// skipTitles returns the first record that is not a title, a comment or a detail of an export.
func (h headerSearch) skipTitles() (first int) {
	for first < len(h.records)-1 && h.isSparse(first) && !h.hasNames(first) {
		first++
	}
	// Details may be as wide as the table. They end at a blank row, or at a name that the user gave.
	for i, dataRows := first, 0; i < min(len(h.records)-1, first+20) && h.opts.Header != NoHeader && dataRows < 2; i++ {
		r := h.records[i]
		if h.hasNames(i) || r.afterBlank && len(r.cells) == h.width && h.read(i) == asHeader && !h.isSparse(i) {
			return i
		}
		if words, values := h.tally(r); words == 0 {
			dataRows += max(1, len(values))
		}
	}
	if h.read(first) != asData {
		return first
	}
	// No header follows, so a sparse record that fits the table is a part of it.
	for ; first > 0 && !h.records[first-1].isComment(); first-- {
		r := h.records[first-1]
		words, values := h.tally(r)
		if words > 0 && len(r.cells) == h.width && (filled(r.cells) > 1 || len(r.cells[0]) == 0) && h.opts.Header != NoHeader {
			return first - 1
		}
		if words > 0 || len(values) == 0 && len(r.cells) != h.width || h.records[first].afterBlank || h.opts.Header == WithHeader {
			break
		}
	}
	return first
}

// isSparse reports whether a record is a comment, or text with fewer cells than a
// header usually has.
func (h headerSearch) isSparse(i int) bool {
	r, used := h.records[i], 0
	if r.isComment() && (len(r.cells) != h.width || i+1 < len(h.records) && bytes.HasPrefix(h.records[i+1].cells[0], []byte("# "))) {
		return true
	}
	if h.width == 2 && len(r.cells) == 1 && countsRows(columnOf(h.records[i+1:], 0)) && !h.records[i+1].afterBlank { // R's table of one column
		return false
	}
	for _, below := range h.body() {
		used = max(used, filled(below.cells))
	}
	first := slices.IndexFunc(r.cells, func(cell []byte) bool { return len(cell) > 0 })
	return isText(r.cells[first]) && (filled(r.cells) < used-1 || filled(r.cells) == 1 && used > 1 && first == 0)
}

// hasNames reports whether record i has a column that the user named, or all of a model's.
func (h headerSearch) hasNames(i int) bool {
	r := h.records[i]
	if len(h.named)+len(h.opts.Match) == 0 || len(r.cells) < h.width-1 || filled(r.cells) == 1 && h.width > 1 {
		return false
	}
	cells := map[string]bool{}
	for _, cell := range r.cells {
		cells[strings.ToLower(cellText(cell))] = true
	}
	has := func(name string) bool { return cells[strings.ToLower(name)] }
	return slices.ContainsFunc(h.named, has) || len(h.opts.Match) > 0 && !slices.ContainsFunc(h.opts.Match, func(name string) bool { return !has(name) })
}

// lacksCorner reports whether r has no cell above the first column, as R writes a header.
func (s *sample) lacksCorner(r record) bool {
	return len(r.cells) == s.width-1 && s.kind(s.width-1) != empty
}

// tally returns what a record has in the columns of numbers.
func (s *sample) tally(r record) (words int, values []placedNumber) {
	shift := 0
	if s.lacksCorner(r) {
		shift = 1
	}
	for j, cell := range r.cells {
		switch {
		case s.kind(j+shift) != numbers:
		case looksNumeric(cell):
			values = append(values, placedNumber{j + shift, roughValue(cell)})
		case !isMissing(cell):
			words++
		}
	}
	return words, values
}

// read tells from the records below whether record i is a header.
func (h headerSearch) read(i int) reading {
	r, below := h.records[i], h.full(i+1)
	words, values := h.tally(r)
	unnamed := slices.IndexFunc(r.cells, func(cell []byte) bool { return len(cell) > 0 })
	corner := h.lacksCorner(r) || unnamed > 0 && filled(r.cells) == len(r.cells)-unnamed
	switch {
	case h.hasNames(i):
		return asHeader
	case isIDName(view(r.cells[0])) && len(r.cells) > 1 && !isIDName(view(h.records[len(h.records)-1].cells[0])):
		return asHeader
	case corner && len(r.cells) > 1 && (h.kind(0) == prose || countsRows(columnOf(below, 0)) || len(values) == 0):
		return asHeader
	case !slices.Contains(h.kinds, numbers):
		return h.readWords(r, below)
	case words > len(values):
		return asHeader
	case len(values) == 0 || len(below) == 0 || h.recurs(r, below):
		return asData // a word among its numbers is an error later
	case cornerName.Match(r.cells[0]) && !repeats(r.cells):
		return asHeader
	}
	return h.readNumbers(values, below, corner || filled(r.cells) > len(values) && slices.ContainsFunc(r.cells, isText))
}

// recurs reports whether a word of r comes again in its column, perhaps with other digits.
func (h headerSearch) recurs(r record, below []record) bool {
	for j, cell := range r.cells {
		if h.kind(j) == prose && isText(cell) && slices.ContainsFunc(columnOf(below, j), func(other []byte) bool { return bytes.Equal(cell, other) || numberedAlike(cell, other) }) {
			return true
		}
	}
	return false
}

// readWords is read for a table without numbers. A name is shorter than the texts below it.
func (h headerSearch) readWords(r record, below []record) reading {
	const sentenceWords = 5
	if slices.ContainsFunc(r.cells, func(cell []byte) bool { return bytes.EqualFold(cell, []byte("text")) }) {
		return asHeader
	}
	if h.recurs(r, below) || slices.ContainsFunc(r.cells, func(cell []byte) bool {
		return len(bytes.Fields(cell)) >= sentenceWords && !bytes.ContainsAny(cell[len(cell)-1:], "?:")
	}) {
		return asData
	}
	if len(h.opts.givenColumns()) == 0 && (h.width > 1 || !h.texts) { // without names, no column could be chosen
		return asHeader
	}
	for j, cell := range r.cells {
		length, longer := len(bytes.Fields(cell)), 0
		for _, other := range columnOf(below, j) {
			if len(bytes.Fields(other)) >= 2*length || len(other) >= 3*len(cell) {
				longer++
			}
		}
		if length <= 2 && 2*longer > len(below) {
			return asHeader
		}
	}
	return asEither
}

func cellTexts(cells [][]byte) []string {
	texts := make([]string, len(cells))
	for j, cell := range cells {
		texts[j] = cellText(cell)
	}
	return texts
}
