package lsa

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// ErrNoKnownTerm is the error for a query that gives nothing to search by. It wraps matrix.ErrEmpty.
var ErrNoKnownTerm = documents.ErrNoKnownTerm

// Hit is a document that a search found.
type Hit struct {
	Index int     `json:"-"` // counted from 0
	ID    string  `json:"id"`
	Score float64 `json:"score"` // the cosine with the query, from -1 to 1
}

// Search returns the n documents nearest to the query by cosine, best first and with
// ties in the order of the corpus. It returns fewer only if the model has fewer.
func (m *Model[T]) Search(query string, n int) ([]Hit, error) {
	return m.SearchContext(context.Background(), query, n)
}

// SearchContext is [Model.Search] with a thread limit and a way to cancel.
func (m *Model[T]) SearchContext(ctx context.Context, query string, n int) ([]Hit, error) {
	vector, err := m.queryVector(query)
	if err != nil {
		return nil, err
	}
	return m.Nearest(ctx, vector, n)
}

// queryVector is [Model.TransformDocument] that refuses a vector without a direction.
func (m *Model[T]) queryVector(query string) ([]T, error) {
	vector := make([]T, m.segments.components)
	if err := m.TransformDocument(vector, query); err != nil || vec.MaxAbs(vector) > m.noise {
		return vector, err
	}
	var row tfidf.Row[T]
	if m.vectorizer.TransformDocument(&row, query) == nil && len(row.Indices) > 0 && m.vectorizer.Config().Hash == 0 {
		return nil, fmt.Errorf("lsa: %w %.80q: its words are in the corpus, but in none of the %d components", ErrNoKnownTerm, query, len(vector))
	}
	return nil, fmt.Errorf("lsa: %w %.80q", ErrNoKnownTerm, query)
}

// Related returns up to n other terms that occur in the same kind of document as the
// word, nearest first. A term's weight is the cosine of the two rows of V·Σ.
func (m *Model[T]) Related(ctx context.Context, word string, n int) ([]Term, error) {
	switch {
	case n < 1:
		return nil, fmt.Errorf("lsa: %w: %d terms asked for, want 1 or more", matrix.ErrConfig, n)
	case m.vectorizer.Config().Hash != 0:
		return nil, fmt.Errorf("lsa: %w: the model hashes its terms, so it cannot name any", matrix.ErrConfig)
	}
	vector, err := m.queryVector(word)
	var own tfidf.Row[T]
	if err := cmp.Or(err, m.vectorizer.TransformDocument(&own, word)); err != nil {
		return nil, err
	}
	values, row := m.svd.SingularValues(), make([]T, len(vector))
	for c := range vector {
		vector[c] *= T(values[c])
	}
	terms, _ := m.svd.Dims()
	matches, err := documents.NearestTerms(ctx, vector, values, terms, n, func(term int) []T {
		for c := range row {
			row[c] = m.svd.Weight(c, term)
		}
		if vec.MaxAbs(row) <= m.noise || slices.Contains(own.Indices, uint32(term)) {
			return nil
		}
		return row
	})
	related := make([]Term, len(matches))
	for i, match := range matches {
		related[i] = Term{m.vectorizer.Term(match.Index), match.Similarity}
	}
	return related, named(err)
}

// noiseOf returns the size up to which a vector is rounding error, whose direction
// means nothing. Text that shares no word with any component gets such a vector.
// The weight of a rare but real word falls as 1/σ², so the bound does too.
func noiseOf[T matrix.Float](svd *tsvd.Model[T]) T {
	largest := svd.SingularValues()[0]
	return T(max(1e-10, 64*linalg.Epsilon[T]()) / max(1, largest*largest))
}

// nearest searches one block of vectors, in which those of noise score 0.
func nearest[T matrix.Float](ctx context.Context, index *pairwise.Index[T], vectors *matrix.Dense[T], q request[T]) ([]pairwise.Match, error) {
	rows := vectors.Rows()
	for n := min(q.n, rows); ; n = min(4*n, rows) {
		matches, err := index.Search(ctx, q.vector, n)
		sure := 0
		for i, match := range matches {
			if vec.MaxAbs(vectors.Row(match.Index)) <= q.noise {
				matches[i].Similarity = 0
			} else if match.Similarity > 0 {
				sure++
			}
		}
		if err != nil || sure >= q.n || n == rows || vec.MaxAbs(q.vector) == 0 {
			return matches, err
		}
	}
}

// request asks for the n documents nearest to a vector.
type request[T matrix.Float] struct {
	vector []T
	n      int
	noise  T
}

// Nearest is [Model.SearchContext] for a vector, such as one from [Model.TransformDocument].
func (m *Model[T]) Nearest(ctx context.Context, vector []T, n int) ([]Hit, error) {
	count, k := m.segments.Dims()
	switch {
	case len(vector) != k:
		return nil, fmt.Errorf("lsa: %w: the vector has %d values, and the model %d components", matrix.ErrShape, len(vector), k)
	case count == 0:
		return nil, fmt.Errorf("lsa: %w: the model holds no documents to search", matrix.ErrEmpty)
	}
	hits, err := rank(ctx, request[T]{vector, n, m.noise}, count, func(search blockVisitor[T]) (err error) {
		for i := 0; i < len(m.segments.all) && err == nil; i++ {
			segment := m.segments.all[i]
			err = segment.vectors.Indexed(ctx, func(first int, block *matrix.Dense[T], index *pairwise.Index[T]) error {
				return search(segment.first+first, block, index)
			})
		}
		return err
	})
	for i := range hits {
		hits[i].ID = m.ID(hits[i].Index)
	}
	return hits, err
}

// SearchAmong is [Model.SearchContext] for documents that the model does not hold, given
// as the rows that [Model.Transform] returned for them. The hits have no IDs.
func (m *Model[T]) SearchAmong(ctx context.Context, vectors *matrix.Dense[T], query string, n int) ([]Hit, error) {
	vector, err := m.queryVector(query)
	if err != nil {
		return nil, err
	}
	if vectors.Cols() != len(vector) {
		return nil, fmt.Errorf("lsa: %w: the vectors have %d columns, and the model %d components", matrix.ErrShape, vectors.Cols(), len(vector))
	}
	return rank(ctx, request[T]{vector, n, m.noise}, vectors.Rows(), func(search blockVisitor[T]) error {
		index, err := pairwise.NewIndex(ctx, vectors)
		if err != nil {
			return err
		}
		return search(0, vectors, index)
	})
}

type blockVisitor[T matrix.Float] func(first int, block *matrix.Dense[T], index *pairwise.Index[T]) error

// rank returns the best of count documents, whose vectors each visits in blocks.
func rank[T matrix.Float](ctx context.Context, q request[T], count int, each func(blockVisitor[T]) error) ([]Hit, error) {
	if q.n < 1 {
		return nil, fmt.Errorf("lsa: %w: %d hits asked for, want 1 or more", matrix.ErrConfig, q.n)
	}
	if count == 0 {
		return nil, nil
	}
	top := pairwise.NewTop(min(q.n, count), math.Inf(-1))
	err := each(func(first int, block *matrix.Dense[T], index *pairwise.Index[T]) error {
		matches, err := nearest(ctx, index, block, q)
		for _, match := range matches {
			top.Offer(first+match.Index, match.Similarity)
		}
		return err
	})
	if err != nil {
		return nil, named(err)
	}
	hits := make([]Hit, min(q.n, count))
	for i, match := range top.Matches() {
		hits[i] = Hit{Index: match.Index, Score: match.Similarity}
	}
	return hits, nil
}
