package npy

import (
	"archive/zip"
	"context"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// chunkBytes is read, summed and converted at once, while it is in cache.
const chunkBytes = 256 << 10

// ErrChecksum is returned for a zip entry that is not what was written.
var ErrChecksum = malformed("the checksum does not match, so the file was altered or damaged")

// Array is an array whose data can be read at any place.
type Array struct {
	Header
	Offset int64 // of the data in the file
	file   io.ReaderAt
	entry  *zip.File // nil outside a zip
}

// Open reads the header of the array that takes size bytes of file from offset on.
func Open(file io.ReaderAt, offset, size int64) (*Array, error) {
	h, err := ReadHeader(io.NewSectionReader(file, offset, size), size)
	if err != nil {
		return nil, err
	}
	return &Array{Header: h, Offset: offset + int64(h.Length), file: file}, nil
}

// OpenEntry opens an uncompressed entry of the zip in file. [Load] and [Verify]
// then check its checksum.
func OpenEntry(file io.ReaderAt, entry *zip.File) (*Array, error) {
	offset, err := entry.DataOffset()
	if err != nil {
		return nil, malformed("%v", err)
	}
	a, err := Open(file, offset, int64(entry.CompressedSize64))
	if err != nil {
		return nil, err
	}
	a.entry = entry
	return a, nil
}

// Row returns one row of a row-major array of two axes. It has no checksum of its own.
func (a *Array) Row(i int) *Array {
	row := &Array{Header: a.Header, Offset: a.Offset + int64(i)*int64(a.Shape[1])*int64(a.Size), file: a.file}
	row.Shape = a.Shape[1:]
	return row
}

// HasChecksum reports whether the array is an entry of a zip.
func (a *Array) HasChecksum() bool { return a.entry != nil }

// Load returns all elements in storage order. check, if not nil, sees each
// chunk of them while it is in cache.
func Load[E Number](ctx context.Context, a *Array, check func([]E) error) ([]E, error) {
	if need := float64(a.Count()) * float64(TypeOf[E]().Size); need > float64(memory.Limit()) {
		return nil, fmt.Errorf("%w: an array of shape %v takes %s, and memory is %s", matrix.ErrTooLarge, a.Shape, memory.Format(need), memory.Format(float64(memory.Limit())))
	}
	all := memory.Make[E](a.Count())
	return all, scan(ctx, a, all, 0, len(all), check)
}

// Verify is [Load] without keeping the elements.
func Verify[E Number](ctx context.Context, a *Array, check func([]E) error) error {
	return scan(ctx, a, nil, 0, a.Count(), check)
}

// Read fills dst with the elements from first on, in storage order.
func Read[E Number](ctx context.Context, a *Array, dst []E, first int) error {
	return scan(ctx, a, dst, first, len(dst), nil)
}

// scan reads count elements from first on, into dst unless that is nil.
func scan[E Number](ctx context.Context, a *Array, dst []E, first, count int, check func([]E) error) error {
	grain := max(1, chunkBytes/a.Size)
	var sums []uint32
	if a.entry != nil && count == a.Count() {
		sums = make([]uint32, (count+grain-1)/grain)
	}
	raws, spares := make([][]byte, parallel.Workers(ctx)), make([][]E, parallel.Workers(ctx))
	direct := a.Type == TypeOf[E]()
	chunk := func(worker, lo, hi int) error {
		var out []E
		if dst != nil {
			out = dst[lo:hi]
		} else {
			if spares[worker] == nil {
				spares[worker] = make([]E, min(grain, count))
			}
			out = spares[worker][:hi-lo]
		}
		raw := View[byte](out)
		if !direct {
			if raws[worker] == nil {
				raws[worker] = Aligned(min(grain, count) * a.Size)
			}
			raw = raws[worker][:(hi-lo)*a.Size]
		}
		if n, err := a.file.ReadAt(raw, a.Offset+int64(first+lo)*int64(a.Size)); n < len(raw) {
			return cutShort(err)
		}
		if sums != nil {
			sums[lo/grain] = crc32.ChecksumIEEE(raw)
		}
		if !direct {
			if err := decode(out, raw, a.Type); err != nil {
				return err
			}
		}
		if check != nil {
			return check(out)
		}
		return nil
	}
	// Threads keep megabytes apart, or both would wait for the same huge page to be cleared.
	err := parallel.Ranges(ctx, count, grain*min(32, 1+count/grain/8), func(worker, lo, hi int) (err error) {
		for ; lo < hi && err == nil; lo += grain {
			err = chunk(worker, lo, min(hi, lo+grain))
		}
		return err
	})
	if err != nil || sums == nil {
		return err
	}
	return a.checkSums(sums, int64(grain*a.Size))
}

// checkSums joins the checksums of the data's chunks to that of the header.
func (a *Array) checkSums(sums []uint32, chunk int64) error {
	header := make([]byte, a.Length)
	if _, err := io.ReadFull(io.NewSectionReader(a.file, a.Offset-int64(a.Length), int64(a.Length)), header); err != nil {
		return cutShort(err)
	}
	sum, shift := crc32.ChecksumIEEE(header), crcShift(chunk)
	for i, next := range sums {
		if i == len(sums)-1 {
			shift = crcShift(a.Bytes() - int64(i)*chunk)
		}
		sum = crcMultiply(sum, shift) ^ next
	}
	if sum != a.entry.CRC32 {
		return ErrChecksum
	}
	return nil
}

// crcShift returns x^(8n) modulo the CRC's polynomial. The checksum of A followed
// by n bytes B is crc(A)·x^(8n) + crc(B).
func crcShift(n int64) uint32 {
	const one, x8 = 1 << 31, 1 << 23 // the bits are reflected
	power := uint32(one)
	for square := uint32(x8); n > 0; n, square = n>>1, crcMultiply(square, square) {
		if n&1 == 1 {
			power = crcMultiply(power, square)
		}
	}
	return power
}

func crcMultiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ crc32.IEEE&-(b&1)
	}
	return product
}
