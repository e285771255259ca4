package archive

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"strings"
)

// source is an open model file, shared by a model and its parts.
type source struct {
	ctx     context.Context // of the one call to Load that the source lives for
	file    io.ReaderAt
	zip     *zip.Reader
	entries map[string]*zip.File
	checked map[*zip.File]bool
	inPlace bool
	err     error
}

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(format, args...))
}

func open(ctx context.Context, file io.ReaderAt, size int64) (*Decoder, error) {
	r, err := zip.NewReader(file, size)
	if err != nil {
		return nil, damaged("it is cut short, altered, or another kind of file (%w)", err)
	}
	s := &source{ctx: ctx, file: file, zip: r, entries: map[string]*zip.File{}, checked: map[*zip.File]bool{}}
	for _, entry := range r.File {
		s.entries[entry.Name] = entry
	}
	top, err := s.readManifest()
	if err != nil {
		return nil, err
	}
	if err := s.checkFrame(size); err != nil {
		return nil, err
	}
	return &Decoder{source: s, node: &top.node}, nil
}

func (s *source) readManifest() (*manifest, error) {
	entry := s.entries[manifestName]
	if entry == nil || entry.UncompressedSize64 > maxManifest {
		return nil, damaged("it has no %s of at most %d bytes", manifestName, maxManifest)
	}
	var text strings.Builder
	if err := s.copyEntry(&text, entry); err != nil {
		return nil, err
	}
	var top manifest
	err := json.Unmarshal([]byte(text.String()), &top)
	if err == nil {
		err = top.checkParts(new(int))
	}
	switch {
	case top.Version > Version: // whose other fields may not parse
		return nil, fmt.Errorf("%w: version %d, and this program reads up to %d; upgrade lowrank", ErrVersion, top.Version, Version)
	case err != nil:
		return nil, damaged("%s: %w", manifestName, err)
	case top.Format != formatName || top.Version < 1:
		return nil, damaged("%s does not name a version of the %s format", manifestName, formatName)
	}
	return &top, nil
}

// copyEntry writes an entry to w and verifies its checksum.
func (s *source) copyEntry(w io.Writer, entry *zip.File) error {
	r, err := entry.Open()
	for err == nil && s.ctx.Err() == nil {
		_, err = io.CopyN(w, r, int64(min(entry.UncompressedSize64, 16<<20))+1)
	}
	if err == nil {
		return s.ctx.Err()
	}
	if r == nil || err != io.EOF { //nolint:errorlint // CopyN returns io.EOF itself
		return damaged("it was altered or damaged in %q (%w)", entry.Name, err)
	}
	s.checked[entry] = true
	return nil
}

// checkFrame makes sure that the entries are stored side by side within the file,
// so that none can claim more than it holds, and verifies the seal. A file that
// another program has packed has no seal.
func (s *source) checkFrame(size int64) error {
	sum, at, buffer := crc32.NewIEEE(), int64(0), make([]byte, 1024)
	for _, entry := range s.zip.File {
		if entry.Method != zip.Store {
			return damaged("%q is compressed", entry.Name)
		}
		start, err := entry.DataOffset()
		if err != nil || start < at || start > size || entry.CompressedSize64 > uint64(size-start) {
			return damaged("it is cut short or altered at %q", entry.Name)
		}
		if _, err := io.CopyBuffer(sum, io.NewSectionReader(s.file, at, start-at), buffer); err != nil {
			return err
		}
		at = start + int64(entry.CompressedSize64)
	}
	tail := make([]byte, sealLength)
	end := size - int64(sealLength)
	if _, err := io.ReadFull(io.NewSectionReader(s.file, end, int64(sealLength)), tail); err != nil {
		return err
	}
	if s.zip.Comment == "" && !strings.HasPrefix(string(tail), sealPrefix) {
		return nil
	}
	if _, err := io.CopyBuffer(sum, io.NewSectionReader(s.file, at, max(0, end-at)), buffer); err != nil {
		return err
	}
	if string(tail) != seal(sum.Sum32()) {
		return damaged("it was altered or damaged: the checksum of its directory does not match")
	}
	return nil
}

// verifyRest verifies the entries that the model did not ask for.
func (s *source) verifyRest() error {
	for _, entry := range s.zip.File {
		if !s.checked[entry] {
			if err := s.copyEntry(io.Discard, entry); err != nil {
				return err
			}
		}
	}
	return nil
}
