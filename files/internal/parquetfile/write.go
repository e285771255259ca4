package parquetfile

import (
	"context"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// groupCells is about how many values a row group has. One group is held while it is written.
const groupCells = 1 << 21

// Field is a column to be written.
type Field struct {
	Name string
	Kind Kind
}

// Writer writes rows of numbers and text, with no nulls.
type Writer struct {
	file      *parquet.GenericWriter[any]
	groupRows int
	rows      int // in the open group
}

// ordered is a group whose fields keep their order, where parquet.Group sorts them by name.
type ordered struct {
	parquet.Group
	fields []parquet.Field
}

func (o ordered) Fields() []parquet.Field { return o.fields }

// NewWriter returns a writer of the given columns, whose names must all differ.
func NewWriter(w io.Writer, fields []Field) (*Writer, error) {
	nodes := [...]parquet.Node{
		Float32: parquet.Leaf(parquet.FloatType), Float64: parquet.Leaf(parquet.DoubleType),
		Integer: parquet.Leaf(parquet.Int64Type), Text: parquet.Encoded(parquet.String(), &parquet.Plain),
	}
	root := ordered{Group: parquet.Group{}}
	for _, field := range fields {
		if root.Group[field.Name] != nil {
			return nil, fmt.Errorf("two columns are named %.60q, which Parquet does not allow", field.Name)
		}
		root.Group[field.Name] = nodes[field.Kind]
		root.fields = append(root.fields, parquet.Group{field.Name: nodes[field.Kind]}.Fields()...)
	}
	groupRows := max(1024, groupCells/len(fields))
	file := parquet.NewGenericWriter[any](w, parquet.NewSchema("table", root), parquet.Compression(&parquet.Snappy),
		parquet.DataPageVersion(1), parquet.PageBufferSize(min(256<<10, 4*groupRows)))
	return &Writer{file: file, groupRows: groupRows}, nil
}

// Value is one cell to be written.
type Value = parquet.Value

// ValueOf returns the cell for a value of its column's kind.
func ValueOf[E float32 | float64 | int64 | string](v E) Value {
	switch v := any(v).(type) {
	case float32:
		return parquet.FloatValue(v)
	case float64:
		return parquet.DoubleValue(v)
	case int64:
		return parquet.Int64Value(v)
	default:
		return parquet.ByteArrayValue([]byte(v.(string)))
	}
}

// Write adds n rows. fill sets dst to the cells of one column from row first of those
// on, and is called from several goroutines.
func (w *Writer) Write(ctx context.Context, n int, fill func(dst []Value, first, column int)) error {
	const run = 512 // rows whose cache lines the next column finds still there
	columns := w.file.ColumnWriters()
	for first := 0; first < n; {
		end := min(n, first+w.groupRows-w.rows)
		err := parallel.Ranges(ctx, len(columns), 8, func(_, lo, hi int) error {
			values := make([]Value, run)
			for part := first; part < end; part += run {
				for j, dst := lo, values[:min(run, end-part)]; j < hi; j++ {
					fill(dst, part, j)
					if _, err := columns[j].WriteRowValues(dst); err != nil {
						return err
					}
				}
			}
			return nil
		})
		if w.rows, first = (w.rows+end-first)%w.groupRows, end; err == nil && w.rows == 0 {
			err = w.file.Flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Close writes the last rows and the footer.
func (w *Writer) Close() error { return w.file.Close() }
