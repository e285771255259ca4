package files

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/lowrank-go/lowrank/internal/enum"
)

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
	JSONLines // also one array of records
	Folder
	Parquet
	XLSX
)

var formats = enum.New[Format]("format", "auto", "csv", "tsv", "npy", "npz", "mtx", "svmlight", "lines", "jsonl", "folder", "parquet", "xlsx")

func (f Format) String() string { return formats.String(f) }

// MarshalText implements encoding.TextMarshaler.
func (f Format) MarshalText() ([]byte, error) { return formats.Marshal(f) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (f *Format) UnmarshalText(text []byte) error { return formats.Unmarshal(f, text) }

var extensions = map[string]Format{
	".csv": CSV, ".tsv": TSV, ".tab": TSV, ".npy": NPY, ".npz": NPZ, ".mtx": MatrixMarket, ".mm": MatrixMarket,
	".svm": SVMLight, ".svmlight": SVMLight, ".libsvm": SVMLight, ".txt": Lines,
	".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSONLines,
	".parquet": Parquet, ".parq": Parquet, ".pq": Parquet, ".xlsx": XLSX, ".xlsm": XLSX,
}

// byExtension returns the format that a name suggests, and ".gz", ".zst" or "".
func byExtension(name string) (format Format, compression string) {
	name = strings.ToLower(name)
	if ext := filepath.Ext(name); ext == ".gz" || ext == ".zst" {
		name, compression = strings.TrimSuffix(name, ext), ext
	}
	return extensions[filepath.Ext(name)], compression
}

// isTable reports whether the format has columns that options can choose.
func (f Format) isTable() bool {
	return f == CSV || f == TSV || f == JSONLines || f == Parquet || f == XLSX
}

// tableFormat is all that a kind of table has to provide. Finding the header,
// choosing columns, ids, labels, gaps and categories are the same for every kind.
type tableFormat interface {
	// top returns the first rows. It is called once, before rows.
	top(ctx context.Context) (*sample, error)
	// rows passes the rows from l.firstLine on to commit, in order, as readBlocks does.
	rows(ctx context.Context, l *layout, commit func(*block) error) error
}

// openTable returns the reader of an input whose format is a table. texts says that
// its cells may be prose.
func (in *Input) openTable(texts bool) tableFormat {
	switch {
	case in.table != nil:
		return in.table
	case in.format == JSONLines:
		return &jsonTable{in: in}
	}
	return &csvTable{in: in, texts: texts}
}
