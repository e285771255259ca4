package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/matrix"
)

// method describes a command that fits a model. O holds the method's own flags.
type method[O any] struct {
	name, short, example string

	reads       content
	streams     bool   // it can work on input that stays on disk
	components  string // the help of -k; empty if there is no such flag
	basis       bool   // its model has components to write
	scatters    bool   // its figure shows the transformed rows
	nonNegative bool   // it takes no negative values, so --standardize must not centre

	// declare adds the method's own flags.
	declare func(o *O, f option.Set)
	// prepare, if set, checks the flags together before any input is opened.
	prepare func(o *O, s *session, shared *fitFlags) error
	fit32   func(ctx context.Context, j *job[float32], o *O) error
	fit64   func(ctx context.Context, j *job[float64], o *O) error
}

// fitFlags is the flags that the methods share.
type fitFlags struct {
	k           int
	seed        uint32
	standardize bool
	keepMean    bool // of the columns, under standardize
	reading     reading

	output, basis, model, vocabulary string
	plot                             plotting
	// otherInputs is the files that a method's own flags name.
	otherInputs []string
	// otherOutputs is likewise the files that they write.
	otherOutputs []target
	// forMatrices is the flags that do not apply to text, for a method that reads both.
	forMatrices []string
}

// fitCommand returns the command that reads, fits, writes and reports for a method.
func fitCommand[O any](s *session, m method[O]) *cobra.Command {
	cmd := &cobra.Command{Use: m.name + " INPUT", Short: m.short, Example: m.example}
	own, shared := new(O), &fitFlags{keepMean: m.nonNegative}

	f := option.Under(cmd, methodFlags)
	if m.components != "" {
		f.Int(&shared.k, 1, "components,k", m.components).For("Components")
	}
	if m.components != "" && m.reads&numbers != 0 {
		f.Bool(&shared.standardize, "standardize", "scale columns to unit variance first; the model remembers it")
	}
	m.declare(own, f)

	f = f.Under(outputFlags)
	f.String(&shared.output, "output,o", "write the transformed rows to `FILE`: .csv, .tsv, .npy, .npz, .mtx, .svm, or - for CSV on standard output")
	if m.basis {
		f.String(&shared.basis, "basis", "write the components to `FILE`, one row each")
	}
	if m.reads&texts != 0 {
		f.String(&shared.vocabulary, "vocabulary-out", "write the terms to `FILE`, one a line, in column order")
	}
	f.String(&shared.model, "model", "write the fitted model to `FILE`")
	shared.reading.declareKeep(f)
	shared.plot.declare(f)
	if m.scatters {
		shared.plot.declarePlane(f)
	}
	shared.reading.declare(f.Under(inputFlags), m.reads)
	f.Under(option.General).Seed(&shared.seed)
	if m.streams {
		s.budget.declare(f.Under(option.General), "by streaming from disk")
	}

	return s.command(cmd, func(ctx context.Context, args []string) error {
		if m.prepare != nil {
			if err := m.prepare(own, s, shared); err != nil {
				return err
			}
		}
		if err := shared.check(s, args[0]); err != nil {
			return err
		}
		in, err := s.open(ctx, args[0], shared.reading)
		if err != nil {
			return err
		}
		if shared.reading.single(s, in.file.Float32()) {
			return runFit(ctx, &job[float32]{session: s, fitFlags: shared, in: in}, m, own, m.fit32)
		}
		return runFit(ctx, &job[float64]{session: s, fitFlags: shared, in: in}, m, own, m.fit64)
	})
}

func (f *fitFlags) check(s *session, path string) error {
	inputs := append(f.otherInputs, path)
	if err := cmp.Or(f.reading.check(s, inputs...), f.reading.checkKeep(f.output), f.plot.prepare(s)); err != nil {
		return err
	}
	return s.checkTargets(append(inputs, f.reading.labelFile), append(f.otherOutputs,
		matrixFile("-o", f.output), matrixFile("--basis", f.basis), figureFile(f.plot.path),
		modelFile(f.model), anyFile("--vocabulary-out", f.vocabulary))...)
}

// wantsRows reports whether any output needs the transformed rows.
func (f *fitFlags) wantsRows() bool { return f.output != "" || f.plot.path != "" }

func runFit[T matrix.Float, O any](ctx context.Context, j *job[T], m method[O], own *O, fit func(context.Context, *job[T], *O) error) error {
	if err := j.read(ctx, m.reads, m.streams); err != nil {
		return err
	}
	j.lap(&j.seconds.Read)
	if err := fit(ctx, j, own); err != nil {
		return j.explain(err, j.in)
	}
	j.x, j.fitted.origin = nil, j.in.origin()
	v := j.fitted.view()
	j.queueOutputs(v)
	return j.finishWith(ctx, func() *report.Report {
		r := v.report()
		if j.details != nil {
			j.details(r)
		}
		return r
	}, j.in)
}
