package files

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/matrix"
)

var (
	totalWord = regexp.MustCompile(`(?i)^((.* )?(sub-?)?totals?( .*)?|sum|all|overall|mean|average|gesamt|summe|totale|totaal|итого|合计|总计|合計):?$`)
	// lastRowWord is the names that make a last row doubtful by themselves.
	lastRowWord = regexp.MustCompile(`(?i)^((grand )?totals?|sum|all|overall|mean|average|gesamt|summe|totale|totaal|итого|合计|总计|合計):?$`)
)

// The relative tolerances of a sum. The cells of a printed table need not add up exactly.
const rounded, exact = 1e-3, 1e-6

// totalsFinder looks for rows that sum up others. One that is named so and has the
// sums is surely no sample. One with only the name or only the sums is doubtful.
type totalsFinder struct {
	watched      []int     // a few features
	all, section []float64 // their sums from the top, and since the last totals
	summed       int       // rows in all

	sure        []int
	doubtful    []namedRow
	first, last namedRow
	firstValues []float64 // those that are watched
	lastSums    bool
}

type namedRow struct {
	row, line int
	name      string
}

func newTotalsFinder(l *layout) *totalsFinder {
	const most = 16
	t := new(totalsFinder)
	for slot := 0; slot < len(l.features); slot += 1 + len(l.features)/most {
		if !l.columns[l.features[slot]].category {
			t.watched = append(t.watched, slot)
		}
	}
	t.all, t.section = make([]float64, len(t.watched)), make([]float64, len(t.watched))
	return t
}

// countSums returns how many of a row's values are sums that are not zero, or 0 if any is not a sum.
func countSums[T matrix.Float](row []T, watched []int, sums []float64, tolerance float64) (n int) {
	for k, slot := range watched {
		if value := float64(row[slot]); math.Abs(value-sums[k]) > tolerance*math.Abs(sums[k]) {
			return 0
		} else if value != 0 && !math.IsNaN(value) {
			n++
		}
	}
	return n
}

// findTotals looks at the rows of b, which start with row first.
func findTotals[T matrix.Float](t *totalsFinder, b *block, first int) {
	values, width := valuesOf[T](b), len(b.features)
	for i, line := range b.lines {
		row := values[i*width:][:width]
		t.last = namedRow{row: first + i, line: line}
		if b.caption != noColumn {
			t.last.name = b.cellsOf(b.caption)[i]
		}
		if first+i == 0 {
			t.first = t.last
			for _, slot := range t.watched {
				t.firstValues = append(t.firstValues, float64(row[slot]))
			}
		}
		t.lastSums = countSums(row, t.watched, t.all, exact) > 1
		if t.summed > 1 && countSums(row, t.watched, t.all, rounded)+countSums(row, t.watched, t.section, rounded) > 0 && totalWord.MatchString(t.last.name) {
			t.sure = append(t.sure, first+i)
			clear(t.section)
			continue
		}
		switch t.last.name {
		case "Total", "TOTAL", "Totals", "Subtotal", "Grand Total", "Mean", "Average":
			t.doubtful = append(t.doubtful, t.last)
			continue
		}
		t.summed++
		for k, slot := range t.watched {
			if value := float64(row[slot]); !math.IsNaN(value) {
				t.all[k], t.section[k] = t.all[k]+value, t.section[k]+value
			}
		}
	}
}

// firstIsHalf reports whether the first row has the sums of all the others.
func (t *totalsFinder) firstIsHalf() bool {
	for k, value := range t.firstValues {
		if math.Abs(2*value-t.all[k]) > rounded*math.Abs(t.all[k]) {
			return false
		}
	}
	return slices.ContainsFunc(t.all, func(sum float64) bool { return sum != 0 })
}

// rows returns the rows to leave out as totals, beside those that are incomplete.
func (t *totalsFinder) rows(l *layout, incomplete []int) ([]int, error) {
	if l.opts.Totals == No {
		return nil, nil
	}
	// A row of a small table may be the sum of a few others, so then its name must stand out too.
	least := 6
	if name := t.last.name; l.caption != noColumn && (name == "" || len(name) > 4 && !strings.ContainsAny(name, "0123456789")) {
		least = 4
	}
	known := slices.Contains(t.sure, t.last.row) || slices.Contains(t.doubtful, t.last)
	if !known && (t.lastSums && t.summed >= least || t.summed > 2 && lastRowWord.MatchString(t.last.name) || l.opts.Totals == Yes && t.sure == nil && t.doubtful == nil) {
		t.doubtful = append(t.doubtful, t.last)
	}
	if t.summed > 2 && totalWord.MatchString(t.first.name) && !slices.Contains(t.doubtful, t.first) && t.firstIsHalf() {
		t.sure = append(t.sure, 0)
	}
	rows := t.sure
	for _, r := range t.doubtful {
		if _, leftOut := slices.BinarySearch(incomplete, r.row); leftOut {
			continue
		}
		if rows = append(rows, r.row); l.opts.Totals == Yes {
			continue
		}
		sign := "is named " + quote(r.name)
		if !totalWord.MatchString(r.name) {
			sign = "has the sums of those above it"
		}
		return nil, badLine(r.line, "the row %s, so it may sum up the table ({Totals} yes) or be data ({Totals} no)", sign)
	}
	if rows == nil {
		return nil, nil
	}
	if j := l.features[len(l.features)-1]; lastRowWord.MatchString(l.name(j)) && len(l.opts.Columns)+len(l.opts.Match) == 0 && len(l.features) > 2 {
		return nil, badData("it has a row of totals, so %s may hold totals too ({Drop} %s) or be a feature ({Columns})", l.title(j), l.reference(j))
	}
	l.in.notice("%s of totals left out", countOf(len(rows), "row"))
	return rows, nil
}
