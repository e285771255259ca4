package files

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/matrix"
)

// Options says how to read an input. The zero value works out the rest from the
// file. Messages name a field by its command-line flag, --skip-rows for SkipRows.
//
// A column is given by its name, in any letter case, or by its number from 1.
type Options struct {
	Format   Format
	Encoding string    // of text, such as "windows-1252"; by default UTF-8, or what a byte-order mark says
	Stdin    io.Reader // what the path "-" stands for; by default os.Stdin

	Delimiter byte // of CSV; ' ' stands for any run of spaces and tabs
	Decimal   Decimal
	Header    Header
	SkipRows  int  // lines to pass over above a CSV table
	Missing   bool // read an empty cell, NA or NaN as NaN, where it would be an error

	Label   string   // the column or JSON field of class labels
	ID      string   // the one that names each row
	Text    string   // the one that holds each document
	Columns []string // the features, in order; by default every other column
	Drop    []string // columns that are not features

	// Match and Width describe the input of a fitted model. If the file has a
	// header, the features are the columns named in Match, in that order.
	// An svmlight file, which does not state its width, gets Width columns.
	Match     []string
	Width     int
	IndexBase IndexBase

	RowIDs []string // the ids of the rows that [ReadLabels] reads labels for

	Glob string // which files of a folder to read, such as "*.md" or "docs/**/*.txt"

	Memory  int64  // bytes of a matrix that StreamTable may hold; by default a third of the machine's
	TempDir string // for what does not fit; by default os.TempDir
}

// Format is a kind of file.
type Format int

// The formats.
const (
	AutoFormat Format = iota // by the first bytes and the extension
	CSV
	TSV
	NPY
	NPZ
	MatrixMarket
	SVMLight
	Lines
	JSONLines
	Folder
)

var formats = enum.New[Format]("format", "auto", "csv", "tsv", "npy", "npz", "mtx", "svmlight", "lines", "jsonl", "folder")

func (f Format) String() string { return formats.String(f) }

// MarshalText implements encoding.TextMarshaler.
func (f Format) MarshalText() ([]byte, error) { return formats.Marshal(f) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Format) UnmarshalText(text []byte) error { return formats.Unmarshal(f, text) }

var extensions = map[string]Format{
	".csv": CSV, ".tsv": TSV, ".tab": TSV, ".npy": NPY, ".npz": NPZ, ".mtx": MatrixMarket, ".mm": MatrixMarket,
	".svm": SVMLight, ".svmlight": SVMLight, ".libsvm": SVMLight, ".txt": Lines,
	".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONLines,
}

// byExtension returns the format that a name suggests, and ".gz", ".zst" or "".
func byExtension(name string) (format Format, compression string) {
	name = strings.ToLower(name)
	if ext := filepath.Ext(name); ext == ".gz" || ext == ".zst" {
		name, compression = strings.TrimSuffix(name, ext), ext
	}
	return extensions[filepath.Ext(name)], compression
}

// Decimal is the mark before the fraction of a number in CSV.
type Decimal int

// The decimal marks.
const (
	AutoDecimal Decimal = iota
	DecimalPoint
	DecimalComma
)

var decimals = enum.New[Decimal]("decimal mark", "auto", "point", "comma")

func (d Decimal) String() string { return decimals.String(d) }

// MarshalText implements encoding.TextMarshaler.
func (d Decimal) MarshalText() ([]byte, error) { return decimals.Marshal(d) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Decimal) UnmarshalText(text []byte) error { return decimals.Unmarshal(d, text) }

// Header tells whether a CSV table starts with the names of its columns.
type Header int

// The answers.
const (
	AutoHeader Header = iota
	WithHeader
	NoHeader
)

var headers = enum.New[Header]("header", "auto", "yes", "no")

func (h Header) String() string { return headers.String(h) }

// MarshalText implements encoding.TextMarshaler.
func (h Header) MarshalText() ([]byte, error) { return headers.Marshal(h) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Header) UnmarshalText(text []byte) error { return headers.Unmarshal(h, text) }

// IndexBase is the index of the first column in an svmlight file.
type IndexBase int

// The bases.
const (
	AutoBase IndexBase = iota // 0 if the file has that index and otherwise 1, as in scikit-learn
	ZeroBased
	OneBased
)

var indexBases = enum.New[IndexBase]("index base", "auto", "0", "1")

func (b IndexBase) String() string { return indexBases.String(b) }

// MarshalText implements encoding.TextMarshaler.
func (b IndexBase) MarshalText() ([]byte, error) { return indexBases.Marshal(b) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *IndexBase) UnmarshalText(text []byte) error { return indexBases.Unmarshal(b, text) }

// ParseDelimiter reads a delimiter as people type it: one character, "tab", `\t`
// or "space". The empty string gives 0, which leaves the choice to the reader.
func ParseDelimiter(text string) (byte, error) {
	switch text {
	case "":
		return 0, nil
	case "tab", `\t`:
		return '\t', nil
	case "space":
		return ' ', nil
	}
	if len(text) > 1 || !validDelimiter(text[0]) {
		return 0, fmt.Errorf("%w: the delimiter is %q, want one punctuation mark, tab or space", matrix.ErrConfig, text)
	}
	return text[0], nil
}

func validDelimiter(c byte) bool {
	isLetter, isDigit := c|0x20 >= 'a' && c|0x20 <= 'z', c >= '0' && c <= '9'
	return c < 0x80 && !isLetter && !isDigit && !strings.ContainsRune("\"\r\n.+-", rune(c))
}

func (o *Options) check() error {
	for _, err := range []error{formats.Check(o.Format), decimals.Check(o.Decimal), headers.Check(o.Header), indexBases.Check(o.IndexBase)} {
		if err != nil {
			return err
		}
	}
	if o.SkipRows < 0 || o.Width < 0 || o.Memory < 0 {
		return fmt.Errorf("%w: SkipRows is %d, Width %d and Memory %d, want none negative", matrix.ErrConfig, o.SkipRows, o.Width, o.Memory)
	}
	_, err := ParseDelimiter(strings.Trim(string([]byte{o.Delimiter}), "\x00"))
	return err
}

// unused returns the flag of an option that is set and means nothing for the format.
func (o *Options) unused(format Format, texts bool) string {
	table := format == CSV || format == TSV
	fields := table || format == JSONLines
	for _, option := range []struct {
		flag       string
		set, helps bool
	}{
		{"--label", o.Label != "", fields},
		{"--id", o.ID != "", fields},
		{"--text", o.Text != "", fields && texts},
		{"--columns", len(o.Columns) > 0, table && !texts},
		{"--drop", len(o.Drop) > 0, table && !texts},
		{"--decimal", o.Decimal != AutoDecimal, table && !texts},
		{"--delimiter", o.Delimiter != 0, table},
		{"--header", o.Header != AutoHeader, table},
		{"--skip-rows", o.SkipRows != 0, table},
		{"--index-base", o.IndexBase != AutoBase, format == SVMLight},
		{"--glob", o.Glob != "", format == Folder},
		{"--encoding", o.Encoding != "", format != NPY && format != NPZ},
	} {
		if option.set && !option.helps {
			return option.flag
		}
	}
	return ""
}
