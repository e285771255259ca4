package lsa

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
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
	if err := m.TransformDocument(vector, query); err != nil {
		return nil, err
	}
	if vec.MaxAbs(vector) > m.noise {
		return m.Nearest(ctx, vector, n)
	}
	var row tfidf.Row[T]
	if m.vectorizer.TransformDocument(&row, query) == nil && len(row.Indices) > 0 && m.vectorizer.Config().Hash == 0 {
		return nil, fmt.Errorf("lsa: %w %.80q: its words are in the corpus, but in none of the %d components", ErrNoKnownTerm, query, len(vector))
	}
	return nil, fmt.Errorf("lsa: %w %.80q", ErrNoKnownTerm, query)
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
		if hits, err = shelf.search(ctx, hits, request[T]{vector, n, m.noise}); err != nil {
			return nil, named(err)
		}
	}
	for i := range hits {
		hits[i].ID = m.ID(hits[i].Index)
	}
	return hits, nil
}

// search returns the best of the hits so far and of the shelf's documents.
func (s *shelf[T]) search(ctx context.Context, best []Hit, q request[T]) ([]Hit, error) {
	source, index := s.vectors, s.indexed
	if !s.indexable() {
		source, index = matrix.Chunks(s.vectors, 1+scanEntries/len(q.vector)), pairwise.NewIndex[T]
	}
	err := source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		vectors := block.(*matrix.Dense[T])
		index, err := index(ctx, vectors)
		if err != nil {
			return err
		}
		matches, err := nearest(ctx, index, vectors, q)
		best = mergeHits(best, matches, s.first+first, q.n)
		return err
	})
	return best, err
}

// scanEntries is how much of a shelf without an index is searched at a time.
const scanEntries = 1 << 20

// indexable reports whether the vectors are one lasting block, whose index of a
// byte for each entry is not too large to keep.
func (s *shelf[T]) indexable() bool {
	switch s.vectors.(type) {
	case *matrix.Dense[T], *archive.Mapped[T]:
		rows, cols := s.vectors.Dims()
		return int64(rows*cols) <= memory.Limit()/4
	}
	return false
}

// indexed returns the shelf's index, which the first search builds.
func (s *shelf[T]) indexed(ctx context.Context, vectors *matrix.Dense[T]) (index *pairwise.Index[T], err error) {
	s.indexing.Lock()
	defer s.indexing.Unlock()
	if s.index == nil {
		if index, err = pairwise.NewIndex(ctx, vectors); err != nil {
			return nil, err
		}
		s.index = index
	}
	return s.index, nil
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
