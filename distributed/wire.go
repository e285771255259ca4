package distributed

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"io"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Small values travel as gobs. Matrices travel as their memory, since the driver
// and the workers run on machines of one byte order.

func encode(v any) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(v)
	return buffer.Bytes(), err
}

func decode[V any](data []byte) (v V, err error) {
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&v)
	return v, err
}

func writeValue(ctx context.Context, name string, v any) error {
	data, err := encode(v)
	if err != nil {
		return err
	}
	return writeBytes(ctx, name, data)
}

func readValue[V any](ctx context.Context, name string) (v V, err error) {
	data, err := readBytes(ctx, name)
	if err != nil {
		return v, err
	}
	return decode[V](data)
}

func memoryOf[V int64 | uint32 | matrix.Float](values []V) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(V(0))))
}

// blockHeader comes before a block's arrays.
type blockHeader struct {
	Rows, Cols int64
	Entries    int64 // -1 for a dense block
}

func writeBlock(w io.Writer, block matrix.Matrix[float64]) error {
	rows, cols := block.Dims()
	header := blockHeader{int64(rows), int64(cols), -1}
	var arrays [][]byte
	switch block := block.(type) {
	case *sparse.CSR[float64]:
		offsets, indices, values := block.Raw()
		header.Entries, arrays = int64(len(values)), [][]byte{memoryOf(offsets), memoryOf(indices), memoryOf(values)}
	case *matrix.Dense[float64]:
		if linalg.Raw(block).Stride != cols {
			block = block.Clone()
		}
		arrays = [][]byte{memoryOf(linalg.Raw(block).Data[:rows*cols])}
	}
	err := binary.Write(w, binary.NativeEndian, header)
	for i := 0; i < len(arrays) && err == nil; i++ {
		_, err = w.Write(arrays[i])
	}
	return err
}

// blockReader reads blocks into buffers that it reuses.
type blockReader struct {
	offsets []int64
	indices []uint32
	values  []float64
}

// next returns the next block, which must be no longer than limit bytes, or io.EOF.
func (b *blockReader) next(r io.Reader, limit int64) (matrix.Matrix[float64], error) {
	var h blockHeader
	if err := binary.Read(r, binary.NativeEndian, &h); err != nil {
		return nil, err
	}
	size := 8 * float64(h.Rows) * float64(h.Cols)
	if h.Entries >= 0 {
		size = 8*float64(h.Rows) + 12*float64(h.Entries)
	}
	if h.Rows < 0 || h.Cols < 0 || size > float64(limit) {
		return nil, errDamaged
	}
	if h.Entries < 0 {
		if err := fill(r, &b.values, h.Rows*h.Cols); err != nil {
			return nil, err
		}
		return matrix.FromSlice(int(h.Rows), int(h.Cols), b.values)
	}
	for _, err := range []error{fill(r, &b.offsets, h.Rows+1), fill(r, &b.indices, h.Entries), fill(r, &b.values, h.Entries)} {
		if err != nil {
			return nil, err
		}
	}
	return sparse.New(int(h.Rows), int(h.Cols), b.offsets, b.indices, b.values)
}

func fill[V int64 | uint32 | matrix.Float](r io.Reader, values *[]V, n int64) error {
	if int64(cap(*values)) < n {
		*values = make([]V, n)
	}
	*values = (*values)[:n]
	if _, err := io.ReadFull(r, memoryOf(*values)); err != nil {
		return fmt.Errorf("%w: a block is cut short: %w", matrix.ErrData, err)
	}
	return nil
}

// readBlocks visits the blocks of a file, and fails at the end unless the file has the given digest.
func readBlocks(ctx context.Context, name string, want digest, visit func(matrix.Matrix[float64]) error) error {
	got, err := readFile(ctx, name, func(r *bufio.Reader) error {
		for reader := new(blockReader); ; {
			block, err := reader.next(r, want.Size)
			if err == io.EOF { //nolint:errorlint // a wrapped one is a block that was cut short
				return nil
			}
			if err == nil {
				err = cmp.Or(ctx.Err(), visit(block))
			}
			if err != nil {
				return err
			}
		}
	})
	if err == nil && got != want {
		return fmt.Errorf("%s: %w", name, errChanged)
	}
	return err
}

var errChanged = fmt.Errorf("%w: the file changed between two passes", matrix.ErrData)
