package files

import (
	"bufio"
	"context"
	"io"

	"github.com/lowrank-go/lowrank/matrix"
)

// CheckRecords returns an error unless [WriteRecords] can write under that name.
func CheckRecords(name string) error {
	if format, _, err := outputFormat(name); err != nil || format != CSV && format != TSV {
		return named(name, because(matrix.ErrConfig, "lines are written as they are found, so use .csv or .tsv, with .gz or .zst if you like"))
	}
	return nil
}

// WriteRecords writes CSV or TSV whose length is not known beforehand, in the format and
// compression of [WriteMatrix]. produce calls write with the cells of each line, the header included.
func WriteRecords(ctx context.Context, w io.Writer, name string, produce func(write func(cells ...string) error) error) error {
	if err := CheckRecords(name); err != nil {
		return err
	}
	return writeAs(ctx, w, name, func(w io.Writer, format Format) error {
		buffered, delimiter := bufio.NewWriterSize(w, 1<<16), byte(',')
		if format == TSV {
			delimiter = '\t'
		}
		err := produce(func(cells ...string) error {
			line := buffered.AvailableBuffer()
			for i, cell := range cells {
				if i > 0 {
					line = append(line, delimiter)
				}
				line = appendCell(line, cell, delimiter)
			}
			_, err := buffered.Write(append(line, '\n'))
			return err
		})
		if err != nil {
			return err
		}
		return buffered.Flush()
	})
}
