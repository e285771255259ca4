package distributed

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/options/jobopts"
	_ "github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism" // the default runner

	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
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
	// It holds the rows in binary and the result of each pass. A fit that is interrupted, or whose
	// job fails, leaves them there, and the same call then goes on from its last finished pass.
	// For Prism, empty means [os.TempDir], where nothing is left.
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
	passes int  // finished ones
	job    *job // nil while none is running
}

// within calls do with a session on the shards, and then removes its files. If fit is not nil,
// it holds all the settings, and a session that is cut short keeps its files for the next.
func within[R any](ctx context.Context, in Shards, fit any, do func(*session) (R, error)) (result R, err error) {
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
	s := &session{Shards: in}
	if in.WorkDir == "" {
		fit = nil
	}
	if err := s.open(ctx, fit); err != nil {
		return result, named(err)
	}
	result, err = do(s)
	s.stopJob(ctx)
	if fit != nil && err != nil && (ctx.Err() != nil || errors.Is(err, errJob)) {
		return result, named(fmt.Errorf("%w; run the same fit again to go on from pass %d, or delete %s", err, s.passes+1, s.folder))
	}
	removeFolder(ctx, s.folder)
	return result, named(err)
}

// open finds the shards and the folder, and stops the jobs that an earlier driver left there.
func (s *session) open(ctx context.Context, fit any) error {
	names, err := list(ctx, s.Pattern)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("%w: no file matches %q", matrix.ErrEmpty, s.Pattern)
	}
	for i, name := range names {
		s.shards = append(s.shards, shard{Index: i, Name: name, Path: absolute(name)})
	}
	id := rand.Text()
	if fit != nil {
		stamps, err := stamps(ctx, s.shards)
		if err != nil {
			return err
		}
		build, _ := debug.ReadBuildInfo()
		id = fingerprint([]any{fit, s.Read, s.limits, stamps, fmt.Sprint(build)})
	}
	s.folder = strings.TrimSuffix(absolute(cmp.Or(s.WorkDir, os.TempDir())), "/") + "/lowrank-" + id
	removeFolder(ctx, s.file("jobs"))
	return nil
}

// fingerprint names a value without pointers by its content.
func fingerprint(v any) string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%#v", v)))
}

// file returns the path of a file that lasts as long as the session.
func (s *session) file(name string) string { return s.folder + "/" + name }

func (s *session) newMailbox() mailbox { return mailbox(s.file("jobs/" + rand.Text())) }

// dims returns the shape of the rows that a pass has read.
func (s *session) dims() (rows, cols int) {
	for _, one := range s.shards {
		rows, cols = rows+one.Rows, max(cols, one.Cols)
	}
	return rows, cols
}
