package text

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// Indexer counts terms into columns that are fixed beforehand. It is safe for concurrent use.
type Indexer struct {
	analyzer   *Analyzer
	vocabulary *Vocabulary
	columns    int
	signed     bool
}

// WithVocabulary returns the indexer that counts the terms of v and skips all others.
func (a *Analyzer) WithVocabulary(v *Vocabulary) *Indexer {
	return &Indexer{analyzer: a, vocabulary: v, columns: v.terms.Len()}
}

// WithHashing returns the indexer that counts a term in column |h| mod columns,
// where h is its MurmurHash3. If signed, a term with h < 0 counts as -1, so that
// collisions cancel on average.
func (a *Analyzer) WithHashing(columns int, signed bool) (*Indexer, error) {
	if columns < 1 || columns > MaxTerms {
		return nil, badConfig("%d columns to hash into, want 1 to %d", columns, MaxTerms)
	}
	return &Indexer{analyzer: a, columns: columns, signed: signed}, nil
}

// Columns returns the number of columns.
func (x *Indexer) Columns() int { return x.columns }

// Vocabulary returns the vocabulary, or nil if terms are hashed.
func (x *Indexer) Vocabulary() *Vocabulary { return x.vocabulary }

// Scratch is memory that [Indexer.CountOne] reuses. The zero value is ready.
type Scratch struct {
	scanner scanner
	sorter  rowSorter
	signs   []int32
	block   Block
}

// Count returns the counts of the documents, as blocks in order.
func (x *Indexer) Count(ctx context.Context, documents []string) ([]*Block, error) {
	scratch := make([]*Scratch, parallel.Workers(ctx))
	return x.analyzer.countBlocks(ctx, documents, func(worker, first int, run []string) (*Block, error) {
		if scratch[worker] == nil {
			scratch[worker] = new(Scratch)
		}
		s, block := scratch[worker], new(Block)
		s.sorter.reset()
		for i, document := range run {
			if err := x.addRow(ctx, s, document); err != nil {
				return nil, &DocumentError{first + i, err}
			}
		}
		s.sorter.finish(block, x.columns)
		return block, nil
	})
}

// CountOne returns the counts of one document, in a block that is valid until s
// is used again. It allocates only while s grows.
func (x *Indexer) CountOne(s *Scratch, document string) (*Block, error) {
	s.sorter.reset()
	if err := x.addRow(context.Background(), s, document); err != nil {
		return nil, fmt.Errorf("text: %w", err)
	}
	s.sorter.finish(&s.block, x.columns)
	return &s.block, nil
}

func (x *Indexer) addRow(ctx context.Context, s *Scratch, document string) error {
	s.sorter.startRow()
	return s.scanner.each(ctx, x.analyzer, document, func(in terms) {
		s.sorter.compact(&s.block, x.columns)
		x.extendRow(s, in)
	})
}

func (x *Indexer) extendRow(s *Scratch, in terms) {
	if x.vocabulary != nil {
		s.scanner.ids = x.vocabulary.table().find(s.scanner.ids, in)
		s.sorter.extendRow(s.scanner.ids, nil)
		return
	}
	ids, signs := resize(s.scanner.ids, len(in.spans)), resize(s.signs, len(in.spans))
	flips := int32(-count(x.signed))
	for i, at := range in.spans {
		h := murmur3(in.text[at[0]:at[1]])
		negative := h >> 31
		ids[i], signs[i] = uint32(h^negative-negative)%uint32(x.columns), negative&flips|1
	}
	s.sorter.extendRow(ids, signs)
	s.scanner.ids, s.signs = ids, signs
}

// murmur3 is Austin Appleby's MurmurHash3, x86_32, with seed 0. The term needs slack.
func murmur3(term []byte) int32 {
	scramble := func(k uint32) uint32 { return bits.RotateLeft32(k*0xcc9e2d51, 15) * 0x1b873593 }
	var h uint32
	length := uint32(len(term))
	for ; len(term) >= 4; term = term[4:] {
		h = bits.RotateLeft32(h^scramble(binary.LittleEndian.Uint32(term)), 13)*5 + 0xe6546b64
	}
	h ^= scramble(binary.LittleEndian.Uint32(term[:4])&(1<<(8*len(term))-1)) ^ length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return int32(h ^ h>>16)
}
