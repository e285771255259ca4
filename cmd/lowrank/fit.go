package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// method describes a command that fits a model. O holds the method's own flags.
type method[O any] struct {
	name, short, example string

	reads       content
	streams     bool   // it can work on input that stays on disk
	components  string // the help of -k; empty if there is no such flag
	basis       bool   // its model has components to write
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
}

// job is one fit. A method's function takes its input from it and leaves the result in it.
type job[T matrix.Float] struct {
	*session
	*fitFlags
	in *input

	x      matrix.Source[T] // nil for text
	corpus corpus

	fitted model[T]
	z      matrix.Source[T] // the transformed rows; it may be nil unless wantsRows
	// entries is the number in the tf-idf matrix, if there was one.
	entries int
}

// fitCommand returns the command that reads, fits, writes and reports for a method.
func fitCommand[O any](s *session, m method[O]) *cobra.Command {
	cmd := &cobra.Command{Use: m.name + " INPUT", Short: m.short, Example: m.example}
	own, shared := new(O), &fitFlags{keepMean: m.nonNegative}

	f := option.Under(cmd, methodFlags)
	if m.components != "" {
		f.Int(&shared.k, 1, "components,k", m.components).For("Components", "Clusters")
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
	shared.plot.declare(f)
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
	if err := cmp.Or(f.reading.check(s, inputs...), f.plot.prepare(s)); err != nil {
		return err
	}
	return s.checkTargets(append(inputs, f.reading.labelFile),
		matrixFile("-o", f.output), matrixFile("--basis", f.basis), figureFile(f.plot.path),
		modelFile(f.model), anyFile("--vocabulary-out", f.vocabulary))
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
	j.x = nil
	v := j.fitted.view()
	r := v.report()
	if j.entries > 0 {
		reportEntries(r, j.entries)
	}
	j.queueOutputs(v)
	return j.finish(ctx, r, j.in)
}

func (j *job[T]) read(ctx context.Context, reads content, streams bool) (err error) {
	if reads == texts || reads&texts != 0 && j.in.holdsText() {
		if !streams {
			if err := j.usage(j.flags(methodFlags).Only(false, "is for a matrix, and "+j.in.name+" holds text", "missing", "standardize")); err != nil {
				return err
			}
			j.corpus, err = j.readTexts(ctx, j.in)
			return err
		}
		j.corpus, err = j.streamTexts(ctx, j.in, j.rowBytes(cmp.Or(j.k, 100)))
		return err
	}
	onText := j.flags(textFlags)
	if err := j.usage(onText.Only(false, "is for text, and "+j.in.name+" holds a matrix", append(onText.Names(), "vocabulary-out")...)); err != nil {
		return err
	}
	if streams {
		j.x, err = streamMatrix[T](ctx, j.session, j.in)
	} else {
		j.x, err = readMatrix[T](ctx, j.session, j.in)
	}
	return err
}

// rowBytes returns what a solver that has the input in memory may keep for each row.
func (j *job[T]) rowBytes(k int) int64 { return 256 + denseBytes[T](3, k) }

// reserve makes room for a fit of k components that holds need bytes when its input
// is a stream. An input that is in memory is served as one if the copies that solvers
// make of it might not fit.
func (j *job[T]) reserve(need int64, k int, remedy string) error {
	rows, cols := j.x.Dims()
	held := heldBytes(j.x)
	need += leastRoom + held
	if err := j.budget.check(need, "a fit to "+describeShape(rows, cols), remedy); err != nil {
		return err
	}
	if held > 0 && need+3*held+int64(rows)*j.rowBytes(k) > j.budget.room() {
		j.x = matrix.Chunks(j.x, max(1, int(int64(rows)*4*mib/held)))
	}
	return nil
}

// fit fits a method's step to the matrix, after a scaler under --standardize. The
// step's output has at most k columns.
func (j *job[T]) fit(ctx context.Context, step pipeline.Step[T], k int) (err error) {
	steps := []pipeline.Step[T]{step}
	if j.standardize {
		wasSparse, err := isSparse(ctx, j.x) // centring would fill it
		if err != nil {
			return err
		}
		steps = []pipeline.Step[T]{scaler[T](scale.Config{NoMean: j.keepMean || wasSparse}), step}
	}
	data := pipeline.Data[T]{Rows: j.x, Labels: j.in.names.Labels, Columns: j.in.names.Columns}
	if j.wantsRows() && fitsInMemory(j.session, j.x, k) {
		j.x = nil
		j.fitted.Model, j.z, err = pipeline.FitTransform(ctx, data, steps...)
		return err
	}
	if j.fitted.Model, err = pipeline.Fit(ctx, data, steps...); err == nil && j.wantsRows() {
		j.z, err = j.fitted.Stream(j.x)
	}
	return err
}

// fitsInMemory reports whether to compute the k-column image of x at once, and not
// as it is written.
func fitsInMemory[T matrix.Float](s *session, x matrix.Source[T], k int) bool {
	rows, _ := x.Dims()
	_, held := x.(matrix.Matrix[T])
	return held && denseBytes[T](rows, k) <= s.budget.forInput()
}

// isSparse looks at the first block of x.
func isSparse[T matrix.Float](ctx context.Context, x matrix.Source[T]) (is bool, err error) {
	err = x.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error {
		_, is = block.(*sparse.CSR[T])
		return io.EOF
	})
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return is, err
}

func (j *job[T]) queueOutputs(v *view[T]) {
	if j.output != "" {
		addMatrix(j.session, j.output, j.z, j.in.outputNames(v.header(j.in)))
	}
	j.outputs.add(j.basis, func(ctx context.Context, w io.Writer) error {
		return files.WriteMatrix(ctx, w, j.basis, v.basis(), files.Names{Columns: j.fitted.inputNames()})
	})
	j.outputs.add(j.vocabulary, func(_ context.Context, w io.Writer) error {
		return writeLines(w, j.fitted.Vectorizer().Terms())
	})
	j.plot.add(j.session, func(ctx context.Context) (figure, error) { return v.figure(ctx, j.z, j.in) })
	j.outputs.add(j.model, func(ctx context.Context, w io.Writer) error { return archive.Write(ctx, w, j.fitted.saved()) })
}
