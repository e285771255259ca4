package parquetfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"unsafe"

	"github.com/parquet-go/parquet-go"
)

// maxList is the most numbers in one list.
const maxList = 1 << 16

// cursor is a place in one column.
type cursor interface {
	read(dst *Cells, rows int) error // 0 rows checks that the column has ended
	held() int64
	close()
}

// fileCursor is a cursor on the pages of the file itself.
type fileCursor interface {
	cursor
	sample(dst *Cells, rows int) error
	rewind() bool // goes back to the first row, if that is still in the page
}

// codec turns pages into values of type E.
type codec[E any] struct {
	null   E
	field  func(*Cells) *[]E
	decode func(scratch *[]E, page parquet.Page) []E // the values of a page that has no dictionary, less its nulls
}

// pageCursor walks the pages of a column through all the row groups. A page is a run
// of entries, each with a repetition level that is 0 where a row begins, and a
// definition level that is at its highest where there is a value.
type pageCursor[E any] struct {
	codec[E]
	column *Column
	groups []parquet.RowGroup // still to be opened
	pages  parquet.Pages
	page   parquet.Page
	row    int // rows read

	dictionary, scratch []E
	dictionaryBytes     int64

	loaded     int        // pages so far
	whole      entries[E] // of the page
	entries[E]            // that are left
}

type entries[E any] struct {
	count                    int
	repetitions, definitions []byte
	values                   []E // of those that are not null
}

func (c *pageCursor[E]) rewind() bool {
	c.row, c.entries = 0, c.whole
	return c.loaded == 1 && c.page != nil
}

func (c codec[E]) newCursor(f *File, column *Column) fileCursor {
	return &pageCursor[E]{codec: c, column: column, groups: f.file.RowGroups()}
}

func (c *pageCursor[E]) close() {
	parquet.Release(c.page)
	if c.pages != nil {
		_ = c.pages.Close() // it was only read
	}
	c.page, c.pages, c.dictionary, c.dictionaryBytes = nil, nil, nil, 0
}

func (c *pageCursor[E]) held() int64 {
	size := int64(unsafe.Sizeof(c.null)) * int64(cap(c.scratch))
	if c.page != nil {
		size += c.page.Size()
	}
	return size + c.dictionaryBytes
}

// load makes sure that there is an entry to read, or returns io.EOF.
func (c *pageCursor[E]) load() error {
	for c.count == 0 {
		if c.pages == nil {
			if len(c.groups) == 0 {
				return io.EOF
			}
			c.pages, c.groups = c.groups[0].ColumnChunks()[c.column.leaf.Index()].Pages(), c.groups[1:]
		}
		parquet.Release(c.page)
		c.page = nil // or a panic below would have it released twice
		var err error
		if c.page, err = c.pages.ReadPage(); errors.Is(err, io.EOF) {
			c.close()
			continue
		} else if err != nil {
			return damaged(err)
		}
		c.whole = entries[E]{int(c.page.NumValues()), c.page.RepetitionLevels(), c.page.DefinitionLevels(), c.pageValues()}
		c.entries, c.loaded = c.whole, c.loaded+1
	}
	return nil
}

func (c *pageCursor[E]) pageValues() []E {
	dictionary := c.page.Dictionary()
	if dictionary == nil {
		return c.decode(&c.scratch, c.page)
	}
	if c.dictionary == nil {
		var copied []E
		c.dictionary = c.decode(&copied, dictionary.Page())
		c.dictionaryBytes = dictionary.Size() + int64(unsafe.Sizeof(c.null))*int64(cap(copied))
	}
	data := c.page.Data()
	indexes := data.Int32()
	c.scratch = slices.Grow(c.scratch[:0], len(indexes))[:len(indexes)]
	for i, index := range indexes {
		c.scratch[i] = c.dictionary[index]
	}
	return c.scratch
}

// take appends the next n entries of the page, and tells how many of them are not null.
func (c *pageCursor[E]) take(dst []E, n int) (_ []E, present int) {
	highest := byte(c.column.leaf.MaxDefinitionLevel())
	if present = n; highest > 0 {
		present = bytes.Count(c.definitions[:n], []byte{highest})
	}
	values := c.values[:present:len(c.values)]
	if present == n {
		dst = append(dst, values...)
	} else {
		for _, level := range c.definitions[:n] {
			if level == highest {
				dst, values = append(dst, values[0]), values[1:]
			} else {
				dst = append(dst, c.null)
			}
		}
	}
	c.count, c.values = c.count-n, c.values[present:]
	c.repetitions, c.definitions = c.repetitions[min(n, len(c.repetitions)):], c.definitions[min(n, len(c.definitions)):]
	return dst, present
}

// appendList appends the next row's list, which may go on in the next page. It
// appends nothing for a list that is null or empty.
func (c *pageCursor[E]) appendList(dst []E) ([]E, error) {
	start, total := len(dst), 0
	for skip := 1; ; skip = 0 {
		if err := c.load(); errors.Is(err, io.EOF) && skip == 0 {
			break
		} else if err != nil {
			return nil, err
		}
		n := skip + bytes.IndexByte(c.repetitions[skip:], 0)
		ends := n >= skip
		if !ends {
			n = c.count
		}
		if len(dst)-start+n > maxList {
			return nil, fmt.Errorf("the list has more numbers than the limit of %d", maxList)
		}
		var present int
		dst, present = c.take(dst, n)
		if total += present; ends {
			break
		}
	}
	if total == 0 && len(dst) == start+1 {
		dst = dst[:start]
	}
	return dst, nil
}

func (c *pageCursor[E]) appendRows(dst []E, n int) (_ []E, err error) {
	for end, width := c.row+n, c.column.Width; c.row < end; {
		if !c.column.List {
			if err := c.load(); err != nil {
				return nil, err
			}
			some := min(c.count, end-c.row)
			dst, _ = c.take(dst, some)
			c.row += some
			continue
		}
		start := len(dst)
		if dst, err = c.appendList(dst); err != nil {
			return nil, err
		}
		if length := len(dst) - start; length == 0 {
			dst = append(dst, slices.Repeat([]E{c.null}, width)...)
		} else if length != width {
			return nil, fmt.Errorf("the list has %d numbers, and those before it have %d", length, width)
		}
		c.row++
	}
	return dst, nil
}

// finish gives an error its place.
func (c *pageCursor[E]) finish(err *error) {
	if errors.Is(*err, io.EOF) {
		*err = damaged("the column ends early")
	}
	if *err != nil {
		*err = &RowError{c.row + 1, c.column, *err}
	}
}

func (c *pageCursor[E]) read(dst *Cells, rows int) (err error) {
	defer c.finish(&err)
	defer recoverInto(&err)
	if rows == 0 && !errors.Is(c.load(), io.EOF) {
		return damaged("the column goes on past the last row")
	}
	values := c.field(dst)
	*values, err = c.appendRows((*values)[:0], rows)
	return err
}

func (c *pageCursor[E]) sample(dst *Cells, rows int) (err error) {
	defer c.finish(&err)
	defer recoverInto(&err)
	var values []E
	if c.column.List {
		for ; len(values) == 0; c.row++ { // the first list that has numbers sets the width
			if values, err = c.appendList(nil); errors.Is(err, io.EOF) {
				return errors.New("all its lists are empty")
			} else if err != nil {
				return err
			}
		}
		c.column.Width = len(values)
		values = append(slices.Repeat([]E{c.null}, min(rows, c.row-1)*len(values)), values...)
	}
	*c.field(dst), err = c.appendRows(values, rows-c.row)
	return err
}
