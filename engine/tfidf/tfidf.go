// Package tfidf turns documents into sparse rows of term weights.
//
// The weight of a term is its count in the document times its inverse document
// frequency, ln((n+1)/(df+1)) + 1, and each row is then scaled to unit length.
// Columns are terms in code point order. A fit reads the text once, in time linear
// in its length, and [FitStream] does so in memory that the vocabulary alone sets.
//
// It is the counterpart of scikit-learn's TfidfVectorizer, CountVectorizer,
// HashingVectorizer and TfidfTransformer.
//
// Reference: Manning, Raghavan and Schütze, Introduction to Information Retrieval,
// 2008, chapter 6.
package tfidf

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

var errNoDocuments = fmt.Errorf("%w: the corpus has no documents", matrix.ErrEmpty)

// Fit learns the vocabulary and the idf of a corpus.
func Fit[T matrix.Float](ctx context.Context, documents []string, config Config) (*Model[T], error) {
	m, _, err := fit[T](ctx, documents, config, false)
	return m, named(err)
}

// FitTransform is [Fit] and then [Model.Transform], for little more than the cost of the first.
func FitTransform[T matrix.Float](ctx context.Context, documents []string, config Config) (*Model[T], *sparse.CSR[T], error) {
	m, x, err := fit[T](ctx, documents, config, true)
	return m, x, named(err)
}

func fit[T matrix.Float](ctx context.Context, documents []string, config Config, transform bool) (*Model[T], *sparse.CSR[T], error) {
	f, err := newFitter[T](config)
	if err != nil {
		return nil, nil, err
	}
	blocks, err := f.add(ctx, documents)
	if err != nil {
		return nil, nil, err
	}
	m, err := f.model(ctx)
	if err != nil || !transform {
		return m, nil, err
	}
	if err := f.finish(ctx, blocks); err != nil {
		return nil, nil, err
	}
	x, err := m.weighBlocks(ctx, blocks)
	if err != nil {
		return nil, nil, err
	}
	return m, x, nil
}

// fitter takes a corpus in any number of runs.
type fitter[T matrix.Float] struct {
	*Model[T]
	counter *text.Counter // if the vocabulary is to be learned; the blocks then need finishing
	df      []float64     // otherwise, if there is an idf
}

func newFitter[T matrix.Float](config Config) (*fitter[T], error) {
	m, err := newModel[T](config)
	if err != nil {
		return nil, err
	}
	f := &fitter[T]{Model: m}
	if m.indexer == nil {
		f.counter = m.analyzer.NewCounter()
		return f, nil
	}
	f.df, err = m.newDF()
	return f, err
}

func (f *fitter[T]) add(ctx context.Context, documents []string) ([]*text.Block, error) {
	f.documents += len(documents)
	if f.counter != nil {
		return f.counter.Add(ctx, documents)
	}
	blocks, err := f.indexer.Count(ctx, documents)
	if err != nil || f.df == nil {
		return blocks, err
	}
	for _, b := range blocks {
		for e, column := range b.Columns {
			if b.Counts[e] != 0 || f.config.Binary {
				f.df[column]++
			}
		}
	}
	return blocks, nil
}

// model ends the fit.
func (f *fitter[T]) model(ctx context.Context) (*Model[T], error) {
	if f.documents == 0 {
		return nil, errNoDocuments
	}
	if f.counter == nil {
		f.setIDF(f.df)
		return f.Model, nil
	}
	frequencies, err := f.counter.Frequencies(ctx)
	if err != nil {
		return nil, err
	}
	kept, err := f.learn(ctx, frequencies)
	if err != nil {
		return nil, err
	}
	return f.Model, f.counter.Keep(kept)
}

// finish gives blocks from add the model's columns.
func (f *fitter[T]) finish(ctx context.Context, blocks []*text.Block) error {
	if f.counter == nil {
		return nil
	}
	return f.counter.Finish(ctx, blocks)
}

// learn chooses the vocabulary, and returns the numbers of its terms among all.
func (m *Model[T]) learn(ctx context.Context, all *text.Frequencies) ([]uint32, error) {
	kept, err := m.config.choose(all)
	if err != nil {
		return nil, err
	}
	vocabulary, err := all.Vocabulary(ctx, kept)
	if err != nil {
		return nil, err
	}
	m.setIndexer(m.analyzer.WithVocabulary(vocabulary))
	df, err := m.newDF()
	for column := range df {
		df[column] = float64(all.At(int(kept[column])).Documents)
	}
	m.setIDF(df)
	return kept, err
}

// newDF returns a zero document frequency for each column, or nil if there is no idf.
func (m *Model[T]) newDF() ([]float64, error) {
	if m.config.NoIDF {
		return nil, nil
	}
	if err := matrix.CheckSize[float64](m.columns, 1); err != nil {
		return nil, fmt.Errorf("the idf of %d columns: %w", m.columns, err)
	}
	return make([]float64, m.columns), nil
}

// setIDF turns document frequencies into the idf, in place. Without smoothing, a
// term that never occurs would weigh infinitely much: it gets no weight instead.
func (m *Model[T]) setIDF(df []float64) {
	smoothing := 1.0
	if m.config.NoSmoothing {
		smoothing = 0
	}
	idf := func(df float64) float64 {
		if df+smoothing == 0 {
			return 0
		}
		return math.Log((float64(m.documents)+smoothing)/(df+smoothing)) + 1
	}
	var rare [256]float64 // the idf of nearly every column, once it is known
	for column, n := range df {
		if int(n) >= len(rare) {
			df[column] = idf(n)
			continue
		}
		if rare[int(n)] == 0 {
			rare[int(n)] = idf(n)
		}
		df[column] = rare[int(n)]
	}
	m.idf = df
}

// FitFrequencies returns the model that [Fit] gives on a corpus whose terms have
// been counted elsewhere with config.Text, such as shard by shard.
func FitFrequencies[T matrix.Float](ctx context.Context, all *text.Frequencies, config Config) (*Model[T], error) {
	m, err := newModel[T](config)
	switch {
	case err != nil:
	case all == nil || all.Documents() == 0:
		err = errNoDocuments
	default:
		m.documents = int(all.Documents())
		err = m.adopt(ctx, all)
	}
	if err != nil {
		return nil, named(err)
	}
	return m, nil
}

func (m *Model[T]) adopt(ctx context.Context, all *text.Frequencies) error {
	switch {
	case m.indexer == nil:
		_, err := m.learn(ctx, all)
		return err
	case m.config.NoIDF:
		return nil
	case m.config.Hash != 0:
		return badConfig("the idf of hashed columns does not follow from the frequencies of terms: set {NoIDF}, or leave out {Hash}")
	}
	df := make([]float64, m.columns)
	for i := range all.Len() {
		if column, ok := m.Column(all.Term(i)); ok {
			df[column] = float64(all.At(i).Documents)
		}
	}
	m.setIDF(df)
	return nil
}

// FitCounts learns the idf of a ready matrix of counts, as TfidfTransformer does.
// The model has no terms, and serves only [Model.TransformCounts].
func FitCounts[T matrix.Float](ctx context.Context, counts *sparse.CSR[T], config Config) (*Model[T], error) {
	m, err := fitCounts(ctx, counts, config)
	return m, named(err)
}

func fitCounts[T matrix.Float](ctx context.Context, counts *sparse.CSR[T], config Config) (*Model[T], error) {
	if config.readsText() {
		return nil, badConfig("a matrix of counts takes only {Binary}, {Sublinear}, {NoIDF}, {NoSmoothing} and {Norm}")
	}
	m, err := newModel[T](config)
	if err != nil {
		return nil, err
	}
	if m.documents, m.columns, err = check.Data(counts, 1); err != nil {
		return nil, err
	}
	if _, err := counts.MaxAbs(ctx); err != nil {
		return nil, err
	}
	df, err := m.newDF()
	if err != nil {
		return nil, err
	}
	if df != nil {
		_, columns, values := counts.Raw()
		countNonzero(df, columns, values)
	}
	m.setIDF(df)
	return m, nil
}

func countNonzero[T matrix.Float](df []float64, columns []uint32, values []T) {
	for e, value := range values[:len(columns)] {
		if value != 0 {
			df[columns[e]]++
		}
	}
}

// newModel returns a model with no idf, and with columns only if config fixes them.
func newModel[T matrix.Float](config Config) (*Model[T], error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	analyzer, err := text.NewAnalyzer(config.Text)
	if err != nil {
		return nil, err
	}
	m := &Model[T]{analyzer: analyzer, config: config, fixed: config.Vocabulary != nil, frequencies: frequencyTable[T](&config)}
	m.config.Vocabulary, m.config.Text.StopWords = nil, slices.Clone(config.Text.StopWords)
	if m.fixed {
		return m, m.setTerms(config.Vocabulary)
	}
	if config.Hash != 0 {
		indexer, err := analyzer.WithHashing(config.Hash, !config.Unsigned)
		if err != nil {
			return nil, err
		}
		m.setIndexer(indexer)
	}
	return m, nil
}

func (m *Model[T]) setTerms(terms []string) error {
	vocabulary, err := text.NewVocabulary(text.ListOf(terms))
	if err == nil {
		m.setIndexer(m.analyzer.WithVocabulary(vocabulary))
	}
	return err
}

func (m *Model[T]) setIndexer(indexer *text.Indexer) {
	m.indexer, m.vocabulary, m.columns = indexer, indexer.Vocabulary(), indexer.Columns()
}
