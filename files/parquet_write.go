package files

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/files/internal/parquetfile"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// maxParquetColumns is the most columns that are written, each of which has its own buffers.
const maxParquetColumns = 1 << 14

// parquetColumns returns the columns in the order that CSV has them, and the values of those that are text.
func (n *Names) parquetColumns(cols int, kind parquetfile.Kind) (fields []parquetfile.Field, texts [][]string, first int) {
	names := slices.Clone(n.Columns)
	for j := len(names); j < cols; j++ {
		names = append(names, "x"+strconv.Itoa(j))
	}
	addText := func(name string, values []string) {
		for slices.Contains(names, name) { // as when a corpus has the term "id"
			name += "_"
		}
		fields, texts, names = append(fields, parquetfile.Field{Name: name, Kind: parquetfile.Text}), append(texts, values), append(names, name)
	}
	if len(n.IDs) > 0 {
		addText(cmp.Or(n.IDName, "id"), n.IDs)
	}
	for _, field := range n.Fields {
		addText(field.Name, field.Values)
	}
	first = len(fields)
	for _, name := range names[:cols] {
		fields, texts = append(fields, parquetfile.Field{Name: name, Kind: kind}), append(texts, nil)
	}
	if len(n.Labels) > 0 {
		addText(cmp.Or(n.LabelName, "label"), n.Labels)
	}
	return fields, texts, first
}

// writeParquet writes a column for each of src's, as int64 if its numbers are whole.
func writeParquet[T matrix.Float](ctx context.Context, w io.Writer, src matrix.Source[T], names Names, whole bool) error {
	rows, cols := src.Dims()
	if cols > maxParquetColumns {
		return because(matrix.ErrTooLarge, "the matrix has %d columns, and the limit for Parquet is %d; write it as .npy or .npz", cols, maxParquetColumns)
	}
	kind, valueOf := parquetfile.Float64, func(v T) parquetfile.Value { return parquetfile.ValueOf(float64(v)) }
	if whole {
		kind, valueOf = parquetfile.Integer, func(v T) parquetfile.Value { return parquetfile.ValueOf(int64(v)) }
	} else if bitsOf[T]() == 32 {
		kind, valueOf = parquetfile.Float32, func(v T) parquetfile.Value { return parquetfile.ValueOf(float32(v)) }
	}
	fields, texts, firstNumber := names.parquetColumns(cols, kind)
	file, err := parquetfile.NewWriter(w, fields)
	if err != nil {
		return badData("%v", err)
	}
	step := max(256, (1<<18)/max(1, cols))
	tile := make([]T, min(step, rows)*cols)
	err = src.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		for lo := 0; lo < n; lo += step {
			height := min(step, n-lo)
			for i := range height {
				block.CopyRow(tile[i*cols:][:cols], lo+i)
			}
			err := file.Write(ctx, height, func(dst []parquetfile.Value, top, j int) {
				for i := range dst {
					if texts[j] == nil {
						dst[i] = valueOf(tile[(top+i)*cols+j-firstNumber])
					} else {
						dst[i] = parquetfile.ValueOf(strings.ToValidUTF8(texts[j][first+lo+top+i], "\uFFFD"))
					}
				}
			})
			if err != nil {
				return err
			}
			work.Report(ctx, "writing", first+lo+height, rows)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return file.Close()
}
