package lsa

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/native/simd"
	"github.com/lowrank-go/lowrank/pairwise"
)

// ErrNoKnownTerm is the error for a query that gives nothing to search by. It wraps matrix.ErrEmpty.
var ErrNoKnownTerm = fmt.Errorf("%w: the model knows no word of the query", matrix.ErrEmpty)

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
	vector := make([]T, m.shelves.components)
	if err := m.Embed(vector, query); err != nil {
		return nil, err
	}
	if simd.MaxAbs(vector) == 0 {
		return nil, fmt.Errorf("lsa: %w %.80q", ErrNoKnownTerm, query)
	}
	return m.Nearest(ctx, vector, n)
}

// Nearest is [Model.SearchContext] for a vector, such as one from [Model.Embed].
func (m *Model[T]) Nearest(ctx context.Context, vector []T, n int) ([]Hit, error) {
	switch documents, k := m.shelves.Dims(); {
	case n < 1:
		return nil, fmt.Errorf("lsa: %w: %d hits asked for, want 1 or more", matrix.ErrConfig, n)
	case len(vector) != k:
		return nil, fmt.Errorf("lsa: %w: the vector has %d values, and the model %d components", matrix.ErrShape, len(vector), k)
	case documents == 0:
		return nil, fmt.Errorf("lsa: %w: the model holds no documents to search", matrix.ErrEmpty)
	}
	var hits []Hit
	for _, shelf := range m.shelves.all {
		var err error
		if hits, err = shelf.search(ctx, hits, vector, n); err != nil {
			return nil, named(err)
		}
	}
	for i := range hits {
		hits[i].ID = m.ID(hits[i].Index)
	}
	return hits, nil
}

// mergeHits returns the n best of hits and of the matches among the documents from first on.
func mergeHits(hits []Hit, matches []pairwise.Match, first, n int) []Hit {
	hits = slices.Grow(hits, len(matches))
	for _, match := range matches {
		hits = append(hits, Hit{Index: first + match.Index, Score: match.Similarity})
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Index-b.Index) })
	return hits[:min(n, len(hits))]
}
