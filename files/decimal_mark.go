package files

import (
	"bytes"
	"maps"
	"slices"
)

// decimalMarks is how a table spells its numbers.
type decimalMarks struct {
	point   byte
	grouped bool // the other mark separates thousands
	unsure  bool // no number in the sample shows that a point marks decimals
}

// isOneGroup reports whether a number is like 1.234 or 1,234, where the mark may be either kind.
func isOneGroup(cell []byte, mark byte) bool {
	cell = bytes.TrimLeft(cell, "+-")
	n := len(cell)
	return n >= 5 && n <= 7 && cell[n-4] == mark && cell[0] != '0' && wholeNumbers([][]byte{cell[:n-4], cell[n-3:]}) != nil
}

// chooseDecimalMark takes the mark from the options, or else from the numbers that can be read only one way.
func (l *layout) chooseDecimalMark() error {
	if l.opts.Decimal != AutoDecimal {
		l.marks.grouped = true
		if l.opts.Decimal == DecimalComma {
			l.marks.point = ','
		}
		return nil
	}
	var points, commas int
	var unsure *Error
	for _, r := range l.records {
		for j, cell := range r.cells[:min(len(r.cells), len(l.columns))] {
			switch c := l.columns[j]; {
			case c.feature == noColumn || c.category || !bytes.ContainsAny(cell, ".,") || isOneGroup(cell, '.'):
			case isOneGroup(cell, ','):
				if unsure == nil {
					unsure = l.fault(r.line, j, badData("the comma in %s may mark decimals ({Decimal} comma) or thousands ({Decimal} point)", quote(cell)))
				}
			case isNumber(cell, '.'):
				points++
			case isNumber(cell, ','):
				commas++
			case grouped['.'].Match(cell):
				points, l.marks.grouped = points+1, l.marks.grouped || bytes.Contains(cell, []byte(","))
			case grouped[','].Match(cell):
				commas, l.marks.grouped = commas+1, l.marks.grouped || bytes.Contains(cell, []byte("."))
			}
		}
	}
	if commas > points {
		l.marks.point = ','
	} else if points == 0 && unsure != nil {
		return unsure
	}
	l.marks.unsure = points+commas == 0 && l.delimiter != 0
	return nil
}

// pointWatch looks through a table for a number that shows what its points mean.
type pointWatch struct {
	settled bool
	groups  map[int]*groupedCells // by column
}

// groupedCells is the cells of a column that are like 1.234.
type groupedCells struct {
	finding
	endsInZero bool
}

func (w *pointWatch) see(j, line int, cell []byte) {
	switch {
	case bytes.IndexByte(cell, '.') < 0:
	case !isOneGroup(cell, '.'):
		w.settled = true
	default:
		w.add(j, groupedCells{finding{line, 1, string(cell)}, cell[len(cell)-1] == '0'})
	}
}

func (w *pointWatch) add(j int, cells groupedCells) {
	if known := w.groups[j]; known != nil {
		known.count, known.endsInZero = known.count+cells.count, known.endsInZero || cells.endsInZero
		return
	}
	if w.groups == nil {
		w.groups = map[int]*groupedCells{}
	}
	w.groups[j] = &cells
}

func (w *pointWatch) merge(later *pointWatch) {
	w.settled = w.settled || later.settled
	for j, cells := range later.groups {
		w.add(j, *cells)
	}
}

// check returns an error if every point may separate thousands. Between spaces, as programs
// write, that takes a column with both 412 and 2.155. Between commas, where a point is the
// rule, it also takes a number such as 1.020, which no writer of decimals puts beside 412.
func (w *pointWatch) check(l *layout, rows int) error {
	for _, j := range slices.Sorted(maps.Keys(w.groups)) {
		cells := w.groups[j]
		if mixed := cells.count < rows; !w.settled && (l.delimiter != ',' && l.delimiter != ' ' || mixed && (l.delimiter == ' ' || cells.endsInZero)) {
			return l.fault(cells.line, j, badData("the point in %s may mark decimals ({Decimal} point) or thousands ({Decimal} comma)", quote(cells.cell)))
		}
	}
	return nil
}
