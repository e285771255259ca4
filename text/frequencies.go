package text

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/matrix"
)

// Frequency tells how common a term is.
type Frequency struct {
	Documents int64 // that hold it
	Total     int64 // times that it occurs
}

// Frequencies holds the distinct terms of a corpus, in code point order, and how
// common each is. It is immutable. Those of the shards of a corpus [Merge] into
// those of the whole, whatever the sharding.
type Frequencies struct {
	documents int64
	terms     *List
	counts    []Frequency
}

// NewFrequencies returns the frequencies of a corpus of the given number of
// documents. The terms may come in any order, and the counts of equal ones are added.
func NewFrequencies(ctx context.Context, documents int64, terms []string, counts []Frequency) (*Frequencies, error) {
	if len(terms) != len(counts) {
		return nil, fmt.Errorf("text: %w: %d terms and %d counts", matrix.ErrShape, len(terms), len(counts))
	}
	f, _, err := merge(ctx, []*Frequencies{{documents, ListOf(terms), counts}})
	if err != nil {
		return nil, err
	}
	for i, c := range f.counts {
		if c.Documents < 1 || c.Documents > documents || c.Total < c.Documents {
			return nil, fmt.Errorf("text: %w: %q occurs %d times in %d of %d documents", matrix.ErrData, f.terms.At(i), c.Total, c.Documents, documents)
		}
	}
	return f, nil
}

// Frequencies counts the terms of a corpus, or of one shard of it.
func (a *Analyzer) Frequencies(ctx context.Context, documents []string) (*Frequencies, error) {
	counter := a.NewCounter()
	if _, err := counter.Add(ctx, documents); err != nil {
		return nil, err
	}
	return counter.Frequencies(ctx)
}

// Merge returns the frequencies of several corpora taken as one.
func Merge(ctx context.Context, parts ...*Frequencies) (*Frequencies, error) {
	f, _, err := merge(ctx, parts)
	return f, err
}

// merge takes parts whose terms are in any order. It also returns the place in
// the result of each term of each part.
func merge(ctx context.Context, parts []*Frequencies) (merged *Frequencies, places [][]uint32, err error) {
	merged = new(Frequencies)
	terms, size := 0, 0
	for _, part := range parts {
		merged.documents += part.documents
		terms, size = terms+part.Len(), size+len(part.terms.text)
	}
	if err := checkTerms(terms); err != nil {
		return nil, nil, err
	}
	all, place := &List{memory.Make[byte](size)[:0], memory.Make[int64](terms)[:0]}, memory.Make[uint32](terms)
	for _, part := range parts {
		places = append(places, place[all.Len():][:part.Len()])
		for _, end := range part.terms.ends {
			all.ends = append(all.ends, int64(len(all.text))+end)
		}
		all.text = append(all.text, part.terms.text...)
	}
	order, err := sortList(ctx, all)
	if err != nil {
		return nil, nil, err
	}
	distinct, n := make([]uint32, terms), 0
	for _, item := range order {
		n += count(!item.repeat)
		distinct[n-1], place[item.index] = item.index, uint32(n-1)
	}
	merged.counts = memory.Make[Frequency](n)
	for p, part := range parts {
		for i, c := range part.counts {
			sum := &merged.counts[places[p][i]]
			sum.Documents, sum.Total = sum.Documents+c.Documents, sum.Total+c.Total
		}
	}
	merged.terms, err = all.pick(ctx, distinct[:n])
	return merged, places, err
}

// pick returns the strings at the given places.
func (l *List) pick(ctx context.Context, places []uint32) (*List, error) {
	ends, size := memory.Make[int64](len(places)), 0
	for i, place := range places {
		size += len(l.At(int(place)))
		ends[i] = int64(size)
	}
	text := memory.Make[byte](size)
	return &List{text, ends}, parallel.Each(ctx, len(places), 16, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			item := l.At(int(places[i]))
			copy(text[int(ends[i])-len(item):], item)
		}
	})
}

// Documents returns the number of documents.
func (f *Frequencies) Documents() int64 { return f.documents }

// Len returns the number of terms.
func (f *Frequencies) Len() int { return len(f.counts) }

// Term returns term i.
func (f *Frequencies) Term(i int) string { return f.terms.At(i) }

// At returns how common term i is.
func (f *Frequencies) At(i int) Frequency { return f.counts[i] }

// Vocabulary returns the vocabulary of the terms with the given numbers, which must ascend.
func (f *Frequencies) Vocabulary(ctx context.Context, kept []uint32) (*Vocabulary, error) {
	for i, term := range kept {
		if int(term) >= f.Len() || i > 0 && term <= kept[i-1] {
			return nil, badConfig("term %d of %d is out of order or range", term, f.Len())
		}
	}
	if len(kept) == f.Len() {
		return vocabularyOfDistinct(f.terms), nil
	}
	terms, err := f.terms.pick(ctx, kept)
	if err != nil {
		return nil, err
	}
	return vocabularyOfDistinct(terms), nil
}
