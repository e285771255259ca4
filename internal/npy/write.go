package npy

import (
	"archive/zip"
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// CreateEntry starts an uncompressed entry. Its date is fixed, so that the same
// data gives the same bytes.
func CreateEntry(z *zip.Writer, name string) (io.Writer, error) {
	return z.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)})
}

// WriteData writes the elements of x as they are in memory.
func WriteData[E Number](ctx context.Context, w io.Writer, x []E) error {
	for chunk := range slices.Chunk(View[byte](x), 16*chunkBytes) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := w.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

// WriteRows writes the rows of src, zeros too, and fails unless they fill its shape.
func WriteRows[T matrix.Float](ctx context.Context, w io.Writer, src matrix.Source[T]) error {
	rows, cols := src.Dims()
	written := 0
	err := src.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		n, width := block.Dims()
		if written += n; width != cols {
			return fmt.Errorf("%w: a block has %d columns, want %d", matrix.ErrShape, width, cols)
		}
		if dense, ok := block.(*matrix.Dense[T]); ok && linalg.Raw(dense).Stride == cols {
			return WriteData(ctx, w, linalg.Raw(dense).Data[:n*cols])
		}
		buffered, row := bufio.NewWriterSize(w, min(chunkBytes, n*cols*8)), make([]T, cols)
		for i := range n {
			block.CopyRow(row, i)
			if err := WriteData(ctx, buffered, row); err != nil {
				return err
			}
		}
		return buffered.Flush()
	})
	if err == nil && written != rows {
		return fmt.Errorf("%w: the source gave %d rows, want %d", matrix.ErrShape, written, rows)
	}
	return err
}
