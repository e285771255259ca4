package files

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/files/internal/workbook"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

const (
	maxWorkbook   = 2 << 30 // bytes, once unpacked; a million rows of 30 numbers take about 1.2 GB
	maxSheetCells = 1 << 27 // with the empty ones between those that are filled
)

// xlsxTable reads one sheet of a workbook, as the CSV that a spreadsheet would save from it.
type xlsxTable struct {
	in           *Input
	zip          *zipFile
	sheet        *workbook.Rows
	unread       []record // of the sample
	width, cells int
}

// check refuses a workbook that is too large or damaged. excelize would take a part
// that is cut short for a shorter sheet.
func (t *xlsxTable) check(ctx context.Context) error {
	var expanded float64
	for _, entry := range t.zip.File {
		expanded += float64(entry.UncompressedSize64)
	}
	if expanded > maxWorkbook {
		return because(matrix.ErrTooLarge, "the workbook expands to %s, and the limit is %s; save the sheet as CSV", memory.Format(expanded), memory.Format(maxWorkbook))
	}
	if err := workbookExpansion.check(float64(t.zip.size), expanded, "save the sheet as CSV"); err != nil {
		return err
	}
	for _, entry := range t.zip.File {
		r, err := entry.Open()
		for err == nil && ctx.Err() == nil {
			_, err = io.CopyN(io.Discard, r, 4<<20)
		}
		if !errors.Is(err, io.EOF) {
			return damagedStream(err)
		}
		_ = r.Close() // it was only read
	}
	return nil
}

func (t *xlsxTable) openSheet(ctx context.Context) error {
	if err := t.check(ctx); err != nil {
		return err
	}
	book, err := workbook.Open(io.NewSectionReader(t.zip.file, 0, t.zip.size), t.in.opts.TempDir)
	if err != nil {
		return badData("%v", err)
	}
	t.in.keep(book)
	name, err := chooseSheet(book, t.in.opts.Sheet)
	if err != nil {
		return err
	}
	if t.sheet, err = book.Rows(name); err != nil {
		return badData("%v", err)
	}
	t.in.keep(t.sheet)
	return nil
}

// chooseSheet returns the sheet of the given name or number, or else the only one that has cells.
func chooseSheet(book *workbook.Book, given string) (string, error) {
	if given != "" {
		all := book.Sheets()
		if i := slices.IndexFunc(all, func(name string) bool { return strings.EqualFold(name, given) }); i >= 0 {
			return all[i], nil
		}
		if number, ok := parseIndex([]byte(given)); ok && number >= 1 && number <= len(all) {
			return all[number-1], nil
		}
		return "", badData("{Sheet} %s: there is no such sheet; the workbook has %s", quote(given), list(all))
	}
	switch filled, err := book.FilledSheets(); {
	case err != nil:
		return "", badData("%v", err)
	case len(filled) == 0:
		return "", errNoRows
	case len(filled) > 1:
		return "", badData("it has the sheets %s; choose one with {Sheet}", list(filled))
	default:
		return filled[0], nil
	}
}

// next appends rows that are not blank until there are n, or the sheet ends.
func (t *xlsxTable) next(ctx context.Context, records []record, n int) ([]record, error) {
	for len(records) < n && ctx.Err() == nil {
		texts, number, err := t.sheet.Next()
		if err != nil {
			return nil, badData("%v", err)
		} else if texts == nil {
			break
		}
		if t.cells += max(len(texts), t.width); t.cells > maxSheetCells {
			return nil, because(matrix.ErrTooLarge, "the sheet has over %d cells, empty ones included, which is the limit; save it as CSV", maxSheetCells)
		}
		r := record{cells: make([][]byte, len(texts)), line: number}
		for j, text := range texts {
			if text != "" {
				r.cells[j] = bytes.TrimSpace([]byte(text))
			}
		}
		if number > t.in.opts.SkipRows && filled(r.cells) > 0 {
			records = append(records, r)
		}
	}
	return records, ctx.Err()
}

func (t *xlsxTable) top(ctx context.Context) (_ *sample, err error) {
	if err := t.openSheet(ctx); err != nil {
		return nil, err
	}
	if t.unread, err = t.next(ctx, nil, sampleRecords); err != nil {
		return nil, err
	}
	for _, r := range t.unread {
		t.width = max(t.width, len(r.cells))
	}
	records := slices.Clone(t.unread)
	for i, r := range records {
		records[i].cells = slices.Concat(r.cells, make([][]byte, t.width-len(r.cells)))
	}
	return newSample(nil, records, 0), nil
}

func (t *xlsxTable) rows(ctx context.Context, l *layout, commit func(*block) error) error {
	step := max(sampleRecords, textValues/len(l.columns))
	return readBlocks(ctx, l, func(records *[]record) (more bool, err error) {
		*records, err = t.next(ctx, append((*records)[:0], t.unread...), step)
		if t.unread = nil; len(*records) == 0 {
			return false, err
		}
		work.Report(ctx, "reading", (*records)[0].line, 0)
		return true, err
	}, func(records *[]record, b *block) error {
		for _, r := range *records {
			if r.line >= l.firstLine {
				if err := addSheetRow(b, r); err != nil {
					return err
				}
			}
		}
		return nil
	}, commit)
}

func addSheetRow(b *block, r record) error {
	i := b.addRow(r.line)
	for j := range max(len(b.columns), len(r.cells)) {
		var cell []byte
		if j < len(r.cells) {
			cell = r.cells[j]
		}
		var err error
		switch {
		case j >= len(b.columns) && len(cell) > 0:
			err = b.fault(r.line, j, badData("%s lies beside the table, which has %d columns; clear the cell, or give its column a name", quote(cell), len(b.columns)))
		case !b.needs(j):
		case b.marks.point != '.' && b.columns[j].feature != noColumn && isOneGroup(cell, '.'): // excelize does not tell a number from text
			err = b.fault(r.line, j, badData("%s may be a stored number, or text in which the point separates thousands; store the sheet's numbers as numbers", quote(cell)))
		default:
			err = b.setStored(i, j, cell)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setStored is setText for a format that spells its own numbers with a point, whatever mark its text has.
func (b *block) setStored(i, j int, cell []byte) error {
	if b.marks.point != '.' && b.columns[j].feature != noColumn && !b.columns[j].category {
		if value, ok := parseFloat[float64](cell, '.'); ok {
			return b.setFloat(i, j, value)
		}
	} else if b.columns[j].onlyNumbers && b.setNumeral(i, j, cell) {
		return nil
	}
	return b.setText(i, j, cell)
}
