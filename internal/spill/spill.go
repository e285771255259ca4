// Package spill keeps data that is larger than memory in temporary files, to be
// written once and read many times.
//
// A file loses its name as soon as it is made, so it vanishes however the
// process ends. Windows cannot do that, and there Close removes it.
package spill

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/internal/pipe"
)

// File is a temporary file that is appended to and read at any place.
type File struct {
	file  *os.File
	named bool
	size  int64
}

// Create makes an empty file in dir, or in [os.TempDir] if dir is "".
func Create(dir string) (*File, error) {
	file, err := os.CreateTemp(dir, "lowrank-*.spill")
	if err != nil {
		return nil, elsewhere(err)
	}
	return &File{file: file, named: os.Remove(file.Name()) != nil}, nil
}

func elsewhere(err error) error {
	return fmt.Errorf("temporary file: %w; set TMPDIR to a folder with room", err)
}

// Write appends p. It is not buffered.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.WriteAt(p, f.size)
	if f.size += int64(n); err != nil {
		return n, elsewhere(err)
	}
	return n, nil
}

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Size returns the number of bytes written.
func (f *File) Size() int64 { return f.size }

// Close frees the file's room on disk.
func (f *File) Close() error {
	err := f.file.Close()
	if f.named {
		return errors.Join(err, os.Remove(f.file.Name()))
	}
	return err
}

// Records is a sequence of byte strings on disk. Reading holds two in memory, so
// each should be a batch of a megabyte or more, and far smaller than memory.
type Records struct {
	file    *File
	spans   []span
	longest int
}

type span struct {
	offset int64
	size   int
}

// NewRecords returns an empty sequence in a file made by [Create].
func NewRecords(dir string) (*Records, error) {
	file, err := Create(dir)
	if err != nil {
		return nil, err
	}
	return &Records{file: file}, nil
}

// Append adds one record: the given parts, joined.
func (r *Records) Append(parts ...[]byte) error {
	start := r.file.Size()
	for _, part := range parts {
		if _, err := r.file.Write(part); err != nil {
			return err
		}
	}
	size := int(r.file.Size() - start)
	r.spans, r.longest = append(r.spans, span{start, size}), max(r.longest, size)
	return nil
}

// Len returns the number of records.
func (r *Records) Len() int { return len(r.spans) }

// Each visits the records in order, reading one ahead. A record is aligned to
// eight bytes, may be changed, and is valid only during its visit. Several calls
// may run at once, but not beside Append.
func (r *Records) Each(ctx context.Context, visit func(i int, record []byte) error) error {
	return pipe.Ahead(ctx, r.Len(), r.read, func(i int, record *[]byte) error { return visit(i, *record) })
}

func (r *Records) read(i int, record *[]byte) error {
	if *record == nil {
		*record = npy.Aligned(r.longest)
	}
	*record = (*record)[:r.spans[i].size]
	_, err := r.file.ReadAt(*record, r.spans[i].offset)
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("temporary file %s: %w", r.file.file.Name(), io.ErrUnexpectedEOF)
	}
	return err
}

// Close frees the records' room on disk.
func (r *Records) Close() error { return r.file.Close() }
