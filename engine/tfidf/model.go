package tfidf

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

// Model is a fitted vectorizer. It is immutable, and safe for concurrent use.
type Model[T matrix.Float] struct {
	config     Config // without its Vocabulary
	fixed      bool   // the caller gave the vocabulary
	analyzer   *text.Analyzer
	indexer    *text.Indexer    // nil for a model of a matrix of counts
	vocabulary *text.Vocabulary // nil then too, and when terms are hashed
	columns    int
	documents  int
	idf        []float64 // nil under NoIDF

	frequencies *[2 * commonCounts]float64
}

var errNoTerms = badConfig("the model was fitted on a matrix of counts, so it cannot read text")

// Dims returns 0, since the input is text, and the number of columns.
func (m *Model[T]) Dims() (in, out int) { return 0, m.columns }

// Samples returns the number of documents that the model was fitted on.
func (m *Model[T]) Samples() int { return m.documents }

// Config returns the settings of the fit.
func (m *Model[T]) Config() Config {
	config := m.config
	config.Text.StopWords = slices.Clone(config.Text.StopWords)
	if m.fixed {
		config.Vocabulary = m.Terms()
	}
	return config
}

// Terms returns the term of each column, or nil if there is no vocabulary.
func (m *Model[T]) Terms() []string {
	if m.vocabulary == nil {
		return nil
	}
	return m.vocabulary.Terms().Strings()
}

// Term returns the term of a column, or "" if it has none.
func (m *Model[T]) Term(column int) string {
	if m.vocabulary == nil || column < 0 || column >= m.columns {
		return ""
	}
	return m.vocabulary.Terms().At(column)
}

// Column returns the column of a term of the vocabulary.
func (m *Model[T]) Column(term string) (column int, ok bool) {
	if m.vocabulary == nil {
		return 0, false
	}
	return m.vocabulary.Column(term)
}

// IDF returns the inverse document frequency of each column, or nil under NoIDF.
func (m *Model[T]) IDF() []float64 { return slices.Clone(m.idf) }

// Transform returns a row for each document. Unknown terms are skipped, and a
// document with no known term gets a row of zeros.
func (m *Model[T]) Transform(ctx context.Context, documents []string) (*sparse.CSR[T], error) {
	if m.indexer == nil {
		return nil, named(errNoTerms)
	}
	blocks, err := m.indexer.Count(ctx, documents)
	if err != nil {
		return nil, named(err)
	}
	x, err := m.weighBlocks(ctx, blocks)
	return x, named(err)
}

// Row is the weights of one document, by ascending column. It also holds the memory
// that [Model.TransformDocument] reuses, so keep one for each goroutine.
type Row[T matrix.Float] struct {
	Indices []uint32
	Values  []T

	scratch text.Scratch
}

// TransformDocument overwrites dst with the row of one document. It allocates only
// while dst grows.
func (m *Model[T]) TransformDocument(dst *Row[T], document string) error {
	if m.indexer == nil {
		return named(errNoTerms)
	}
	block, err := m.indexer.CountOne(&dst.scratch, document)
	if err != nil {
		return named(err)
	}
	dst.Indices, dst.Values = block.Columns, slices.Grow(dst.Values[:0], len(block.Columns))[:len(block.Columns)]
	m.weighBlock(dst.Values, block)
	m.normalizeRows(block.Offsets, dst.Values)
	return nil
}

// TransformCounts weighs a ready matrix of counts. Stored zeros stay zero.
func (m *Model[T]) TransformCounts(ctx context.Context, counts *sparse.CSR[T]) (*sparse.CSR[T], error) {
	if err := check.Rows(ctx, counts, m.columns); err != nil {
		return nil, named(err)
	}
	offsets, columns, raw := counts.Raw()
	values := memory.Make[T](len(raw))
	err := parallel.Each(ctx, counts.Rows(), 8*(1+len(raw)/(1+counts.Rows())), func(lo, hi int) {
		own, frequencies := values[offsets[lo]:offsets[hi]], raw[offsets[lo]:offsets[hi]]
		if m.config.Binary || m.config.Sublinear {
			for e, count := range frequencies {
				if own[e] = 0; count != 0 {
					own[e] = m.frequencyOf(count)
				}
			}
			frequencies = own
		}
		m.applyIDF(own, frequencies, columns[offsets[lo]:])
		m.normalizeRows(offsets[lo:hi+1], values)
	})
	if err != nil {
		return nil, named(err)
	}
	weighed := sparse.WithValues(counts, values)
	if _, err := weighed.MaxAbs(ctx); err != nil { // a count near the largest number, times its idf
		return nil, named(err)
	}
	return weighed, nil
}
