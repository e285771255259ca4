package lsa

import (
	"context"
	"slices"
	"sort"
	"strconv"
	"sync"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/text"
)

// shelf is a run of documents that came in together. Models that [Model.Add] makes
// of one another share their shelves.
type shelf[T matrix.Float] struct {
	first, end int
	vectors    matrix.Source[T] // in memory, mapped from the model file, or computed from a temporary file
	ids        *text.List       // nil if the documents go by number

	indexing sync.Mutex
	index    *pairwise.Index[T]
}

// shelves holds all the documents in order, and is the source of their vectors.
type shelves[T matrix.Float] struct {
	components int
	all        []*shelf[T]
}

func (s shelves[T]) Dims() (rows, cols int) {
	if len(s.all) == 0 {
		return 0, s.components
	}
	return s.all[len(s.all)-1].end, s.components
}

func (s shelves[T]) Blocks(ctx context.Context, visit func(first int, block matrix.Matrix[T]) error) error {
	for _, shelf := range s.all {
		err := shelf.vectors.Blocks(ctx, func(first int, block matrix.Matrix[T]) error { return visit(shelf.first+first, block) })
		if err != nil {
			return err
		}
	}
	return nil
}

// with returns s and one more shelf.
func (s shelves[T]) with(vectors matrix.Source[T], ids *text.List) shelves[T] {
	first, _ := s.Dims()
	if rows, _ := vectors.Dims(); rows > 0 {
		s.all = append(slices.Clip(s.all), &shelf[T]{first: first, end: first + rows, vectors: vectors, ids: ids})
	}
	return s
}

// tidied joins the last shelves while one is no more than twice the size of those
// after it. Their number so stays logarithmic, however documents are added.
func (s shelves[T]) tidied(ctx context.Context) (shelves[T], error) {
	end, _ := s.Dims()
	keep := len(s.all) - 1
	for keep > 1 && s.all[keep-1].end-s.all[keep-1].first <= 2*(end-s.all[keep].first) { // the first may be on disk
		keep--
	}
	if keep >= len(s.all)-1 {
		return s, nil
	}
	tail := shelves[T]{components: s.components}
	for _, shelf := range s.all[keep:] {
		tail = tail.with(shelf.vectors, shelf.ids)
	}
	vectors, err := matrix.Collect(ctx, tail)
	if err != nil {
		return s, err
	}
	ids, _ := listIDs(idsOf(s.all[keep:]), vectors.Rows())
	s.all = s.all[:keep]
	return s.with(vectors, ids), nil
}

// idsOf returns the id of each document, or nil if all go by number.
func idsOf[T matrix.Float](run []*shelf[T]) []string {
	if !slices.ContainsFunc(run, func(s *shelf[T]) bool { return s.ids != nil }) {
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

func (s *shelf[T]) id(document int) string {
	if s.ids == nil {
		return strconv.Itoa(document + 1)
	}
	return s.ids.At(document - s.first)
}

// Documents returns the number of documents that can be searched.
func (m *Model[T]) Documents() int {
	documents, _ := m.shelves.Dims()
	return documents
}

// ID returns the name of a document, or "" if there is no such document.
func (m *Model[T]) ID(document int) string {
	all := m.shelves.all
	if at := sort.Search(len(all), func(i int) bool { return all[i].end > document }); document >= 0 && at < len(all) {
		return all[at].id(document)
	}
	return ""
}

// IDs returns the name of each document, or nil if all go by number.
func (m *Model[T]) IDs() []string { return idsOf(m.shelves.all) }

// Vectors returns the vectors of the documents, not normalised, as dense blocks that
// the caller must not change. matrix.Collect makes a copy of them.
func (m *Model[T]) Vectors() matrix.Source[T] { return m.shelves }

// Add returns a model that can also find the given documents, and leaves m as it is.
// ids may be nil, and the documents then go by the next numbers.
//
// The two share their memory, so the cost is that of the new documents. The terms
// and components stay those of the fit: refit once new subjects have piled up.
func (m *Model[T]) Add(ctx context.Context, documents, ids []string) (*Model[T], error) {
	names, err := listIDs(ids, len(documents))
	if err != nil {
		return nil, named(err)
	}
	vectors, err := m.Transform(ctx, documents)
	if err != nil {
		return nil, err
	}
	grown := *m
	if grown.shelves, err = m.shelves.with(vectors, names).tidied(ctx); err != nil {
		return nil, named(err)
	}
	return &grown, nil
}
