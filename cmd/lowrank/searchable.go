package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/search"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

// searchable is a search index, or an LSA model that answers as one.
type searchable interface {
	Search(ctx context.Context, q search.Query) (search.Result, error)
	Related(ctx context.Context, word string, n int) ([]search.Term, error)
}

func loadSearchable(ctx context.Context, path string) (searchable, error) {
	stored, err := archive.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case stored.Kind == indexKind:
		return archive.LoadContext(ctx, path, search.Decode)
	case stored.Kind != "lsa":
		return nil, fmt.Errorf(`%s: it holds no documents; make a model that does with "lowrank index" or "lowrank lsa"`, path)
	case stored.Float32:
		m, err := archive.LoadInPlace(ctx, path, lsa.Decode[float32])
		return cosines[float32]{m}, err
	}
	m, err := archive.LoadInPlace(ctx, path, lsa.Decode[float64])
	return cosines[float64]{m}, err
}

// cosines searches an LSA model. It leaves out the words of a result.
type cosines[T matrix.Float] struct{ *lsa.Model[T] }

func (m cosines[T]) Search(ctx context.Context, q search.Query) (result search.Result, err error) {
	n := min(q.Offset, m.Documents()) + min(q.Limit, m.Documents())
	var hits []lsa.Hit
	if q.Like != "" {
		hits, err = m.like(ctx, q.Like, n)
	} else {
		hits, err = m.SearchContext(ctx, q.Text, max(1, n))
	}
	result.Hits = []search.Hit{}
	for _, hit := range hits[min(q.Offset, len(hits)):] {
		result.Hits = append(result.Hits, search.Hit{ID: hit.ID, Score: hit.Score})
	}
	return result, err
}

// like returns the n other documents nearest to one.
func (m cosines[T]) like(ctx context.Context, id string, n int) ([]lsa.Hit, error) {
	document := 0
	for document < m.Documents() && m.ID(document) != id {
		document++
	}
	if document == m.Documents() {
		return nil, fmt.Errorf("%w %.80q", search.ErrUnknownID, id)
	}
	_, k := m.Dims()
	vector := make([]T, k)
	err := m.Vectors().Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		if rows, _ := block.Dims(); first <= document && document < first+rows {
			block.CopyRow(vector, document-first)
		}
		return nil
	})
	hits, searchErr := m.Nearest(ctx, vector, n+1)
	hits = slices.DeleteFunc(hits, func(hit lsa.Hit) bool { return hit.Index == document })
	return hits[:min(n, len(hits))], errors.Join(err, searchErr)
}

func (m cosines[T]) Related(ctx context.Context, word string, n int) ([]search.Term, error) {
	terms, err := m.Model.Related(ctx, word, n)
	related := make([]search.Term, len(terms))
	for i, term := range terms {
		related[i] = search.Term(term)
	}
	return related, err
}
