package files

import (
	"bytes"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
)

// ReadLabels reads the class labels of so many rows from a file of their own: an
// array of numbers or strings, a label a line, or a CSV column. That is the one
// named by Options.Label, or else the last of at most two, so that ids may come first.
// One line too many is a header. If the file has the ids of Options.RowIDs, each row
// gets the label of its id; otherwise labels go by position.
func ReadLabels(ctx context.Context, in *Input, rows int) ([]string, error) {
	labels, ids, err := in.readLabels(ctx, rows)
	if err == nil && len(labels) != rows {
		err = because(matrix.ErrShape, "it has %d labels for %d rows of data", len(labels), rows)
	}
	if err != nil {
		return nil, in.named(ctx, err)
	}
	in.noticeLookalikes(labels)
	in.noticeStrays(labels)
	return in.orderByID(labels, ids), nil
}

// noticeStrays points out labels that seem to be something else.
func (in *Input) noticeStrays(labels []string) {
	isWord := func(label string) bool { return !isNumber([]byte(label), '.') }
	top := labels[:min(len(labels), 1000)]
	switch {
	case len(labels) < 4:
	case isWord(labels[0]) && !slices.ContainsFunc(labels[1:], isWord):
		in.notice("its first line, %s, is taken for a label; if it is a header, the file is one label short", quote(labels[0]))
	case !repeats(top):
		in.notice("no label repeats, and the first is %s; if that holds an id, give a .csv file of ids and then labels", quote(labels[0]))
	}
}

// orderByID returns the labels in the order of Options.RowIDs, if ids has just those.
func (in *Input) orderByID(labels, ids []string) []string {
	want := in.opts.RowIDs
	if len(ids) != len(want) || slices.Equal(ids, want) {
		return labels
	}
	byID := make(map[string]string, len(ids))
	for i, id := range ids {
		byID[id] = labels[i]
	}
	ordered := make([]string, len(want))
	for i, id := range want {
		label, found := byID[id]
		if !found {
			in.notice("it lacks the data's id %s, so labels go to rows by position", quote(id))
			return labels
		}
		ordered[i] = label
	}
	if len(byID) < len(ids) {
		in.notice("its ids repeat, so labels go to rows by position")
		return labels
	}
	in.notice("its ids are in another order than the data's, so labels go to rows by id")
	return ordered
}

// noticeLookalikes points out one class that seems to be spelled in two ways.
func (in *Input) noticeLookalikes(labels []string) {
	const maxClasses = 1000
	seen, spellings := map[string]bool{}, map[string]string{}
	for _, label := range labels {
		if seen[label] {
			continue
		}
		key := strings.TrimRight(strings.ToLower(norm.NFKC.String(label)), ".")
		if number, err := strconv.ParseFloat(key, 64); err == nil && math.Abs(number) < 1<<53 {
			key = strconv.FormatFloat(number, 'g', -1, 64)
		}
		if other, found := spellings[key]; found {
			in.notice("%s and %s are different classes; if they are one, spell them alike", quote(other), quote(label))
			return
		}
		if seen[label], spellings[key] = true, label; len(seen) > maxClasses {
			return
		}
	}
}

func (in *Input) readLabels(ctx context.Context, rows int) (labels, ids []string, err error) {
	format := in.format
	if in.guessed {
		format = CSV
	}
	if format != CSV && format != TSV && format != Lines && (in.arrays == nil || in.arrays.format != "") {
		return nil, nil, badData("labels cannot be read from %s input; give a label a line, a CSV column or a .npy array", format)
	}
	if in.arrays != nil {
		if err := in.begin(format, false); err != nil {
			return nil, nil, err
		}
		labels, err = arrayLabels(ctx, in.arrays.values)
		return labels, nil, err
	}
	if o := &in.opts; format == Lines || in.guessed && o.Label == "" && o.Delimiter == 0 {
		labels, err = in.lineLabels(ctx)
	} else {
		labels, ids, err = in.columnLabels(ctx, format)
	}
	// Among numbered classes, an odd first number is a surplus label; pandas names the column 0.
	if len(labels) == rows+1 && in.opts.Header == AutoHeader && in.opts.Label == "" && (labels[0] == "0" || !slices.Contains(labels[1:], labels[0])) {
		in.notice("its first line, %s, is taken for a header", quote(labels[0]))
		labels, ids = labels[1:], ids[min(1, len(ids)):]
	}
	return labels, ids, err
}

func (in *Input) lineLabels(ctx context.Context) (labels []string, err error) {
	if err := in.begin(Lines, true); err != nil {
		return nil, err
	}
	var shared labelSet
	err = in.readLines(ctx, func(part *Corpus) error {
		for _, line := range part.Texts {
			labels = append(labels, shared.get(bytes.TrimSpace([]byte(line))))
		}
		return nil
	})
	for len(labels) > 0 && labels[len(labels)-1] == "" {
		labels = labels[:len(labels)-1]
	}
	if i := slices.Index(labels, ""); err == nil && i >= 0 {
		return nil, badLine(i+1, "the label is empty")
	}
	return labels, err
}

func (in *Input) columnLabels(ctx context.Context, format Format) (labels, ids []string, err error) {
	if err := in.begin(format, true); err != nil {
		return nil, nil, err
	}
	chunks, s, err := in.sampleCSV(true)
	if err != nil {
		return nil, nil, err
	}
	l := &layout{dialect: s.dialect, slots: make([]int, s.width), id: noColumn, label: s.width - 1, text: noColumn}
	if in.opts.Label != "" || in.opts.Header == WithHeader {
		if l, _, err = in.findTable(chunks, s, true); err != nil {
			return nil, nil, err
		}
		l.label = len(l.slots) - 1
	}
	if in.opts.Label == "" && len(l.slots) > 2 {
		return nil, nil, badData("it has %d columns; say which holds the labels with --label", len(l.slots))
	}
	if in.opts.Label == "" && len(l.slots) == 2 {
		l.id, l.label = 0, 1
		if top := s.records[0].cells; len(top) == 2 && isIDName(cellText(top[1])) && len(top[0]) > 0 && !isIDName(cellText(top[0])) && !repeats(s.column(1, 1)) {
			l.id, l.label = 1, 0
		}
	}
	for j := range l.slots {
		l.slots[j] = aside
	}
	if err := l.chooseRoles(&in.opts); err != nil {
		return nil, nil, err
	}
	err = parseChunks(ctx, chunks,
		func(c *chunk, out *csvRows[float64]) error { return out.parse(l, c) },
		func(_ *chunk, out *csvRows[float64]) error {
			labels, ids = append(labels, out.labels...), append(ids, out.ids...)
			return nil
		})
	return labels, ids, err
}

func repeats[S string | []byte](texts []S) bool {
	seen := map[string]bool{}
	for _, text := range texts {
		seen[string(text)] = true
	}
	return len(seen) < len(texts)
}

func arrayLabels(ctx context.Context, a *npy.Array) ([]string, error) {
	switch {
	case !slices.Contains(a.Shape, a.Count()):
		return nil, because(matrix.ErrShape, "the array has shape %v, want one label for each row", a.Shape)
	case a.IsText():
		return npy.Strings(ctx, a)
	case a.Kind != 'f':
		return spellLabels(ctx, a, func(v int64) string { return strconv.FormatInt(v, 10) })
	}
	labels, err := spellLabels(ctx, a, func(v float64) string { return string(appendFloat(nil, v)) })
	if i := slices.Index(labels, "NaN"); i >= 0 {
		return nil, because(matrix.ErrNotFinite, "the label at index %d is NaN", i)
	}
	return labels, err
}

func spellLabels[E npy.Number](ctx context.Context, a *npy.Array, spell func(E) string) ([]string, error) {
	values, err := npy.Load[E](ctx, a, nil)
	if err != nil {
		return nil, err
	}
	labels := make([]string, len(values))
	for i, v := range values {
		labels[i] = spell(v)
	}
	return labels, nil
}
