package lsa

import (
	"context"
	"io"

	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
)

// Model maps text to vectors, and holds those of its documents. It is immutable,
// and safe for concurrent use.
type Model[T matrix.Float] struct {
	chain      *pipeline.Model[T]
	vectorizer *tfidf.Model[T]
	svd        *tsvd.Model[T]
	entries    int
	noise      T
	segments   segments[T]
	spilled    io.Closer // the temporary file behind the first segment, if there is one
}

// newModel takes a pipeline of a vectorizer and an SVD.
func newModel[T matrix.Float](chain *pipeline.Model[T]) *Model[T] {
	svd, _ := pipeline.Find[*tsvd.Model[T]](chain)
	_, k := svd.Dims()
	return &Model[T]{chain: chain, vectorizer: chain.Vectorizer(), svd: svd, noise: noiseOf(svd), segments: segments[T]{components: k}}
}

// Dims returns 0, since the input is text, and the number of components.
func (m *Model[T]) Dims() (in, out int) { return 0, m.segments.components }

// Pipeline returns the two steps as one model, without the documents.
func (m *Model[T]) Pipeline() *pipeline.Model[T] { return m.chain }

// Vectorizer returns the first step, which has the vocabulary and the idf.
func (m *Model[T]) Vectorizer() *tfidf.Model[T] { return m.vectorizer }

// SVD returns the second step, which has the components, the singular values and
// the explained variance.
func (m *Model[T]) SVD() *tsvd.Model[T] { return m.svd }

// NNZ returns the number of entries in the tf-idf matrix of the fit, or 0 for a
// model from [Assemble].
func (m *Model[T]) NNZ() int { return m.entries }

// Term is a term and its weight in a component.
type Term struct {
	Text   string  `json:"term"`
	Weight float64 `json:"weight"`
}

// TopTerms returns, for each component, the n terms of largest weight, largest
// first. It returns nil if terms are hashed.
func (m *Model[T]) TopTerms(n int) [][]Term {
	if m.vectorizer.Config().Hash != 0 {
		return nil
	}
	columns := m.svd.TopColumns(n)
	top := make([][]Term, len(columns))
	for c := range columns {
		for _, j := range columns[c] {
			top[c] = append(top[c], Term{m.vectorizer.Term(j), float64(m.svd.Weight(c, j))})
		}
	}
	return top
}

// Transform returns the vector of each document, not normalised. That of a
// document with no known term is zero.
func (m *Model[T]) Transform(ctx context.Context, documents []string) (*matrix.Dense[T], error) {
	z, err := m.chain.ApplyText(ctx, documents)
	vectors, _ := z.(*matrix.Dense[T])
	return vectors, named(withoutStep(err))
}

// TransformDocument is [Model.Transform] for one document, into dst. Once warm, it does not allocate.
func (m *Model[T]) TransformDocument(dst []T, document string) error {
	return named(withoutStep(m.chain.TransformDocument(dst, document)))
}

// Inverse returns the term weights that each vector stands for, with a column for each term.
func (m *Model[T]) Inverse(ctx context.Context, z *matrix.Dense[T]) (*matrix.Dense[T], error) {
	x, err := m.svd.Inverse(ctx, z)
	return x, named(err)
}

// InverseInto is [Model.Inverse] into dst.
func (m *Model[T]) InverseInto(ctx context.Context, dst, z *matrix.Dense[T]) error {
	return named(m.svd.InverseInto(ctx, dst, z))
}
