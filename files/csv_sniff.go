package files

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/matrix"
)

// sampleRecords is how many rows decide the dialect and the header.
const sampleRecords = 100

const maxColumns = 1 << 22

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

// record is a row of the sample that is not blank.
type record struct {
	cells      [][]byte
	start, end int  // its bytes in the sample
	afterBlank bool // a blank row lies above it
}

// sample is the top of a CSV file.
type sample struct {
	dialect
	records   []record
	width     int      // the usual number of cells in a record
	body      []record // later records of that width, which are surely data
	numeric   []bool   // which columns of the body hold numbers
	undivided bool     // its commas are taken for the decimal marks of a single column
}

// split reads the top of data with the given delimiter, and returns how many
// records have the usual width.
func split(data []byte, delimiter byte) (s *sample, regular int) {
	s = &sample{dialect: dialect{delimiter, '.'}}
	widths, afterBlank := map[int]int{}, false
	for at := 0; at < len(data) && len(s.records) < sampleRecords; {
		cells, next := s.record(make([][]byte, 0, s.width), data, at)
		if next == 0 {
			break
		}
		if filled(cells) > 0 {
			s.records = append(s.records, record{cells, at, next, afterBlank})
			if widths[len(cells)]++; widths[len(cells)] >= regular {
				s.width, regular = len(cells), widths[len(cells)]
			}
		}
		at, afterBlank = next, filled(cells) == 0
	}
	for _, r := range s.records {
		if len(r.cells) == s.width {
			s.body = append(s.body, r)
		}
	}
	s.body = s.body[len(s.body)/2:]
	return s, regular
}

// takeSample picks the delimiter, unless one is given, that cuts the most records
// to one width. Commas come late because they also occur in numbers and in text.
func takeSample(data []byte, delimiter byte, format Format, texts bool) *sample {
	candidates := []byte("\t;,|")
	switch {
	case delimiter != 0:
		candidates = []byte{delimiter}
	case format == TSV && (texts || bytes.IndexByte(data, '\t') >= 0):
		candidates = []byte{'\t'}
	}
	var best *sample
	most := 0
	for _, candidate := range candidates {
		if len(candidates) == 1 || bytes.IndexByte(data, candidate) >= 0 {
			s, regular := split(data, candidate)
			// Under a lone name, such as "review", the marks are the texts' own punctuation.
			isProse := texts && candidate != ',' && len(s.records) > 1 && len(s.records[0].cells) == 1 && !s.records[1].afterBlank
			if len(candidates) == 1 || regular > most && s.width > 1 && !isProse {
				best, most = s, regular
			}
		}
	}
	if best == nil && !texts {
		if s, _ := split(data, ' '); s.width > 1 && 2*count(s.findNumeric(), true) >= s.width {
			best = s
		}
	}
	if best == nil {
		best, _ = split(data, ',')
	}
	if delimiter == 0 && best.delimiter == ',' && len(best.records) > 1 && len(best.records[0].cells) == 1 {
		if s, _ := split(data, ';'); s.isDecimalColumn() {
			best, s.undivided = s, best.width > 1
		}
	}
	best.findNumeric()
	return best
}

// isDecimalColumn reports whether s is a name right above numbers with decimal
// commas. A European spreadsheet of one column has no semicolon to show its dialect.
func (s *sample) isDecimalColumn() bool {
	if s.width != 1 || len(s.records) < 2 || s.records[1].afterBlank || bytes.HasPrefix(s.records[0].cells[0], []byte("#")) {
		return false
	}
	cells := s.column(1, 0)
	return !slices.ContainsFunc(cells, func(cell []byte) bool { return !isNumber(cell, ',') && !isMissing(cell) }) &&
		slices.ContainsFunc(cells, func(cell []byte) bool { return bytes.Contains(cell, []byte(",")) })
}

func count[E comparable](x []E, want E) (n int) {
	for _, v := range x {
		if v == want {
			n++
		}
	}
	return n
}

func isText(cell []byte) bool { return !looksNumeric(cell) && !isMissing(cell) }

func (s *sample) findNumeric() []bool {
	s.numeric = make([]bool, s.width)
	for j := range s.numeric {
		votes := 0
		for _, r := range s.body {
			if looksNumeric(r.cells[j]) {
				votes += 2
			} else if !isMissing(r.cells[j]) {
				votes--
			}
		}
		s.numeric[j] = votes > 0
	}
	return s.numeric
}

func countsFrom(cells [][]byte, first int) bool {
	for i, cell := range cells {
		if string(cell) != strconv.Itoa(first+i) {
			return false
		}
	}
	return true
}

// column returns column j of the records from first on.
func (s *sample) column(first, j int) (cells [][]byte) {
	for _, r := range s.records[first:] {
		if j < len(r.cells) {
			cells = append(cells, r.cells[j])
		}
	}
	return cells
}

// countsRows reports whether column j numbers the records from first on.
func (s *sample) countsRows(first, j int) bool {
	cells := s.column(first, j)
	return len(cells) > 1 && (countsFrom(cells, 0) || countsFrom(cells, 1))
}

// isSerial reports whether column j goes up by one in each of five or more records.
func (s *sample) isSerial(first, j int) bool {
	records, start := s.records[first:], 0
	for i, r := range records {
		if j >= len(r.cells) {
			return false
		}
		value, ok := parseIndex(r.cells[j])
		if i == 0 {
			start = value
		}
		if !ok || value != start+i {
			return false
		}
	}
	return len(records) >= 5
}

var thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)

// marks counts the cells in the given columns that have a decimal point and a
// decimal comma, and returns one such as 1,234, whose comma could be either mark.
func (s *sample) marks(first int, slots []int) (points, commas int, unsure []byte) {
	for _, r := range s.records[first:] {
		for j, cell := range r.cells[:min(len(r.cells), len(slots))] {
			switch {
			case slots[j] < 0:
			case bytes.IndexByte(cell, ',') < 0:
				points += bytes.Count(cell, []byte("."))
			case thousands.Match(cell):
				unsure = cell
			case isNumber(cell, ','):
				commas++
			}
		}
	}
	return points, commas, unsure
}

// pointsMayGroup reports whether every point in the given columns stands as in 1.234,
// which is how a European spreadsheet separates thousands.
func (s *sample) pointsMayGroup(first int, slots []int) bool {
	for _, r := range s.records[first:] {
		for j, cell := range r.cells[:min(len(r.cells), len(slots))] {
			if slots[j] >= 0 && bytes.Contains(cell, []byte(".")) && !thousands.Match(bytes.ReplaceAll(cell, []byte("."), []byte(","))) {
				return false
			}
		}
	}
	return true
}
