package text

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/text/unicode/norm"
)

// Analyzer finds the terms of documents. It is safe for concurrent use.
type Analyzer struct {
	config    Config
	pattern   *pattern
	stopWords *stopSet
}

// NewAnalyzer checks the settings and returns their analyzer.
func NewAnalyzer(config Config) (*Analyzer, error) {
	config, err := config.resolve()
	if err != nil {
		return nil, err
	}
	a := &Analyzer{config: config}
	if config.Pattern != "" {
		if a.pattern, err = compilePattern(config.Pattern); err != nil {
			return nil, badConfig("{Pattern}: %v", err)
		}
	}
	if len(config.StopWords) > 0 {
		if a.stopWords, err = newStopSet(a); err != nil {
			return nil, err
		}
	}
	return a, nil
}

// Terms returns the terms of a document, with repeats: those of each length in turn.
func (a *Analyzer) Terms(document string) ([]string, error) {
	var s scanner
	if err := s.scan(context.Background(), a, document); err != nil {
		return nil, fmt.Errorf("text: %w", err)
	}
	text, terms := string(s.text), make([]string, len(s.spans))
	for i, at := range s.spans {
		terms[i] = text[at[0]:at[1]]
	}
	return terms, nil
}

// span is the first byte of a term and the one after its last.
type span [2]uint32

// slack is the capacity past the end of a text that lets a key be read whole.
const slack = 16

// terms are pieces of one text, which has slack. None of them is a string of its own.
type terms struct {
	text  []byte
	spans []span
}

// scanner holds the terms of one section of a document, and the memory that finding them reuses.
type scanner struct {
	terms
	start      int   // of the section in the document
	carried    terms // the last units before the section, with which an n-gram may begin
	spare      []byte
	spareSpans []span
	words      []uint64 // a bit for each byte of text that is in a word
	ids        []uint32
	stems      *stemCache
	unstemmed  bool // leave the words as they are, for the caller to stem
	composer   *norm.Iter
	matcher    matcher
}

// scan sets s.terms to those of a section.
func (s *scanner) scan(ctx context.Context, a *Analyzer, section string) error {
	ascii, err := s.normalize(&a.config, section)
	if err == nil && len(s.text) > piece {
		err = ctx.Err()
	}
	if err != nil {
		return err
	}
	least, most := a.config.NGrams[0], a.config.NGrams[1]
	switch a.config.Unit {
	case Chars:
		s.charNGrams(least, most)
	case CharsInWords:
		s.charNGramsInWords(least, most)
	case Words:
		s.tokenize(ctx, a, ascii)
		if len(s.text) > piece && ctx.Err() != nil {
			return ctx.Err()
		}
		if a.stopWords != nil && !a.config.KeepForms {
			s.drop(a.stopWords)
		}
		if a.config.stems() && !s.unstemmed {
			s.stem(a.config.Language)
		}
		if most > 1 {
			s.wordNGrams(least, most)
		}
	}
	s.text = slices.Grow(s.text, slack)
	return nil
}

func (s *scanner) tokenize(ctx context.Context, a *Analyzer, ascii bool) {
	switch {
	case a.config.Tokenize != nil:
		tokens := a.config.Tokenize(string(s.text))
		s.text, s.spans = s.text[:0], s.spans[:0]
		for _, token := range tokens {
			if token != "" {
				s.add(token)
			}
		}
		s.text = slices.Grow(s.text, slack)
	case a.pattern != nil:
		s.spans = s.matcher.appendMatches(ctx, s.spans[:0], a.pattern, s.text)
	case ascii:
		s.splitWords(a.config.SingleCharacters)
	default:
		s.splitWideWords(&a.config)
	}
}

func (t *terms) add(term string) {
	t.spans = append(t.spans, span{uint32(len(t.text)), uint32(len(t.text) + len(term))})
	t.text = append(t.text, term...)
}

// term returns term i, which is valid until the text changes.
func (t *terms) term(i int) string { return view(t.text[t.spans[i][0]:t.spans[i][1]]) }
