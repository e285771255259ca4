package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/internal/atomicfile"
	"github.com/lowrank-go/lowrank/matrix"
)

// standardStream is the path that stands for standard input or output.
const standardStream = "-"

// outputs is the files that a command writes. They appear together or not at all.
type outputs struct {
	queue []output

	mu        sync.Mutex // discard may come from the goroutine that takes signals
	batch     atomicfile.Batch
	discarded bool
}

type output struct {
	path  string
	write func(ctx context.Context, w io.Writer) error
}

// target is a flag that names an output, with the test of its extension.
type target struct {
	flag, path string
	check      func(path string) error
}

func matrixFile(flag, path string) target { return target{flag, path, files.CheckOutput} }
func anyFile(flag, path string) target    { return target{flag, path, func(string) error { return nil }} }

func modelFile(path string) target {
	return target{"--model", path, func(path string) error {
		if path == standardStream {
			return errors.New("needs a file, not standard output")
		}
		return nil
	}}
}

func figureFile(path string) target {
	return target{"--plot", path, func(path string) error {
		if _, err := chart.FormatOf(path); err != nil {
			return fmt.Errorf("%s: the extension names no figure format; use .png, .svg or .pdf", path)
		}
		return nil
	}}
}

// checkTargets refuses, before any work, outputs that could not be written or
// would replace an input or each other.
func (s *session) checkTargets(inputs []string, targets ...target) error {
	targets = slices.DeleteFunc(targets, func(t target) bool { return t.path == "" })
	for i, t := range targets {
		if err := t.check(t.path); err != nil {
			return usagef("%s %w", t.flag, err)
		}
		if t.path == standardStream && s.json {
			return usagef("%s - and --json both write to standard output", t.flag)
		}
		if slices.ContainsFunc(inputs, func(in string) bool { return s.overwrites(t.path, in) }) {
			return usagef("%s %s would replace the input", t.flag, t.path)
		}
		for _, other := range targets[:i] {
			if absolute(t.path) == absolute(other.path) && t.path != os.DevNull {
				return usagef("%s and %s both name %s", other.flag, t.flag, t.path)
			}
		}
	}
	// The trial files go at once, so that a run that is killed later leaves none.
	var trial atomicfile.Batch
	defer trial.Discard()
	for _, t := range targets {
		// Opening and closing a named pipe would end it for its reader.
		if info, err := os.Stat(t.path); t.path == standardStream || err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			continue
		}
		if _, err := trial.Create(t.path); err != nil {
			return fmt.Errorf("%s: cannot %w", t.flag, err)
		}
	}
	return nil
}

func absolute(path string) string {
	full, _ := filepath.Abs(path)
	return cmp.Or(full, path)
}

// overwrites reports whether out is the regular file that in reads.
func (s *session) overwrites(out, in string) bool {
	target, err := os.Stat(out)
	if out == standardStream || err != nil || !target.Mode().IsRegular() {
		return false
	}
	source, err := os.Stat(in)
	if file, ok := s.stdin.(*os.File); ok && in == standardStream {
		source, err = file.Stat()
	}
	return err == nil && os.SameFile(target, source)
}

// add queues a file, unless path is empty.
func (o *outputs) add(path string, write func(ctx context.Context, w io.Writer) error) {
	if path != "" {
		o.queue = append(o.queue, output{path, write})
	}
}

// addMatrix queues rows, which may be computed only as they are written.
func addMatrix[T matrix.Float](s *session, path string, rows matrix.Source[T], names files.Names) {
	s.outputs.add(path, func(ctx context.Context, w io.Writer) error {
		return files.WriteMatrix(ctx, w, path, rows, names)
	})
}

// stage writes the queued files beside their targets.
func (o *outputs) stage(ctx context.Context, stdout io.Writer, progress *terminal.Progress) error {
	for i, out := range o.queue {
		w := stdout
		if out.path != standardStream {
			if err := o.locked(func() (err error) { w, err = o.batch.Create(out.path); return err }); err != nil {
				return err
			}
		} else if terminal.Is(stdout) {
			progress.Stop()
			w = terminal.Lines(stdout)
		}
		if err := cmp.Or(out.write(ctx, w), ctx.Err()); err != nil {
			return err
		}
		o.queue[i].write = nil // lets go of what it wrote
	}
	return nil
}

// commit waits for the disk and puts the files in place.
func (o *outputs) commit() error { return o.locked(o.batch.Commit) }

func (o *outputs) locked(do func() error) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.discarded {
		return context.Canceled
	}
	return do()
}

// discard removes what has not been committed, and bars further files.
func (o *outputs) discard() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.discarded = true
	o.batch.Discard()
}

func (o *outputs) paths() (paths []string) {
	for _, out := range o.queue {
		paths = append(paths, out.path)
	}
	return paths
}

func (o *outputs) takesStdout() bool { return slices.Contains(o.paths(), standardStream) }

// writeLines writes one item a line, with any line break inside it as an escape.
func writeLines(w io.Writer, items []string) error {
	var b strings.Builder
	breaks := strings.NewReplacer("\n", `\n`, "\r", `\r`)
	for _, item := range items {
		b.WriteString(breaks.Replace(item))
		b.WriteByte('\n')
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// rowsOf returns a view of values as rows of a width that divides their number.
func rowsOf[T matrix.Float](values []T, width int) *matrix.Dense[T] {
	x, _ := matrix.FromSlice(len(values)/width, width, values)
	return x
}
