// Package lsa does latent semantic analysis: it maps documents to a few dimensions
// in which texts on one subject lie close, even if they share no word, and searches there.
//
// A model is a pipeline of tf-idf and a truncated SVD, with the vector of each
// document. A fit costs one pass over the text and that SVD, and holds k numbers for
// each term and each document; [FitStream] holds none for the documents. A search
// reads k bytes for each document, and ranks exactly.
//
// It is the counterpart of scikit-learn's TfidfVectorizer followed by TruncatedSVD.
//
// Reference: Deerwester, Dumais, Furnas, Landauer and Harshman, Indexing by Latent
// Semantic Analysis, JASIS 41(6), 1990.
package lsa

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

const defaultComponents = 100

// Config controls Fit. The zero value keeps 100 components of plain tf-idf.
type Config struct {
	// Components is at most the number of documents and of terms. 0 means 100, or
	// as many as a small corpus allows.
	Components int
	TFIDF      tfidf.Config
	SVD        tsvd.Config // the solver's settings; leave its Components 0
	// IDs, if not nil, gives each document a name of its own. Otherwise they go by number, counted from 1.
	IDs []string
}

// check returns the errors that need no look at the corpus.
func (c Config) check() error {
	switch {
	case min(c.Components, c.SVD.Components) < 0:
		return fmt.Errorf("%w: Components is %d, want 0 or more", matrix.ErrConfig, min(c.Components, c.SVD.Components))
	case c.Components != 0 && c.SVD.Components != 0 && c.Components != c.SVD.Components:
		return fmt.Errorf("%w: Components is %d, and SVD.Components is %d", matrix.ErrConfig, c.Components, c.SVD.Components)
	}
	return c.SVD.Check()
}

// svd returns the solver's settings for a corpus of the given shape.
func (c Config) svd(documents, terms int) (tsvd.Config, error) {
	limit := min(documents, terms)
	c.SVD.Components = cmp.Or(c.Components, c.SVD.Components, min(defaultComponents, limit))
	if c.SVD.Components > limit {
		return c.SVD, fmt.Errorf("%w: Components is %d, want 1 to %d for %d documents and %d terms", matrix.ErrConfig, c.SVD.Components, limit, documents, terms)
	}
	return c.SVD, nil
}

// Fit learns a model of the corpus, which can then be searched. It works in float64.
func Fit(ctx context.Context, corpus []string, config Config) (*Model[float64], error) {
	return FitAs[float64](ctx, corpus, config)
}

// FitAs is [Fit] in precision T. In float32 a model takes half the memory.
func FitAs[T matrix.Float](ctx context.Context, corpus []string, config Config) (*Model[T], error) {
	m, err := fit[T](ctx, corpus, config)
	return m, named(err)
}

func fit[T matrix.Float](ctx context.Context, corpus []string, config Config) (*Model[T], error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	ids, err := listIDs(config.IDs, len(corpus))
	if err != nil {
		return nil, err
	}
	var entries int
	reduce := func(ctx context.Context, x *sparse.CSR[T], config Config) (*tsvd.Model[T], *matrix.Dense[T], error) {
		settings, err := config.svd(x.Dims())
		if err != nil {
			return nil, nil, err
		}
		entries = x.NNZ()
		svd, vectors, err := tsvd.FitTransform(ctx, x, settings)
		if err != nil {
			return nil, nil, err
		}
		for i, rank := 0, svd.Rank(); i < vectors.Rows(); i++ {
			clear(vectors.Row(i)[rank:])
		}
		return svd.WithinRank(), vectors, nil
	}
	chain, vectors, err := pipeline.FitTransform(ctx, pipeline.Data[T]{Corpus: corpus}, pipeline.Vectorize[T](config.TFIDF), pipeline.UseFused(nil, reduce, config))
	if err != nil {
		return nil, withoutStep(err)
	}
	m := newModel(chain)
	m.entries, m.segments = entries, m.segments.with(vectors, ids)
	return m, nil
}

// Assemble returns the model of a fitted vectorizer and an SVD of its rows. It has
// no documents to search until [Model.Add] gives it some.
func Assemble[T matrix.Float](vectorizer *tfidf.Model[T], svd *tsvd.Model[T]) (*Model[T], error) {
	if vectorizer == nil || svd == nil {
		return nil, named(fmt.Errorf("%w: a model needs a vectorizer and an SVD", matrix.ErrConfig))
	}
	m, err := assemble(vectorizer, svd.WithinRank())
	return m, named(err)
}

func assemble[T matrix.Float](vectorizer *tfidf.Model[T], svd *tsvd.Model[T]) (*Model[T], error) {
	chain, err := pipeline.Assemble[T](nil, vectorizer, svd)
	if err != nil {
		return nil, err
	}
	return newModel(chain), nil
}

// withoutStep drops the number of the step from an error of the pipeline, since
// the caller chose no steps.
func withoutStep(err error) error { return cmp.Or(errors.Unwrap(err), err) }

func named(err error) error { return check.Named("lsa", err) }
