package files

import (
	"bytes"
	"slices"
	"strconv"
)

// sampleRecords is how many rows decide the layout of a table.
const sampleRecords = 100

// record is a row at the top of a table, with its numbers spelled as text.
type record struct {
	cells      [][]byte
	line       int  // from 1
	breaks     int  // line breaks inside its cells that count as lines of the file
	afterBlank bool // set by newSample
}

func (r record) isComment() bool { return bytes.HasPrefix(r.cells[0], []byte("#")) }

// kind is what most cells of a column are.
type kind byte

const (
	empty kind = iota
	numbers
	prose
)

// sample is the top of a table.
type sample struct {
	names     []string // nil unless the format itself names the columns
	records   []record
	rows      int  // of the whole table, roughly; 0 if unknown
	delimiter byte // of CSV
	width     int  // the usual number of cells in a record
	regular   int  // how many records have that width
	kinds     []kind
}

// newSample returns the sample of a table of about so many rows. Without names, the
// records may include titles and a header, and blank ones are left out.
func newSample(names []string, records []record, rows int) *sample {
	s := &sample{names: names, records: records, rows: rows, width: len(names)}
	if names != nil {
		return s
	}
	s.records = slices.DeleteFunc(records, func(r record) bool { return filled(r.cells) == 0 })
	widths, next := map[int]int{}, 0
	for i, r := range s.records {
		s.records[i].afterBlank, next = i > 0 && r.line > next, r.line+r.breaks+1
		if widths[len(r.cells)]++; widths[len(r.cells)] >= s.regular {
			s.width, s.regular = len(r.cells), widths[len(r.cells)]
		}
	}
	return s
}

// full returns the records from first on that have the usual width.
func (s *sample) full(first int) []record {
	return slices.DeleteFunc(slices.Clone(s.records[first:]), func(r record) bool { return len(r.cells) != s.width })
}

// body returns the later records, which are surely data.
func (s *sample) body() []record {
	all := s.full(0)
	return all[len(all)/2:]
}

// classify sets and returns the kind of each column. A column that is a third
// numbers holds numbers, so that a stray word in it is an error.
func (s *sample) classify(records []record, o *Options) []kind {
	s.kinds = make([]kind, s.width)
	for j := range s.kinds {
		numeric, words := 0, 0
		for _, r := range records {
			switch {
			case j >= len(r.cells) || o.isListedNA(r.cells[j]):
			case looksNumeric(r.cells[j]):
				numeric++
			case !isMissing(r.cells[j]):
				words++
			}
		}
		if 2*numeric > words {
			s.kinds[j] = numbers
		} else if words > 0 {
			s.kinds[j] = prose
		}
	}
	return s.kinds
}

func (s *sample) kind(j int) kind {
	if j >= len(s.kinds) {
		return empty
	}
	return s.kinds[j]
}

// columnOf returns cell j of each record that has one.
func columnOf(records []record, j int) (cells [][]byte) {
	for _, r := range records {
		if j < len(r.cells) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

// countsFrom reports whether cells are first, first+1, and so on.
func countsFrom[S string | []byte](cells []S, first int) bool {
	for i, cell := range cells {
		if string(cell) != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

// countsRows reports whether cells number their rows, from 0 or from 1.
func countsRows[S string | []byte](cells []S) bool {
	return len(cells) > 1 && (countsFrom(cells, 0) || countsFrom(cells, 1))
}

// wholeNumbers returns the values of cells, or nil unless all are digits alone.
func wholeNumbers(cells [][]byte) (values []int) {
	for _, cell := range cells {
		value, ok := parseIndex(cell)
		if !ok {
			return nil
		}
		values = append(values, value)
	}
	return values
}
