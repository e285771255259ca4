package files

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/matrix"
)

// finder returns a function from a name to its column, or noColumn. An exact name
// beats one in another case, and a name asked for again gives its next column.
// Of two columns with one name, one that has no role yet comes first.
func (l *layout) finder() func(name string) int {
	exact, folded := map[string][]int{}, map[string][]int{}
	for j, name := range l.names[:min(len(l.names), len(l.slots))] {
		exact[name], folded[strings.ToLower(name)] = append(exact[name], j), append(folded[strings.ToLower(name)], j)
	}
	return func(name string) int {
		index := exact
		if name = norm.NFC.String(strings.TrimSpace(name)); exact[name] == nil {
			index, name = folded, strings.ToLower(name)
		}
		found := index[name]
		if len(found) == 0 {
			return noColumn
		}
		if len(found) > 1 && l.slots[found[0]] == aside {
			found = append(found[1:], found[0])
		}
		index[name] = append(found[1:], found[0])
		return found[0]
	}
}

// resolve returns the columns that a flag gives by name or number.
func (l *layout) resolve(flag string, names ...string) ([]int, error) {
	if len(names) == 0 {
		return nil, nil
	}
	find, columns := l.finder(), make([]int, len(names))
	for i, name := range names {
		if columns[i] = find(name); columns[i] != noColumn {
			continue
		}
		number, err := strconv.Atoi(name)
		switch {
		case err == nil && number >= 1 && number <= len(l.slots):
			columns[i] = number - 1
		case l.names == nil:
			return nil, badData("%s %s: the file has no header, so give a column number from 1 to %d", flag, quote(name), len(l.slots))
		default:
			return nil, badData("%s %s: there is no such column; the %d columns are %s", flag, quote(name), len(l.names), list(l.names))
		}
	}
	return columns, nil
}

func (l *layout) chooseRoles(o *Options) error {
	for _, role := range []struct {
		flag, name string
		column     *int
	}{{"--label", o.Label, &l.label}, {"--id", o.ID, &l.id}, {"--text", o.Text, &l.text}} {
		if role.name != "" {
			found, err := l.resolve(role.flag, role.name)
			if err != nil {
				return err
			}
			if last := len(l.slots) - 1; role.column == &l.label && !isNumber([]byte(role.name), '.') && l.name(last) == l.name(found[0]) {
				found[0] = last // where labels are written, after any feature of the same name
			}
			*role.column, l.slots[found[0]] = found[0], aside
		}
	}
	dropped, err := l.resolve("--drop", o.Drop...)
	for _, j := range dropped {
		l.slots[j] = aside
	}
	return err
}

// chooseText takes the column named text, or else the only one with words in it.
func (l *layout) chooseText(s *sample) error {
	var wordy []int
	for j, slot := range l.slots {
		if slot == pending && (j >= s.width || !s.numeric[j]) && !isIDName(l.name(j)) || len(l.slots) == 1 {
			wordy = append(wordy, j)
		}
		l.slots[j] = aside
	}
	if l.text == noColumn {
		l.text = l.finder()("text")
	}
	if l.text == noColumn && len(wordy) == 1 {
		l.text = wordy[0]
	}
	if l.text == noColumn {
		return badData("say which of the %d columns holds the text with --text: %s", len(l.slots), list(l.names))
	}
	return nil
}

func (in *Input) chooseFeatures(l *layout, s *sample, first int) (err error) {
	judge := newIDJudge(l, s, first)
	takeID := func(j int) {
		l.id, l.slots[j] = j, aside
		in.notice("%s is taken for row ids, not a feature; --id and --columns choose otherwise", l.title(j))
	}
	if l.id == noColumn && l.slots[0] == pending && len(in.opts.Columns) == 0 && judge.isID(0) && count(l.names, l.name(0)) > count(in.opts.Match, l.name(0)) {
		takeID(0) // before a model's column of the same name can be matched to it
	}
	if l.features, err = l.resolve("--columns", in.opts.Columns...); err != nil {
		return err
	}
	if l.features == nil && l.names != nil {
		if l.features, err = l.match(in.opts.Match); err != nil {
			return err
		}
	}
	chosen, counted := l.features != nil, false
	for slot, j := range l.features {
		if l.slots[j] != pending && l.slots[j] != spacer {
			return because(matrix.ErrConfig, "%s is asked for twice: as a feature and again, or by --label, --id or --drop", l.title(j))
		}
		l.slots[j] = slot
	}
	for j := range l.slots {
		isID := l.slots[j] == pending && judge.isID(j)
		switch {
		case l.slots[j] != pending:
		case isID && l.id == noColumn:
			takeID(j)
		case chosen:
			l.slots[j] = aside
		case isID:
			l.slots[j] = aside
			in.notice("%s looks like an id and is left out; --columns chooses the features", l.title(j))
		default:
			if !counted && judge.mayBeID(j) {
				counted = true
				in.notice("%s has another whole number in each row and is used as a feature; if it is an id, add --id %d", l.title(j), j+1)
			}
			if l.label == noColumn && slices.Contains([]string{"label", "class", "target"}, strings.ToLower(l.name(j))) && (!judge.sorted || !judge.isMeasured(j)) {
				in.notice("%s is used as a feature; if it holds the classes, add --label %s", l.title(j), l.name(j))
			}
			l.slots[j], l.features = len(l.features), append(l.features, j)
		}
	}
	if len(l.features) == 0 {
		return because(matrix.ErrEmpty, "no column is left to be a feature")
	}
	return nil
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
		return nil, because(matrix.ErrShape, "it lacks the model's column %s; rename its columns, or give them in the model's order with --columns", list(absent))
	}
	return columns, nil
}

func (in *Input) chooseDecimal(l *layout, s *sample, first int) error {
	if in.opts.Decimal == AutoDecimal {
		points, commas, unsure := s.marks(first, l.slots)
		if commas == 0 && points == 0 && unsure != nil {
			return badData("the comma in %s may mark decimals or thousands; add --decimal comma, or save the numbers without thousands separators", quote(unsure))
		}
		if commas > points {
			l.point = ','
		} else if l.delimiter == ';' && points > 0 && s.pointsMayGroup(first, l.slots) {
			in.notice("points are taken for decimal marks; if they mark thousands, save the numbers without them")
		}
	}
	if in.opts.Decimal == DecimalComma {
		l.point = ','
	}
	return nil
}
