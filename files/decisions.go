package files

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
)

// listedColumns is the most columns of one kind that a message names.
const listedColumns = 50

// ColumnsError lists every column that cannot be read without a decision: those with
// text or gaps, and those that may hold ids or classes. An [*Error] wraps it with the
// place of the first.
type ColumnsError struct {
	// Remedy holds options that, added to those in use, make the table readable.
	// If it sets Missing, so many rows have gaps that they are better filled.
	Remedy Options
	err    error
}

func (e *ColumnsError) Error() string { return e.err.Error() }
func (e *ColumnsError) Unwrap() error { return e.err }

// problem is why a column needs a decision.
type problem int

const (
	hasText problem = iota
	hasGaps
	mayHoldIDs
	mayHoldClasses
	problems
)

// finding is the first of count cells of one kind.
type finding struct {
	line, count int
	cell        string
}

// findings holds the problems of each column that has any.
type findings map[int]*[problems]finding

func (f *findings) note(j int, p problem, line int, cell []byte) {
	if *f == nil {
		*f = findings{}
	}
	if (*f)[j] == nil {
		(*f)[j] = new([problems]finding)
	}
	found := &(*f)[j][p]
	if found.count++; found.count == 1 || line < found.line {
		found.line, found.cell = line, string(cell)
	}
}

func (f *findings) merge(later findings) {
	for j, all := range later {
		for p, found := range all {
			if found.count > 0 {
				f.note(j, problem(p), found.line, []byte(found.cell))
				(*f)[j][p].count += found.count - 1
			}
		}
	}
}

// having returns the columns with a problem, in order. Gaps in a column of text do not count.
func (f findings) having(p problem) []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f)), func(j int) bool {
		return f[j][p].count == 0 || p == hasGaps && f[j][hasText].count > 0
	})
}

// decide returns the error for the findings in a table of so many rows, or nil if there are none.
func (l *layout) decide(f findings, rows int) error {
	var first *Error
	var message error
	kind := matrix.ErrData
	for p := range problems {
		columns := f.having(p)
		if len(columns) == 0 {
			continue
		}
		j := columns[0]
		found := f[j][p]
		if !utf8.ValidString(found.cell) && l.kind(j) != prose {
			return l.fault(found.line, j, badData(notUTF8))
		}
		part := l.explain(p, j, found, l.others(columns[1:]))
		if first != nil {
			message = setting.Errorf("%w. Line %d, %s: %w", message, found.line, l.title(j), part)
			continue
		}
		if first, message = l.fault(found.line, j, nil), part; p == hasGaps && found.cell != "" {
			kind = matrix.ErrNotFinite
		}
	}
	if first == nil {
		return nil
	}
	first.Err = &ColumnsError{l.remedy(f, rows), because(kind, "%w", message)}
	return first
}

func (l *layout) others(columns []int) string {
	if len(columns) == 0 {
		return ""
	}
	names := make([]string, len(columns))
	for i, j := range columns {
		names[i] = l.reference(j)
	}
	return fmt.Sprintf(" (likewise in %s)", listUpTo(names, listedColumns))
}

// explain says what was found in column j and others, and which options settle it.
func (l *layout) explain(p problem, j int, found finding, others string) error {
	what := "the cell is empty"
	if found.cell != "" {
		what = quote(found.cell) + " marks a missing value"
	}
	switch name := l.reference(j); {
	case p == mayHoldIDs:
		return setting.Errorf("it may hold ids ({ID} %s) or be a feature ({ID} none)%s", name, others)
	case p == mayHoldClasses:
		return setting.Errorf("it may hold classes ({Label} %s) or be a feature ({Label} none)%s", name, others)
	case p == hasGaps && j == l.label && l.opts.Missing:
		return setting.Errorf("%s, and a label cannot be filled; delete the row, or if it names a class, list what is missing with {NA}", what)
	case p == hasGaps && j == l.label && found.cell != "":
		return setting.Errorf("%s%s; leave such rows out with {DropIncomplete}, or if it names a class, list what is missing with {NA}", what, others)
	case p == hasGaps && (l.columns[j].feature == noColumn || l.opts.Width > 0):
		return setting.Errorf("%s%s; fill it in, or leave such rows out with {DropIncomplete}", what, others)
	case p == hasGaps:
		return setting.Errorf("%s%s; allow gaps with {Missing}, leave such rows out with {DropIncomplete}, or the column with {Drop} %s", what, others, name)
	case l.kind(j) != prose && l.names == nil && found.line == l.records[0].line:
		return setting.Errorf("%s is not a number%s; mend the cell or, if the line names the columns, add {Header} yes", quote(found.cell), others)
	case l.kind(j) != prose || l.opts.Width > 0:
		return setting.Errorf("%s is not a number%s; mend the cell, delete the row if it is not data, or list it with {NA} if it means no value", quote(found.cell), others)
	}
	return setting.Errorf("%s is not a number%s; give text a role with {Label}, {ID} or {Categorical}, or leave it out with {Drop} or {Numeric}", quote(found.cell), others)
}

// remedy proposes a role for each column that needs one.
func (l *layout) remedy(f findings, rows int) (r Options) {
	o, text := l.opts, f.having(hasText)
	incomplete, mustDrop, stay := 0, false, len(l.features)
	for _, j := range slices.Concat(f.having(mayHoldIDs), f.having(mayHoldClasses), text) {
		name, distinct := l.reference(j), !repeats(columnOf(l.records, j))
		stray := f[j][hasText].count > 0 && l.kind(j) != prose
		switch {
		case o.Width > 0 || l.item != noColumn: // the columns are not the user's to choose
			return Options{}
		case stray && f[j][hasText].count == 1 && !strings.Contains(f[j][hasText].cell, ",") && len(f[j][hasText].cell) <= 40:
			r.NA = append(r.NA, f[j][hasText].cell)
			mustDrop = true // the row may be no sample at all, so it is left out and not filled
			continue
		case len(o.Columns) > 0 || stay == 1:
			r.Categorical = append(r.Categorical, name)
			continue
		case !stray && r.ID == "" && l.ids == nil && (f[j][mayHoldIDs].count > 0 || distinct && !isLabelName(name) && f[j][hasText].count > 0):
			r.ID = name
		case !stray && r.Label == "" && l.label == noColumn && !o.Transpose && f[j][mayHoldIDs].count == 0 && (!distinct || isLabelName(name)):
			r.Label, mustDrop = name, f[j][hasGaps].count > 0
		default:
			r.Drop = append(r.Drop, name)
		}
		stay--
	}
	for _, j := range f.having(hasGaps) {
		switch gaps := f[j][hasGaps].count; {
		case l.columns[j].feature == noColumn && gaps == rows:
			return Options{}
		case l.columns[j].feature == noColumn:
			mustDrop = true
		case slices.Contains([]string{r.ID, r.Label}, l.reference(j)):
			mustDrop = mustDrop || r.Label == l.reference(j)
		case gaps == rows && len(o.Columns)+o.Width == 0:
			r.Drop = append(r.Drop, l.reference(j))
		default:
			incomplete += gaps
		}
	}
	r.Missing = 2*incomplete > rows && !mustDrop && o.Width == 0
	r.DropIncomplete = (mustDrop || incomplete > 0) && !r.Missing
	return r
}
