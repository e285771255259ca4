package distributed

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // the default runner

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// Shards says which files to work on, and where.
type Shards struct {
	// Pattern matches the input files, such as "gs://bucket/corpus/*.txt.gz". Each
	// is read by one worker, and may be in any format that package files reads.
	Pattern string
	// Read says how to read each file. Its Memory defaults to 256 MiB, and Stdin must be nil.
	Read files.Options
	// Runner names a Beam runner that the program has imported, which takes its
	// settings from Beam's flags. Empty means Prism, inside this process.
	Runner string
	// WorkDir is a folder that this process and all workers can read and write.
	// It holds the rows in binary until the call returns. For Prism, empty means [os.TempDir].
	WorkDir string
	// OnRead, if not nil, is called in this process for each file, with the names of
	// its columns and what reading it has decided, as in [files.Input.Notices].
	OnRead func(path string, columns, notices []string)

	limits limits
}

// session is the driver's state during one call.
type session struct {
	Shards
	shards []shard
	folder string
	passes int
}

// within calls do with a session on the shards, and then removes its files.
func within[R any](ctx context.Context, in Shards, do func(*session) (R, error)) (result R, err error) {
	in.Runner, in.limits = cmp.Or(in.Runner, "prism"), cmp.Or(in.limits, defaultLimits)
	switch {
	case !beam.Initialized():
		err = fmt.Errorf("%w: the program has not called beam.Init", matrix.ErrConfig)
	case *jobopts.Async:
		err = fmt.Errorf("%w: Beam's async flag is set, but each pass needs the result of the last", matrix.ErrConfig)
	case in.WorkDir == "" && in.Runner != "prism":
		err = fmt.Errorf("%w: the %s runner needs a WorkDir that its workers can reach", matrix.ErrConfig, in.Runner)
	case in.Read.Stdin != nil:
		err = fmt.Errorf("%w: Read.Stdin does not apply to shards", matrix.ErrConfig)
	}
	if err != nil {
		return result, named(err)
	}
	paths, err := list(ctx, in.Pattern)
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%w: no file matches %q", matrix.ErrEmpty, in.Pattern)
	}
	if err != nil {
		return result, named(err)
	}
	s := &session{Shards: in, folder: strings.TrimSuffix(cmp.Or(in.WorkDir, os.TempDir()), "/") + "/lowrank-" + rand.Text()}
	for i, path := range paths {
		s.shards = append(s.shards, shard{Index: i, Path: path})
	}
	defer remove(ctx, s.folder)
	defer s.removeFiles(ctx, "")
	result, err = do(s)
	return result, named(err)
}

// file returns the path of a file that lasts as long as the session.
func (s *session) file(name string) string { return s.folder + "/" + name }

func (s *session) removeFiles(ctx context.Context, prefix string) {
	if names, err := list(context.WithoutCancel(ctx), s.file(prefix)+"*"); err == nil {
		remove(ctx, names...)
	}
}

// pass runs a step as one Beam job, and passes each of the result's parts to take.
func (s *session) pass(ctx context.Context, stage string, st step, parts int, take func(part int, data []byte) error) error {
	work.Report(ctx, stage, s.passes, 0)
	s.passes++
	prefix := fmt.Sprintf("pass-%d-result", s.passes)
	defer s.removeFiles(ctx, prefix)
	p := &task{Step: st, Shards: len(s.shards), Output: s.file(prefix), Limits: s.limits}
	pipeline, err := p.build(s.shards)
	if err != nil {
		return err
	}
	// Workers inside this process inherit the context, and should not report as if they were the driver.
	if _, err := beam.Run(work.WithProgress(ctx, nil), s.Runner, pipeline); err != nil {
		return cmp.Or(ctx.Err(), unmark(err))
	}
	for part := range parts + 1 {
		data, err := readBytes(ctx, p.partFile(part))
		switch {
		case err != nil:
		case part == 0:
			s.shards, err = decode[[]shard](data)
		default:
			err = take(part-1, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// dims returns the shape of the rows that a pass has read.
func (s *session) dims() (rows, cols int) {
	for _, one := range s.shards {
		rows, cols = rows+one.Rows, max(cols, one.Cols)
	}
	return rows, cols
}

// shared is a matrix that the driver has written for the workers, so that no Beam
// element or side input has to hold it. The zero value is no matrix.
type shared struct {
	Path string
	Sum  digest
}

func (s *session) share(ctx context.Context, name string, m *matrix.Dense[float64]) (file shared, err error) {
	file.Path = s.file(fmt.Sprintf("%s-%d", name, s.passes))
	file.Sum, err = writeFile(ctx, file.Path, func(w io.Writer) error { return writeBlock(w, m) })
	return file, err
}

func (f shared) load(ctx context.Context) (m *matrix.Dense[float64], err error) {
	if f.Path == "" {
		return nil, nil
	}
	err = readBlocks(ctx, f.Path, f.Sum, func(block matrix.Matrix[float64]) error {
		m, _ = block.(*matrix.Dense[float64])
		return nil
	})
	return m, err
}

// readBlocks visits the blocks of a file, and fails at the end unless the file has the given digest.
func readBlocks(ctx context.Context, name string, want digest, visit func(matrix.Matrix[float64]) error) error {
	got, err := readFile(ctx, name, func(r *bufio.Reader) error {
		for reader := new(blockReader); ; {
			block, err := reader.next(r, want.Size)
			if err == io.EOF { //nolint:errorlint // a wrapped one is a block that was cut short
				return nil
			}
			if err == nil {
				err = cmp.Or(ctx.Err(), visit(block))
			}
			if err != nil {
				return err
			}
		}
	})
	if err == nil && got != want {
		return fmt.Errorf("%s: %w", name, errChanged)
	}
	return err
}

var errChanged = fmt.Errorf("%w: the file changed between two passes", matrix.ErrData)
