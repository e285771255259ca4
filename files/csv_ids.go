package files

import (
	"regexp"
	"slices"
)

var (
	idName = regexp.MustCompile(`^((?i:id|ids|idx|index|uuid|guid|#|row|row[ _.]?(id|names?|number)|unnamed: 0(\.\d+)?|id[ _].+|.+[ _.-]id)|.*[a-z](Id|ID))$`)
	// keyName is the names that suit an id, and also a count or a category.
	keyName = regexp.MustCompile(`^((?i:(.+[ _.-])?(no|nr|num|number|code|key|serial|sku|identifier)\.?)|.*[a-z](No|Nr|Num|Number|Code|Key)|.+#)$`)
)

func isIDName(name string) bool { return idName.MatchString(name) }

// idJudge tells row ids from features, by their names and the rows of the sample.
type idJudge struct {
	*sample
	*layout
	first  int  // the first record of data
	sorted bool // the names are in order, as a vocabulary's are
}

func newIDJudge(l *layout, s *sample, first int) idJudge {
	inner := l.names[min(1, len(l.names)):max(len(l.names)-1, min(1, len(l.names)))] // ids may come first and labels last
	return idJudge{s, l, first, slices.IsSorted(l.names) && len(l.names) > 1 || len(inner) > 3 && slices.IsSorted(inner)}
}

// isID reports whether column j is not a feature, unless the user says so.
func (c idJudge) isID(j int) bool {
	switch name := c.name(j); {
	case c.names == nil:
		return false
	case name == "":
		return j == 0
	case isIDName(name):
		return !c.isMeasured(j)
	default:
		return c.isUnique(j) && keyName.MatchString(name)
	}
}

// mayBeID reports whether a feature's values are like those of an id.
func (c idJudge) mayBeID(j int) bool {
	return c.isSerial(c.first, j) || c.isUnique(j) && (j == 0 || ascending(c.column(c.first, j)))
}

// isUnique reports whether column j holds whole numbers that all differ, and that
// are too many or too long for this to be chance.
func (c idJudge) isUnique(j int) bool {
	const many, few, long = 20, 3, 5
	var values []int
	shortest := long
	for _, r := range c.records[c.first:] {
		if j >= len(r.cells) {
			return false
		}
		value, ok := parseIndex(r.cells[j])
		if !ok || slices.Contains(values, value) {
			return false
		}
		values, shortest = append(values, value), min(shortest, len(r.cells[j]))
	}
	return len(values) >= many || len(values) >= few && shortest == long
}

// isMeasured reports whether column j holds fractions, or is mostly zero in a table
// of terms or of zeros. Such a column is a feature even if it is named "index".
func (c idJudge) isMeasured(j int) bool {
	cells, fractions := c.column(c.first, j), false
	for _, cell := range cells {
		value, ok := parseFloat[float64](cell, '.')
		if !ok {
			return false
		}
		fractions = fractions || value != float64(int64(value)) && value < 1<<53
	}
	if fractions {
		return j > 0 || c.sorted || repeats(cells) // a first column may go 1.1, 1.2, 2.1
	}
	return mostlyZero(cells) && (c.sorted || j > 0 && mostlyZero(c.records[len(c.records)-1].cells))
}

func mostlyZero(cells [][]byte) bool {
	zeros := 0
	for _, cell := range cells {
		if string(cell) == "0" || string(cell) == "0.0" {
			zeros++
		}
	}
	return zeros > 1 && 2*zeros >= len(cells)
}
