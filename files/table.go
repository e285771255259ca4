package files

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
)

// Names is the text that goes with a matrix. Any field may be empty.
type Names struct {
	Columns   []string // one for each column
	IDName    string
	IDs       []string // one for each row
	LabelName string
	Labels    []string // the class of each row
	Fields    []Field  // the columns of Options.Fields
	// Categories holds, for each column of Options.Categorical by its index in the
	// matrix, the values that the codes 0, 1, 2, … stand for. A missing value is NaN.
	Categories map[int][]string
}

// Field is a column of text that is carried along with a matrix.
type Field struct {
	Name   string
	Values []string // one for each row
}

// Table is a matrix in memory, with its names.
type Table[T matrix.Float] struct {
	X matrix.Matrix[T] // a *matrix.Dense or a *sparse.CSR, as the format has it
	Names
}

// Stream is a matrix of any size, with its names, which are in memory.
type Stream[T matrix.Float] struct {
	X matrix.Source[T] // a matrix.Matrix if it fits in Options.Memory
	Names
}

var errNoRows = because(matrix.ErrEmpty, "it has no rows of data")

// Load reads the matrix at path into memory. To see what the reader decided, or
// to learn the file's precision first, use [Open] and [ReadTable].
func Load[T matrix.Float](ctx context.Context, path string, opts Options) (*Table[T], error) {
	in, err := Open(ctx, path, opts)
	if err != nil {
		return nil, err
	}
	defer func() { _ = in.Close() }() // it was only read
	return ReadTable[T](ctx, in)
}

// ReadTable reads a matrix into memory, in precision T.
func ReadTable[T matrix.Float](ctx context.Context, in *Input) (*Table[T], error) {
	stream, err := readMatrix[T](ctx, in, room{bytes: memory.Limit() / 4 * 3})
	if err != nil {
		return nil, in.named(ctx, err)
	}
	x, _ := stream.X.(matrix.Matrix[T]) // it is one, since nothing went to disk
	return &Table[T]{x, stream.Names}, nil
}

// StreamTable reads a matrix in about Options.Memory bytes, whatever its size.
// If it is larger, .npy and CSR .npz files are read in place on each pass, and
// other inputs are parsed once into a temporary file. Either lasts until in is closed.
func StreamTable[T matrix.Float](ctx context.Context, in *Input) (*Stream[T], error) {
	stream, err := readMatrix[T](ctx, in, room{bytes: in.budget(), streams: true})
	return stream, in.named(ctx, err)
}

func readMatrix[T matrix.Float](ctx context.Context, in *Input, room room) (*Stream[T], error) {
	format := in.format
	switch format {
	case Lines:
		format = CSV
	case Folder:
		return nil, badData("%s input holds texts, not a matrix; tfidf and lsa read it", format)
	default:
	}
	if err := in.begin(format, false); err != nil {
		return nil, err
	}
	var (
		stream  Stream[T]
		leftOut []int
		err     error
	)
	switch format {
	case NPY, NPZ:
		stream.X, err = readArrays[T](ctx, in, room)
	case MatrixMarket:
		stream.X, err = readMarket[T](ctx, in, room)
	case SVMLight:
		stream.X, err = readSVMLight[T](ctx, in, room, &stream.Names)
	default:
		stream.X, leftOut, err = readRows[T](ctx, in, room, &stream.Names)
	}
	if err == nil {
		err = omit(in, &stream, leftOut)
	}
	if err == nil && in.tripletNames == nil {
		err = chooseSamples(ctx, in, room, &stream)
	}
	if err == nil {
		err = unifyLabels(stream.Labels, in.opts.IgnoreCase)
	}
	if err != nil {
		return nil, err
	}
	return &stream, nil
}

// chooseSamples applies the options that work on a whole matrix, whatever its format.
func chooseSamples[T matrix.Float](ctx context.Context, in *Input, room room, s *Stream[T]) error {
	if in.opts.Transpose {
		if err := transpose(ctx, in, room, s); err != nil {
			return err
		}
	}
	if !in.opts.DropIncomplete || in.format.isTable() && !in.opts.Transpose { // a table's gaps are found as it is read
		return nil
	}
	rows, err := incompleteRows(ctx, s.X)
	if err != nil {
		return err
	}
	in.noticeIncomplete(len(rows))
	return omit(in, s, rows)
}
