package lsa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"unsafe"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// FitStream is [FitAs] for a corpus that need not fit in memory. It reads the stream
// once, and the solver then reads its counts from a temporary file. If the vocabulary
// is too large for the budget, it returns a [*tfidf.BudgetError] before solving.
//
// The model computes its documents' vectors from that file whenever they are read,
// so [Model.Save] writes them without holding them, and a search is slow. Save it,
// [Model.Close] it, and load the saved file to search.
func FitStream[T matrix.Float](ctx context.Context, corpus text.Stream, config Config, budget tfidf.Budget) (*Model[T], error) {
	if config.IDs != nil {
		return nil, fmt.Errorf("lsa: %w: a stream names its own documents, so IDs must be nil", matrix.ErrConfig)
	}
	if err := config.check(); err != nil {
		return nil, named(err)
	}
	vectorizer, rows, err := tfidf.FitStream[T](ctx, corpus, config.TFIDF, budget)
	if err != nil {
		return nil, named(err)
	}
	m, err := reduceSpilled(ctx, vectorizer, rows, config, budget)
	if err != nil {
		return nil, named(errors.Join(err, rows.Close()))
	}
	return m, nil
}

func reduceSpilled[T matrix.Float](ctx context.Context, vectorizer *tfidf.Model[T], rows *tfidf.Spilled[T], config Config, budget tfidf.Budget) (*Model[T], error) {
	documents, terms := rows.Dims()
	settings, err := config.svd(documents, terms)
	if err := cmp.Or(err, checkIDs(rows.IDs())); err != nil {
		return nil, err
	}
	const termBytes = 32 // its text and its idf
	held := termBytes*int64(terms) + 2*rows.IDs().Size() + budget.Buffers()
	need := tsvd.StreamMemory[T](documents, terms, settings) + held
	if need > budget.Limit() {
		what := fmt.Sprintf("a vocabulary of %d terms with %d components", terms, settings.Components)
		return nil, fmt.Errorf("%w; raise the budget, lower Components, or shrink the vocabulary with MinDF, MaxFeatures or Hash",
			&tfidf.BudgetError{Need: need, Have: budget.Limit(), What: what})
	}
	// In memory the solver is faster, and holds its own reordered copies of the rows.
	var x matrix.Source[T] = rows
	if size := int64(rows.NNZ())*int64(4+unsafe.Sizeof(T(0))) + 256*int64(documents); need+3*size <= budget.Limit() {
		held += 3 * size
		if x, err = rows.Collect(ctx); err != nil {
			return nil, err
		}
	}
	settings.Memory = cmp.Or(settings.Memory, budget.Limit()-held)
	svd, err := tsvd.Fit(ctx, x, settings)
	if short, ok := errors.AsType[*matrix.BudgetError](err); ok && config.SVD.Memory == 0 {
		return nil, &matrix.BudgetError{Need: short.Need + held, Have: budget.Limit(), What: short.What}
	}
	if err != nil {
		return nil, err
	}
	m, err := assemble(vectorizer, svd.WithinRank())
	if err != nil {
		return nil, err
	}
	vectors, err := m.svd.TransformStream(rows)
	if err != nil {
		return nil, err
	}
	m.entries, m.spilled, m.segments = rows.NNZ(), rows, m.segments.with(vectors, rows.IDs())
	return m, nil
}

// Close frees the temporary file of a model from [FitStream]. Its documents, and
// those of any model that [Model.Add] made of it, can then no longer be searched or
// saved. For other models it does nothing.
func (m *Model[T]) Close() error {
	if m.spilled == nil {
		return nil
	}
	return m.spilled.Close()
}
