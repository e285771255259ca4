package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/terminal"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/work"
)

// Exit statuses.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitSignal = 128
)

const interrupted = "lowrank: interrupted"

// session is one run of one command, with the flags that all commands share.
type session struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	json, quiet bool
	threads     int
	budget      budget

	args     []string
	cmd      *cobra.Command // nil until the command line has been parsed
	progress *terminal.Progress
	outputs  outputs
	cleanups []func() error
	seconds  struct {
		Read  float64 `json:"read"`
		Fit   float64 `json:"fit"`
		Write float64 `json:"write"`
	}
	lapStart time.Time
}

// run executes a command line and returns its exit status.
func (s *session) run(ctx context.Context, args []string) int {
	root := s.root()
	s.args = args
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	_, isUsage := errors.AsType[usageError](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, syscall.EPIPE): // the reader has seen enough, as head does
		return exitSignal + int(syscall.SIGPIPE)
	case ctx.Err() != nil:
		fmt.Fprintln(s.stderr, interrupted)
		return exitFailed
	case isUsage || s.cmd == nil:
		fmt.Fprintf(s.stderr, "lowrank: %s\nRun \"%s --help\" for usage.\n", s.oneLine(err), cmd.CommandPath())
		return exitUsage
	}
	message := s.oneLine(err)
	if command := s.remedy(err); command != "" {
		message += ". This would work:\n  " + command
	}
	fmt.Fprintf(s.stderr, "lowrank: %s\n", message)
	return exitFailed
}

// command gives cmd its action and the flags that every command has.
func (s *session) command(cmd *cobra.Command, action func(ctx context.Context, args []string) error) *cobra.Command {
	f := option.Under(cmd, option.General)
	f.Bool(&s.json, "json", "print JSON in place of the summary for people")
	f.Int(&s.threads, 0, "threads", "threads to work on (default every core)")
	f.Bool(&s.quiet, "quiet,q", "show no progress and no notices")
	cmd.Args = arguments
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("internal error, please report it with the command line: %v", cause)
			}
			s.progress.Clear()
			s.outputs.discard()
			for _, cleanup := range s.cleanups {
				_ = cleanup() // inputs and temporary files, in which nothing can be lost
			}
		}()
		s.cmd, s.lapStart = cmd, time.Now()
		ctx := work.WithThreads(cmd.Context(), s.threads)
		if !s.quiet && terminal.Is(s.stderr) {
			s.progress = terminal.NewProgress(s.stderr, 300*time.Millisecond)
			ctx = work.WithProgress(ctx, s.progress.Report)
		}
		if err := s.budget.start(ctx); err != nil {
			return err
		}
		defer debug.SetMemoryLimit(debug.SetMemoryLimit(s.budget.heapLimit()))
		return action(ctx, args)
	}
	return cmd
}

// flags returns the running command's flags under a heading.
func (s *session) flags(heading string) option.Set { return option.Under(s.cmd, heading) }

// closeLater closes c when the command ends.
func (s *session) closeLater(c io.Closer) { s.cleanups = append(s.cleanups, c.Close) }

// lap adds the time since the last lap to one of s.seconds.
func (s *session) lap(seconds *float64) {
	now := time.Now()
	*seconds += now.Sub(s.lapStart).Seconds()
	s.lapStart = now
}

// notice tells the user of something that does not stop the command.
func (s *session) notice(format string, args ...any) {
	if !s.quiet {
		s.progress.Clear()
		fmt.Fprintln(s.stderr, "lowrank: "+terminal.Clean(fmt.Sprintf(format, args...)))
	}
}

// newReport returns a report with the keys that every one has.
func newReport(samples, features, components int, solver string) *report.Report {
	r := new(report.Report)
	r.Set("n_samples", samples)
	r.Set("n_features", features)
	r.Set("n_components", components)
	r.Set("solver", solver)
	r.Set("backend", native.Describe().Backend)
	return r
}

// summaryRows is the most components that the summary of a fit lists.
const summaryRows = 20

// finish writes the outputs and then prints the report, with the time taken.
func (s *session) finish(ctx context.Context, r *report.Report, in *input) error {
	return s.finishWith(ctx, func() *report.Report { return r }, in)
}

// finishWith is finish for a report that takes time, and so is made while the disk works.
func (s *session) finishWith(ctx context.Context, describe func() *report.Report, in *input) error {
	s.lap(&s.seconds.Fit)
	if err := s.outputs.stage(ctx, s.stdout, s.progress); err != nil {
		if _, late := errors.AsType[*matrix.CellError](err); late { // in rows that are read as they are written
			return s.explain(err, in)
		}
		return err
	}
	r := describe()
	if err := s.outputs.commit(); err != nil {
		return err
	}
	s.lap(&s.seconds.Write)
	r.Fact("seconds", "%.3f reading, %.3f computing, %.3f writing", s.seconds.Read, s.seconds.Fit, s.seconds.Write)
	for _, path := range s.outputs.paths() {
		r.Fact("wrote", "%s", path)
	}
	if s.outputs.takesStdout() {
		return nil
	}
	return s.print(r, summaryRows)
}

// print writes r to standard output, as JSON or with at most maxRows components.
func (s *session) print(r *report.Report, maxRows int) error {
	s.progress.Clear()
	if s.json {
		r.Set("seconds", s.seconds)
		return report.WriteJSON(s.stdout, r.Object)
	}
	_, err := io.WriteString(s.stdout, r.Summary(maxRows))
	return err
}
