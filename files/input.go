package files

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding"

	"github.com/lowrank-go/lowrank/files/internal/parquetfile"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/npy"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// headBytes is how much of an input decides its format and line ends.
const headBytes = 64 << 10

// Input is an open file, folder or stream. It can be read once.
type Input struct {
	name     string
	opts     Options
	detected Format
	format   Format // as it is read
	guessed  bool   // nothing in the name or the first bytes told the format
	encoding encoding.Encoding

	file     *os.File       // nil unless a regular file
	info     fs.FileInfo    // of file, when it was opened
	size     int64          // of the content; 0 unless a regular file without compression
	consumed int64          // bytes taken from the file, for progress
	pipe     *io.PipeReader // nil for a regular file
	content  *bufio.Reader
	arrays   *arrays     // of NPY and NPZ
	table    tableFormat // of Parquet and XLSX

	// What reading has found.
	layout          *layout // of a table
	tripletNames    *Names
	idColumn        string
	numbered        bool // the documents' ids are only their lines
	indexBase       IndexBase
	omitted         []int // the rows that were left out, in order
	omittedIDs      []string
	omittedFeatures []int // the same, before a transposition

	used  bool
	feeds []*feed

	mu      sync.Mutex // guards the rest
	notices []string
	closers []io.Closer
}

// Open opens the file or folder at path, or standard input for "-". The caller
// must close it. Cancelling ctx also ends a read that is waiting on a pipe.
func Open(ctx context.Context, path string, opts Options) (*Input, error) {
	in := &Input{name: path, opts: opts}
	if path == "-" {
		in.name = "standard input"
	}
	if err := in.open(ctx, path); err != nil {
		_ = in.Close() // the first error is the one to tell
		return nil, in.named(ctx, err)
	}
	in.detected = in.format
	return in, nil
}

// Format returns the input's format. Text of no known kind is [Lines], and is
// read as CSV when a table is asked for.
func (in *Input) Format() Format { return in.detected }

// Float32 reports whether the input stores its values as float32.
func (in *Input) Float32() bool {
	if t, ok := in.table.(*parquetTable); ok {
		return t.float32()
	}
	return in.arrays != nil && in.arrays.values.Kind == 'f' && in.arrays.values.Size == 4
}

// IDColumn returns the column or JSON field that names the rows or documents, as
// Options.ID would give it, or "" if there is none. It is valid once any have been read.
func (in *Input) IDColumn() string { return in.idColumn }

// IndexBase returns the first index of an svmlight file that has been read, and otherwise [AutoBase].
func (in *Input) IndexBase() IndexBase { return in.indexBase }

// Notices returns what reading has left out, such as a title or the columns without
// numbers. A program should show them.
func (in *Input) Notices() []string {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.notices)
}

func (in *Input) notice(format string, args ...any) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.notices = append(in.notices, printable(in.name)+": "+fmt.Sprintf(format, args...))
}

// Close releases the input and its temporary files, and so ends a [Stream].
func (in *Input) Close() error {
	for _, f := range in.feeds {
		f.stop()
	}
	var err error
	for _, closer := range slices.Backward(in.closers) {
		err = errors.Join(err, closer.Close())
	}
	in.closers, in.feeds, in.used = nil, nil, true
	return err
}

// keep has Close close c.
func (in *Input) keep(c io.Closer) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.closers = append(in.closers, c)
}

// named is the last step of every error on its way out.
func (in *Input) named(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return named(in.name, err)
}

// budget returns the bytes that a streamed read may hold.
func (in *Input) budget() int64 { return cmp.Or(in.opts.Memory, memory.Limit()/3) }

func (in *Input) open(ctx context.Context, path string) (err error) {
	if err := in.opts.check(); err != nil {
		return err
	}
	if in.encoding, err = lookUpEncoding(in.opts.Encoding); err != nil {
		return err
	}
	raw := in.opts.Stdin
	if raw == nil {
		raw = os.Stdin
	}
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		in.keep(file)
		raw = file
		if in.info, err = file.Stat(); err != nil {
			return err
		}
		if in.info.IsDir() {
			in.format = Folder
			return nil
		}
		if in.info.Mode().IsRegular() {
			in.file, in.size = file, in.info.Size()
		}
	}
	if in.opts.Format == Folder {
		return badData("it is not a folder")
	}
	if in.file == nil {
		raw = in.interruptible(ctx, raw)
	}
	if err := in.decompress(counted{raw, &in.consumed}); err != nil {
		return err
	}
	return in.detect(ctx, path, false)
}

// interruptible reads r on a goroutine, since a read from a pipe cannot be cancelled.
func (in *Input) interruptible(ctx context.Context, r io.Reader) io.Reader {
	out, feed := io.Pipe()
	stop := context.AfterFunc(ctx, func() { feed.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.CopyBuffer(feed, struct{ io.Reader }{r}, make([]byte, headBytes))
		feed.CloseWithError(err)
	}()
	in.keep(out)
	in.pipe = out
	return out
}

type counted struct {
	io.Reader
	total *int64
}

func (c counted) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	*c.total += int64(n)
	return n, err
}

func (in *Input) progress(ctx context.Context) {
	total := 0
	if in.file != nil {
		total = int(in.info.Size())
	}
	work.Report(ctx, "reading", int(in.consumed), total)
}

// head returns the first bytes of r without consuming them.
func head(r *bufio.Reader) ([]byte, error) {
	start, err := r.Peek(r.Size())
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return start, err
}

var svmlightStart = regexp.MustCompile(`^(#.*\n|\r?\n|[-+.,\deE]+ *\r?\n)*[-+.,\deE]*(:[-+.\deE]+)?([ \t]+qid:\d+)?([ \t]+\d+:[-+.\deE]+)+[ \t]*(#|\r?\n|\S*$)`)

// detect finds the format of the content, which has the given name, and opens what
// has to be read before the rest. An archive's one file is unpacked, once.
func (in *Input) detect(ctx context.Context, name string, unpacked bool) error {
	start, err := head(in.content)
	if err != nil {
		return err
	}
	if other, ok := recognise(start, name); ok && (in.opts.Format == AutoFormat && in.opts.Encoding == "" || isBinary(start)) {
		return other.refusal(name)
	}
	if in.format = in.opts.Format; in.format == AutoFormat {
		in.format, in.guessed = in.opts.guessFormat(start, name)
	}
	if bytes.HasPrefix(start, []byte(zipMagic)) || in.format == NPZ || in.format == XLSX {
		return in.detectZip(ctx, name, unpacked)
	}
	switch in.format {
	case NPY:
		in.arrays, err = in.openNPY(ctx)
	case Parquet:
		in.table, err = in.openParquet(ctx)
	default:
	}
	return err
}

// guessFormat returns the format that the first bytes or the name show. guessed means that neither does for sure.
func (o *Options) guessFormat(start []byte, name string) (format Format, guessed bool) {
	suggested, _ := byExtension(strings.TrimSuffix(strings.ToLower(name), ".bz2"))
	text := bytes.TrimPrefix(start, []byte("\uFEFF"))
	first, _, _ := bytes.Cut(text, newline)
	switch {
	case bytes.HasPrefix(start, []byte(npy.Magic)):
		return NPY, false
	case bytes.HasPrefix(start, []byte(parquetfile.Magic)) && (isBinary(start) || bytes.IndexByte(start, 0x15) == 4): // a gene may be named PAR1 too
		return Parquet, false
	case isMarket(start):
		return MatrixMarket, false
	case suggested != AutoFormat && suggested != Lines:
		return suggested, false
	case bytes.HasPrefix(first, []byte("{")) && (o.namesFields() || suggested != Lines && jsontext.Value(first).IsValid(lenientJSON...)),
		(o.namesFields() || suggested != Lines) && jsonStart.Match(text):
		return JSONLines, false
	case svmlightStart.Match(start[:min(len(start), 4096)]):
		return SVMLight, true
	}
	return Lines, true
}

func (in *Input) detectZip(ctx context.Context, name string, unpacked bool) error {
	z, err := in.openZip(ctx)
	if err != nil {
		return err
	}
	switch format, err := z.format(name); {
	case err != nil:
		return err
	case format == XLSX:
		in.format, in.guessed, in.table = XLSX, false, &xlsxTable{in: in, zip: z}
		return nil
	case format == NPZ:
		in.format, in.guessed = NPZ, false
		in.arrays, err = in.openNPZ(ctx, z)
		return err
	case unpacked:
		return badData("it is a zip inside a zip; unzip it first")
	}
	if name, err = in.unpack(z); err != nil {
		return err
	}
	return in.detect(ctx, name, true)
}

var errUsed = because(matrix.ErrConfig, "it has been read or closed already")

// begin claims the input for its one read in the given format.
func (in *Input) begin(format Format, texts bool) error {
	if in.used {
		return errUsed
	}
	in.used, in.format = true, format
	switch option := optionName(in.opts.unused(format, texts)); {
	case option == "Label" && format != SVMLight:
		return because(matrix.ErrConfig, "%s input has no named columns for {Label}; give the labels in a file of their own with {ReadLabels}", format)
	case option != "" && texts:
		return because(matrix.ErrConfig, "%s does not apply to texts in %s format", option, format)
	case option != "":
		return because(matrix.ErrConfig, "%s does not apply to a matrix in %s format", option, format)
	}
	return nil
}
