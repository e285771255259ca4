package files

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/files/internal/decimal"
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
			best, s.undivided = s, true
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
		value, _ := decimal.Parse[float64](bytes.ReplaceAll(cell, []byte(","), []byte(".")), '.')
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
		value, n := decimal.Index(cell)
		if n != len(cell) || value <= previous {
			return false
		}
		previous = value
	}
	return true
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
		value, n := decimal.Index(r.cells[j])
		if i == 0 {
			start = value
		}
		if n == 0 || n != len(r.cells[j]) || value != start+i {
			return false
		}
	}
	return len(records) >= 5
}

var (
	idName    = regexp.MustCompile(`^((?i:id|ids|idx|index|uuid|guid|#|row|row[ _.]?(id|names?|number)|unnamed: 0(\.\d+)?|id[ _].+|.+[ _.-]id)|.*[a-z](Id|ID))$`)
	thousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
)

func isIDName(name string) bool { return idName.MatchString(name) }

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
