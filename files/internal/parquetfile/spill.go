package parquetfile

import (
	"cmp"
	"context"
	"io"
	"slices"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/spill"
)

// Spill copies each column of single numbers to an empty temporary file, one column
// after another, and reads it from there. A wide table then needs the memory for one
// page, and not for one of each column. It comes before the first [Reader.Read].
func (r *Reader) Spill(ctx context.Context, file *spill.File) error {
	const step = 1 << 14
	var cells Cells
	for j, c := range r.columns {
		if c.List || c.Kind == Text {
			continue
		}
		spilled := &spilledCursor{kind: c.Kind, file: file, offset: file.Size()}
		for left, n := r.left, 1; n > 0; left -= n {
			n = min(left, step)
			if err := cmp.Or(r.cursors[j].read(&cells, n), ctx.Err()); err != nil {
				return err
			}
			if _, err := file.Write(cells.bytes(c.Kind, n)); err != nil {
				return err
			}
		}
		r.cursors[j].close()
		r.cursors[j] = spilled
	}
	return nil
}

// bytes gives the cells n numbers of a kind, and returns their memory.
func (c *Cells) bytes(kind Kind, n int) []byte {
	switch kind {
	case Float32:
		return resizeBytes(&c.Float32s, n)
	case Float64:
		return resizeBytes(&c.Float64s, n)
	default:
		return resizeBytes(&c.Ints, n)
	}
}

func resizeBytes[E float32 | float64 | Int](values *[]E, n int) []byte {
	*values = slices.Grow((*values)[:0], n)[:n]
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(*values))), n*int(unsafe.Sizeof(*new(E))))
}

type spilledCursor struct {
	kind   Kind
	file   io.ReaderAt
	offset int64
}

func (c *spilledCursor) read(dst *Cells, rows int) error {
	n, err := c.file.ReadAt(dst.bytes(c.kind, rows), c.offset)
	c.offset += int64(n)
	return err
}

func (*spilledCursor) held() int64 { return 0 }
func (*spilledCursor) close()      {}
