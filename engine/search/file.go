package search

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

// Stored is an index as its file holds it: the word counts and the components, without
// the postings and the documents' vectors. Save it with package archive, or open it.
type Stored struct {
	// Metadata is the caller's own, and stays with the index.
	Metadata map[string]string
	state    *snapshot // of at most one part, which is not opened
}

// BuildStream is [Build] for text that need not fit in memory. It reads the stream once,
// and holds 6 bytes for each distinct word of each document. If the solver's copies of
// those do not fit the budget, it reads them from a temporary file. If the counts
// themselves do not, the error is a [*tfidf.BudgetError].
func BuildStream(ctx context.Context, documents Stream, config Config, budget tfidf.Budget) (*Stored, error) {
	r, err := config.resolve()
	if err != nil {
		return nil, named(err)
	}
	if documents == nil || budget.Memory < 0 {
		return nil, fmt.Errorf("search: %w: a build needs a stream, and a budget of 0 or more", matrix.ErrConfig)
	}
	c, lastID, err := r.read(ctx, documents, 0, budget)
	if err != nil {
		return nil, named(err)
	}
	s := &snapshot{rules: r, parts: []*part{newPart(c)}, lastID: lastID}
	if s.space, err = s.fit(ctx, budget); err != nil {
		return nil, named(err)
	}
	return &Stored{state: s}, nil
}

// Config is [Index.Config].
func (s *Stored) Config() Config { return s.state.clone() }

// Summary is [Index.Summary].
func (s *Stored) Summary() Summary { return s.state.summary() }

// Open computes the postings and the vectors, and returns the index.
func (s *Stored) Open(ctx context.Context) (*Index, error) {
	opened := *s.state
	opened.metadata, opened.parts = maps.Clone(s.Metadata), slices.Clone(opened.parts)
	if err := opened.compact(ctx); err != nil {
		return nil, named(err)
	}
	return newIndex(&opened), nil
}

const kind = "index"

// Kind returns "index", the model's name in a file.
func (*Stored) Kind() string { return kind }

// Kind returns "index", the model's name in a file.
func (*Index) Kind() string { return kind }

// Dims returns 0, since the input is text, and the number of components.
func (x *Index) Dims() (in, out int) { return 0, len(x.current.Load().space.values) }

type settings struct {
	Config
	Metadata        map[string]string `json:"metadata,omitempty"`
	LastID          int64             `json:"last_id"`
	FittedDocuments int               `json:"fitted_documents"`
	FittedLength    int64             `json:"fitted_length"`
}

// Encode implements [archive.Model].
func (x *Index) Encode(e *archive.Encoder) {
	s := x.current.Load()
	(&Stored{s.metadata, s}).Encode(e)
}

// Encode implements [archive.Model].
func (s *Stored) Encode(e *archive.Encoder) {
	c, sp := merge(s.state.parts), s.state.space
	e.NeedVersion(2)
	e.Settings(settings{s.state.Config, s.Metadata, s.state.lastID, sp.fitted.documents, sp.fitted.length})
	archive.PutList(e, "ids", c.ids)
	c.words.encode(e, "words")
	c.values.encode(e, "values")
	archive.PutList(e, "terms", c.terms)
	archive.PutInts(e, "term_of_word", c.termOf)
	archive.PutList(e, "fitted_terms", sp.terms)
	archive.PutVector(e, "idf", sp.idf)
	archive.PutDense(e, "weights", sp.basis)
	archive.PutVector(e, "singular_values", sp.values)
}

func (t *namedTable) encode(e *archive.Encoder, name string) {
	archive.PutList(e, name, t.names)
	archive.PutInts(e, name+".indptr", t.offsets)
	archive.PutInts(e, name+".indices", t.columns)
	archive.PutInts(e, name+".data", t.counts)
}

// Decode reads what [Index.Encode] or [Stored.Encode] stored.
func Decode(d *archive.Decoder) (*Index, error) {
	d.Expect(kind)
	var set settings
	d.Settings(&set)
	r, err := set.resolve()
	d.Fail(err)
	d.Check(min(set.LastID, set.FittedLength, int64(set.FittedDocuments)) >= 0, "a count in its settings is negative")

	c := &contents{ids: decodeNames(d, "ids"), terms: decodeNames(d, "terms")}
	c.words, c.values = decodeTable(d, "words", c.rows()), decodeTable(d, "values", c.rows())
	c.termOf = archive.Ints[uint32](d, "term_of_word", c.words.names.Len())
	d.Check(c.rows() <= maxDocuments && allBelow(c.termOf, c.terms.Len()), "its words do not match its terms")

	sp := &space{fitted: size{set.FittedDocuments, set.FittedLength}, terms: decodeNames(d, "fitted_terms")}
	sp.idf, sp.values = archive.Vector[float32](d, "idf", sp.terms.Len()), archive.Vector[float64](d, "singular_values", archive.Any)
	sp.basis = archive.Dense[float32](d, "weights", sp.terms.Len(), len(sp.values))
	d.Check(allPositive(sp.idf) && allPositive(sp.values) && len(sp.values) <= min(sp.fitted.documents, sp.terms.Len()) && sp.terms.Len() <= maxTerms,
		"its components are not those of a fit")
	if err := d.Err(); err != nil {
		return nil, err
	}
	return (&Stored{set.Metadata, &snapshot{rules: r, space: sp, parts: []*part{newPart(c)}, lastID: set.LastID}}).Open(d.Context())
}

func decodeNames(d *archive.Decoder, name string) documents.Names {
	names := documents.NamesOf(text.ListOf(archive.Strings(d, name, archive.Any)))
	d.Check(names.Distinct(), "one of its %s comes twice", name)
	return names
}

func decodeTable(d *archive.Decoder, name string, rows int) namedTable {
	t := namedTable{names: decodeNames(d, name)}
	t.offsets, t.columns = archive.Ints[int64](d, name+".indptr", rows+1), archive.Ints[uint32](d, name+".indices", archive.Any)
	t.counts = archive.Ints[uint16](d, name+".data", len(t.columns))
	d.Check(d.Err() != nil || t.offsets[0] == 0 && t.offsets[rows] == int64(len(t.columns)) && slices.IsSorted(t.offsets) &&
		allBelow(t.columns, t.names.Len()) && allPositive(t.counts), "the counts of its %s are not a matrix", name)
	return t
}

func allBelow(x []uint32, limit int) bool { return len(x) == 0 || int(slices.Max(x)) < limit }

func allPositive[E uint16 | matrix.Float](x []E) bool { return len(x) == 0 || slices.Min(x) > 0 }

// Save writes the index as it is now to a file. On any failure the old file stays whole.
func (x *Index) Save(path string) error { return archive.Save(path, x) }

// Write is [Index.Save] to any writer.
func (x *Index) Write(ctx context.Context, w io.Writer) error { return archive.Write(ctx, w, x) }

// Load reads an index from a file.
func Load(path string) (*Index, error) { return archive.Load(path, Decode) }

// Read is [Load] from a plain reader, such as an object store's.
func Read(ctx context.Context, r io.Reader) (*Index, error) {
	return archive.ReadStream(ctx, r, Decode)
}
