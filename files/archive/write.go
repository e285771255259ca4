package archive

import (
	"archive/zip"
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// The zip's comment is a seal: sealPrefix and the CRC-32, in hexadecimal, of
// every earlier byte that lies outside the entries and so has no other checksum.
const (
	sealPrefix = "lowrank "
	sealLength = len(sealPrefix) + 8
)

func seal(sum uint32) string { return fmt.Sprintf("%s%08x", sealPrefix, sum) }

// Write writes the model file of m to w. The same model gives the same bytes.
func Write(ctx context.Context, w io.Writer, m Model) error {
	c, top := contents{version: 1}, manifest{Format: formatName}
	if c.encode(&top.node, "", m); c.err != nil {
		return c.err
	}
	top.Version = c.version
	if err := top.checkParts(new(int)); err != nil {
		return fmt.Errorf("archive: %w: %w", matrix.ErrConfig, err)
	}
	text, err := json.MarshalIndent(top, "", " ")
	if err != nil {
		return err
	}
	if len(text) >= maxManifest {
		return fmt.Errorf("archive: %w: the settings take %d bytes, and the limit is %d", matrix.ErrTooLarge, len(text), maxManifest)
	}
	out := &sealer{out: bufio.NewWriterSize(w, 64<<10)}
	out.zip = zip.NewWriter(out)
	err = out.entry(manifestName, func(w io.Writer) error {
		_, err := w.Write(append(text, '\n'))
		return err
	})
	for i := 0; err == nil && i < len(c.arrays); i++ {
		a := c.arrays[i]
		work.Report(ctx, "writing the model", i, len(c.arrays))
		err = out.entry(a.name+".npy", func(w io.Writer) error {
			if err := npy.WriteHeader(w, out.offset, a.typ, a.shape...); err != nil {
				return err
			}
			if a.typ.Kind == 'f' {
				w = finiteWriter{w, a}
			}
			return a.write(ctx, w)
		})
	}
	if err != nil {
		return err
	}
	work.Report(ctx, "writing the model", len(c.arrays), len(c.arrays))
	return out.close()
}

// finiteWriter keeps a model that could not be loaded from replacing one that can.
// Float arrays are written in whole, aligned elements.
type finiteWriter struct {
	io.Writer
	array array
}

func (w finiteWriter) Write(p []byte) (int, error) {
	var err error
	if w.array.typ.Size == 4 {
		err = finite(npy.View[float32](p))
	} else {
		err = finite(npy.View[float64](p))
	}
	if err != nil {
		return 0, fmt.Errorf("archive: array %q: %w", w.array.name, err)
	}
	return w.Writer.Write(p)
}

func finite[T matrix.Float](x []T) error {
	if i := matrix.FirstNotFinite(x); i >= 0 {
		return fmt.Errorf("%w: a value is %g in %[2]T", matrix.ErrNotFinite, x[i])
	}
	return nil
}

// sealer lies between the zip writer and the file, and sums the bytes between entries.
type sealer struct {
	zip     *zip.Writer
	out     *bufio.Writer
	offset  int64
	inEntry bool
	sum     uint32
	tail    *bytes.Buffer // holds the directory back until the seal is known
}

func (s *sealer) Write(p []byte) (int, error) {
	if s.tail != nil {
		return s.tail.Write(p)
	}
	if !s.inEntry {
		s.sum = crc32.Update(s.sum, crc32.IEEETable, p)
	}
	s.offset += int64(len(p))
	return s.out.Write(p)
}

func (s *sealer) entry(name string, write func(io.Writer) error) error {
	w, err := npy.CreateEntry(s.zip, name)
	if err != nil {
		return err
	}
	if err := s.zip.Flush(); err != nil {
		return err
	}
	s.inEntry = true
	defer func() { s.inEntry = false }()
	if err := write(w); err != nil {
		return err
	}
	return s.zip.Flush()
}

func (s *sealer) close() error {
	s.tail = new(bytes.Buffer)
	if err := s.zip.SetComment(seal(0)); err != nil {
		return err
	}
	if err := s.zip.Close(); err != nil {
		return err
	}
	directory := s.tail.Bytes()[:s.tail.Len()-sealLength]
	if _, err := s.out.Write(append(directory, seal(crc32.Update(s.sum, crc32.IEEETable, directory))...)); err != nil {
		return err
	}
	return s.out.Flush()
}
