package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

// content is what an input may hold.
type content int

const (
	numbers content = 1 << iota
	texts
	unlabelled // the command has no use for classes
	forModel   // a saved model says how to prepare the rows
)

// reading is the flags that say how to read an input.
type reading struct {
	files.Options
	labelFile string
	float32   bool

	impute      *impute.Strategy // nil without --impute
	preparation preparation
	splitsFirst bool // the command prepares the rows itself, from a part of them
}

func (r *reading) declare(f option.Set, holds content) {
	formats, answers := []string{"auto", "csv", "tsv", "parquet", "xlsx", "jsonl"}, []string{"auto", "yes", "no"}
	f.String(&r.Label, "label", "the `COLUMN` of class labels, by name or by number from 1, or none").For("Label")
	if holds&unlabelled == 0 {
		f.String(&r.labelFile, "labels", "a `FILE` of class labels, by id or one for each row").For("ReadLabels")
	}
	f.String(&r.ID, "id", "the `COLUMN` or JSON field that names each row, or none").For("ID")
	if holds&texts != 0 {
		formats = append(formats, "lines")
		f.String(&r.Text, "text", "the `COLUMN` or JSON field that holds each document, or several such as title,body").For("Text")
		f.String(&r.Glob, "glob", "read only the files of a folder that match `PATTERN`, such as '*.md'").For("Glob")
	}
	if holds&numbers != 0 {
		formats = append(formats, "npy", "npz", "mtx", "svmlight")
		f.List(&r.Columns, "columns", "use only these `COLUMNS`, such as height,weight").For("Columns")
		f.List(&r.Drop, "drop", "leave out these `COLUMNS`").For("Drop")
		f.Bool(&r.Numeric, "numeric", "use the columns of numbers, and leave out those of text").For("Numeric")
		f.Bool(&r.Transpose, "transpose", "the file's columns are the samples").For("Transpose")
		f.List(&r.Triplets, "triplets", "each line is a cell of a sparse matrix, given by the `COLUMNS` row,column[,value]").For("Triplets")
		f.Enum(&r.Totals, "totals", "whether rows that look like totals are totals, to be left out", answers...).For("Totals")
		f.Enum(&r.Decimal, "decimal", "the decimal mark in CSV; the other mark then separates thousands", "auto", "point", "comma").For("Decimal")
		f.Enum(&r.IndexBase, "index-base", "the first column's index in svmlight", "auto", "0", "1").For("IndexBase")
	}
	if holds&numbers != 0 && holds&forModel == 0 {
		r.declarePreparation(f)
	}
	if holds != texts|unlabelled {
		f.Bool(&r.DropIncomplete, "drop-incomplete", "leave out the rows that lack a value or their label").For("DropIncomplete")
		f.Func("na", "the `SPELLINGS` of a missing value, such as -999,n.d.; with '' a class may be named NA", func(text string) error {
			r.NA = append(r.NA, strings.Split(text, ",")...)
			return nil
		}).For("NA")
		f.Enum(&r.IgnoreCase, "ignore-case", "whether labels or categories such as Red and red are one", answers...).For("IgnoreCase")
	}
	f.Enum(&r.Format, "format", "the input's format", formats...).For("Format")
	f.String(&r.Sheet, "sheet", "the `NAME` or number of a workbook's sheet").For("Sheet")
	f.Enum(&r.Header, "header", "whether the table starts with column names", answers...).For("Header")
	f.Func("skip-rows", "pass over `N` lines above the table (default its titles and comments)", func(text string) error {
		lines, err := option.ParseInt(text, 0)
		r.SkipRows = cmp.Or(lines, files.SkipNone)
		return err
	}).For("SkipRows")
	f.Func("delimiter", "the character `C` between CSV fields, or tab or space (default detected)", func(text string) (err error) {
		r.Delimiter, err = files.ParseDelimiter(text)
		return err
	}).For("Delimiter")
	f.Enum(&r.Quotes, "quotes", "whether a quote can open a cell of CSV, or is plain text", answers...).For("Quotes")
	f.String(&r.Encoding, "encoding", "the `NAME` of the text's encoding, such as windows-1252 (default UTF-8)").For("Encoding")
	f.Bool(&r.float32, "float32", "work and write in float32, as a float32 input implies")
}

// check returns the faults in the flags, given the paths of all else that is read.
func (r *reading) check(s *session, paths ...string) error {
	paths = append(paths, r.labelFile)
	if i := slices.Index(paths, standardStream); i >= 0 && slices.Contains(paths[i+1:], standardStream) {
		return usagef("standard input can be read only once")
	}
	if s.cmd.Flag("impute") == nil {
		return nil
	}
	f := s.flags(inputFlags)
	return s.usage(f.OneOf("impute", "drop-incomplete"), f.Only(!r.Ratings, "cannot go with --missing", "impute", "one-hot"))
}

// declareKeep adds --keep, for a command that writes a row for each of the input's.
func (r *reading) declareKeep(f option.Set) {
	f.List(&r.Fields, "keep", "copy these `COLUMNS` into the output").For("Fields")
}

// checkKeep refuses --keep if the output has no place for text.
func (r *reading) checkKeep(output string) error {
	if len(r.Fields) > 0 && (output == "" || !files.KeepsNames(output)) {
		return usagef("--keep is for -o with a table, such as a .csv file")
	}
	return nil
}

// single reports whether to work in float32, given whether the inputs suggest it.
func (r *reading) single(s *session, implied bool) bool {
	return r.float32 || implied && !s.flags(inputFlags).Given("float32")
}

// input is an open file, folder or built-in data set.
type input struct {
	name  string
	file  *files.Input
	flags reading // as the user gave them
	how   reading // as they apply to this input
	// names is filled in by reading.
	names      files.Names
	isPrepared bool // the rows have been through how.preparation
}

// open opens path, and closes it when the command ends.
func (s *session) open(ctx context.Context, path string, how reading) (*input, error) {
	in := &input{name: path, flags: how, how: how}
	in.how.Stdin, in.how.Memory, in.how.TempDir = s.stdin, s.budget.forInput(), s.budget.tempDir
	if how.labelFile != "" && how.Label != files.None { // it is a column of that file
		in.how.Label = ""
	}
	if name, ok := strings.CutPrefix(path, "@"); ok {
		if _, err := os.Stat(path); err != nil || slices.Contains(datasets.Names(), name) {
			if err := in.how.useDataset(ctx, name); err != nil {
				return nil, err
			}
			path = standardStream
		}
	} else if path == standardStream {
		in.name = "standard input"
	}
	var err error
	if in.file, err = files.Open(ctx, path, in.how.Options); err != nil {
		return nil, in.readError(err)
	}
	s.closeLater(in.file)
	return in, nil
}

// useDataset serves a built-in set as CSV, so that the flags that pick columns work on it.
func (r *reading) useDataset(ctx context.Context, name string) error {
	set, err := datasets.Load[float64](name)
	if err != nil {
		return usagef("there is no data set @%s, only @%s", name, strings.Join(datasets.Names(), ", @"))
	}
	names := files.Names{Columns: set.Columns}
	if r.labelFile == "" && !r.Transpose && r.Triplets == nil {
		names.LabelName, names.Labels = "class", set.LabelNames()
		r.Label = cmp.Or(r.Label, names.LabelName)
	}
	table := new(bytes.Buffer)
	r.Stdin, r.Format = table, files.CSV
	return files.WriteMatrix(ctx, table, standardStream, set.X, names)
}

// readError gives a reader's error the input's name, and counts a flag that does
// not suit the input as wrong usage.
func (in *input) readError(err error) error {
	if fault, ok := errors.AsType[*files.Error](err); ok && fault.Path == "standard input" {
		fault.Path = in.name
	}
	if errors.Is(err, matrix.ErrConfig) {
		return usageError{err}
	}
	return err
}

// holdsText reports whether an input that may be either is text and not a matrix.
func (in *input) holdsText() bool {
	if o := in.how.Options; o.Text == "" && (o.Numeric || o.Transpose || len(o.Columns)+len(o.Categorical)+len(o.Triplets) > 0) {
		return false
	}
	format := in.file.Format()
	return format == files.Folder || in.how.Text != "" || format == files.JSONLines && !in.file.LooksNumeric() ||
		format == files.Lines && (in.how.Format == files.Lines || !in.file.LooksNumeric())
}

// named reports whether the input has any names. Only then do outputs get a header.
func (in *input) named() bool {
	return in.names.Columns != nil || in.names.IDs != nil || in.names.Labels != nil || in.names.Fields != nil
}

// outputNames returns the names for an output that has a row for each of the input's.
func (in *input) outputNames(columns []string) files.Names {
	names := in.names
	names.Columns = columns
	return names
}

// finishReading shows what the reader decided, and reads --labels.
func (s *session) finishReading(ctx context.Context, in *input, rows int) error {
	for _, notice := range in.file.Notices() {
		s.notice("%s", notice)
	}
	if in.how.labelFile == "" {
		return nil
	}
	how := files.Options{Stdin: s.stdin, RowIDs: in.names.IDs, NA: in.how.NA, IgnoreCase: in.how.IgnoreCase}
	if in.flags.Label != files.None {
		how.Label = in.flags.Label
	}
	file, err := files.Open(ctx, in.how.labelFile, how)
	if err != nil {
		return err
	}
	s.closeLater(file)
	in.names.LabelName = cmp.Or(how.Label, "label")
	in.names.Labels, err = files.ReadLabelsOf(ctx, file, in.file, rows)
	for _, notice := range file.Notices() {
		s.notice("%s", notice)
	}
	return err
}

// readMatrix reads an input into memory.
func readMatrix[T matrix.Float](ctx context.Context, s *session, in *input) (matrix.Matrix[T], error) {
	x, err := readSource[T](ctx, s, in, s.budget.given != 0)
	if err != nil {
		return nil, err
	}
	if _, ok := x.(matrix.Matrix[T]); ok {
		x, err = prepare(ctx, s, in, x, s.budget.given == 0)
	}
	if held, ok := x.(matrix.Matrix[T]); ok || err != nil {
		return held, err
	}
	return nil, fmt.Errorf("%s: %s holds its input in memory, and this is over a quarter of --memory; raise that, or use --float32", in.name, s.cmd.Name())
}

// streamMatrix reads an input into memory if it fits well, and else leaves it on disk.
func streamMatrix[T matrix.Float](ctx context.Context, s *session, in *input) (matrix.Source[T], error) {
	x, err := readSource[T](ctx, s, in, true)
	if err != nil {
		return nil, err
	}
	return prepare(ctx, s, in, x, false)
}

// readSource reads the rows as the file has them.
func readSource[T matrix.Float](ctx context.Context, s *session, in *input, streams bool) (x matrix.Source[T], err error) {
	if streams {
		table, err := files.StreamTable[T](ctx, in.file)
		if err != nil {
			return nil, in.readError(err)
		}
		x, in.names = table.X, table.Names
	} else {
		table, err := files.ReadTable[T](ctx, in.file)
		if err != nil {
			return nil, in.readError(err)
		}
		x, in.names = table.X, table.Names
	}
	rows, _ := x.Dims()
	return x, s.finishReading(ctx, in, rows)
}
