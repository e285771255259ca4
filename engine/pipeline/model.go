package pipeline

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

const kind = "pipeline"

// Model is a fitted pipeline. It is immutable and safe for concurrent use.
//
// The methods that take a matrix start after the vectoriser, if there is one.
// Those that transform run every part that is a [Transformer]; those that
// predict run every part but the last, and then ask the last.
type Model[T matrix.Float] struct {
	parts   []Part
	columns []string

	vectorizer   *tfidf.Model[T]
	transformers []Transformer[T]
	in, out      int
	scratch      sync.Pool
}

// Assemble chains models that are already fitted. A pipeline among them adds its
// parts. columns names the input's columns, or is nil.
func Assemble[T matrix.Float](columns []string, parts ...Part) (*Model[T], error) {
	m := &Model[T]{columns: slices.Clone(columns)}
	for _, part := range parts {
		if inner, ok := part.(*Model[T]); ok {
			m.parts = append(m.parts, inner.parts...)
		} else {
			m.parts = append(m.parts, part)
		}
	}
	if len(m.parts) == 0 {
		return nil, fmt.Errorf("pipeline: %w: no steps", matrix.ErrConfig)
	}
	for i, part := range m.parts {
		if part == nil {
			return nil, fmt.Errorf("pipeline: step %d: %w: it is nil", i+1, matrix.ErrConfig)
		}
		if err := m.link(i, part); err != nil {
			return nil, fmt.Errorf("pipeline: step %d: %s: %w", i+1, part.Kind(), err)
		}
	}
	if err := checkColumns(columns, m.in); err != nil {
		return nil, err
	}
	return m, nil
}

// link gives part i its roles, if it fits after those before it.
func (m *Model[T]) link(i int, part Part) error {
	in, out := part.Dims()
	vectorizer, vectorizes := part.(*tfidf.Model[T])
	transformer, transforms := part.(Transformer[T])
	_, classifies := part.(Predictor[T])
	switch {
	case vectorizes && i > 0:
		return errLateVectorizer
	case vectorizes:
		m.vectorizer, m.in, m.out = vectorizer, out, out
		return nil
	case !transforms && !classifies:
		return fmt.Errorf("%w: it neither transforms nor classifies rows of %T", matrix.ErrConfig, T(0))
	case !transforms && i < len(m.parts)-1:
		return errEarlyClassifier
	case i == 0:
		m.in, m.out = in, in
	case in != m.out:
		return fmt.Errorf("%w: it takes %d columns, and the %s before it gives %d", matrix.ErrShape, in, m.parts[i-1].Kind(), m.out)
	}
	if transforms {
		m.transformers, m.out = append(m.transformers, transformer), out
	}
	return nil
}

// Dims returns the numbers of columns that [Model.Transform] takes and gives.
func (m *Model[T]) Dims() (in, out int) { return m.in, m.out }

// Columns returns the names of the input's columns, or nil.
func (m *Model[T]) Columns() []string { return slices.Clone(m.columns) }

// Parts returns the fitted steps in order.
func (m *Model[T]) Parts() []Part { return slices.Clone(m.parts) }

// Vectorizer returns the first part if it is a vectoriser, and otherwise nil.
func (m *Model[T]) Vectorizer() *tfidf.Model[T] { return m.vectorizer }

// Find returns the last part of type M, as in Find[*pca.Model[float64]](m).
func Find[M any, T matrix.Float](m *Model[T]) (part M, ok bool) {
	for _, each := range slices.Backward(m.parts) {
		if part, ok = each.(M); ok {
			break
		}
	}
	return part, ok
}

// Kind returns "pipeline", the model's name in a file.
func (*Model[T]) Kind() string { return kind }

// Encode implements [archive.Model]. The parts are named step1, step2, and so on.
func (m *Model[T]) Encode(e *archive.Encoder) {
	archive.SetPrecision[T](e)
	if m.columns != nil {
		archive.PutStrings(e, "columns", m.columns)
	}
	for i, part := range m.parts {
		e.Part("step"+strconv.Itoa(i+1), part)
	}
}

// Decode reads what [Model.Encode] stored, with decodePart for each step.
// engine.Decode reads steps of every kind.
func Decode[T matrix.Float](d *archive.Decoder, decodePart func(*archive.Decoder) (Part, error)) (*Model[T], error) {
	d.Expect(kind)
	var columns []string
	if d.Has("columns") {
		columns = archive.Strings(d, "columns", archive.Any)
	}
	var parts []Part
	for _, name := range d.Parts() {
		if err := d.Err(); err != nil {
			return nil, err
		}
		part, err := decodePart(d.Part(name))
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	m, err := Assemble[T](columns, parts...)
	d.Fail(err)
	if err := d.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Save writes the pipeline to one file.
func (m *Model[T]) Save(path string) error { return archive.Save(path, m) }
