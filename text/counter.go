package text

import (
	"context"
	"slices"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// Counter counts a corpus whose vocabulary is not yet known, reading it once.
// It serves one goroutine, and its calls come in this order:
//
//  1. [Counter.Add] for each run of documents, keeping the blocks.
//  2. [Counter.Frequencies], to choose the terms.
//  3. [Counter.Keep], with that choice.
//  4. [Counter.Finish] for the blocks, which then have the vocabulary's columns.
type Counter struct {
	analyzer  *Analyzer
	documents int64
	shards    []*shard
	columns   [][]uint32 // for each shard, what each of its own numbers becomes
	width     int
}

// shard is one thread's table of terms. Threads share nothing while they count.
type shard struct {
	scanner
	table  table
	words  wordTable // in use if the scanner leaves words unstemmed
	counts []Frequency
	latest []uint32 // for each term, one more than its latest entry in block, or 0
	block  Block
}

// NewCounter returns a counter that has seen no documents.
func (a *Analyzer) NewCounter() *Counter { return &Counter{analyzer: a} }

// Add counts more documents, and returns their unfinished blocks in order.
func (c *Counter) Add(ctx context.Context, documents []string) ([]*Block, error) {
	if c.columns != nil {
		return nil, badConfig("Counter.Add comes before Counter.Frequencies")
	}
	for len(c.shards) < parallel.Workers(ctx) {
		s := &shard{table: table{list: new(List)}, words: wordTable{table: table{list: new(List)}}}
		config := &c.analyzer.config
		s.unstemmed = config.stems() && config.NGrams[1] == 1
		c.shards = append(c.shards, s)
	}
	c.documents += int64(len(documents))
	return c.analyzer.countBlocks(ctx, documents, func(worker, first int, run []string) (*Block, error) {
		s := c.shards[worker]
		s.block = Block{Offsets: make([]int64, 1, len(run)+1), Columns: s.block.Columns[:0], Counts: s.block.Counts[:0]}
		for i, document := range run {
			if err := s.addRow(ctx, c.analyzer, document); err != nil {
				return nil, &DocumentError{first + i, err}
			}
		}
		for e, id := range s.block.Columns {
			f := &s.counts[id]
			f.Documents, f.Total, s.latest[id] = f.Documents+1, f.Total+int64(s.block.Counts[e]), 0
		}
		return &Block{s.block.Offsets, slices.Clone(s.block.Columns), slices.Clone(s.block.Counts), worker}, checkTerms(len(s.counts))
	})
}

// addRow adds the terms of a document to the block, each once with its count.
func (s *shard) addRow(ctx context.Context, a *Analyzer, document string) error {
	start := uint32(len(s.block.Columns))
	err := s.each(ctx, a, document, func(in terms) { s.extendRow(start, in, a.config.Language) })
	s.block.Offsets = append(s.block.Offsets, int64(len(s.block.Columns)))
	return err
}

// extendRow counts terms into the block's last row, whose first entry is start.
func (s *shard) extendRow(start uint32, in terms, language Language) {
	if s.unstemmed {
		s.ids = s.words.internStems(s.ids, in, language, &s.table)
	} else {
		s.ids = s.table.intern(s.ids, in)
	}
	if known := s.table.list.Len(); known > len(s.counts) {
		s.counts, s.latest = roomFor(s.counts, known-len(s.counts))[:known], roomFor(s.latest, known-len(s.latest))[:known]
	}
	n := uint32(len(s.block.Columns))
	end := int(n) + len(s.ids)
	columns, counts, latest := slices.Grow(s.block.Columns, len(s.ids))[:end], slices.Grow(s.block.Counts, len(s.ids))[:end], s.latest
	clear(counts[n:])
	for _, id := range s.ids { // whether a term repeats cannot be predicted, so nothing here branches on it
		at := latest[id]
		fresh := uint32(count(at <= start))
		n += fresh
		at = max(at, n&-fresh)
		latest[id], columns[at-1] = at, id
		counts[at-1]++
	}
	s.block.Columns, s.block.Counts = columns[:n], counts[:n]
}

// Size returns about how many bytes the counter needs, up to the end of
// [Counter.Frequencies], for the terms that it has seen.
func (c *Counter) Size() int64 {
	const merging = 80 // bytes for each term: sort keys, places and merged counts
	var size int64
	for _, s := range c.shards {
		size += 2*s.table.list.Size() + int64(16*len(s.table.slots)+20*cap(s.counts)+merging*len(s.counts))
		size += s.words.list.Size() + int64(16*len(s.words.slots)+4*cap(s.words.terms))
	}
	return size
}

// Frequencies ends the counting, and returns the terms of all the documents.
func (c *Counter) Frequencies(ctx context.Context) (*Frequencies, error) {
	if c.columns != nil {
		return nil, badConfig("Counter.Frequencies comes only once")
	}
	parts := make([]*Frequencies, len(c.shards))
	for i, s := range c.shards {
		parts[i] = &Frequencies{terms: s.table.list, counts: s.counts}
	}
	c.shards = nil
	f, places, err := merge(ctx, parts)
	if err != nil {
		return nil, err
	}
	f.documents, c.columns, c.width = c.documents, places, f.Len()
	return f, nil
}

// Keep narrows the columns to the terms with the given numbers, as in [Frequencies.Vocabulary].
func (c *Counter) Keep(kept []uint32) error {
	narrowed := slices.Repeat([]uint32{absent}, c.width)
	for column, term := range kept {
		if int(term) >= c.width {
			return badConfig("term %d of %d is out of range", term, c.width)
		}
		narrowed[term] = uint32(column)
	}
	for _, columns := range c.columns {
		for id, column := range columns {
			if column != absent {
				columns[id] = narrowed[column]
			}
		}
	}
	c.width = len(kept)
	return nil
}

var errBadBlock = badConfig("a block is not from this counter, or came before Counter.Frequencies")

// Finish gives blocks from [Counter.Add] their final columns, in order in each row.
func (c *Counter) Finish(ctx context.Context, blocks []*Block) error {
	sorters := make([]*rowSorter, parallel.Workers(ctx))
	return parallel.For(ctx, len(blocks), func(worker, task int) error {
		b := blocks[task]
		if err := c.renumber(b); err != nil {
			return err
		}
		if sorters[worker] == nil {
			sorters[worker] = new(rowSorter)
		}
		sorters[worker].load(b)
		sorters[worker].finish(b, c.width)
		return nil
	})
}

// Renumber is [Counter.Finish] that leaves each row's terms in the order of their first
// occurrence. A term that [Counter.Keep] left out gets the column math.MaxUint32.
func (c *Counter) Renumber(ctx context.Context, blocks []*Block) error {
	return parallel.For(ctx, len(blocks), func(_, task int) error { return c.renumber(blocks[task]) })
}

func (c *Counter) renumber(b *Block) error {
	if b.Shard < 0 || b.Shard >= len(c.columns) {
		return errBadBlock
	}
	columns := c.columns[b.Shard]
	for e, id := range b.Columns {
		if int(id) >= len(columns) {
			return errBadBlock
		}
		b.Columns[e] = columns[id]
	}
	return nil
}
