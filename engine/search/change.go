package search

import (
	"context"
	"fmt"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/matrix"
)

// Errors for a name that the index does not have, and for an index without documents.
var (
	ErrUnknownID    = fmt.Errorf("%w: no document has the id", matrix.ErrData)
	ErrUnknownField = fmt.Errorf("%w: unknown field", matrix.ErrConfig)
	ErrEmpty        = fmt.Errorf("%w: the index holds no documents", matrix.ErrEmpty)
)

// Changes tells what an update did.
type Changes struct {
	Added, Replaced, Deleted int
	IDs                      []string // of the documents that were given, in order
}

// Add adds documents, and replaces those that have the same ids. See [Index.Update].
func (x *Index) Add(ctx context.Context, documents ...Document) (Changes, error) {
	return x.Update(ctx, StreamOf(documents), nil)
}

// Delete removes documents. See [Index.Update].
func (x *Index) Delete(ctx context.Context, ids ...string) (Changes, error) {
	return x.Update(ctx, nil, ids)
}

// Update deletes some documents, and then adds or replaces others, as one change. Either
// may be nil. An id that comes twice in one of the two is an error, and so is deleting
// an unknown one. After any error the index is as it was.
//
// Changes take turns. Now and then one merges segments, and so takes longer.
func (x *Index) Update(ctx context.Context, add Stream, remove []string) (Changes, error) {
	x.changing.Lock()
	defer x.changing.Unlock()
	next, changes, err := x.current.Load().updated(ctx, add, remove)
	if err != nil {
		return Changes{}, named(err)
	}
	x.current.Store(next)
	return changes, nil
}

func (s *snapshot) updated(ctx context.Context, add Stream, remove []string) (*snapshot, Changes, error) {
	next, changes := *s, Changes{Deleted: len(remove)}
	removed, dropped := make(map[string]bool, len(remove)), make([][]int, len(s.parts))
	for _, id := range remove {
		i, row, found := s.find(id)
		if !found {
			return nil, changes, fmt.Errorf("%w %.80q", ErrUnknownID, id)
		} else if removed[id] {
			return nil, changes, fmt.Errorf("%w: the id %.80q comes twice among those to delete", matrix.ErrData, id)
		}
		removed[id], dropped[i] = true, append(dropped[i], row)
	}
	var fresh []*part
	if add != nil {
		c, lastID, err := s.read(ctx, add, s.lastID, tfidf.Budget{})
		if err != nil {
			return nil, changes, err
		}
		next.lastID, changes.IDs, fresh = lastID, c.ids.Strings(), []*part{newPart(c)}
		for _, id := range changes.IDs {
			if i, row, found := s.find(id); found && !removed[id] {
				changes.Replaced, dropped[i] = changes.Replaced+1, append(dropped[i], row)
			}
		}
		changes.Added = c.rows() - changes.Replaced
	}
	next.parts = slices.Concat(s.parts, fresh)
	for i, rows := range dropped {
		if rows != nil {
			next.parts[i] = s.parts[i].without(rows)
		}
	}
	if next.size().documents > maxDocuments {
		return nil, changes, fmt.Errorf("%w: over %d documents", matrix.ErrTooLarge, maxDocuments)
	}
	return &next, changes, next.compact(ctx)
}

// maxDeleted is the share of a segment's documents or words at which it is rewritten without them.
const maxDeleted = 0.2

// compact merges the parts that have piled up, frees the memory of deleted documents,
// and opens what is new.
func (s *snapshot) compact(ctx context.Context) (err error) {
	parts := slices.DeleteFunc(s.parts, func(p *part) bool { return p.documents == 0 })
	if first := documents.MergeFrom(parts, func(p *part) int { return p.documents }); first < len(parts)-1 {
		parts = slices.Replace(parts, first, len(parts), newPart(merge(parts[first:])))
	}
	for i, p := range parts {
		if float64(p.deletedWords) > maxDeleted*float64(len(p.words.columns)) || float64(p.documents) < (1-maxDeleted)*float64(p.rows()) {
			p = newPart(merge(parts[i : i+1]))
		}
		if p.postings == nil {
			if parts[i], err = p.opened(ctx, s.space); err == nil {
				err = parts[i].prepare(ctx)
			}
			if err != nil {
				return err
			}
		}
	}
	s.parts = parts
	return ctx.Err()
}

// Refit fits the components to the documents that the index has now, starting from the
// old ones. It needs no text. Searches and changes go on meanwhile, and none is lost.
func (x *Index) Refit(ctx context.Context) error {
	x.refitting.Lock()
	defer x.refitting.Unlock()
	old := x.current.Load()
	if len(old.parts) == 0 {
		return named(ErrEmpty)
	}
	fitted, err := old.fit(ctx, tfidf.Budget{})
	if err != nil {
		return named(err)
	}
	// Most of the work is done before changes have to wait.
	ready, err := x.current.Load().movedTo(ctx, fitted, nil)
	if err != nil {
		return named(err)
	}
	x.changing.Lock()
	defer x.changing.Unlock()
	next, err := x.current.Load().movedTo(ctx, fitted, ready.parts)
	if err == nil {
		x.current.Store(next)
	}
	return named(err)
}

// movedTo returns the snapshot in another space. ready holds earlier states of some
// of its parts that are there already.
func (s *snapshot) movedTo(ctx context.Context, to *space, ready []*part) (_ *snapshot, err error) {
	next := *s
	next.space, next.parts = to, nil
	for _, p := range s.parts {
		moved := *p
		if at := slices.IndexFunc(ready, func(earlier *part) bool { return earlier.contents == p.contents }); at >= 0 {
			var since []int
			for row := 0; len(since) < ready[at].documents-p.documents; row++ {
				if ready[at].live.has(row) && !p.live.has(row) {
					since = append(since, row)
				}
			}
			moved.projection = ready[at].projection.without(since)
		} else if moved.projection, err = to.project(ctx, p); err != nil {
			return nil, err
		} else if err := moved.prepare(ctx); err != nil {
			return nil, err
		}
		next.parts = append(next.parts, &moved)
	}
	return &next, nil
}
