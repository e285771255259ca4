// Package search is a text index that ranks by BM25 and latent semantic analysis
// together, and whose documents can be added, replaced and deleted while it serves.
//
// BM25 finds the documents that have the query's words. A truncated SVD of the same
// weights tells which are on its subject, and finds those that use other words for it.
// The best documents then raise the scores of those most like them.
//
// The documents lie in immutable segments. A change makes a new list of segments and
// swaps it in, so a search never waits for a change and never sees half of one. The
// index keeps each document's word counts and no text. Building it costs one pass
// over the text and the SVD; a change costs about as much as counting its documents.
//
// References: Robertson and Zaragoza, The Probabilistic Relevance Framework: BM25 and
// Beyond, 2009. Turtle and Flood, Query Evaluation: Strategies and Optimizations, 1995,
// for MaxScore. Diaz, Regularizing Ad Hoc Retrieval Scores, 2005, for the last step.
package search

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// Document is a text, its name, and the values by which searches can filter it. One
// without an ID gets the number after the largest that the index has had as an id.
type Document = struct {
	ID, Text string
	Fields   map[string][]string // by the names in [Config.Fields]
}

// Stream is documents that need not fit in memory. It is read once, up to its first error.
type Stream = iter.Seq2[Document, error]

// StreamOf returns the given documents as a stream.
func StreamOf(documents []Document) Stream {
	return func(yield func(Document, error) bool) {
		for _, document := range documents {
			if !yield(document, nil) {
				return
			}
		}
	}
}

// Config controls Build. The zero value suits English text of any kind.
type Config struct {
	// Language picks the stemmer and the stop words: one of text.LanguageNames, which
	// include "none". Empty means "english".
	Language string `json:"language"`
	// StopWords, unless nil, replaces the language's. They count only in a query that has no other word.
	StopWords []string `json:"stop_words"`
	// Components is the most that the SVD keeps. 0 means 100, or one for every four
	// documents of a small corpus.
	Components int `json:"components"`
	// Fields names those that documents may have, for [Query.Where].
	Fields []string `json:"fields"`
	Seed   uint32   `json:"seed"`
}

// rules is a checked Config, with its defaults filled in.
type rules struct {
	Config
	analyzer *text.Analyzer
}

// Check returns the error that Build would give for these settings on any documents.
func (c Config) Check() error {
	_, err := c.resolve()
	return named(err)
}

func (c Config) resolve() (*rules, error) {
	var language text.Language
	if err := language.UnmarshalText([]byte(cmp.Or(strings.ToLower(c.Language), "english"))); err != nil {
		return nil, err
	}
	if c.Components < 0 {
		return nil, setting.Errorf("%w: {Components} is %d, want 0 or more", matrix.ErrConfig, c.Components)
	}
	for i, field := range c.Fields {
		if field == "" || strings.Contains(field, "=") || slices.Contains(c.Fields[:i], field) {
			return nil, setting.Errorf("%w: {Fields} has %q, want names that differ, are not empty and have no =", matrix.ErrConfig, field)
		}
	}
	if c.StopWords == nil {
		c.StopWords = language.StopWords()
	}
	c.Language, c.StopWords, c.Fields = language.String(), append([]string{}, c.StopWords...), append([]string{}, c.Fields...)
	analyzer, err := text.NewAnalyzer(text.Config{Language: language, StopWords: c.StopWords, FoldCase: true, KeepForms: true, SingleCharacters: true})
	return &rules{c, analyzer}, err
}

// Index is a set of documents that can be searched and changed. It is safe for
// concurrent use. Make one with [Build] or [Load].
type Index struct {
	current   atomic.Pointer[snapshot]
	changing  sync.Mutex // held while the next snapshot is made
	refitting sync.Mutex
}

// snapshot is the immutable state of an index.
type snapshot struct {
	*rules
	metadata map[string]string
	space    *space
	parts    []*part // in the order of adding; a document's number counts through them
	lastID   int64   // the largest id so far that is a number
}

func newIndex(s *snapshot) *Index {
	x := new(Index)
	x.current.Store(s)
	return x
}

// Build indexes the documents, whose ids must differ. There may be none yet.
func Build(ctx context.Context, documents []Document, config Config) (*Index, error) {
	stored, err := BuildStream(ctx, StreamOf(documents), config, tfidf.Budget{})
	if err != nil {
		return nil, err
	}
	return stored.Open(ctx)
}

// Snapshot returns an index with the documents that x has now, and costs nothing. Later
// changes to either leave the other alone, so the pages of a search on it fit together.
func (x *Index) Snapshot() *Index { return newIndex(x.current.Load()) }

// Config returns the settings, with the language and its stop words filled in.
func (x *Index) Config() Config { return x.current.Load().Config.clone() }

func (c Config) clone() Config {
	c.StopWords, c.Fields = slices.Clone(c.StopWords), slices.Clone(c.Fields)
	return c
}

// Metadata returns that of the [Stored] which the index came from.
func (x *Index) Metadata() map[string]string { return maps.Clone(x.current.Load().metadata) }

// Len returns the number of documents.
func (x *Index) Len() int { return x.current.Load().size().documents }

// Has reports whether a document has the given id.
func (x *Index) Has(id string) bool {
	_, _, found := x.current.Load().find(id)
	return found
}

// IDs yields the id of each document, in the order of adding.
func (x *Index) IDs() iter.Seq[string] {
	s := x.current.Load()
	return func(yield func(string) bool) {
		for _, p := range s.parts {
			for row := range p.rows() {
				if p.live.has(row) && !yield(p.ids.At(row)) {
					return
				}
			}
		}
	}
}

// Summary is the size of an index.
type Summary struct {
	Documents int
	Terms     int // distinct stems, without stop words
	// SingularValues has one for each component, from the last fit.
	SingularValues []float64
}

// Summary counts the terms, in time that grows with their number.
func (x *Index) Summary() Summary { return x.current.Load().summary() }

func (s *snapshot) summary() Summary {
	return Summary{s.size().documents, len(s.frequencies()), append([]float64{}, s.space.values...)}
}

// find returns the part and the row of a document.
func (s *snapshot) find(id string) (part, row int, found bool) {
	for i, p := range slices.Backward(s.parts) {
		if row, found := p.ids.Find(id); found && p.live.has(row) {
			return i, row, true
		}
	}
	return 0, 0, false
}

func named(err error) error { return check.Named("search", err) }
