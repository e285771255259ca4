package files

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
)

// ReadLabels reads the class labels of so many rows from a file of their own: an
// array of numbers or strings, a label a line, or a column of a table. That is the one
// named by Options.Label, or else the last of at most two, so that ids may come first.
//
// If the file and Options.RowIDs both have ids, each row gets the label of its id, and
// an id that is in only one of them is an error. Otherwise labels go by position, and
// one line too many is a header.
func ReadLabels(ctx context.Context, in *Input, rows int) ([]string, error) {
	return ReadLabelsOf(ctx, in, new(Input), rows)
}

// ReadLabelsOf is [ReadLabels] for the rows that have been read from data. It passes
// over the labels of rows that were left out, and does not go by position if data has
// an unused column that may hold the file's ids.
func ReadLabelsOf(ctx context.Context, in, data *Input, rows int) ([]string, error) {
	file, err := in.readLabelFile(ctx, data)
	if err != nil {
		return nil, in.named(ctx, err)
	}
	labels, err := file.assign(data, in.opts.RowIDs, rows)
	if i := slices.IndexFunc(labels, func(label string) bool { return in.opts.isMissingClass([]byte(label)) }); err == nil && i >= 0 {
		err = badData("the label of row %d is missing (%s); fill it in, or if it names a class, list what is missing with {NA}", beforeOmitting(i, data.omitted)+1, quote(labels[i]))
	}
	if err == nil {
		err = unifyLabels(labels, in.opts.IgnoreCase)
	}
	if err != nil {
		return nil, in.named(ctx, err)
	}
	return labels, nil
}

// labelFile is the content of a file of labels.
type labelFile struct {
	labels, ids []string
	idName      string
	mayHaveName bool // the first line may be a header
}

func (f *labelFile) dropHeader() {
	if f.labels = f.labels[1:]; f.ids != nil {
		f.idName, f.ids = f.ids[0], f.ids[1:]
	}
}

// assign returns the label of each of the data's rows.
func (f *labelFile) assign(data *Input, rowIDs []string, rows int) ([]string, error) {
	if len(f.labels) == 0 {
		return nil, errNoRows
	}
	if f.ids != nil && rowIDs != nil && !data.numbered && !f.onlyCounts(rowIDs) {
		return f.join(rowIDs, data.omittedIDs)
	}
	n, top := len(f.labels), f.labels[0]
	isWord := func(label string) bool { return !isNumber([]byte(label), '.') }
	fits := func(n int) bool { return n == rows || n == rows+len(data.omitted) }
	switch {
	case !f.mayHaveName:
	case fits(n-1) && (top == "0" && !fits(n) || !slices.Contains(f.labels[1:], top)): // pandas names the column 0
		f.dropHeader()
	case fits(n) && n > 3 && isWord(top) && !slices.Contains(f.labels[1:], top) && (isLabelName(top) || !slices.ContainsFunc(f.labels[1:], isWord)):
		return nil, because(matrix.ErrShape, "its first line, %s, is a header, so it has %d labels for %d rows of data", quote(top), n-1, rows)
	}
	if !fits(len(f.labels)) {
		return nil, because(matrix.ErrShape, "it has %d labels for %d rows of data", len(f.labels), rows)
	}
	if f.ids != nil && data.opts.ID != None && !countsRows(f.ids) && (data.mayHaveIDs(f.idName) || areRowNumbers(f.ids)) {
		return nil, badData("it has ids such as %s, and the data has none: name the data's column of ids ({ID} COLUMN), or assign the labels by position ({ID} none)", quote(f.ids[0]))
	}
	if len(f.labels) > rows {
		return without(f.labels, data.omitted, 1), nil
	}
	return f.labels, nil
}

// onlyCounts reports whether the file's ids are its row numbers in order, as pandas
// writes them, and the data's ids are words.
func (f *labelFile) onlyCounts(rowIDs []string) bool {
	return (countsRows(f.ids) || f.mayHaveName && countsRows(f.ids[1:])) && !slices.ContainsFunc(rowIDs, func(id string) bool { return isNumber([]byte(id), '.') })
}

// mayHaveIDs reports whether the input has a column that was left out or has the given name.
func (in *Input) mayHaveIDs(name string) bool {
	l := in.layout
	return l != nil && !in.opts.Transpose && (name != "" && l.finder()(name) != noColumn ||
		slices.ContainsFunc(l.columns, func(c column) bool { return c.feature == noColumn && !c.spacer && !c.document }))
}

// areRowNumbers reports whether ids count the rows in some order.
func areRowNumbers(ids []string) bool {
	sorted := slices.Clone(ids)
	slices.SortFunc(sorted, compareNumerals)
	return countsRows(sorted)
}

// join returns the label of each id in want. The file may also have those in spare.
func (f *labelFile) join(want, spare []string) ([]string, error) {
	known := map[string]bool{}
	for _, id := range slices.Concat(want, spare) {
		known[id] = true
	}
	// The first line is a header unless its label is one of the classes.
	if f.mayHaveName && !known[f.ids[0]] && (f.labels[0] == "0" || !slices.Contains(f.labels[1:], f.labels[0])) {
		f.dropHeader()
	}
	if slices.Equal(f.ids, want) {
		return f.labels, nil
	}
	byID := make(map[string]string, len(f.ids))
	var unknown, lacking []string
	for i, id := range f.ids {
		if earlier, found := byID[id]; found && earlier != f.labels[i] {
			return nil, badData("the id %s has the labels %s and %s", quote(id), quote(earlier), quote(f.labels[i]))
		}
		if byID[id] = f.labels[i]; !known[id] {
			unknown = append(unknown, id)
		}
	}
	labels := make([]string, len(want))
	for i, id := range want {
		var found bool
		if labels[i], found = byID[id]; !found {
			lacking = append(lacking, id)
		}
	}
	switch {
	case unknown != nil && lacking != nil:
		return nil, badData("its id %s is not in the data, and it lacks the data's %s", list(unknown), list(lacking))
	case unknown != nil:
		return nil, badData("its id %s is not in the data", list(unknown))
	case lacking != nil:
		return nil, badData("it lacks the data's id %s", list(lacking))
	}
	return labels, nil
}

func (in *Input) readLabelFile(ctx context.Context, data *Input) (*labelFile, error) {
	o, format := &in.opts, in.format
	if in.guessed && (o.Label != "" || o.Delimiter != 0) {
		format = CSV
	} else if in.guessed {
		format = Lines
	}
	if !format.isTable() && format != Lines && (in.arrays == nil || in.arrays.format != "") {
		return nil, badData("labels cannot be read from %s input; give a label a line, a column of a table or a .npy array", format)
	}
	if err := in.begin(format, in.arrays == nil); err != nil {
		return nil, err
	}
	switch {
	case in.arrays != nil:
		labels, err := arrayLabels(ctx, in.arrays.values)
		return &labelFile{labels: labels}, err
	case format == Lines:
		return in.lineLabels(ctx)
	}
	return in.columnLabels(ctx, data.idColumn)
}

func (in *Input) lineLabels(ctx context.Context) (*labelFile, error) {
	f := &labelFile{mayHaveName: true}
	err := in.readLines(ctx, func(part *Corpus) error {
		for _, line := range part.Texts {
			f.labels = append(f.labels, cellText(bytes.TrimSpace([]byte(line))))
		}
		return nil
	})
	for len(f.labels) > 0 && f.labels[len(f.labels)-1] == "" {
		f.labels = f.labels[:len(f.labels)-1]
	}
	if i := slices.Index(f.labels, ""); err == nil && i >= 0 {
		return nil, badLine(i+1, "the label is empty")
	}
	if err == nil && !repeats(f.labels[:min(len(f.labels), 1000)]) {
		f.splitIDs()
	}
	return f, err
}

// splitIDs reads lines that all differ as an id and a label, if the labels then repeat.
func (f *labelFile) splitIDs() {
	for _, delimiter := range []string{"\t", ";", ",", " "} {
		var ids, labels []string
		for _, line := range f.labels {
			if id, label, found := strings.Cut(line, delimiter); found {
				ids, labels = append(ids, strings.Trim(id, `" `)), append(labels, strings.Trim(label, `" `))
			}
		}
		if len(ids) == len(f.labels) && repeats(labels) && !repeats(ids) {
			f.ids, f.labels = ids, labels
			return
		}
	}
}

// columnLabels reads labels from a table. idName is the name of the data's column of ids.
func (in *Input) columnLabels(ctx context.Context, idName string) (*labelFile, error) {
	o := in.opts
	// Words above words say nothing, so the header is found later, from the ids or the count.
	f := &labelFile{mayHaveName: o.Header == AutoHeader && len(o.namedColumns(maxColumns)) == 0}
	if f.mayHaveName {
		o.Header = NoHeader
	}
	l, table, err := in.openLayout(ctx, &o, true)
	if err != nil {
		return nil, err
	}
	f.mayHaveName = f.mayHaveName && l.names == nil
	label, err := l.resolveOne("Label", o.Label)
	if err != nil {
		return nil, err
	}
	id, err := l.resolveOne("ID", o.ID)
	if err != nil {
		return nil, err
	}
	names := l.names
	if names == nil {
		names = cellTexts(l.records[0].cells)
	}
	if label == noColumn && len(l.columns) > 2 {
		return nil, badData("it has %d columns; say which holds the labels with {Label}: %s", len(l.columns), list(names))
	}
	if o.ID == "" && len(l.columns) > 1 {
		id = l.labelIDs(names[:min(len(names), len(l.columns))], idName, label)
	}
	if label == noColumn {
		if label = len(l.columns) - 1; label == id {
			label = 0
		}
	}
	if l.keepText(label); id != noColumn {
		l.ids, f.idName = l.keepText(id), l.name(id)
	}
	return f, l.scan(ctx, table, func(_ int, b *block) error {
		f.labels, f.ids = append(f.labels, b.cellsOf(label)...), append(f.ids, b.joined(l.ids, "")...)
		return nil
	})
}

// labelIDs returns the column of ids in a table of labels: the one named as the data's
// is, or else one that is named like an id, or else the first.
func (l *layout) labelIDs(names []string, idName string, label int) int {
	for _, suits := range []func(j int) bool{
		func(j int) bool { return idName != "" && strings.EqualFold(names[j], idName) },
		func(j int) bool {
			return (isIDName(names[j]) || j == 0 && names[j] == "") && !repeats(columnOf(l.records, j))
		},
		func(j int) bool { return len(names) == 2 || j == 0 && !repeats(columnOf(l.records, j)) },
	} {
		for j := range names {
			if j != label && suits(j) {
				return j
			}
		}
	}
	return noColumn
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
