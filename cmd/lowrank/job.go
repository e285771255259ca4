package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// job is one fit. A method's function takes its input from it and leaves the result in it.
type job[T matrix.Float] struct {
	*session
	*fitFlags
	in *input

	x      matrix.Source[T] // nil for text
	corpus corpus

	fitted model[T]
	z      matrix.Source[T] // the transformed rows; it may be nil unless wantsRows
	// details, if set, reports what the fit knows and its model does not.
	details func(r *report.Report)
	// figure, if set, likewise draws in place of the model.
	figure func(context.Context) (figure, error)
	// examine, if set, sees the rows once the steps are fitted, with the steps that they still need.
	examine func(rows matrix.Source[T], steps *pipeline.Model[T]) error
	// drawing is what the fit adds to the figure of the rows.
	drawing drawing
	// held is the memory of the input, and spare what reserve leaves to the method.
	held, spare int64
}

func (j *job[T]) read(ctx context.Context, reads content, streams bool) (err error) {
	if reads == texts || reads&texts != 0 && j.in.holdsText() {
		if !streams {
			if err := j.usage(j.flags(methodFlags).Only(false, "is for a matrix, and "+j.in.name+" holds text", append(j.forMatrices, "impute")...)); err != nil {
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
// is a stream. An input in memory is served as a stream if the copies that solvers
// make of it might not fit, and goes to disk if it does not fit itself.
func (j *job[T]) reserve(ctx context.Context, need int64, k int, remedy string) error {
	rows, cols := j.x.Dims()
	beside := leastRoom + namesBytes(j.in.names)
	if err := j.budget.check(need+beside, "a fit to "+describeShape(rows, cols), remedy); err != nil {
		return err
	}
	j.held, j.spare = max(j.held, heldBytes(j.x)), j.budget.room()-beside
	if copies := 4*j.held + int64(rows)*j.rowBytes(k); j.held == 0 {
		return nil
	} else if need+copies <= j.spare {
		j.spare -= copies
		return nil
	}
	blocks := matrix.Chunks(j.x, max(1, int(int64(rows)*4*mib/j.held)))
	if j.x = blocks; need+j.held <= j.spare {
		j.spare -= j.held
		return nil
	}
	onDisk, err := spill.NewMatrix[T](j.budget.tempDir, cols)
	if err != nil {
		return err
	}
	j.closeLater(onDisk)
	j.x, j.held = onDisk, 0
	return blocks.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error { return onDisk.Append(ctx, block) })
}

// fitWithin is reserve and fit for a step that is told its memory, which is 0 without
// --memory. If the data shows it to need more, it is tried again with that reserved.
func (j *job[T]) fitWithin(ctx context.Context, need int64, k int, step func(memory int64) pipeline.Step[T]) error {
	rows, cols := j.x.Dims()
	if k > min(rows, cols) {
		return j.fit(ctx, step(0), k) // which says what is wrong
	}
	for remedy := "lower -k, or use --float32"; ; {
		if err := j.reserve(ctx, need, k, remedy); err != nil {
			return err
		}
		if j.budget.given == 0 {
			return j.fit(ctx, step(0), k)
		}
		x := j.x
		err := j.fit(ctx, step(max(1, j.spare)), k)
		short, ok := errors.AsType[*matrix.BudgetError](err)
		if !ok || short.Need <= need {
			return err
		}
		j.x, need, remedy = x, short.Need, "that is for "+short.What+j.after(short, err)
	}
}

// fit fits a method's step to the matrix, after a scaler under --standardize. The
// step's output has at most k columns.
func (j *job[T]) fit(ctx context.Context, step pipeline.Step[T], k int) error {
	if !j.standardize {
		return j.fitSteps(ctx, k, step)
	}
	config := scale.Config{NoMean: j.keepMean}
	if x, ok := j.x.(*matrix.Dense[T]); ok && j.budget.given == 0 { // under a budget the fit may be repeated
		first, err := scaleInPlace(ctx, x, config)
		if err == nil {
			err = j.fitSteps(ctx, k, step)
		}
		if err == nil {
			j.fitted.Model, err = pipeline.Assemble[T](j.in.names.Columns, first, j.fitted.Parts()[0])
		}
		return err
	}
	if err := firstBlock(ctx, j.x, func(block matrix.Matrix[T]) error {
		_, isSparse := block.(*sparse.CSR[T])
		config.NoMean = config.NoMean || isSparse // centring would fill it
		return nil
	}); err != nil {
		return err
	}
	return j.fitSteps(ctx, k, scaler[T](config), step)
}

func (j *job[T]) fitSteps(ctx context.Context, k int, steps ...pipeline.Step[T]) (err error) {
	data := pipeline.Data[T]{Rows: j.x, Labels: j.in.names.Labels, Columns: j.in.names.Columns}
	var examined matrix.Source[T] // otherwise the rows can be freed during the fit
	if j.examine != nil {
		examined = j.x
	}
	if j.wantsRows() && fitsInMemory(j.session, j.x, k) {
		j.x = nil
		j.fitted.Model, j.z, err = pipeline.FitTransform(ctx, data, steps...)
	} else if j.fitted.Model, err = pipeline.Fit(ctx, data, steps...); err == nil && j.wantsRows() {
		j.z, err = j.fitted.stream(j.x)
	}
	if err != nil || j.examine == nil {
		return err
	}
	return j.examine(examined, j.fitted.Model)
}

// fitsInMemory reports whether to compute the k-column image of x at once, and not
// as it is written.
func fitsInMemory[T matrix.Float](s *session, x matrix.Source[T], k int) bool {
	rows, _ := x.Dims()
	_, held := x.(matrix.Matrix[T])
	return held && denseBytes[T](rows, k) <= s.budget.forInput()
}

// firstBlock visits the first block of x, which for a matrix in memory is all of it.
func firstBlock[T matrix.Float](ctx context.Context, x matrix.Source[T], visit func(matrix.Matrix[T]) error) error {
	enough := errors.New("no more blocks are wanted")
	err := x.Blocks(ctx, func(_ int, block matrix.Matrix[T]) error { return cmp.Or(visit(block), enough) })
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

func (j *job[T]) queueOutputs(v *view[T]) {
	if j.output != "" {
		addMatrix(j.session, j.output, j.z, j.in.outputNames(v.header(j.in)))
	}
	j.outputs.add(j.basis, func(ctx context.Context, w io.Writer) error {
		basis, err := v.basis(ctx)
		if err != nil {
			return err
		}
		return files.WriteMatrix(ctx, w, j.basis, basis, files.Names{Columns: j.fitted.inputNames()})
	})
	j.outputs.add(j.vocabulary, func(_ context.Context, w io.Writer) error {
		return writeLines(w, j.fitted.Vectorizer().Terms())
	})
	v.drawing, v.drawing.plane = j.drawing, j.plot.plane
	if j.figure == nil {
		j.figure = func(ctx context.Context) (figure, error) { return v.figure(ctx, j.z, j.in) }
	}
	j.plot.add(j.session, j.figure)
	j.outputs.add(j.model, func(ctx context.Context, w io.Writer) error {
		saved, err := j.fitted.saved()
		if err != nil {
			return err
		}
		return archive.Write(ctx, w, saved)
	})
}
