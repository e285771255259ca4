package files

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/lowrank-go/lowrank/internal/pipe"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

// textValues is about how many numbers one thread spells out at a time.
const textValues = 16 << 10

// writeItems spells out n items on every thread and writes them in order. cost
// is the count of numbers in item i, and spell appends items lo to hi-1.
func writeItems(ctx context.Context, w io.Writer, n int, cost func(i int) int, spell func(text []byte, lo, hi int) []byte) error {
	type part struct {
		lo, hi int
		text   []byte
	}
	next := 0
	return pipe.Ordered(ctx, func(p *part) (bool, error) {
		p.lo = next
		for values := 0; next < n && values < textValues; next++ {
			values += 1 + cost(next)
		}
		p.hi = next
		return p.lo < p.hi, nil
	}, func(p *part) error {
		p.text = spell(p.text[:0], p.lo, p.hi)
		return nil
	}, func(p *part) error {
		_, err := w.Write(p.text)
		return err
	})
}

// appendCell appends text as a CSV cell that a spreadsheet shows and does not run.
func appendCell(dst []byte, text string, delimiter byte) []byte {
	if text != "" && strings.IndexByte(formulaMarks, text[0]) >= 0 && !isNumber([]byte(text), '.') {
		text = "'" + text
	}
	if strings.IndexByte(text, delimiter) < 0 && !strings.ContainsAny(text, "\"\r\n,;\t") {
		return append(dst, text...)
	}
	return append(append(append(dst, '"'), strings.ReplaceAll(text, `"`, `""`)...), '"')
}

// header returns the first line of a CSV file, or nothing if there are no names.
func (n *Names) header(cols int, delimiter byte) (line []byte) {
	if len(n.Columns)+len(n.IDs)+len(n.Labels)+len(n.Fields) == 0 {
		return nil
	}
	cells := slices.Clone(n.Columns)
	for j := len(cells); j < cols; j++ {
		cells = append(cells, "x"+strconv.Itoa(j))
	}
	for _, field := range slices.Backward(n.Fields) {
		cells = slices.Insert(cells, 0, field.Name)
	}
	if len(n.IDs) > 0 {
		cells = slices.Insert(cells, 0, n.IDName)
	}
	if len(n.Labels) > 0 && n.LabelName == "" {
		cells = append(cells, "label")
	} else if len(n.Labels) > 0 {
		cells = append(cells, n.LabelName)
	}
	for _, cell := range cells {
		line = append(appendCell(line, cell, delimiter), delimiter)
	}
	return append(line[:len(line)-1], '\n')
}

func writeCSV[T matrix.Float](ctx context.Context, w io.Writer, src matrix.Source[T], names Names, delimiter byte) error {
	rows, cols := src.Dims()
	if _, err := w.Write(names.header(cols, delimiter)); err != nil {
		return err
	}
	return src.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		return writeItems(ctx, w, n, func(i int) int {
			if i%1024 == 0 || i == n-1 {
				work.Report(ctx, "writing", first+i+1, rows)
			}
			return cols
		}, func(text []byte, lo, hi int) []byte {
			row := make([]T, cols)
			for i := lo; i < hi; i++ {
				start := len(text)
				if len(names.IDs) > 0 {
					text = append(appendCell(text, names.IDs[first+i], delimiter), delimiter)
				}
				for _, field := range names.Fields {
					text = append(appendCell(text, field.Values[first+i], delimiter), delimiter)
				}
				block.CopyRow(row, i)
				for _, v := range row {
					text = append(appendFloat(text, v), delimiter)
				}
				if len(names.Labels) > 0 {
					text = append(appendCell(text, names.Labels[first+i], delimiter), delimiter)
				}
				text = append(text[:max(start, len(text)-1)], '\n')
			}
			return text
		})
	})
}

// writeEntries writes the text that spell appends for each row of src.
func writeEntries[T matrix.Float](ctx context.Context, w io.Writer, src matrix.Source[T], spell func(text []byte, i int, indices []uint32, values []T) []byte) error {
	return eachCSR(ctx, src, func(first int, block *sparse.CSR[T]) error {
		return writeItems(ctx, w, block.Rows(), func(i int) int {
			indices, _ := block.Row(i)
			return len(indices)
		}, func(text []byte, lo, hi int) []byte {
			for i := lo; i < hi; i++ {
				indices, values := block.Row(i)
				text = spell(text, first+i, indices, values)
			}
			return text
		})
	})
}

func writeMarket[T matrix.Float](ctx context.Context, w io.Writer, src matrix.Source[T]) error {
	rows, cols := src.Dims()
	if dense, ok := src.(*matrix.Dense[T]); ok {
		if _, err := fmt.Fprintf(w, "%s matrix array real general\n%d %d\n", marketBanner, rows, cols); err != nil {
			return err
		}
		return writeItems(ctx, w, rows*cols, func(int) int { return 0 }, func(text []byte, lo, hi int) []byte {
			for e := lo; e < hi; e++ {
				text = append(appendFloat(text, dense.At(e%rows, e/rows)), '\n')
			}
			return text
		})
	}
	return withEntries(ctx, src, func(src matrix.Source[T], entries int) error {
		if _, err := fmt.Fprintf(w, "%s matrix coordinate real general\n%d %d %d\n", marketBanner, rows, cols, entries); err != nil {
			return err
		}
		return writeEntries(ctx, w, src, func(text []byte, i int, indices []uint32, values []T) []byte {
			var buffer [24]byte
			row := append(appendIndex(buffer[:0], uint64(i)+1), ' ')
			for e, j := range indices {
				text = append(appendIndex(append(text, row...), uint64(j)+1), ' ')
				text = append(appendFloat(text, values[e]), '\n')
			}
			return text
		})
	})
}

// writeSVMLight counts columns from 1, as LIBSVM does. The first row always lists
// the last column, because the format has no other way to state its width.
func writeSVMLight[T matrix.Float](ctx context.Context, w io.Writer, src matrix.Source[T], labels []string) error {
	_, cols := src.Dims()
	comment, labels := numberClasses(labels)
	if _, err := io.WriteString(w, comment); err != nil {
		return err
	}
	return writeEntries(ctx, w, src, func(text []byte, i int, indices []uint32, values []T) []byte {
		label := "0"
		if len(labels) > 0 {
			label = labels[i]
		}
		text = append(text, label...)
		for e, j := range indices {
			text = appendFloat(append(appendIndex(append(text, ' '), uint64(j)+1), ':'), values[e])
		}
		if i == 0 && cols > 0 && !slices.Contains(indices, uint32(cols-1)) {
			text = fmt.Appendf(text, " %d:0", cols)
		}
		return append(text, '\n')
	})
}

// numberClasses returns labels that are all numbers, as svmlight needs, and
// comment lines that give the names of classes that it had to number.
func numberClasses(labels []string) (comment string, numbers []string) {
	if !slices.ContainsFunc(labels, func(label string) bool { return !isNumber([]byte(label), '.') }) {
		return "", labels
	}
	var key strings.Builder
	classes := slices.Compact(slices.Sorted(slices.Values(labels)))
	for i, class := range classes {
		fmt.Fprintf(&key, "# class %d is %+q\n", i, class)
	}
	for _, label := range labels {
		i, _ := slices.BinarySearch(classes, label)
		numbers = append(numbers, strconv.Itoa(i))
	}
	return key.String(), numbers
}
