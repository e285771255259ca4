package files

import (
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/matrix"
)

// chooseFeatures gives the columns their roles in a table of numbers.
func (l *layout) chooseFeatures() error {
	o := l.opts
	if err := l.takeRoles(); err != nil {
		return err
	}
	if err := l.checkNotTriplets(); err != nil {
		return err
	}
	categorical, err := l.resolve("Categorical", o.Categorical...)
	if err != nil {
		return err
	}
	for _, j := range categorical {
		l.columns[j].category = true
	}
	if len(o.Columns) == 0 {
		l.takeIndex() // before a model's column of the same name can be matched to it
	}
	chosen, err := l.resolve("Columns", o.Columns...)
	if err == nil && chosen == nil && l.names != nil && !o.Transpose {
		chosen, err = l.match(o.Match)
	}
	if err != nil {
		return err
	}
	for _, j := range chosen {
		if err := l.addFeature(j); err != nil {
			return err
		}
	}
	if err := l.placeTheRest(chosen != nil); err != nil {
		return err
	}
	if len(l.features) == 0 {
		return because(matrix.ErrEmpty, "no column is left to be a feature")
	}
	for slot, j := range l.features {
		c := &l.columns[j]
		names, known := o.MatchCategories[slot]
		if known && o.NA == nil {
			c.gaps = modelsGaps(names)
		}
		if known || c.category {
			c.category = true
			l.keepText(j)
		}
		c.onlyNumbers = c.text == noColumn && o.NA == nil
	}
	l.chooseCaption()
	return l.chooseDecimalMark()
}

func (l *layout) addFeature(j int) error {
	c := &l.columns[j]
	if c.feature != noColumn || c.taken && !c.spacer && !slices.Contains(l.fields, j) {
		return because(matrix.ErrConfig, "%s is asked for twice: as a feature and again, or by {Label}, {ID} or {Drop}", l.title(j))
	}
	c.feature, c.taken, c.spacer, l.features = len(l.features), true, false, append(l.features, j)
	return nil
}

// placeTheRest makes each column that has no role an id or a feature, or leaves it out.
// chosen says that an option has listed the features.
func (l *layout) placeTheRest(chosen bool) error {
	o, judge := l.opts, l.idJudge()
	var leftOut []string
	for j, c := range l.columns {
		switch {
		case c.category && c.feature == noColumn:
			if err := l.addFeature(j); err != nil {
				return err
			}
		case c.taken:
		case o.ID != None && !o.Transpose && judge.isID(j):
			if l.ids == nil {
				l.takeIDs(j)
			} else if !chosen {
				l.in.notice("%s is another id, and is left out", l.title(j))
			}
		case chosen:
		case o.Numeric && (l.kind(j) == prose || l.kind(j) == empty && len(l.records) < sampleRecords/2):
			leftOut = append(leftOut, l.reference(j))
		default:
			l.doubtFeature(j, judge)
			_ = l.addFeature(j) // it is not taken
		}
	}
	if leftOut != nil {
		l.in.notice("these columns hold no numbers, and are left out: %s", listUpTo(leftOut, listedColumns))
	}
	return nil
}

// doubtFeature asks the user about a column of numbers that may just as well be ids or classes.
func (l *layout) doubtFeature(j int, judge idJudge) {
	switch o := l.opts; {
	case o.Numeric || o.Width > 0 || l.kind(j) != numbers || len(l.columns) == 1 || o.Transpose && j > 0:
	case o.ID == "" && judge.mayBeID(j):
		l.doubts.note(j, mayHoldIDs, l.records[0].line, nil)
	case o.Label == "" && isLabelName(l.name(j)) && (!judge.sorted || !judge.isMeasured(j)):
		l.doubts.note(j, mayHoldClasses, l.records[0].line, nil)
	}
}

func isLabelName(name string) bool {
	return slices.Contains([]string{"label", "class", "target"}, strings.ToLower(name))
}

// match returns the columns that have a model's names.
func (l *layout) match(names []string) (columns []int, err error) {
	if len(names) == 0 {
		return nil, nil
	}
	var absent []string
	find := l.finder()
	for _, name := range names {
		j := find(name)
		if columns = append(columns, j); j == noColumn {
			absent = append(absent, name)
		}
	}
	if absent != nil {
		return nil, because(matrix.ErrShape, "it lacks the model's column %s; rename its columns, or give them in the model's order with {Columns}", list(absent))
	}
	return columns, nil
}

// chooseCaption picks the column in which a row of totals would have its name.
func (l *layout) chooseCaption() {
	switch {
	case l.ids != nil:
		l.caption = l.ids[0]
	case l.kind(0) == prose && (l.columns[0].feature == noColumn || l.columns[0].category):
		l.caption = l.keepText(0)[0]
	}
}
