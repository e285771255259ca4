package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/option"
	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

// application is a command that puts the rows of an input through a saved model.
type application struct {
	*session
	modelPath, inputPath string
	reading              reading
	output               string
}

// applyCommand completes such a command, given its action in each precision.
func (s *session) applyCommand(cmd *cobra.Command, reads content, outputHelp string, run32, run64 func(context.Context, *application) error) *cobra.Command {
	a := &application{session: s}
	f := option.Under(cmd, outputFlags)
	f.String(&a.output, "output,o", outputHelp)
	if reads&unlabelled == 0 {
		a.reading.declareKeep(f)
	}
	a.reading.declare(f.Under(inputFlags), reads|forModel)
	s.budget.declare(f.Under(option.General), "by streaming from disk")
	return s.command(cmd, func(ctx context.Context, args []string) error {
		a.modelPath, a.inputPath = args[0], args[1]
		if err := cmp.Or(a.reading.check(s, a.inputPath), a.reading.checkKeep(s.orStdout(a.output))); err != nil {
			return err
		}
		if err := s.checkTargets(append(args, a.reading.labelFile), matrixFile("-o", a.output)); err != nil {
			return err
		}
		stored, err := archive.Stat(a.modelPath)
		if err != nil {
			return err
		}
		if a.reading.single(s, stored.Float32) {
			return run32(ctx, a)
		}
		return run64(ctx, a)
	})
}

// orStdout returns the path for rows that are a command's whole purpose.
func (s *session) orStdout(path string) string {
	if s.json {
		return path
	}
	return cmp.Or(path, standardStream)
}

const rowsHelp = "write the rows to `FILE`: .csv, .tsv, .npy, .npz, .mtx or .svm (default CSV on standard output)"

func (s *session) transform() *cobra.Command {
	cmd := &cobra.Command{
		Use: "transform MODEL INPUT", Short: "Map new rows or documents with a fitted model",
		Example: "  lowrank transform wine.lowrank new.csv --id bottle -o scores.csv",
	}
	return s.applyCommand(cmd, numbers|texts, rowsHelp, transform[float32], transform[float64])
}

func transform[T matrix.Float](ctx context.Context, a *application) error {
	m, err := loadWithin[T](ctx, a)
	if err != nil {
		return err
	}
	if m.onlyClassifies() {
		return fmt.Errorf(`%s: it only classifies, so it has no rows to give; use "lowrank predict"`, a.modelPath)
	}
	if parts := m.Parts(); m.Classes() != nil {
		if _, transforms := parts[len(parts)-1].(pipeline.Transformer[T]); !transforms {
			a.notice(`these are the rows that the model's classifier takes; "lowrank predict" gives the classes`)
		}
	}
	in, x, err := readFor(ctx, a, m)
	if err != nil {
		return err
	}
	rows, cols := x.Dims()
	_, k := m.Dims()
	z, err := m.stream(x)
	if held, ok := x.(matrix.Matrix[T]); ok && fitsInMemory(a.session, x, k) {
		z, err = m.Apply(ctx, held)
	}
	if err != nil {
		return a.explain(err, in)
	}
	v := m.view()
	addMatrix(a.session, a.orStdout(a.output), z, in.outputNames(v.header(in)))
	r := newReport(rows, cols, k, v.solver)
	r.Headline = v.title + ": mapped " + describeShape(rows, cols) + " to " + report.Of(k, "column")
	return a.finish(ctx, r, in)
}

// loadWithin loads the model if the budget has room for it.
func loadWithin[T matrix.Float](ctx context.Context, a *application) (model[T], error) {
	m, err := loadModel[T](ctx, a.modelPath, decodeSteps[T])
	if err != nil {
		return m, err
	}
	a.budget.setAsideHeap()
	return m, a.budget.check(leastRoom, a.modelPath, "--float32 halves a float64 model")
}

// readFor reads the input as the rows that the model's first step after any
// vectorizer takes.
func readFor[T matrix.Float](ctx context.Context, a *application, m model[T]) (*input, matrix.Source[T], error) {
	how, vectorizer := a.reading, m.Vectorizer()
	if how.MatchID = m.origin.layout.ID; vectorizer == nil {
		width, _ := m.Dims()
		how.Missing, how.Ratings = takesMissing(m), takesMissing(m)
		if trees, ok := pipeline.Find[*forest.Model[T]](m.Model); ok {
			how.Missing = how.Missing || trees.TakesMissing()
		}
		how.follow(m.origin, width)
	}
	in, err := a.open(ctx, a.inputPath, how)
	if err != nil {
		return nil, nil, err
	}
	if vectorizer == nil {
		x, err := streamMatrix[T](ctx, a.session, in)
		a.lap(&a.seconds.Read)
		return in, x, err
	}
	documents, err := a.streamTexts(ctx, in, 0)
	if err != nil {
		return nil, nil, err
	}
	a.lap(&a.seconds.Read)
	if documents.stream == nil {
		x, err := vectorizer.Transform(ctx, documents.take())
		if err != nil {
			return nil, nil, a.explain(err, in)
		}
		return in, x, nil
	}
	x, err := vectorizer.TransformStream(ctx, documents.stream, a.budget.forText())
	if err != nil {
		return nil, nil, a.explain(err, in)
	}
	return in, x, adoptSpilled(ctx, a.session, in, x)
}

func (s *session) inverse() *cobra.Command {
	cmd := &cobra.Command{
		Use: "inverse MODEL INPUT", Short: "Map scores back to the original columns",
		Example: "  lowrank inverse wine.lowrank scores.csv --label class -o restored.csv",
	}
	return s.applyCommand(cmd, numbers, rowsHelp, inverse[float32], inverse[float64])
}

func inverse[T matrix.Float](ctx context.Context, a *application) error {
	m, err := loadWithin[T](ctx, a)
	if err != nil {
		return err
	}
	v, how := m.view(), a.reading
	cols, k := m.Dims()
	if _, err := m.Inverse(ctx, matrix.New[T](1, k)); err != nil {
		if _, isKernel := pipeline.Find[*kpca.Model[T]](m.Model); isKernel && errors.Is(err, matrix.ErrConfig) {
			return fmt.Errorf("%s: it has no map back; fit it again with --inverse", a.modelPath)
		}
		return fmt.Errorf("%s: %s", a.modelPath, a.describe(err))
	}
	how.Width, how.MatchID = k, m.origin.layout.ID
	if how.Columns == nil {
		how.Match = v.outputNames()
	}
	in, err := a.open(ctx, a.inputPath, how)
	if err != nil {
		return err
	}
	z, err := streamMatrix[T](ctx, a.session, in)
	if err != nil {
		return err
	}
	a.lap(&a.seconds.Read)
	rows, width := z.Dims()
	if width != k {
		return fmt.Errorf("%s: it has %s, and the scores of %s have %d", in.name, report.Of(width, "column"), a.modelPath, k)
	}
	var x matrix.Source[T] = restored[T]{m, matrix.Chunks(z, max(1, 1<<20/cols))}
	if held, ok := z.(*matrix.Dense[T]); ok && fitsInMemory(a.session, z, cols) {
		if x, err = m.Inverse(ctx, held); err != nil {
			return a.explain(err, in)
		}
	}
	addMatrix(a.session, a.orStdout(a.output), x, in.outputNames(m.inputNames()))
	r := newReport(rows, cols, k, v.solver)
	r.Headline = v.title + ": mapped " + describeShape(rows, k) + " back to " + report.Of(cols, "column")
	return a.finish(ctx, r, in)
}

// restored is the rows that scores stand for, computed as they are read.
type restored[T matrix.Float] struct {
	model  model[T]
	scores matrix.Source[T]
}

func (r restored[T]) Dims() (rows, cols int) {
	rows, _ = r.scores.Dims()
	cols, _ = r.model.Dims()
	return rows, cols
}

func (r restored[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	return matrix.Visit(ctx, r.scores, func(first int, block matrix.Matrix[T]) error {
		z, err := matrix.Collect[T](ctx, block)
		if err == nil {
			z, err = r.model.Inverse(ctx, z)
		}
		if err != nil {
			return err
		}
		return visit(first, z)
	})
}
