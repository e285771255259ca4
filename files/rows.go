package files

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
)

const (
	// maxCategories is the most values in a column of categories, each of which becomes a column.
	maxCategories = 1 << 16
	// surveyCells is how far reading goes on after a problem, to find the others.
	surveyCells = 1 << 26
)

var errSurveyed = errors.New("enough of the table has been seen")

// scan passes the table's blocks to use, with the index of their first rows, until
// one has a problem. It then reads on, and lists the problems in one error.
func (l *layout) scan(ctx context.Context, table tableFormat, use func(first int, b *block) error) error {
	l.findRuns()
	var points pointWatch
	found, rows, surveyed := l.doubts, 0, 0
	err := table.rows(ctx, l, func(b *block) error {
		found.merge(b.findings)
		points.merge(&b.points)
		if rows += len(b.lines); len(found) == 0 {
			return use(rows-len(b.lines), b)
		}
		if surveyed += len(b.lines) * len(l.columns); surveyed > surveyCells {
			return errSurveyed
		}
		return nil
	})
	if err != nil && !errors.Is(err, errSurveyed) {
		return err
	}
	if err := l.decide(found, rows); err != nil {
		return err
	}
	return points.check(l, rows)
}

// readRows reads a table that has a row for each sample, or a line for each cell.
// It also returns the rows to leave out.
func readRows[T matrix.Float](ctx context.Context, in *Input, room room, names *Names) (_ matrix.Source[T], leftOut []int, err error) {
	o := in.opts
	if o.Transpose && o.DropIncomplete && o.Triplets == nil { // the samples with gaps are not the file's rows
		o.Missing, o.DropIncomplete = true, false
	}
	l, table, err := in.openLayout(ctx, &o, false)
	if err != nil {
		return nil, nil, err
	}
	if l.single = bitsOf[T]() == 32; l.hasTriplets() {
		x, err := readTriplets[T](ctx, l, table, room, names)
		return x, nil, err
	}
	if err := l.chooseFeatures(); err != nil {
		return nil, nil, err
	}
	rows, totals := &store[T]{in: in, room: room, cols: len(l.features)}, newTotalsFinder(l)
	texts, categories := make([]textPile, 2+len(l.fields)), l.dictionaries()
	err = l.scan(ctx, table, func(first int, b *block) error {
		if err := b.codeCategories(categories); err != nil {
			return err
		}
		texts[0] = append(texts[0], b.joined(l.ids, "/"))
		for k, j := range append([]int{l.label}, l.fields...) {
			if j != noColumn {
				texts[1+k].add(b.cellsOf(j))
			}
		}
		slices.Sort(b.incomplete)
		for _, i := range slices.Compact(b.incomplete) {
			leftOut = append(leftOut, first+i)
		}
		l.markLines(first, b.lines)
		findTotals[T](totals, b, first)
		rows.expect(l.rows * len(l.features))
		return rows.add(ctx, &batch[T]{rows: len(b.lines), values: valuesOf[T](b)})
	})
	if err != nil {
		return nil, nil, err
	}
	x, err := rows.finish(ctx)
	if err != nil {
		return nil, nil, err
	}
	in.layout, *names = l, l.allNames(texts, categories)
	in.noticeIncomplete(len(leftOut))
	sums, err := totals.rows(l, leftOut)
	return x, slices.Compact(slices.Sorted(slices.Values(append(leftOut, sums...)))), err
}

// allNames returns the table's names, given its ids, labels and fields in that order.
func (l *layout) allNames(texts []textPile, categories map[int]*dictionary) Names {
	names := Names{IDs: texts[0].all(), LabelName: l.name(l.label), Labels: texts[1].all()}
	if l.ids != nil {
		names.IDName, l.in.idColumn = l.name(l.ids[0]), l.idReference()
	}
	for k, j := range l.fields {
		names.Fields = append(names.Fields, Field{l.name(j), texts[2+k].all()})
	}
	for slot, j := range l.features {
		if l.names != nil {
			names.Columns = append(names.Columns, l.name(j))
		}
		if d := categories[j]; d != nil {
			if names.Categories == nil {
				names.Categories = map[int][]string{}
			}
			names.Categories[slot] = d.values
		}
	}
	return names
}

// idReference returns what Options.ID would call the column of ids.
func (l *layout) idReference() string {
	if name := l.name(l.ids[0]); name != "" {
		return name
	}
	return l.reference(l.ids[0])
}

// dictionaries returns one for each column of categories.
func (l *layout) dictionaries() map[int]*dictionary {
	all := map[int]*dictionary{}
	for slot, j := range l.features {
		if l.columns[j].category {
			all[j] = newDictionary(l.opts.IgnoreCase, l.opts.MatchCategories[slot])
		}
	}
	return all
}

// codeCategories sets each feature that is a category to its code, or to NaN if it is missing.
func (b *block) codeCategories(dictionaries map[int]*dictionary) error {
	for _, j := range b.textColumns {
		d := dictionaries[j]
		if d == nil {
			continue
		}
		for i, value := range b.cellsOf(j) {
			if value == "" {
				b.put(i, j, math.NaN())
				continue
			}
			code, err := d.code(value)
			if err == nil && code >= maxCategories {
				err = because(matrix.ErrTooLarge, "it has over %d values, the limit for {Categorical}", maxCategories)
			}
			if err != nil {
				return b.fault(b.lines[i], j, err)
			}
			b.put(i, j, float64(code))
		}
	}
	return nil
}
