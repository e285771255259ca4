package text

import (
	"fmt"
	"sync"

	"github.com/lowrank-go/lowrank/matrix"
)

// MaxTerms is the most distinct terms that can be counted, and the most columns
// to hash into.
const MaxTerms = 1 << 31

// Vocabulary gives each of its terms a column. It is immutable.
type Vocabulary struct {
	terms *List
	table func() *table // built on first use, since a fit alone never needs it
}

// NewVocabulary returns the vocabulary whose columns are the given terms, which
// must all differ. It keeps the list, which the caller must then leave unchanged.
func NewVocabulary(terms *List) (*Vocabulary, error) {
	if terms.Len() == 0 {
		return nil, fmt.Errorf("text: %w: the vocabulary has no terms", matrix.ErrEmpty)
	}
	if err := checkTerms(terms.Len()); err != nil {
		return nil, err
	}
	t, repeat := tableOf(terms)
	if repeat >= 0 {
		return nil, badConfig("the vocabulary has the term %q twice", terms.At(repeat))
	}
	return &Vocabulary{terms, func() *table { return t }}, nil
}

func vocabularyOfDistinct(terms *List) *Vocabulary {
	return &Vocabulary{terms, sync.OnceValue(func() *table {
		t, _ := tableOf(terms)
		return t
	})}
}

func checkTerms(n int) error {
	if n > MaxTerms {
		return fmt.Errorf("text: %w: %d terms, and the limit is %d", matrix.ErrTooLarge, n, MaxTerms)
	}
	return nil
}

// Terms returns the terms in column order. The caller must not append to them.
func (v *Vocabulary) Terms() *List { return v.terms }

// Column returns the column of a term.
func (v *Vocabulary) Column(term string) (column int, ok bool) {
	id := v.table().findOne(term)
	return int(id), id != absent
}
