package files

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/matrix"
)

// None is the Options.ID or Options.Label which says that no column has that role.
const None = "none"

// SkipNone is the Options.SkipRows of a table that starts on the first line.
const SkipNone = -1

// Options says how to read an input. The zero value works out the rest from the file.
// Where that has two readings with different results, reading fails with an error that
// names the option for each.
//
// A column is given by its name, in any letter case, or by its number from 1.
type Options struct {
	Format   Format
	Encoding string    // of text, by its WHATWG name; by default UTF-8, or what a byte-order mark says
	Stdin    io.Reader // what the path "-" stands for; by default os.Stdin

	Sheet      string // of a workbook, by name or by number from 1; by default the only one with cells
	Delimiter  byte   // of CSV; ' ' stands for any run of spaces and tabs
	Quotes     Answer // whether a quote can open a cell of CSV
	Decimal    Decimal
	Header     Header
	SkipRows   int    // lines above a table, or [SkipNone]; by default its titles and comments
	Totals     Answer // whether rows that look like totals are totals, and so are left out
	IgnoreCase Answer // whether labels or categories such as Red and red are one

	Missing        bool     // read a missing value as NaN, where it would be an error
	DropIncomplete bool     // leave out the rows that lack a feature or their label
	NA             []string // spellings of a missing value; in labels and categories they replace the usual ones
	Ratings        bool     // the cells are ratings: none is given twice, and a table without gaps may be Triplets

	Label  string   // the column or JSON field of class labels, or [None]
	ID     string   // the one that names each row or document, or [None]
	Text   string   // the one that holds each document, or several with commas between, which are joined
	Fields []string // those to carry along as text
	// OptionalFields says that one of Fields that the file lacks has no values, and is no error.
	OptionalFields bool
	Columns        []string // the features, in order; by default every other column
	Drop           []string // columns that are not features
	Numeric        bool     // columns of text are not features
	// Categorical lists features whose values are names. The matrix holds their codes,
	// for package onehot, and [Names] what they stand for.
	Categorical []string

	Transpose bool // the file's columns are the samples
	// Triplets says that each line is one cell of a sparse matrix. It names the columns with the
	// cell's row, its column and, unless every line counts as 1, its value.
	Triplets []string

	// The rest of this group describes the input of a fitted model. If the file has a header,
	// the features are the columns named in Match, in that order. An svmlight file, which
	// does not state its width, gets Width columns.
	Match           []string
	MatchCategories map[int][]string // the values that have codes already, by feature
	MatchID         string           // ID, if the file has such a column
	MatchTriplets   []string         // Triplets, if the file has such columns
	MatchNothing    bool             // Triplets need not name any column of Match
	MatchIndexBase  IndexBase        // IndexBase, unless the file states its own
	Width           int
	IndexBase       IndexBase

	RowIDs []string // the ids of the rows that [ReadLabels] reads labels for

	Glob string // which files of a folder to read, such as "*.md" or "docs/**/*.txt"

	Memory  int64  // bytes of a matrix that StreamTable may hold; by default a third of the machine's
	TempDir string // for what does not fit; by default os.TempDir
}

// Answer settles a question that the file may leave open.
type Answer int

// The answers.
const (
	AutoAnswer Answer = iota // what the file shows, or else an error
	Yes
	No
)

var answers = enum.New[Answer]("answer", "auto", "yes", "no")

func (a Answer) String() string { return answers.String(a) }

// MarshalText implements encoding.TextMarshaler.
func (a Answer) MarshalText() ([]byte, error) { return answers.Marshal(a) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *Answer) UnmarshalText(text []byte) error { return answers.Unmarshal(a, text) }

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

// The answers for a header.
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
	if err := cmp.Or(formats.Check(o.Format), decimals.Check(o.Decimal), headers.Check(o.Header), indexBases.Check(o.IndexBase), indexBases.Check(o.MatchIndexBase),
		answers.Check(o.Quotes), answers.Check(o.Totals), answers.Check(o.IgnoreCase)); err != nil {
		return err
	}
	if o.SkipRows < SkipNone || o.Width < 0 || o.Memory < 0 {
		return because(matrix.ErrConfig, "{SkipRows} is %d, {Width} %d and {Memory} %d, want none negative", o.SkipRows, o.Width, o.Memory)
	}
	if len(o.Triplets) == 0 {
		o.Triplets = nil
	} else if len(o.Triplets) < 2 || len(o.Triplets) > 3 {
		return because(matrix.ErrConfig, "{Triplets} has %s, want a row, a column and perhaps a value", countOf(len(o.Triplets), "name"))
	}
	for _, option := range o.uses(AutoFormat, false) {
		if option.set && o.Triplets != nil && slices.Contains([]string{"Label", "ID", "Fields", "Columns", "Drop", "Numeric", "Categorical"}, option.name) {
			return because(matrix.ErrConfig, "%s cannot go with {Triplets}, which names every column that is read", optionName(option.name))
		}
		if option.set && o.Transpose && slices.Contains([]string{"Label", "Fields", "Categorical"}, option.name) {
			return because(matrix.ErrConfig, "%s cannot go with {Transpose}, since a column of the file is then a sample", optionName(option.name))
		}
	}
	_, err := ParseDelimiter(strings.Trim(string([]byte{o.Delimiter}), "\x00"))
	return err
}

// use says whether an option is set, and whether it means anything for an input.
type use struct {
	name         string
	set, applies bool
}

func (o *Options) uses(format Format, texts bool) []use {
	delimited, table := format == CSV || format == TSV, format.isTable()
	features := table && !texts
	titled := delimited || format == XLSX || format == JSONLines && !texts // its rows may be titles and a header
	return []use{
		{"Label", o.Label != "" && o.Label != None, table || format == SVMLight && o.Label == "1"},
		{"ID", o.ID != "" && o.ID != None, table},
		{"Text", o.Text != "", table && texts},
		{"Fields", len(o.Fields) > 0, table || o.OptionalFields},
		{"Columns", len(o.Columns) > 0, features},
		{"Drop", len(o.Drop) > 0, features},
		{"Numeric", o.Numeric, !texts},
		{"Categorical", len(o.Categorical) > 0, features},
		{"Triplets", len(o.Triplets) > 0, features},
		{"Transpose", o.Transpose, !texts},
		{"DropIncomplete", o.DropIncomplete, table || !texts},
		{"Totals", o.Totals != AutoAnswer, features},
		{"Decimal", o.Decimal != AutoDecimal, features},
		{"Delimiter", o.Delimiter != 0, delimited},
		{"Quotes", o.Quotes != AutoAnswer, delimited},
		{"Header", o.Header != AutoHeader, titled},
		{"SkipRows", o.SkipRows > 0, titled},
		{"Sheet", o.Sheet != "", format == XLSX},
		{"IndexBase", o.IndexBase != AutoBase, format == SVMLight},
		{"Glob", o.Glob != "", format == Folder},
		{"Encoding", o.Encoding != "", format != NPY && format != NPZ && format != Parquet && format != XLSX},
	}
}

// unused returns the name of an option that is set and means nothing for the format.
func (o *Options) unused(format Format, texts bool) string {
	for _, option := range o.uses(format, texts) {
		if option.set && !option.applies {
			return option.name
		}
	}
	return ""
}

// givenColumns returns the columns that the user has asked for.
func (o *Options) givenColumns() []string {
	all := slices.Concat([]string{o.Label, o.ID}, strings.Split(o.Text, ","), o.Fields, o.Columns, o.Drop, o.Categorical, o.Triplets)
	return slices.DeleteFunc(all, func(name string) bool { return name == "" || name == None })
}

// namedColumns is givenColumns without those that are numbers of a table's columns.
func (o *Options) namedColumns(width int) []string {
	return slices.DeleteFunc(o.givenColumns(), func(name string) bool {
		number, isNumber := parseIndex([]byte(name))
		return isNumber && number >= 1 && number <= width
	})
}

// namesFields reports whether the options take documents to have columns or fields.
func (o *Options) namesFields() bool {
	return o.Text != "" || o.ID != "" && o.ID != None || len(o.Fields) > 0 && !o.OptionalFields
}
