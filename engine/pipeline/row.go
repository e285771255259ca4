package pipeline

import (
	"slices"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
)

// scratch holds one row on its way through the steps.
type scratch[T matrix.Float] struct {
	document tfidf.Row[T]
	inputs   [2][]T
}

func (m *Model[T]) borrow() *scratch[T] {
	if s, ok := m.scratch.Get().(*scratch[T]); ok {
		return s
	}
	return new(scratch[T])
}

// input returns the place for the input of transformer i, which past the last is dst.
func (m *Model[T]) input(s *scratch[T], i int, dst []T) []T {
	if i == len(m.transformers) {
		return dst
	}
	in, _ := m.transformers[i].Dims()
	s.inputs[i%2] = slices.Grow(s.inputs[i%2][:0], in)
	return s.inputs[i%2][:in]
}

// finishRow runs the transformers from the given one on.
func (m *Model[T]) finishRow(s *scratch[T], from int, dst, row []T) error {
	for i := from; i < len(m.transformers); i++ {
		next := m.input(s, i+1, dst)
		if err := m.transformers[i].TransformRow(next, row); err != nil {
			return m.blame(i, err)
		}
		row = next
	}
	return nil
}

// TransformRow transforms one row into dst, which must not overlap it. It does not allocate.
func (m *Model[T]) TransformRow(dst, row []T) error {
	if len(m.transformers) == 0 {
		if err := check.Row(dst, row, m.in, m.out); err != nil {
			return named(err)
		}
		copy(dst, row)
		return nil
	}
	s := m.borrow()
	defer m.scratch.Put(s)
	return m.finishRow(s, 0, dst, row)
}

// TransformDocument is [Model.TransformRow] for one document.
func (m *Model[T]) TransformDocument(dst []T, document string) error {
	type sparseRowTransformer interface {
		TransformSparseRow(dst []T, indices []uint32, values []T) error
	}
	if m.vectorizer == nil {
		return errNoVectorizer
	}
	if err := check.Entries[T](dst, nil, nil, m.in, m.out); err != nil {
		return named(err)
	}
	s := m.borrow()
	defer m.scratch.Put(s)
	if err := m.vectorizer.TransformDocument(&s.document, document); err != nil {
		return stepError(0, len(m.parts), err)
	}
	if len(m.transformers) > 0 {
		if first, ok := m.transformers[0].(sparseRowTransformer); ok {
			next := m.input(s, 1, dst)
			if err := first.TransformSparseRow(next, s.document.Indices, s.document.Values); err != nil {
				return m.blame(0, err)
			}
			return m.finishRow(s, 1, dst, next)
		}
	}
	row := m.input(s, 0, dst)
	clear(row)
	for e, j := range s.document.Indices {
		row[j] = s.document.Values[e]
	}
	return m.finishRow(s, 0, dst, row)
}
