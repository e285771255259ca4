package files

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/pipe"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// folderBatch is a few files that one thread reads.
type folderBatch struct {
	paths           []string
	texts           Corpus
	binary, notUTF8 []string
	buffer          bytes.Buffer
}

// readFolder emits a document for each file below the folder, in the order of their names.
func (in *Input) readFolder(ctx context.Context, emit func(*Corpus) error) error {
	paths, err := listFolder(ctx, in.name, in.opts.Glob)
	if err != nil {
		return err
	}
	var binary, notUTF8 []string
	taken := 0
	err = pipe.Ordered(ctx, func(b *folderBatch) (bool, error) {
		work.Report(ctx, "reading", taken, len(paths))
		b.paths = paths[taken:min(taken+8, len(paths))]
		taken += len(b.paths)
		return len(b.paths) > 0, nil
	}, func(b *folderBatch) error {
		b.texts.clear()
		b.binary, b.notUTF8 = nil, nil
		for _, relative := range b.paths {
			full := filepath.Join(in.name, filepath.FromSlash(relative))
			if err := b.read(in, full, relative); err != nil {
				return named(full, err)
			}
		}
		return nil
	}, func(b *folderBatch) error {
		binary, notUTF8 = append(binary, b.binary...), append(notUTF8, b.notUTF8...)
		return emit(&b.texts)
	})
	if len(binary) > 0 {
		in.notice("binary files are skipped: %s, %d in all", quote(binary[0]), len(binary))
	}
	if len(notUTF8) > 0 {
		in.notice("bad bytes are replaced in files that are not UTF-8: %s, %d in all", quote(notUTF8[0]), len(notUTF8))
	}
	return err
}

func (b *folderBatch) read(in *Input, full, relative string) error {
	file, err := os.Open(full)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	var top [1024]byte
	n, _ := file.ReadAt(top[:], 0) // a fault shows again in the read below
	r := io.Reader(file)
	if inflater, err := decompressor(top[:n], file); err != nil {
		return err
	} else if inflater != nil {
		defer func() { _ = inflater.Close() }() // it was only read
		r = inflater
	}
	b.buffer.Reset()
	if _, err := b.buffer.ReadFrom(io.LimitReader(r, int64(len(top)))); err != nil {
		return err
	}
	decoder := in.decoder(b.buffer.Bytes())
	if decoder != nil || !isBinary(b.buffer.Bytes()) { // a large binary file is not read to its end
		if _, err := b.buffer.ReadFrom(io.LimitReader(r, maxRecord)); err != nil {
			return err
		}
	}
	text := b.buffer.Bytes()
	if len(text) > maxRecord {
		return because(matrix.ErrTooLarge, "a document may have up to %s; leave the file out with {Glob}", memory.Format(maxRecord))
	}
	if decoder != nil {
		if text, _, err = transform.Bytes(decoder, text); err != nil {
			return err
		}
	}
	switch valid := utf8.Valid(text); {
	case isBinary(text) || !valid && bytes.IndexByte(text, 0) >= 0:
		b.binary = append(b.binary, relative)
		return nil
	case !valid:
		b.notUTF8, text = append(b.notUTF8, relative), bytes.ToValidUTF8(text, []byte("\uFFFD"))
	}
	b.texts.Texts, b.texts.IDs = append(b.texts.Texts, string(text)), append(b.texts.IDs, relative)
	return nil
}

// listFolder returns the relative paths of the regular files that match glob.
// It passes over hidden names and does not follow links to folders.
func listFolder(ctx context.Context, root, glob string) (paths []string, err error) {
	pattern := strings.Split(strings.TrimPrefix(filepath.ToSlash(glob), "./"), "/")
	if glob == "" {
		pattern = []string{"*"}
	}
	if len(pattern) == 1 {
		pattern = []string{"**", pattern[0]}
	}
	for _, part := range pattern {
		if _, err := path.Match(part, ""); err != nil {
			return nil, because(matrix.ErrConfig, "{Glob} %s is not a valid pattern", quote(glob))
		}
	}
	root = filepath.Clean(root) + string(filepath.Separator) // so that the root itself may be a link
	err = filepath.WalkDir(root, func(full string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case full == root:
			return nil
		case strings.HasPrefix(entry.Name(), ".") && entry.IsDir():
			return fs.SkipDir
		case strings.HasPrefix(entry.Name(), ".") || entry.IsDir():
			return ctx.Err()
		}
		relative, err := filepath.Rel(root, full)
		if relative = filepath.ToSlash(relative); err == nil && matches(pattern, strings.Split(relative, "/")) && isRegular(full, entry) {
			paths = append(paths, relative)
		}
		return err
	})
	if err == nil && len(paths) == 0 && glob != "" {
		return nil, because(matrix.ErrEmpty, "no file in it matches {Glob} %s", quote(glob))
	}
	return paths, err
}

func isRegular(full string, entry fs.DirEntry) bool {
	if entry.Type()&fs.ModeSymlink == 0 {
		return entry.Type().IsRegular()
	}
	info, err := os.Stat(full)
	return err == nil && info.Mode().IsRegular()
}

// matches reports whether the parts of a path fit those of a pattern, in which
// "**" stands for any number of folders.
func matches(pattern, parts []string) bool {
	if len(pattern) == 0 || len(parts) == 0 {
		return len(pattern) == len(parts)
	}
	if pattern[0] == "**" {
		return len(pattern) == 1 || matches(pattern[1:], parts) || matches(pattern, parts[1:])
	}
	ok, _ := path.Match(pattern[0], parts[0]) // the pattern has been checked
	return ok && matches(pattern[1:], parts[1:])
}
