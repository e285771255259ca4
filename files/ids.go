package files

import (
	"regexp"
	"slices"
)

var (
	idName = regexp.MustCompile(`^((?i:_?id|ids|idx|index|uuid|guid|#|row|row[ _.]?(id|names?|number)|unnamed: 0(\.\d+)?|__index_level_\d+__|id[ _].+|.+[ _.-]id)|.*[a-z](Id|ID))$`)
	// weakIDName is the names of ids that a measurement may have too.
	weakIDName = regexp.MustCompile(`^(?i:idx|index|row|#)$`)
	// keyName is the names that suit an id, and also a count or a category.
	keyName = regexp.MustCompile(`^((?i:(.+[ _.-])?(no|nr|num|number|code|key|serial|sku|identifier)\.?)|.*[a-z](No|Nr|Num|Number|Code|Key)|.+#)$`)
	// subjectName is the names of things that have rows, and that are often numbered.
	subjectName    = regexp.MustCompile(`^(?i:name|sample|patient|subject|participant|respondent|case|user|customer|client|account|student|item|product|record|obs|observation)$`)
	documentIDName = regexp.MustCompile(`^(?i:_?id|uuid|guid|doc(ument)?[ _.-]?id)$`)
)

func isIDName(name string) bool { return idName.MatchString(name) }

// documentID returns the column or field that names documents, or noColumn. One such
// as user_id counts only if it comes first and is unique, since a user may write twice.
func documentID(names []string, isUnique func(j int) bool) int {
	if j := slices.IndexFunc(names, documentIDName.MatchString); j >= 0 {
		return j
	}
	if len(names) > 1 && (names[0] == "" || isIDName(names[0])) && isUnique(0) {
		return 0
	}
	return noColumn
}

func (l *layout) takeIDs(columns ...int) {
	l.ids = l.keepText(columns...)
	for _, j := range columns {
		l.in.notice("%s is taken for row ids", l.title(j))
	}
}

// takeIndex takes the ids from the first columns: all that have no name, as pandas
// writes an index of one or more levels, or else the first if it is plainly an id.
func (l *layout) takeIndex() {
	var unnamed []int
	for j := 0; l.names != nil && j < len(l.columns)-1 && l.name(j) == ""; j++ {
		if c := l.columns[j]; !c.taken && !c.category {
			unnamed = append(unnamed, j)
		}
	}
	switch o, first := l.opts, l.columns[0]; {
	case o.ID == None:
	case unnamed != nil && l.ids == nil:
		l.takeIDs(unnamed...)
	case unnamed != nil:
		for _, j := range unnamed {
			l.columns[j].taken = true
		}
	case l.ids != nil || first.taken || first.category:
	case o.Transpose && l.kind(0) == prose, l.idJudge().isID(0) && count(l.names, l.name(0)) > count(o.Match, l.name(0)):
		l.takeIDs(0)
	}
}

// idJudge tells row ids from features, by their names and the rows of the sample.
type idJudge struct {
	*layout
	sorted bool // the names are in order, as a vocabulary's are
}

func (l *layout) idJudge() idJudge {
	inner := l.names[min(1, len(l.names)):max(len(l.names)-1, min(1, len(l.names)))] // ids may come first and labels last
	return idJudge{l, slices.IsSorted(l.names) && len(l.names) > 1 || len(inner) > 3 && slices.IsSorted(inner)}
}

// isID reports whether column j is not a feature, unless the user says so.
func (c idJudge) isID(j int) bool {
	name := c.name(j)
	if isIDName(name) {
		return !c.isMeasured(j) && !c.isWeak(j)
	}
	return keyName.MatchString(name) && c.isUnique(j)
}

// isWeak reports whether column j has only a name such as "index" to speak for it.
func (c idJudge) isWeak(j int) bool {
	return j > 0 && c.kind(j) == numbers && weakIDName.MatchString(c.name(j)) && repeats(columnOf(c.records, j))
}

// mayBeID reports whether column j is as likely to hold ids as a feature.
func (c idJudge) mayBeID(j int) bool {
	const serialRows = 10 // a shorter count is common in small tables
	switch {
	case c.isWeak(j):
		return !c.isMeasured(j)
	case c.ids != nil:
		return false
	case subjectName.MatchString(c.name(j)):
		return c.isUnique(j) || c.isSerial(j) && len(c.records) >= 3
	}
	return len(c.records) >= serialRows && c.isSerial(j) && (j == 0 && !c.isSerial(1) || j > 0 && c.names != nil && !c.isSerial(0))
}

// isSerial reports whether column j goes up by one in each row.
func (c idJudge) isSerial(j int) bool {
	cells := columnOf(c.records, j)
	if len(cells) == 0 {
		return false
	}
	first, ok := parseIndex(cells[0])
	return ok && countsFrom(cells, first)
}

// isUnique reports whether column j holds whole numbers that all differ, and that
// are too many or too long for this to be chance.
func (c idJudge) isUnique(j int) bool {
	const many, few, long = 20, 3, 5
	cells := columnOf(c.records, j)
	return wholeNumbers(cells) != nil && !repeats(cells) &&
		(len(cells) >= many || len(cells) >= few && !slices.ContainsFunc(cells, func(cell []byte) bool { return len(cell) < long }))
}

// isMeasured reports whether column j holds fractions, or is mostly zero in a table
// of terms or of zeros. Such a column is a feature even if it is named "index".
func (c idJudge) isMeasured(j int) bool {
	cells, fractions := columnOf(c.records, j), false
	for _, cell := range cells {
		value, ok := roughValue(cell), isNumber(cell, '.') || isNumber(cell, ',')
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
