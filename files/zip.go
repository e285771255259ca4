package files

import (
	"archive/zip"
	"bufio"
	"context"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
)

const zipMagic = "PK\x03\x04"

// randomAccess returns the content for a format that is not read from start to end.
// That of a pipe or a compressed file is copied first.
func (in *Input) randomAccess(ctx context.Context) (file io.ReaderAt, size int64, err error) {
	if in.size > 0 {
		return in.file, in.size, nil
	}
	copied := in.newSpool()
	if err := copied.fill(ctx, in.content); err != nil {
		return nil, 0, err
	}
	file, size = copied.contents()
	return file, size, nil
}

// zipFile is an open zip, of arrays, of a workbook's parts or of any files.
type zipFile struct {
	*zip.Reader
	file io.ReaderAt
	size int64
}

func (in *Input) openZip(ctx context.Context) (*zipFile, error) {
	file, size, err := in.randomAccess(ctx)
	if err != nil {
		return nil, err
	}
	r, err := zip.NewReader(file, size)
	if err != nil {
		return nil, badData("it is cut short, or not a zip file, as .npz and .xlsx files are (%v)", err)
	}
	r.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(r, int(min(size, headBytes))))
	})
	return &zipFile{r, file, size}, nil
}

// has reports whether the name of some entry matches a pattern.
func (z *zipFile) has(pattern string) bool {
	return slices.ContainsFunc(z.File, func(entry *zip.File) bool {
		matches, _ := path.Match(pattern, strings.ReplaceAll(entry.Name, `\`, "/")) // the patterns are constants
		return matches
	})
}

// format returns what kind of file the zip is, or AutoFormat for an archive of other files.
func (z *zipFile) format(name string) (Format, error) {
	switch {
	case z.has("manifest.json"):
		return 0, badData("it is a model file, not data; check the order of the arguments")
	case z.has("xl/workbook.bin"):
		return 0, xlsb.refusal(name)
	case z.has("xl/workbook*.xml"):
		return XLSX, nil
	case z.has("word/document.xml"):
		return 0, wordDocument.refusal(name)
	case z.has("mimetype") && z.has("content.xml"):
		return 0, openDocument.refusal(name)
	case z.has("*/data.pkl"):
		return 0, pyTorch.refusal(name)
	case slices.ContainsFunc(z.File, func(entry *zip.File) bool { return strings.HasSuffix(entry.Name, ".npy") }):
		return NPZ, nil
	}
	return AutoFormat, nil
}

var (
	hiddenEntry = regexp.MustCompile(`(^|/)(__MACOSX/|\.[^./]|Thumbs\.db$|desktop\.ini$)|/$`)
	aboutEntry  = regexp.MustCompile(`(?i)(^|/)(readme|licen[cs]e|copying|citation)[^/]*$|\.(md|pdf|html|names)$`)
)

// unpack makes the one file of an archive the input's content, and returns its name.
func (in *Input) unpack(z *zipFile) (string, error) {
	entries := slices.DeleteFunc(slices.Clone(z.File), func(entry *zip.File) bool { return hiddenEntry.MatchString(entry.Name) })
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	if len(entries) > 1 {
		entries = slices.DeleteFunc(entries, func(entry *zip.File) bool { return aboutEntry.MatchString(entry.Name) })
	}
	switch {
	case len(names) == 0:
		return "", badData("it is a zip with no files in it")
	case len(entries) != 1:
		return "", badData("it is a zip of %d files, %s; unzip it, and name the one to read or their folder", len(names), list(names))
	case entries[0].Flags&1 != 0:
		return "", badData("it is a zip with a password; unzip it first")
	case len(names) > 1:
		in.notice("read %s, and not the notes beside it", quote(entries[0].Name))
	}
	entry := entries[0]
	// Package zip fails an entry that grows past the size that it states.
	if err := zipExpansion.check(float64(z.size), float64(entry.UncompressedSize64), "unzip it first"); err != nil {
		return "", err
	}
	r, err := entry.Open()
	if err != nil {
		return "", badData("its file %s cannot be unpacked (%v); unzip it first", quote(entry.Name), err)
	}
	in.keep(r)
	in.size, in.consumed = 0, z.size
	return entry.Name, in.decompress(inflated{r})
}
