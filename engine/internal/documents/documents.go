// Package documents holds what an LSA model and a search index share: the ids and
// the vectors of documents, in immutable segments that merge as they pile up.
package documents

import (
	"context"
	"fmt"
	"sync"

	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// ErrNoKnownTerm is the error for a query that gives nothing to search by.
var ErrNoKnownTerm = fmt.Errorf("%w: the model knows no word of the query", matrix.ErrEmpty)

// Vectors holds a row for each document of a segment, and the index that searches them.
type Vectors[T matrix.Float] struct {
	matrix.Source[T] // in memory, mapped from the model file, or computed from a temporary file

	indexing sync.Mutex
	index    *pairwise.Index[T]
}

// scanEntries is how much of the vectors is indexed at a time if no index is kept.
const scanEntries = 1 << 20

// Indexed visits the vectors in blocks, each with its index. Vectors in memory are one
// block, whose index the first call builds.
func (v *Vectors[T]) Indexed(ctx context.Context, visit func(first int, block *matrix.Dense[T], index *pairwise.Index[T]) error) error {
	source, indexOf := v.Source, v.keptIndex
	if !v.keepsIndex() {
		_, cols := v.Dims()
		source, indexOf = matrix.Chunks(v.Source, 1+scanEntries/cols), pairwise.NewIndex[T]
	}
	return source.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		dense := block.(*matrix.Dense[T])
		index, err := indexOf(ctx, dense)
		if err != nil {
			return err
		}
		return visit(first, dense, index)
	})
}

// Prepare builds the index now, if one is kept.
func (v *Vectors[T]) Prepare(ctx context.Context) error {
	if !v.keepsIndex() {
		return nil
	}
	return v.Indexed(ctx, func(int, *matrix.Dense[T], *pairwise.Index[T]) error { return nil })
}

// keepsIndex reports whether the vectors are one lasting block, whose index of a
// byte for each entry is not too large to keep.
func (v *Vectors[T]) keepsIndex() bool {
	switch v.Source.(type) {
	case *matrix.Dense[T], *archive.Mapped[T]:
		rows, cols := v.Dims()
		return int64(rows*cols) <= memory.Limit()/4
	}
	return false
}

func (v *Vectors[T]) keptIndex(ctx context.Context, block *matrix.Dense[T]) (index *pairwise.Index[T], err error) {
	v.indexing.Lock()
	defer v.indexing.Unlock()
	if v.index == nil {
		if index, err = pairwise.NewIndex(ctx, block); err != nil {
			return nil, err
		}
		v.index = index
	}
	return v.index, nil
}

// MergeFrom returns the first of the trailing segments that are due to become one: each
// is at most twice the size of those after it. The number of segments so stays
// logarithmic, and so does the number of times that a document is copied.
func MergeFrom[S any](segments []S, size func(S) int) int {
	first, after := len(segments), 0
	for first > 0 && (after == 0 || size(segments[first-1]) <= 2*after) {
		first--
		after += size(segments[first])
	}
	return first
}
