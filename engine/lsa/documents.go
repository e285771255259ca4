package lsa

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"strconv"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// segment is a run of documents that came in together. Models that [Model.Add] makes
// of one another share their segments.
type segment[T matrix.Float] struct {
	first, end int
	vectors    *documents.Vectors[T]
	ids        *text.List // nil if the documents go by number
}

// segments holds all the documents in order, and is the source of their vectors.
type segments[T matrix.Float] struct {
	components int
	all        []*segment[T]
}

func (s segments[T]) Dims() (rows, cols int) {
	if len(s.all) == 0 {
		return 0, s.components
	}
	return s.all[len(s.all)-1].end, s.components
}

func (s segments[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	for _, segment := range s.all {
		err := segment.vectors.Blocks(ctx, func(first int, block matrix.Matrix[T]) error { return visit(segment.first+first, block) })
		if err != nil {
			return err
		}
	}
	return nil
}

// with returns s and one more segment.
func (s segments[T]) with(vectors matrix.Source[T], ids *text.List) segments[T] {
	first, _ := s.Dims()
	if rows, _ := vectors.Dims(); rows > 0 {
		s.all = append(slices.Clip(s.all), &segment[T]{first: first, end: first + rows, vectors: &documents.Vectors[T]{Source: vectors}, ids: ids})
	}
	return s
}

// merged joins the last segments once they have piled up.
func (s segments[T]) merged(ctx context.Context) (segments[T], error) {
	// The first may be on disk, and stays there.
	keep := max(1, documents.MergeFrom(s.all, func(s *segment[T]) int { return s.end - s.first }))
	if keep >= len(s.all)-1 {
		return s, nil
	}
	tail := segments[T]{components: s.components}
	for _, segment := range s.all[keep:] {
		tail = tail.with(segment.vectors, segment.ids)
	}
	vectors, err := matrix.Collect(ctx, tail)
	if err != nil {
		return s, err
	}
	var ids *text.List
	if names := idsOf(s.all[keep:]); names != nil {
		ids = text.ListOf(names)
	}
	s.all = s.all[:keep]
	return s.with(vectors, ids), nil
}

// idsOf returns the id of each document, or nil if all go by number.
func idsOf[T matrix.Float](run []*segment[T]) []string {
	if !slices.ContainsFunc(run, func(s *segment[T]) bool { return s.ids != nil }) {
		return nil
	}
	ids := make([]string, 0, run[len(run)-1].end-run[0].first)
	for _, s := range run {
		for i := s.first; i < s.end; i++ {
			ids = append(ids, s.id(i))
		}
	}
	return ids
}

func (s *segment[T]) id(document int) string {
	if s.ids == nil {
		return strconv.Itoa(document + 1)
	}
	return s.ids.At(document - s.first)
}

// Documents returns the number of documents that can be searched.
func (m *Model[T]) Documents() int {
	rows, _ := m.segments.Dims()
	return rows
}

// ID returns the name of a document, or "" if there is no such document.
func (m *Model[T]) ID(document int) string {
	all := m.segments.all
	if at := sort.Search(len(all), func(i int) bool { return all[i].end > document }); document >= 0 && at < len(all) {
		return all[at].id(document)
	}
	return ""
}

// IDs returns the name of each document, or nil if all go by number.
func (m *Model[T]) IDs() []string { return idsOf(m.segments.all) }

// Vectors returns the vectors of the documents, not normalised, as dense blocks that
// the caller must not change. matrix.Collect makes a copy of them.
func (m *Model[T]) Vectors() matrix.Source[T] { return m.segments }

// Add returns a model that can also find the given documents, and leaves m as it is.
// ids must differ from one another. If it is nil, the documents go by the next numbers.
//
// The two share their memory, so the cost is that of the new documents. The terms
// and components stay those of the fit, and nothing is replaced: package search has
// an index that can change.
func (m *Model[T]) Add(ctx context.Context, texts, ids []string) (*Model[T], error) {
	names, err := listIDs(ids, len(texts))
	if err != nil {
		return nil, named(err)
	}
	vectors, err := m.Transform(ctx, texts)
	if err != nil {
		return nil, err
	}
	grown := *m
	if grown.segments, err = m.segments.with(vectors, names).merged(ctx); err != nil {
		return nil, named(err)
	}
	return &grown, nil
}

// listIDs returns nil if the documents go by their numbers.
func listIDs(ids []string, count int) (*text.List, error) {
	switch {
	case ids == nil:
		return nil, nil
	case len(ids) != count:
		return nil, fmt.Errorf("%w: %d ids for %d documents", matrix.ErrShape, len(ids), count)
	}
	list := text.ListOf(ids)
	return list, checkIDs(list)
}

func checkIDs(ids *text.List) error { return documents.CheckIDs(documents.NamesOf(ids)) }
