// Package pipeline chains a vectoriser, scalers, reducers and a final classifier
// into one model, which is fitted in one call and saved as one file.
//
// Each step is fitted on the output of those before it. Sparse rows stay sparse
// through every step that can keep them so. Rows from a [matrix.Source] are held
// in memory only from the first step that cannot stream; until then each pass
// of a fit reads the source again and runs the earlier steps on each block.
// Beyond that, a pipeline costs what its steps cost.
//
// The package knows no method but tf-idf. [Use], [UseFused] and [Supervised] make
// a step of any Fit function, and engine.LoadPipeline reads a saved pipeline.
package pipeline

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
)

// Data is what a pipeline is fitted on.
type Data[T matrix.Float] struct {
	Rows    matrix.Source[T]
	Corpus  []string // the documents, in place of Rows, if the first step is [Vectorize]
	Labels  any      // a slice with each row's class, if a step is [Supervised]
	Columns []string // optional names of the columns of Rows, which the model remembers
}

// Fit fits the steps in order. It does not compute the last step's output.
func Fit[T matrix.Float](ctx context.Context, data Data[T], steps ...Step[T]) (*Model[T], error) {
	m, _, err := fit(ctx, data, steps, false)
	return m, err
}

// FitTransform is [Fit] that also returns the rows as the last transformer leaves
// them: a *sparse.CSR if they have stayed sparse, and otherwise a *matrix.Dense.
func FitTransform[T matrix.Float](ctx context.Context, data Data[T], steps ...Step[T]) (*Model[T], matrix.Matrix[T], error) {
	return fit(ctx, data, steps, true)
}

func fit[T matrix.Float](ctx context.Context, data Data[T], steps []Step[T], wantRows bool) (*Model[T], matrix.Matrix[T], error) {
	if err := checkPlan(data, steps); err != nil {
		return nil, nil, err
	}
	x, parts := data.Rows, make([]Part, len(steps))
	for i, step := range steps {
		next := none
		switch {
		case i+1 < len(steps) && steps[i+1].streams:
			next = anyForm
		case i+1 < len(steps) || wantRows:
			next = inMemory
		}
		var err error
		if step.vectorizer != nil {
			parts[i], x, err = vectorize[T](ctx, data.Corpus, *step.vectorizer, next)
			data.Corpus = nil // so that the text can be collected while the later steps run
		} else {
			parts[i], x, err = step.run(ctx, x, data.Labels, next)
		}
		if err != nil {
			return nil, nil, stepError(i, len(steps), err)
		}
	}
	m, err := Assemble[T](data.Columns, parts...)
	if err != nil || !wantRows {
		return m, nil, err
	}
	z, err := hold(ctx, x)
	if err != nil {
		return nil, nil, stepError(len(steps)-1, len(steps), err)
	}
	return m, z, nil
}

// need is the form in which a step's output is needed.
type need int

const (
	none need = iota
	anyForm
	inMemory
)

func vectorize[T matrix.Float](ctx context.Context, corpus []string, config tfidf.Config, next need) (Part, matrix.Source[T], error) {
	if next == none {
		m, err := tfidf.Fit[T](ctx, corpus, config)
		return m, nil, err
	}
	return tfidf.FitTransform[T](ctx, corpus, config)
}

// run fits the step to x and returns its output, which is a stream if x is one.
func (s Step[T]) run(ctx context.Context, x matrix.Source[T], y any, next need) (part Part, z matrix.Source[T], err error) {
	if !s.streams {
		if x, err = hold(ctx, x); err != nil {
			return nil, nil, err
		}
	}
	held, isHeld := x.(matrix.Matrix[T])
	part, fused, err := s.fit(ctx, x, y, next == inMemory || next == anyForm && isHeld)
	if err != nil || next == none {
		return part, nil, err
	}
	transformer, ok := part.(Transformer[T])
	switch {
	case fused != nil:
		z = fused
	case !ok:
		z = x
	case isHeld:
		z, err = apply(ctx, transformer, held)
	default:
		z = stream[T]{x, []Transformer[T]{transformer}}
	}
	return part, z, err
}

// checkPlan finds what cannot work before any step is fitted.
func checkPlan[T matrix.Float](data Data[T], steps []Step[T]) error {
	if len(steps) == 0 {
		return fmt.Errorf("pipeline: %w: no steps", matrix.ErrConfig)
	}
	rows, cols := check.Dims(data.Rows)
	if steps[0].vectorizer != nil {
		if data.Rows != nil || data.Columns != nil {
			return fmt.Errorf("pipeline: step 1: %w: a vectoriser takes a Corpus, without Rows or Columns", matrix.ErrConfig)
		}
		rows = len(data.Corpus)
	} else if data.Corpus != nil {
		return fmt.Errorf("pipeline: step 1: %w: a Corpus needs Vectorize as the first step", matrix.ErrConfig)
	} else if _, _, err := check.Data(data.Rows, 1); err != nil {
		return named(err)
	}
	if err := checkColumns(data.Columns, cols); err != nil {
		return err
	}
	for i, step := range steps {
		var err error
		switch {
		case step.vectorizer != nil && i > 0:
			err = errLateVectorizer
		case step.vectorizer == nil && step.fit == nil:
			err = fmt.Errorf("%w: it is a zero Step", matrix.ErrConfig)
		case !step.transforms && i < len(steps)-1:
			err = errEarlyClassifier
		case step.checkLabels != nil:
			err = step.checkLabels(data.Labels, rows)
		}
		if err != nil {
			return fmt.Errorf("pipeline: step %d: %w", i+1, err)
		}
	}
	return nil
}

var (
	errLateVectorizer  = fmt.Errorf("%w: a vectoriser must come first", matrix.ErrConfig)
	errEarlyClassifier = fmt.Errorf("%w: a classifier that does not transform must come last", matrix.ErrConfig)
)

func checkColumns(names []string, cols int) error {
	if names != nil && len(names) != cols {
		return fmt.Errorf("pipeline: %w: %d column names for %d columns", matrix.ErrShape, len(names), cols)
	}
	return nil
}

// stepError adds the place of a step, counted from 1, to its error. The error of
// an only step names it well enough.
func stepError(i, steps int, err error) error {
	if err == nil || steps == 1 {
		return err
	}
	return fmt.Errorf("pipeline: step %d: %w", i+1, err)
}
