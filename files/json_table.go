package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lowrank-go/lowrank/matrix"
)

// jsonTable reads records that are all objects, whose members are the columns, or all arrays.
type jsonTable struct {
	in     *Input
	chunks *chunker
	fields []*jsonField // nil if the records are arrays
	byName map[string]int
}

// jsonField is a member of the objects. A list of numbers is a column for each of them.
type jsonField struct {
	name         string
	first, width int // the width is 0 if it is no list
	notList      bool
}

// jsonRow is one record, and the memory that reading it reuses.
type jsonRow struct {
	jsonObject
	elements [][]byte
	values   [][]byte // of each field, or nil
}

// cell returns a value as CSV would have it.
func (r *jsonRow) cell(value []byte) []byte {
	switch {
	case len(value) == 0 || value[0] == 'n':
		return nil
	case value[0] == '"':
		return bytes.TrimSpace([]byte(r.unquote(value)))
	}
	return value
}

// isFlat reports whether a value is an array with only numbers, booleans and nulls.
func isFlat(value []byte) bool { return value[0] == '[' && !bytes.ContainsAny(value[1:], `"[{`) }

// split returns the elements of a valid array.
func (r *jsonRow) split(array []byte) [][]byte {
	r.elements = r.elements[:0]
	inside := bytes.TrimSpace(array[1 : len(array)-1])
	if isFlat(array) && len(inside) > 0 {
		for element := range bytes.SplitSeq(inside, []byte(",")) {
			r.elements = append(r.elements, bytes.TrimSpace(element))
		}
		return r.elements
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(array), lenientJSON...)
	for _, err := d.ReadToken(); err == nil && d.PeekKind() != ']'; {
		var element jsontext.Value
		element, err = d.ReadValue()
		r.elements = append(r.elements, bytes.Clone(element))
	}
	return r.elements
}

// parseArray returns the elements of a record that is an array.
func (r *jsonRow) parseArray(line []byte) ([][]byte, error) {
	if line[0] != '[' || !jsontext.Value(line).IsValid(lenientJSON...) {
		return nil, badData("found %s, want a JSON array as the other records are, with null for a missing value", quote(line))
	}
	if bytes.Count(line, []byte(",")) >= maxColumns {
		return nil, because(matrix.ErrTooLarge, "the row has more than %d cells, which is the limit; use .npy or .npz", maxColumns)
	}
	return r.split(line), nil
}

// eachRecord visits the lines of a chunk that are not blank, until visit fails.
func eachRecord(c *chunk, visit func(line []byte, number int) error) error {
	if err := checkUTF8(c); err != nil {
		return err
	}
	number := c.line
	for line := range bytes.Lines(c.data) {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			if err := visit(line, number); err != nil {
				if _, placed := errors.AsType[*Error](err); placed {
					return err
				}
				return &Error{Line: number, Err: err}
			}
		}
		number++
	}
	return nil
}

func (t *jsonTable) top(context.Context) (_ *sample, err error) {
	if t.chunks, err = t.in.jsonChunker(); err != nil {
		return nil, err
	}
	if err := t.chunks.skipTo(t.in.opts.SkipRows + 1); err != nil {
		return nil, err
	}
	data, err := t.chunks.peek(sampleRecords)
	if err != nil {
		return nil, err
	}
	top, arrays := &chunk{bytes.Clone(data), t.chunks.line}, bytes.HasPrefix(bytes.TrimSpace(data), []byte("["))
	var records []record
	var objects []*jsonRow
	err = eachRecord(top, func(line []byte, number int) error {
		if len(records) == sampleRecords {
			return nil
		}
		r := new(jsonRow)
		if records = append(records, record{line: number}); !arrays {
			objects = append(objects, r)
			return r.parse(line, "text")
		}
		elements, err := r.parseArray(line)
		for _, element := range elements {
			records[len(records)-1].cells = append(records[len(records)-1].cells, r.cell(element))
		}
		return err
	})
	if err != nil || len(records) == 0 {
		return nil, cmp.Or(err, errNoRows)
	}
	rows := t.in.scaleUp(bytes.Count(data, newline), top)
	if arrays {
		return newSample(nil, records, rows), nil
	}
	names, err := t.chooseFields(objects)
	for i := 0; i < len(objects) && err == nil; i++ {
		records[i].cells = make([][]byte, len(names))
		err = t.eachCell(objects[i], nil, func(j int, value []byte) error {
			records[i].cells[j] = objects[i].cell(value)
			return nil
		})
	}
	return newSample(names, records, rows), err
}

// chooseFields finds the members of the first objects, and returns the names of the columns.
func (t *jsonTable) chooseFields(objects []*jsonRow) (names []string, err error) {
	if first := objects[0].members; len(objects) == 1 && len(first) > 0 && !slices.ContainsFunc(first, func(m jsonMember) bool { return m.value[0] != '{' && m.value[0] != '[' }) &&
		(len(first) > 1 || !isFlat(first[0].value)) {
		return nil, badData(`it is one object with the members %s, and a table has an object or an array for each row; write it with to_json(orient="records") in pandas, or pick out the rows with jq .NAME`, list(objects[0].names()))
	}
	t.byName = map[string]int{}
	for _, r := range objects {
		for _, m := range r.members {
			k, known := t.byName[string(m.name)]
			if !known {
				k, t.fields = len(t.fields), append(t.fields, &jsonField{name: cellText(m.name)})
				t.byName[string(m.name)] = k
			}
			if f := t.fields[k]; !isFlat(m.value) {
				f.notList = f.notList || m.value[0] != 'n'
			} else if width := bytes.Count(m.value, []byte(",")) + 1; !isEmptyArray(m.value) {
				f.width, f.notList = width, f.notList || f.width != 0 && f.width != width
			}
		}
	}
	for _, f := range t.fields {
		if len(names)+f.width > maxColumns {
			return nil, because(matrix.ErrTooLarge, "the rows have more than %d cells, which is the limit; use .npy or .npz", maxColumns)
		}
		if f.first = len(names); f.notList || f.width == 0 {
			f.width, names = 0, append(names, f.name)
		} else {
			names = append(names, elementNames(f.name, f.width)...)
		}
	}
	if names == nil {
		return nil, errNoRows
	}
	return names, nil
}

func isEmptyArray(value []byte) bool {
	return value[0] == '[' && len(bytes.TrimSpace(value[1:len(value)-1])) == 0
}

// eachCell visits the columns of an object, with nil for a member that is absent. If
// there is a layout, it visits only those that are needed.
func (t *jsonTable) eachCell(r *jsonRow, l *layout, visit func(j int, value []byte) error) error {
	clear(resize(&r.values, len(t.fields)))
	for _, m := range r.members {
		if k, known := t.byName[string(m.name)]; known {
			r.values[k] = m.value
		} else if o := l.opts; m.value[0] != 'n' && len(o.Columns)+len(o.Match)+len(o.Triplets) == 0 && (!o.Numeric || m.value[0] != '"') {
			return badData("the first %d records have no field %s; give it in the first, if only as null, or name the features with {Columns}", sampleRecords, quote(m.name))
		}
	}
	for k, f := range t.fields {
		value, elements := r.values[k], r.values[k:k+1]
		if f.width > 0 {
			if elements = nil; value != nil && value[0] == '[' {
				elements = r.split(value)
			}
		}
		for e := range max(1, f.width) {
			var element []byte
			switch {
			case l != nil && !l.needs(f.first+e):
				continue
			case len(elements) == max(1, f.width):
				element = elements[e]
			case value != nil && value[0] != 'n' && !isEmptyArray(value):
				return badData("field %s is %s, and above it is a list of %d numbers", quote(f.name), quote(value), f.width)
			}
			if err := visit(f.first+e, element); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *jsonTable) rows(ctx context.Context, l *layout, commit func(*block) error) error {
	if err := t.chunks.skipTo(l.firstLine); err != nil {
		return err
	}
	return readBlocks(ctx, l, func(c *chunk) (bool, error) {
		defer t.in.progress(ctx)
		return t.chunks.next(c)
	}, func(c *chunk, b *block) error {
		var r jsonRow
		return eachRecord(c, func(line []byte, number int) error { return t.addRow(b, &r, line, number) })
	}, commit)
}

func (t *jsonTable) addRow(b *block, r *jsonRow, line []byte, number int) error {
	i := b.addRow(number)
	set := func(j int, value []byte) error {
		if len(value) > 0 && value[0] == '"' {
			return b.setText(i, j, r.cell(value))
		}
		return b.setStored(i, j, r.cell(value))
	}
	if t.fields != nil {
		if err := r.parse(line, "text"); err != nil {
			return err
		}
		return t.eachCell(r, b.layout, set)
	}
	elements, err := r.parseArray(line)
	if err == nil && (len(elements) < len(b.columns) || slices.ContainsFunc(elements[len(b.columns):], func(e []byte) bool { return len(r.cell(e)) > 0 })) {
		return badData("the row has %d cells, and the table has %d columns", len(elements), len(b.columns))
	}
	for j := 0; j < len(b.columns) && err == nil; j++ {
		if b.needs(j) {
			err = set(j, elements[j])
		}
	}
	return err
}

// jsonLooksNumeric reports whether the first record, which may be cut short, has
// numbers and no document. Its id and its label do not count.
func (o *Options) jsonLooksNumeric(start []byte) (numbers bool) {
	if o.Numeric || len(o.Columns)+len(o.Drop)+len(o.Categorical)+len(o.Triplets) > 0 {
		return true
	}
	d := jsontext.NewDecoder(bytes.NewBuffer(start), lenientJSON...)
	for name := ""; ; {
		token, err := d.ReadToken()
		if err != nil {
			return numbers && !bytes.Contains(d.UnreadBuffer(), []byte(`"`)) // a string this long is a document
		}
		switch within, count := d.StackIndex(d.StackDepth()); {
		case token.Kind() == '}' && d.StackDepth() <= 1:
			return numbers
		case token.Kind() == '"' && within == '{' && count%2 == 1:
			if name = token.String(); strings.EqualFold(name, "text") {
				return false
			}
		case name != "" && (isIDName(name) || name == o.ID || name == o.Label):
		case token.Kind() == '"' && strings.Contains(token.String(), " "):
			return false
		case token.Kind() == '0':
			numbers = true
		}
	}
}
