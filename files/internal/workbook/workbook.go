// Package workbook reads the rows of a sheet of an .xlsx file as text, through excelize.
//
// A number is spelled with all its stored digits, whatever format the cell shows it
// in. A date, which is stored as a count of days, is spelled as a date.
package workbook

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"
	"github.com/xuri/nfp"
)

// Book is an open workbook.
type Book struct {
	file   *excelize.File
	sheets []string
	dates  bool // some style shows numbers as dates
}

func damaged(cause any) error { return fmt.Errorf("the workbook is damaged (%.200v)", cause) }

// recoverInto turns a panic of excelize on a damaged file into an error.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

// Open reads a workbook whose size the caller has checked. Large sheets go to
// temporary files in dir until the book is closed.
func Open(r io.Reader, dir string) (_ *Book, err error) {
	defer recoverInto(&err)
	file, err := excelize.OpenReader(r, excelize.Options{TmpDir: dir})
	if err != nil {
		if file != nil {
			_ = file.Close() // the first error is the one to tell
		}
		return nil, damaged(err)
	}
	b := &Book{file: file, sheets: file.GetSheetList()}
	if err := b.restyle(); err != nil {
		return nil, errors.Join(damaged(err), file.Close())
	}
	return b, nil
}

// Close removes the temporary files.
func (b *Book) Close() error { return b.file.Close() }

const dateFormat = "yyyy-mm-dd hh:mm:ss"

var spelledDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d$`)

// restyle gives every date style one format, and the other styles none. excelize's
// row iterator does not tell a cell's style, so its formatted text is the sign of a date.
func (b *Book) restyle() error {
	styles := b.file.Styles
	if styles == nil || styles.CellXfs == nil {
		return nil
	}
	own := len(styles.CellXfs.Xf)
	custom := map[int]bool{}
	if styles.NumFmts != nil {
		for _, format := range styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = showsDate(format.FormatCode)
		}
	}
	var dateID *int
	for i := range own {
		id := styles.CellXfs.Xf[i].NumFmtID
		if id == nil {
			continue
		}
		isDate, isCustom := custom[*id]
		if !isDate && (isCustom || !builtInDate(*id)) {
			styles.CellXfs.Xf[i].NumFmtID = new(0)
			continue
		}
		if dateID == nil {
			style, err := b.file.NewStyle(&excelize.Style{CustomNumFmt: new(dateFormat)})
			if err != nil {
				return err
			}
			dateID = styles.CellXfs.Xf[style].NumFmtID
		}
		styles.CellXfs.Xf[i].NumFmtID, b.dates = dateID, true
	}
	return nil
}

// builtInDate follows ECMA-376, part 1, section 18.8.30, with its East Asian and Thai formats.
func builtInDate(id int) bool {
	return id >= 14 && id <= 22 || id >= 27 && id <= 36 || id >= 45 && id <= 47 || id >= 50 && id <= 58 || id >= 71 && id <= 81
}

func showsDate(code string) bool {
	parser := nfp.NumberFormatParser()
	return slices.ContainsFunc(parser.Parse(code), func(section nfp.Section) bool {
		return slices.ContainsFunc(section.Items, func(token nfp.Token) bool {
			return token.TType == nfp.TokenTypeDateTimes || token.TType == nfp.TokenTypeElapsedDateTimes
		})
	})
}

// Sheets returns the names of all the sheets.
func (b *Book) Sheets() []string { return b.sheets }

// FilledSheets returns the names of the sheets that are visible and not empty.
func (b *Book) FilledSheets() (filled []string, err error) {
	defer recoverInto(&err)
	for _, name := range b.sheets {
		if visible, _ := b.file.GetSheetVisible(name); !visible {
			continue
		}
		rows, err := b.Rows(name)
		if err != nil {
			return nil, err
		}
		cells, _, err := rows.Next()
		if err := errors.Join(err, rows.Close()); err != nil {
			return nil, err
		} else if cells != nil {
			filled = append(filled, name)
		}
	}
	return filled, nil
}

// Rows is a place in a sheet.
type Rows struct {
	stored, shown *excelize.Rows // shown is nil in a book without dates
	number        int
}

// Rows returns the start of a sheet. The caller closes it.
func (b *Book) Rows(sheet string) (_ *Rows, err error) {
	defer recoverInto(&err)
	r := new(Rows)
	if r.stored, err = b.file.Rows(sheet); err == nil && b.dates {
		r.shown, err = b.file.Rows(sheet)
	}
	if err != nil {
		return nil, errors.Join(damaged(err), r.Close())
	}
	return r, nil
}

// Next returns the next row that is not empty and its number from 1, or nil at the end.
func (r *Rows) Next() (cells []string, number int, err error) {
	defer recoverInto(&err)
	for len(cells) == 0 && err == nil {
		if !r.stored.Next() {
			err = r.stored.Error()
			break
		}
		r.number++
		if cells, err = r.stored.Columns(excelize.Options{RawCellValue: true}); err == nil && r.shown != nil {
			err = r.spellDates(cells)
		}
	}
	if err != nil {
		return nil, 0, damaged(err)
	}
	return cells, r.number, nil
}

func (r *Rows) spellDates(cells []string) error {
	r.shown.Next()
	shown, err := r.shown.Columns(excelize.Options{})
	for j, text := range shown[:min(len(shown), len(cells))] {
		if text == cells[j] || !spelledDate.MatchString(text) {
			continue
		}
		if cells[j] == "0" || strings.HasPrefix(cells[j], "0.") {
			_, cells[j], _ = strings.Cut(text, " ") // a time of day
		} else {
			cells[j] = strings.TrimSuffix(text, " 00:00:00")
		}
	}
	return err
}

// Close releases the sheet.
func (r *Rows) Close() error {
	for _, rows := range []*excelize.Rows{r.stored, r.shown} {
		if rows != nil {
			_ = rows.Close() // Next has told any fault
		}
	}
	return nil
}
