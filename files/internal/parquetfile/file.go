// Package parquetfile reads and writes flat Parquet tables through parquet-go.
//
// It reads a page at a time, and only from the columns that are asked for, so its
// memory does not grow with the file or with a row group.
package parquetfile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// Magic begins and ends a Parquet file.
const Magic = "PAR1"

// Kind is the form in which a column's values are read.
type Kind int

// The kinds.
const (
	Float32 Kind = iota
	Float64
	Integer
	Text // also dates, times, decimals and booleans, spelled as in CSV
)

// Column is a column of single values, or of lists of numbers that have one length.
type Column struct {
	Name  string // with dots for the fields of a struct; empty for pandas' unnamed index
	Kind  Kind
	List  bool
	Width int   // values in each row; that of a list is known after [File.Sample]
	Bytes int64 // in the file, once decompressed
	Held  int64 // bytes of memory for its first page, after [File.Sample]
	Err   error // why it cannot be read

	leaf      *parquet.Column
	newCursor func(*File, *Column) fileCursor
	sampled   cursor // of a list, whose first page may be 100 MB and is worth decoding only once
}

// Int is a whole number, or null.
type Int struct {
	Value int64
	Valid bool
}

// Cells holds some rows of one column, in the field for its kind. A null is NaN, or else the zero value.
type Cells struct {
	Float32s []float32
	Float64s []float64
	Ints     []Int
	Texts    [][]byte
}

// File is an open Parquet file.
type File struct {
	Columns []*Column // pandas' index comes first, as in the CSV that pandas writes
	Rows    int

	file *parquet.File
}

// RowError is a fault in one row of a column. Row counts from 1.
type RowError struct {
	Row    int
	Column *Column
	Err    error
}

func (e *RowError) Error() string { return e.Err.Error() }
func (e *RowError) Unwrap() error { return e.Err }

// damaged words a failure of parquet-go, which also panics on some damaged files.
func damaged(cause any) error {
	return fmt.Errorf("the Parquet data is cut short or damaged (%.200v)", cause)
}

func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

// Open reads the footer of a file.
func Open(r io.ReaderAt, size int64) (_ *File, err error) {
	defer recoverInto(&err)
	file, err := parquet.OpenFile(r, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged(err)
	}
	f := &File{file: file}
	for _, group := range file.Metadata().RowGroups {
		if f.Rows += int(group.NumRows); group.NumRows < 0 || f.Rows < 0 {
			return nil, damaged("a negative number of rows")
		}
	}
	var logical []format.LogicalTypeValue // parquet-go's own types leave out float16
	for _, element := range file.Metadata().Schema {
		if element.Type.Valid {
			logical = append(logical, element.LogicalType.Value)
		}
	}
	for _, child := range file.Root().Columns() {
		f.addColumns(child.Name(), child, logical)
	}
	f.putIndexFirst()
	return f, nil
}

func (f *File) addColumns(name string, node *parquet.Column, logical []format.LogicalTypeValue) {
	children := node.Columns()
	if !node.Leaf() && !node.Repeated() && (len(children) != 1 || !children[0].Repeated()) {
		for _, child := range children {
			f.addColumns(name+"."+child.Name(), child, logical)
		}
		return
	}
	for len(node.Columns()) == 1 {
		node = node.Columns()[0]
	}
	c := &Column{Name: name, Kind: Text, Width: 1, List: node.MaxRepetitionLevel() > 0, leaf: node}
	f.Columns = append(f.Columns, c)
	if node.Leaf() {
		c.setType(logical[node.Index()])
		for _, group := range f.file.Metadata().RowGroups {
			c.Bytes += max(0, group.Columns[node.Index()].MetaData.TotalUncompressedSize)
		}
	}
	if c.List && c.Kind == Text || node.MaxRepetitionLevel() > 1 {
		c.fail(errors.New("it holds maps, nested lists or lists of text, and only lists of numbers can be read"))
	}
}

// fail makes c a column that is an error to read, and otherwise passes for text.
func (c *Column) fail(err error) { c.Kind, c.List, c.Width, c.Err = Text, false, 1, err }

func (f *File) putIndexFirst() {
	var pandas struct {
		Index []any `json:"index_columns"` // a name, or a range that has no column
	}
	text, _ := f.file.Lookup("pandas")
	_ = json.Unmarshal([]byte(text), &pandas)                                             // other writers leave none
	rank := func(c *Column) uint { return uint(slices.Index(pandas.Index, any(c.Name))) } //nolint:gosec // -1 sorts last
	slices.SortStableFunc(f.Columns, func(a, b *Column) int { return cmp.Compare(rank(a), rank(b)) })
	for _, c := range f.Columns {
		if strings.HasPrefix(c.Name, "__index_level_") {
			c.Name = ""
		}
	}
}

// Sample returns the first rows of every column, and finds the width of the lists.
// A column that fails gets an Err and no cells, so that the others can still be used.
func (f *File) Sample(ctx context.Context, rows int) ([]Cells, error) {
	cells := make([]Cells, len(f.Columns))
	return cells, parallel.For(ctx, len(cells), func(_, j int) error {
		if c := f.Columns[j]; c.Err == nil {
			cursor := c.newCursor(f, c)
			if err := cursor.sample(&cells[j], rows); err != nil {
				cells[j] = Cells{}
				c.fail(err)
			}
			if c.Held = cursor.held(); c.List && cursor.rewind() {
				c.sampled = cursor
			} else {
				cursor.close()
			}
		}
		return nil
	})
}

// Reader reads some columns from the first row to the last.
type Reader struct {
	columns []*Column
	cursors []cursor
	left    int
}

// NewReader returns a reader of columns that have been sampled. The caller closes it.
func (f *File) NewReader(columns []*Column) (*Reader, error) {
	r := &Reader{columns: columns, left: f.Rows}
	for _, c := range columns {
		if _, placed := errors.AsType[*RowError](c.Err); placed {
			return nil, c.Err
		} else if c.Err != nil {
			return nil, &RowError{Column: c, Err: c.Err}
		}
		if c.sampled == nil {
			c.sampled = c.newCursor(f, c)
		}
		r.cursors = append(r.cursors, c.sampled)
	}
	for _, c := range f.Columns {
		c.sampled = nil
	}
	return r, nil
}

// Read overwrites dst, which has an element for each column, with up to n rows. It
// returns their number, which is 0 at the end.
func (r *Reader) Read(ctx context.Context, dst []Cells, n int) (int, error) {
	n = min(n, r.left)
	r.left -= n
	return n, parallel.For(ctx, len(r.cursors), func(_, j int) error { return r.cursors[j].read(&dst[j], n) })
}

// Held returns about how many bytes the current pages take.
func (r *Reader) Held() (bytes int64) {
	for _, c := range r.cursors {
		bytes += c.held()
	}
	return bytes
}

// Close releases the pages.
func (r *Reader) Close() {
	for _, c := range r.cursors {
		c.close()
	}
}
