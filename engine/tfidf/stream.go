package tfidf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
	"github.com/lowrank-go/lowrank/work"
)

// Budget limits a streamed fit.
//
// It bounds the memory in use, not what the garbage collector has yet to free. To
// hold the whole process to it, also pass it to runtime/debug.SetMemoryLimit.
type Budget struct {
	Memory  int64  // bytes; 0 means those of the machine or the container
	TempDir string // where the counts go, at about 4 bytes an entry; "" means os.TempDir
}

// BudgetError tells that the vocabulary does not fit a [Budget]. It wraps matrix.ErrTooLarge.
type BudgetError = matrix.BudgetError

// Limit returns the bytes of memory that the budget allows.
func (b Budget) Limit() int64 { return cmp.Or(b.Memory, memory.Limit()) }

// batchTerms returns about how many terms are read, stored and served together.
func (b Budget) batchTerms() int { return int(min(max(b.Limit()/(16*termBytes), 1<<12), 1<<21)) }

// termBytes is the memory for each term of a batch: text, counts and records of
// two batches on the way in, or records, counts and weights on the way out.
const termBytes = 48

// Buffers returns the bytes of the budget that go to rows on their way to or from the disk.
func (b Budget) Buffers() int64 { return int64(b.batchTerms()) * termBytes }

// FitStream is [FitTransform] for a corpus that need not fit in memory. It reads
// the stream once, and leaves the rows in a temporary file. The caller closes them.
func FitStream[T matrix.Float](ctx context.Context, corpus text.Stream, config Config, budget Budget) (*Model[T], *Spilled[T], error) {
	f, err := newFitter[T](config)
	if err != nil {
		return nil, nil, named(err)
	}
	rows, err := f.spool(ctx, corpus, budget, f.add, f.size, false)
	if err != nil {
		return nil, nil, named(err)
	}
	m, err := f.model(ctx)
	if err == nil {
		err = rows.rewrite(ctx, f.finish, budget.TempDir)
	}
	if err != nil {
		return nil, nil, named(errors.Join(err, rows.Close()))
	}
	return m, rows, nil
}

func (f *fitter[T]) size() int64 {
	if f.counter != nil {
		return f.counter.Size()
	}
	return 8 * int64(len(f.df))
}

// TransformStream is [Model.Transform] for a corpus that need not fit in memory.
// The caller closes the result.
func (m *Model[T]) TransformStream(ctx context.Context, corpus text.Stream, budget Budget) (*Spilled[T], error) {
	if m.indexer == nil {
		return nil, named(errNoTerms)
	}
	rows, err := m.spool(ctx, corpus, budget, m.indexer.Count, func() int64 { return 8 * int64(len(m.idf)) }, true)
	return rows, named(err)
}

// spool stores the counts of a stream, reading each batch while the one before is
// counted. size tells how much memory the counting holds, and final that m is fitted already.
func (m *Model[T]) spool(ctx context.Context, corpus text.Stream, budget Budget,
	count func(context.Context, []string) ([]*text.Block, error), size func() int64, final bool,
) (*Spilled[T], error) {
	if corpus == nil {
		return nil, errNoDocuments
	}
	if budget.Memory < 0 {
		return nil, badConfig("Budget.Memory is %d, want 0 or more", budget.Memory)
	}
	s, err := newSpilled(m, budget.TempDir)
	if err != nil {
		return nil, err
	}
	batches := make(chan []text.Document)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		quiet, texts := work.WithProgress(ctx, nil), []string(nil)
		for batch := range batches {
			texts = texts[:0]
			for i, document := range batch {
				texts = append(texts, document.Text)
				s.name(s.rows+i, document.ID)
			}
			blocks, err := count(quiet, texts)
			if fault, ok := errors.AsType[*text.DocumentError](err); ok {
				fault.Index += s.rows
			}
			if err != nil {
				return err
			}
			if err := s.append(ctx, blocks, final); err != nil {
				return err
			}
			work.Report(ctx, "counting terms", s.rows, 0)
			if err := budget.check(size(), s.ids.Size(), s.rows); err != nil {
				return err
			}
		}
		return nil
	})
	err = func() error {
		defer close(batches)
		return readBatches(ctx, corpus, batches, m.analyzer.TextFor(budget.batchTerms()))
	}()
	if err := cmp.Or(group.Wait(), err); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (b Budget) check(terms, ids int64, documents int) error {
	need := terms + ids + b.Buffers()
	switch {
	case need <= b.Limit():
		return nil
	case ids > terms:
		return fmt.Errorf("%w; raise the budget, or let the documents go by number", &BudgetError{Need: need, Have: b.Limit(), What: fmt.Sprintf("naming the first %d documents", documents)})
	}
	return setting.Errorf("%w; raise the budget, or shrink the vocabulary with a small {Hash} or shorter {NGrams}",
		&BudgetError{Need: need, Have: b.Limit(), What: fmt.Sprintf("counting the terms of the first %d documents", documents)})
}

// readBatches sends the documents in batches of about the given bytes.
func readBatches(ctx context.Context, corpus text.Stream, batches chan<- []text.Document, bytes int) error {
	const overhead = 32 // so that empty documents fill a batch too
	var batch, other []text.Document
	size := 0
	send := func() error {
		select {
		case batches <- batch: // whoever takes this batch is done with the other
			clear(other)
			batch, other, size = other[:0], batch, 0
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	for document, err := range corpus {
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		batch = append(batch, document)
		if size += len(document.Text) + len(document.ID) + overhead; size >= bytes {
			if err := send(); err != nil {
				return err
			}
		}
	}
	if len(batch) == 0 {
		return nil
	}
	return send()
}

// name records the id of a row. Nothing is kept while all go by their numbers.
func (s *Spilled[T]) name(row int, id string) {
	if s.ids == nil {
		if id == "" || id == strconv.Itoa(row+1) {
			return
		}
		s.ids = new(text.List)
	}
	for s.ids.Len() < row {
		s.ids.Append(strconv.Itoa(s.ids.Len() + 1))
	}
	if id == "" {
		id = strconv.Itoa(row + 1)
	}
	s.ids.Append(id)
}
