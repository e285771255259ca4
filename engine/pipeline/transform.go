package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// blame adds to err the place of the i-th part after the vectoriser.
func (m *Model[T]) blame(i int, err error) error {
	if m.vectorizer != nil {
		i++
	}
	return stepError(i, len(m.parts), err)
}

func named(err error) error { return check.Named("pipeline", err) }

// through runs the first n transformers.
func (m *Model[T]) through(ctx context.Context, x matrix.Matrix[T], n int) (matrix.Matrix[T], error) {
	if err := check.Width(x, m.in); err != nil {
		return nil, named(err)
	}
	for i, step := range m.transformers[:n] {
		var err error
		if x, err = apply(ctx, step, x); err != nil {
			return nil, m.blame(i, err)
		}
	}
	return x, nil
}

// Apply is [Model.Transform] with a *sparse.CSR as its result if x is one and every step keeps it so.
func (m *Model[T]) Apply(ctx context.Context, x matrix.Matrix[T]) (matrix.Matrix[T], error) {
	if _, isSparse := x.(*sparse.CSR[T]); isSparse && m.KeepsSparse() {
		return m.through(ctx, x, len(m.transformers))
	}
	z, err := m.Transform(ctx, x)
	if err != nil {
		return nil, err
	}
	return z, nil
}

// ApplyText is [Model.Apply] for documents.
func (m *Model[T]) ApplyText(ctx context.Context, documents []string) (matrix.Matrix[T], error) {
	x, err := m.vectorize(ctx, documents)
	if err != nil {
		return nil, err
	}
	return m.Apply(ctx, x)
}

var errNoVectorizer = fmt.Errorf("pipeline: %w: it has no vectoriser, so it takes rows and not text", matrix.ErrConfig)

func (m *Model[T]) vectorize(ctx context.Context, documents []string) (*sparse.CSR[T], error) {
	if m.vectorizer == nil {
		return nil, errNoVectorizer
	}
	x, err := m.vectorizer.Transform(ctx, documents)
	return x, stepError(0, len(m.parts), err)
}

// TransformStream returns the transformed rows of x as a source that computes them
// a block at a time on each pass, and so holds none of them.
func (m *Model[T]) TransformStream(x matrix.Source[T]) (matrix.Source[T], error) {
	if err := check.Width(x, m.in); err != nil {
		return nil, named(err)
	}
	return stream[T]{x, m.transformers}, nil
}

// Transform returns the rows of x after every transformer.
func (m *Model[T]) Transform(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return check.Transform(ctx, x, m.Dims, m.TransformInto, named)
}

// TransformInto is [Model.Transform] into dst. Between steps it holds one block of rows at a time.
func (m *Model[T]) TransformInto(ctx context.Context, dst *matrix.Dense[T], x matrix.Matrix[T]) error {
	if err := check.Into(dst, x, m.Dims); err != nil {
		return named(err)
	}
	last := len(m.transformers) - 1
	if last < 0 {
		if _, err := x.MaxAbs(ctx); err != nil {
			return named(err)
		}
		return named(copyRows(ctx, dst, 0, x))
	}
	if last == 0 {
		return m.blame(0, m.transformers[0].TransformInto(ctx, dst, x))
	}
	return named(stream[T]{x, m.transformers[:last]}.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		return fromRow(first, m.transformers[last].TransformInto(ctx, dst.Slice(first, first+n, 0, m.out), block))
	}))
}

// KeepsSparse reports whether [Model.TransformSparse] works.
func (m *Model[T]) KeepsSparse() bool { return m.firstDense() < 0 }

func (m *Model[T]) firstDense() int {
	return slices.IndexFunc(m.transformers, func(t Transformer[T]) bool {
		_, ok := keepsSparse(t)
		return !ok
	})
}

// TransformSparse is [Model.Transform] for a pipeline whose steps all keep rows sparse.
func (m *Model[T]) TransformSparse(ctx context.Context, x *sparse.CSR[T]) (*sparse.CSR[T], error) {
	if i := m.firstDense(); i >= 0 {
		return nil, m.blame(i, fmt.Errorf("%s: %w: its output is dense", m.transformers[i].Kind(), matrix.ErrConfig))
	}
	z, err := m.Apply(ctx, x)
	csr, _ := z.(*sparse.CSR[T])
	return csr, err
}

// Inverse maps transformed rows back through every transformer, each of which must have an inverse.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	return check.Inverse(ctx, z, m.Dims, m.InverseInto, named)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	type inverter interface {
		InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error
	}
	if len(m.transformers) == 0 {
		return m.TransformInto(ctx, dst, z)
	}
	for i, step := range slices.Backward(m.transformers) {
		inverse, ok := step.(inverter)
		var err error
		switch {
		case !ok:
			err = fmt.Errorf("%s: %w: it has no inverse", step.Kind(), matrix.ErrConfig)
		case i == 0:
			err = inverse.InverseInto(ctx, dst, z)
		default:
			z, err = check.Inverse(ctx, z, step.Dims, inverse.InverseInto, named)
		}
		if err != nil {
			return m.blame(i, err)
		}
	}
	return nil
}

// Classes returns the classes of the last step, or nil if that is not a classifier.
func (m *Model[T]) Classes() *labels.Classes {
	if classifier, ok := m.parts[len(m.parts)-1].(Classifier[T]); ok {
		return classifier.Classes()
	}
	return nil
}

// classify hands the last step its input, if that step is a P.
func classify[T matrix.Float, P Predictor[T], R any](ctx context.Context, m *Model[T], x matrix.Matrix[T], ask func(P, context.Context, matrix.Matrix[T]) (R, error)) (answer R, err error) {
	last := len(m.parts) - 1
	predictor, ok := m.parts[last].(P)
	if !ok {
		return answer, stepError(last, len(m.parts), fmt.Errorf("%s: %w: it is not a classifier", m.parts[last].Kind(), matrix.ErrConfig))
	}
	before := len(m.transformers)
	if _, ok := m.parts[last].(Transformer[T]); ok {
		before--
	}
	if x, err = m.through(ctx, x, before); err != nil {
		return answer, err
	}
	answer, err = ask(predictor, ctx, x)
	return answer, stepError(last, len(m.parts), err)
}

// Predict returns the class of each row, as a position in [Model.Classes], or its cluster.
func (m *Model[T]) Predict(ctx context.Context, x matrix.Matrix[T]) ([]int, error) {
	return classify(ctx, m, x, Predictor[T].Predict)
}

// PredictText is [Model.Predict] for documents.
func (m *Model[T]) PredictText(ctx context.Context, documents []string) ([]int, error) {
	x, err := m.vectorize(ctx, documents)
	if err != nil {
		return nil, err
	}
	return m.Predict(ctx, x)
}

// Probabilities returns each row's probability of each class.
func (m *Model[T]) Probabilities(ctx context.Context, x matrix.Matrix[T]) (*matrix.Dense[T], error) {
	return classify(ctx, m, x, Classifier[T].Probabilities)
}
