package files

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/files/internal/parquetfile"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// parquetTable reads a Parquet file. A list of numbers is a column for each of them.
type parquetTable struct {
	in   *Input
	file *parquetfile.File
	size int64
}

func (in *Input) openParquet(ctx context.Context) (*parquetTable, error) {
	r, size, err := in.randomAccess(ctx)
	if err != nil {
		return nil, err
	}
	file, err := parquetfile.Open(r, size)
	if err != nil {
		return nil, badData("%v", err)
	}
	return &parquetTable{in, file, size}, nil
}

// float32 reports whether the columns of numbers that may be features are all float32.
func (t *parquetTable) float32() bool {
	o, found := &t.in.opts, false
	for _, c := range t.file.Columns {
		switch {
		case c.Kind == parquetfile.Text, c.Name == o.ID, c.Name == o.Label, slices.Contains(o.Drop, c.Name):
		case len(o.Columns) > 0 && !slices.Contains(o.Columns, c.Name):
		case c.Kind == parquetfile.Float32:
			found = true
		case c.Kind == parquetfile.Float64 || c.Name != "" && !isIDName(c.Name):
			return false
		}
	}
	return found
}

// elementNames returns the names of the columns that a list stands for.
func elementNames(list string, width int) []string {
	names := make([]string, width)
	for k := range names {
		names[k] = list + "[" + strconv.Itoa(k) + "]"
	}
	return names
}

func (t *parquetTable) top(ctx context.Context) (*sample, error) {
	records := make([]record, min(sampleRecords, t.file.Rows))
	columns, err := t.file.Sample(ctx, len(records))
	if err != nil {
		return nil, err
	}
	names := []string{}
	for j, c := range t.file.Columns {
		if name := cellText([]byte(c.Name)); c.List {
			names = append(names, elementNames(name, c.Width)...)
		} else {
			names = append(names, name)
		}
		for i := range records {
			records[i].line = i + 1
			for at := i * c.Width; at < (i+1)*c.Width; at++ {
				records[i].cells = append(records[i].cells, spellCell(c, &columns[j], at))
			}
		}
	}
	if len(names) == 0 {
		return nil, errNoRows
	}
	return newSample(names, records, t.file.Rows), nil
}

func spellCell(c *parquetfile.Column, cells *parquetfile.Cells, at int) []byte {
	switch {
	case c.Err != nil: // it passes for text, and is an error only if it is used
		return []byte("[…]")
	case c.Kind == parquetfile.Text:
		return bytes.TrimSpace(cells.Texts[at])
	case c.Kind == parquetfile.Integer && cells.Ints[at].Valid:
		return strconv.AppendInt(nil, cells.Ints[at].Value, 10)
	case c.Kind == parquetfile.Float32 && !math.IsNaN(float64(cells.Float32s[at])):
		return appendFloat(nil, cells.Float32s[at])
	case c.Kind == parquetfile.Float64 && !math.IsNaN(cells.Float64s[at]):
		return appendFloat(nil, cells.Float64s[at])
	}
	return nil
}

// needed returns the file's columns that l uses, and the first column of l for each.
func (t *parquetTable) needed(l *layout) (columns []*parquetfile.Column, firsts []int) {
	first := 0
	for _, c := range t.file.Columns {
		onlyCaption := first == l.caption && l.ids == nil && first != l.label && l.columns[first].feature == noColumn && !slices.Contains(l.fields, first)
		for j := first; j < first+c.Width && (c.Err == nil || !onlyCaption); j++ {
			if l.needs(j) {
				columns, firsts = append(columns, c), append(firsts, first)
				break
			}
		}
		first += c.Width
	}
	return columns, firsts
}

func (t *parquetTable) rows(ctx context.Context, l *layout, commit func(*block) error) error {
	const (
		batchBytes = 1 << 20
		leastPages = 16 << 20 // bytes of pages that any budget allows
	)
	columns, firsts := t.needed(l)
	var expanded float64
	var pages int64
	for _, c := range columns {
		pages += c.Held
		expanded += max(float64(c.Bytes), 4*float64(c.Width)*float64(t.file.Rows))
	}
	if err := parquetExpansion.check(float64(t.size), expanded, "save it in parts, or as a sparse matrix"); err != nil {
		return err
	}
	reader, err := t.file.NewReader(columns)
	if err != nil {
		return placeParquet(columns, firsts, err)
	}
	defer reader.Close()
	budget := max(t.in.budget(), leastPages)
	if 2*pages > budget { // parquet-go's buffers are up to twice their content
		file, err := spill.Create(t.in.opts.TempDir)
		if err != nil {
			return err
		}
		t.in.keep(file)
		if err := reader.Spill(ctx, file); err != nil {
			return placeParquet(columns, firsts, err)
		}
	}
	type batch struct {
		first, rows int
		cells       []parquetfile.Cells
	}
	done, step := 0, int(max(1, min(4096, batchBytes*float64(t.file.Rows)/expanded)))
	return readBlocks(ctx, l, func(p *batch) (more bool, err error) {
		if p.cells == nil {
			p.cells = make([]parquetfile.Cells, len(columns))
		}
		if p.rows, err = reader.Read(ctx, p.cells, step); err != nil {
			return false, placeParquet(columns, firsts, err)
		}
		if held := reader.Held(); held > budget*3/2 {
			return false, because(matrix.ErrTooLarge, "a page of each list and text takes %s, which needs %.1f times as much {Memory}; raise that, or write the file with smaller row groups",
				memory.Format(float64(held)), math.Ceil(7*float64(held)/float64(t.in.budget()))/10)
		}
		p.first, done = done, done+p.rows
		work.Report(ctx, "reading", done, t.file.Rows)
		return p.rows > 0, nil
	}, func(p *batch, b *block) error {
		for i := range p.rows {
			b.addRow(p.first + i + 1)
		}
		for k, c := range columns {
			if err := setColumn(b, firsts[k], c, &p.cells[k]); err != nil {
				return err
			}
		}
		return nil
	}, commit)
}

// placeParquet gives an error the row and the column of the table.
func placeParquet(columns []*parquetfile.Column, firsts []int, err error) error {
	fault, ok := errors.AsType[*parquetfile.RowError](err)
	if !ok {
		return err
	}
	k := slices.Index(columns, fault.Column)
	return &Error{Line: fault.Row, Column: firsts[k] + 1, Name: fault.Column.Name, Err: badData("%v", fault.Err)}
}

// setColumn sets all rows of b from a column of the file, which starts at the table's column first.
func setColumn(b *block, first int, c *parquetfile.Column, cells *parquetfile.Cells) (err error) {
	for i := 0; i < len(b.lines) && err == nil; i++ {
		switch lo, hi := i*c.Width, (i+1)*c.Width; {
		case c.Kind == parquetfile.Text:
			err = b.setText(i, first, bytes.TrimSpace(cells.Texts[i]))
		case c.Kind == parquetfile.Float64 && !c.List:
			err = b.setFloat(i, first, cells.Float64s[i])
		case c.Kind == parquetfile.Float64:
			err = setFloats(b, i, first, cells.Float64s[lo:hi])
		case c.Kind == parquetfile.Float32 && c.List:
			err = setFloats(b, i, first, cells.Float32s[lo:hi])
		case c.Kind == parquetfile.Float32 && b.columns[first].text == noColumn:
			err = b.setFloat(i, first, float64(cells.Float32s[i]))
		case c.Kind == parquetfile.Float32: // a label 0.1 is not 0.10000000149
			err = b.setText(i, first, spellCell(c, cells, i))
		default:
			err = setInts(b, i, first, cells.Ints[lo:hi])
		}
	}
	return err
}

func setInts(b *block, i, first int, values []parquetfile.Int) error {
	for k, v := range values {
		switch {
		case !b.needs(first + k):
		case !v.Valid:
			b.setMissing(i, first+k)
		default:
			if err := b.setInt(i, first+k, v.Value); err != nil {
				return err
			}
		}
	}
	return nil
}
