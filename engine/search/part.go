package search

import (
	"context"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
)

// part is a segment as one snapshot sees it. Deleting a document makes a new part,
// which shares all but its statistics with the old one.
type part struct {
	*contents
	lengths []float32 // of the documents, in words other than stop words
	*postings
	*projection

	live         bitset // nil while no document is deleted
	deletedWords int
	// These count only the documents that are not deleted.
	size
	byTerm tallies // each sums the term's counts
	byWord tallies // each sums the rows that have the word, and so names one that is alone
}

// size is a number of documents and their summed length.
type size struct {
	documents int
	length    int64
}

func (s size) meanLength() float64 { return float64(max(1, s.length)) / float64(max(1, s.documents)) }

func (s *snapshot) size() (total size) {
	for _, p := range s.parts {
		total.documents, total.length = total.documents+p.documents, total.length+p.length
	}
	return total
}

// newPart returns a part with its statistics, which cannot be searched until it is opened.
func newPart(c *contents) *part {
	p := &part{contents: c, lengths: make([]float32, c.rows()), size: size{documents: c.rows()}}
	type state struct {
		lastRow int32 // from 1
		weight  int32 // in the length
	}
	states := make([]state, c.terms.Len())
	for term := range states {
		if !isStop(c.terms.At(term)) {
			states[term].weight = 1
		}
	}
	byTerm, byWord := newTallies(len(states)), newTallies(len(c.termOf))
	for row := range p.lengths {
		words, counts := c.words.row(row)
		var length int64
		for e, word := range words {
			term, count := c.termOf[word], int64(counts[e])
			w, t, s := &byWord[word], &byTerm[term], &states[term]
			w.documents, w.sum, t.sum = w.documents+1, w.sum+int64(row), t.sum+count
			if s.lastRow != int32(row+1) {
				t.documents++
			}
			s.lastRow, length = int32(row+1), length+count*int64(s.weight)
		}
		p.lengths[row] = float32(length)
		p.length += int64(p.lengths[row])
	}
	p.byTerm, p.byWord = paged(byTerm), paged(byWord)
	return p
}

// opened returns p with its postings and its vectors in the given space.
func (p *part) opened(ctx context.Context, in *space) (*part, error) {
	next := *p
	err := parallel.Do(ctx, func() error {
		next.postings = invert(p)
		return nil
	}, func() (err error) {
		next.projection, err = in.project(ctx, p)
		return err
	})
	return &next, err
}

// prepare builds what the first search of an opened part otherwise would, so that no search waits for it.
func (p *part) prepare(ctx context.Context) error {
	names := []documents.Names{p.ids, p.terms, p.words.names, p.values.names}
	return parallel.For(ctx, len(names)+1, func(_, task int) error {
		if task < len(names) {
			names[task].Find("")
		} else if p.vectors.Cols() > 0 {
			return p.searcher.Prepare(ctx)
		}
		return nil
	})
}

// postings is a segment's counts by term and by field value, with the rows in order.
type postings struct {
	ofTerms, ofValues table
	peaks             []peak   // for each term
	forms, formStarts []uint32 // the words, grouped by term
	stops             bitset   // of the words
}

func (x *postings) formsOf(term int) []uint32 {
	return x.forms[x.formStarts[term]:x.formStarts[term+1]]
}

// peak bounds a term's BM25 score in any document, whatever the mean length becomes.
type peak struct {
	count   float32 // the largest
	density float32 // the least of length over count
}

func invert(p *part) *postings {
	values := make([]uint32, p.values.names.Len())
	for i := range values {
		values[i] = uint32(i)
	}
	terms := p.terms.Len()
	x := &postings{ofTerms: p.words.transposed(p.termOf, terms), ofValues: p.values.transposed(values, len(values)), peaks: make([]peak, terms)}
	for term := range x.peaks {
		rows, counts := x.ofTerms.row(term)
		top := peak{density: math.MaxFloat32}
		for e, row := range rows {
			count := float32(counts[e])
			if top.count < count {
				top.count = count
			}
			if density := p.lengths[row] / count; density < top.density {
				top.density = density
			}
		}
		x.peaks[term] = top
	}
	x.forms, x.formStarts, x.stops = make([]uint32, len(p.termOf)), make([]uint32, terms+1), newBitset(len(p.termOf))
	for _, term := range p.termOf {
		x.formStarts[term]++
	}
	for term := range terms {
		x.formStarts[term+1] += x.formStarts[term] // its end, until it is filled from there
	}
	for word, term := range slices.Backward(p.termOf) {
		x.formStarts[term]--
		x.forms[x.formStarts[term]] = uint32(word)
		if isStop(p.terms.At(int(term))) {
			x.stops.add(word)
		}
	}
	return x
}

// transposed returns a table with a row for each group of t's columns, which sums them.
func (t *table) transposed(groupOf []uint32, groups int) table {
	type state struct {
		lastRow int32 // from 1
		entries int32
	}
	states := make([]state, groups)
	for row := range len(t.offsets) - 1 {
		columns, _ := t.row(row)
		for _, column := range columns {
			if s := &states[groupOf[column]]; s.lastRow != int32(row+1) {
				s.lastRow, s.entries = int32(row+1), s.entries+1
			}
		}
	}
	offsets := make([]int64, groups+1)
	for group, s := range states {
		offsets[group+1] = offsets[group] + int64(s.entries)
	}
	clear(states)
	out := table{offsets, memory.Make[uint32](int(offsets[groups])), memory.Make[uint16](int(offsets[groups]))}
	for row := range len(t.offsets) - 1 {
		columns, counts := t.row(row)
		for e, column := range columns {
			group := groupOf[column]
			s := &states[group]
			at := offsets[group] + int64(s.entries)
			if s.lastRow == int32(row+1) {
				out.counts[at-1] += min(counts[e], maxCount-out.counts[at-1])
				continue
			}
			out.columns[at], out.counts[at] = uint32(row), counts[e]
			s.lastRow, s.entries = int32(row+1), s.entries+1
		}
	}
	return out
}

// termCount is how often a term occurs in a document.
type termCount struct{ term, count int }

// termsOf returns those of a document, in the order of first occurrence.
func (c *contents) termsOf(row int) (terms []termCount) {
	words, counts := c.words.row(row)
	places := make(map[uint32]int, len(words))
	for e, word := range words {
		term := c.termOf[word]
		at, seen := places[term]
		if !seen {
			at, places[term], terms = len(terms), len(terms), append(terms, termCount{term: int(term)})
		}
		terms[at].count += int(counts[e])
	}
	return terms
}

// without returns p with the given rows deleted.
func (p *part) without(rows []int) *part {
	next := *p
	if next.live = slices.Clone(p.live); p.live == nil {
		next.live = append(slices.Repeat(bitset{math.MaxUint64}, p.rows()/64), 1<<(p.rows()%64)-1)
	}
	next.byTerm, next.byWord = slices.Clone(p.byTerm), slices.Clone(p.byWord)
	for _, row := range rows {
		next.live.remove(row)
		next.documents, next.length = next.documents-1, next.length-int64(p.lengths[row])
		words, _ := p.words.row(row)
		next.deletedWords += len(words)
		for _, word := range words {
			next.byWord.subtract(p.byWord, int(word), int64(row))
		}
		for _, t := range p.termsOf(row) {
			next.byTerm.subtract(p.byTerm, t.term, int64(t.count))
		}
	}
	next.projection = p.projection.without(rows)
	return &next
}

// tally is a number of documents, and a sum over them.
type tally struct{ documents, sum int64 }

// tallies is an array in pages, so that a changed copy shares most of them.
type tallies []*[pageSize]tally

const pageSize = 64

// newTallies returns room for n, in whole pages.
func newTallies(n int) []tally { return make([]tally, (n+pageSize-1)/pageSize*pageSize) }

func paged(all []tally) (pages tallies) {
	for page := range slices.Chunk(all, pageSize) {
		pages = append(pages, (*[pageSize]tally)(page))
	}
	return pages
}

func (t tallies) at(i int) tally { return t[i/pageSize][i%pageSize] }

// subtract takes one document out of tally i. t is a copy of original, which stays as it is.
func (t tallies) subtract(original tallies, i int, amount int64) {
	page := &t[i/pageSize]
	if *page == original[i/pageSize] {
		*page = new(**page)
	}
	own := &(*page)[i%pageSize]
	own.documents, own.sum = own.documents-1, own.sum-amount
}

// bitset is a set of rows. A nil one has them all.
type bitset []uint64

func newBitset(rows int) bitset { return make(bitset, rows/64+1) }

func (b bitset) has(row int) bool { return b == nil || b[row>>6]>>(row&63)&1 != 0 }
func (b bitset) add(row int)      { b[row>>6] |= 1 << (row & 63) }
func (b bitset) remove(row int)   { b[row>>6] &^= 1 << (row & 63) }

// all yields the rows of a set that is not nil, in order.
func (b bitset) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for w, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(64*w + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}
