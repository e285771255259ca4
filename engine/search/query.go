package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lowrank-go/lowrank/internal/enum"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// Query says what to search for.
type Query struct {
	Text string
	// Like, in place of Text, is the id of a document. The hits are the others most like it.
	Like string
	// Limit is the most hits to return, after passing over the first Offset. 0 means 10.
	Limit, Offset int
	// Where keeps the documents that have, in every field that it names, any of the given values.
	Where map[string][]string
	// Filter, if set, keeps the documents for which it returns true. It is called on the
	// searching goroutine, only for those that might be hits, and perhaps more than once.
	Filter func(id string) bool
	Rank   Rank
}

// Rank is a way to score documents.
type Rank int

const (
	// Hybrid combines terms and subjects into a score from 0 to 1.
	Hybrid Rank = iota
	// Terms is BM25 of the stems, with k1 = 1.2 and b = 0.75.
	Terms
	// LSA is the cosine in the latent space.
	LSA
)

var rankNames = enum.New[Rank]("ranking", "hybrid", "terms", "lsa")

func (r Rank) String() string { return rankNames.String(r) }

// MarshalText implements encoding.TextMarshaler.
func (r Rank) MarshalText() ([]byte, error) { return rankNames.Marshal(r) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *Rank) UnmarshalText(name []byte) error { return rankNames.Unmarshal(r, name) }

// Hit is a document that a search found.
type Hit struct {
	ID    string  `json:"id"`
	Score float64 `json:"score"`
}

// Result is the answer to a query.
type Result struct {
	// Hits come best first, with ties in the order of adding. A query with no known word has none.
	Hits []Hit `json:"hits"`
	// Known and Unknown are the words of the query's text, in folded case, that some
	// document has in some form, and those that none has. Ignored stop words are in neither.
	Known   []string `json:"known"`
	Unknown []string `json:"unknown"`
}

// Search runs a query on the calling goroutine. It passes over documents that cannot be
// among the hits, and its result is that of scoring them all.
func (x *Index) Search(ctx context.Context, q Query) (Result, error) {
	result, err := x.current.Load().search(ctx, q)
	return result, named(err)
}

func (s *snapshot) search(ctx context.Context, q Query) (Result, error) {
	r, err := s.newRanker(q)
	if err != nil {
		return Result{}, err
	}
	defer scratches.Put(r.scratch)
	result := Result{Hits: []Hit{}, Known: r.known, Unknown: r.unknown}
	if q.Offset >= r.total.documents || len(r.terms) == 0 {
		return result, ctx.Err()
	}
	n := q.Offset + min(cmp.Or(q.Limit, 10), r.total.documents-q.Offset)
	var matches []pairwise.Match
	switch q.Rank {
	case Hybrid:
		matches, err = r.hybrid(ctx, n)
	case Terms:
		matches, err = r.byTerms(ctx, n)
	case LSA:
		matches, err = r.byVectors(ctx, n)
	}
	if err != nil {
		return Result{}, err
	}
	for _, match := range matches[min(q.Offset, len(matches)):] {
		v, row := r.locate(match.Index)
		result.Hits = append(result.Hits, Hit{v.ids.At(row), match.Similarity})
	}
	return result, nil
}

// ranker is one search.
type ranker struct {
	*snapshot
	*scratch
	total          size
	saturation     saturation
	terms          []queryTerm
	known, unknown []string
	views          []view
	filter         func(id string) bool
	like           int // the number of the document to find others like, or -1
}

// queryTerm is a term of the query that some document has.
type queryTerm struct {
	text   string
	forms  []string // the query's words for it
	count  int
	place  int // among the terms of a query's text, from 1
	weight float32
	tally
	numbers []int // in each part, or -1
}

// view is a part as one search sees it.
type view struct {
	*part
	number  int    // among the parts
	first   int    // the number of its first document
	allowed bitset // the live rows that Where keeps
	kept    int    // about how many those are
	cursors []cursor
}

func (q *Query) check() error {
	switch {
	case q.Limit < 0 || q.Offset < 0:
		return setting.Errorf("%w: {Limit} is %d and {Offset} %d, want neither negative", matrix.ErrConfig, q.Limit, q.Offset)
	case q.Like != "" && q.Text != "":
		return setting.Errorf("%w: {Like} takes the place of a query's text", matrix.ErrConfig)
	}
	return rankNames.Check(q.Rank)
}

func (s *snapshot) newRanker(q Query) (*ranker, error) {
	if err := q.check(); err != nil {
		return nil, err
	}
	for field := range q.Where {
		if err := s.checkField(field); err != nil {
			return nil, err
		}
	}
	if len(s.parts) == 0 {
		return nil, ErrEmpty
	}
	r := &ranker{snapshot: s, total: s.size(), views: make([]view, len(s.parts)), filter: q.Filter, like: -1, known: []string{}, unknown: []string{}}
	r.saturation = saturationFor(r.total)
	first := 0
	for i, p := range s.parts {
		r.views[i], first = view{part: p, number: i, first: first}, first+p.rows()
		r.views[i].restrict(q.Where)
	}
	var err error
	if q.Like != "" {
		err = r.takeDocument(q.Like)
	} else {
		err = r.takeText(q.Text)
	}
	if err != nil {
		return nil, err
	}
	for i := range r.terms {
		r.terms[i].weigh(q.Rank, r.total.documents)
	}
	for i := range r.views {
		r.views[i].openCursors(r)
	}
	r.scratch = scratches.Get().(*scratch)
	return r, nil
}

// restrict finds the rows that a search may return.
func (v *view) restrict(where map[string][]string) {
	v.allowed, v.kept = v.live, v.documents
	for field, values := range where {
		allowed, kept := newBitset(v.rows()), 0
		for _, value := range values {
			if number, found := v.values.names.Find(fieldValue(field, value)); found {
				rows, _ := v.ofValues.row(number)
				for _, row := range rows {
					if v.allowed.has(int(row)) {
						allowed.add(int(row))
						kept++
					}
				}
			}
		}
		v.allowed, v.kept = allowed, kept
	}
}

// accepts reports whether an allowed row may be a hit.
func (r *ranker) accepts(v *view, row int) bool {
	return v.first+row != r.like && (r.filter == nil || r.filter(v.ids.At(row)))
}

// locate returns where a document is, by its number.
func (r *ranker) locate(document int) (v *view, row int) {
	i := 0
	for document >= r.views[i].first+r.views[i].rows() {
		i++
	}
	return &r.views[i], document - r.views[i].first
}

func (r *ranker) lookUp(term string) queryTerm {
	t := queryTerm{text: term, numbers: make([]int, len(r.parts))}
	for i, p := range r.parts {
		number, found := p.terms.Find(term)
		if t.numbers[i] = number; !found {
			t.numbers[i] = -1
			continue
		}
		own := p.byTerm.at(number)
		t.documents, t.sum = t.documents+own.documents, t.sum+own.sum
	}
	return t
}

func (r *ranker) takeText(query string) error {
	words, err := r.analyzer.Terms(query)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(words, func(word string) bool { return !r.isStopWord(word) }) {
		words = slices.DeleteFunc(words, r.isStopWord)
	}
	places, seen := map[string]int{}, map[string]bool{}
	for _, word := range words {
		term := r.termOf(word)
		at, looked := places[term]
		if !looked {
			at, places[term], r.terms = len(r.terms), len(r.terms), append(r.terms, r.lookUp(term))
			r.terms[at].place = at + 1
		}
		t := &r.terms[at]
		if t.count++; seen[word] {
			continue
		}
		if seen[word] = true; t.documents == 0 {
			r.unknown = append(r.unknown, word)
		} else {
			r.known, t.forms = append(r.known, word), append(t.forms, word)
		}
	}
	r.terms = slices.DeleteFunc(r.terms, func(t queryTerm) bool { return t.documents == 0 })
	return nil
}

// likeTerms is how many of its heaviest terms stand for a document.
const likeTerms = 32

func (r *ranker) takeDocument(id string) error {
	i, row, found := r.find(id)
	if !found {
		return fmt.Errorf("%w %.80q", ErrUnknownID, id)
	}
	p := r.parts[i]
	r.like = r.views[i].first + row
	own := p.termsOf(row)
	var shared []queryTerm
	top := pairwise.NewTop(likeTerms, 0)
	for _, t := range own {
		if term := p.terms.At(t.term); !isStop(term) || p.lengths[row] == 0 {
			if found := r.lookUp(term); found.documents > 1 {
				found.count = t.count
				found.weigh(Hybrid, r.total.documents)
				top.Offer(len(shared), float64(found.weight))
				shared = append(shared, found)
			}
		}
	}
	for _, match := range top.Matches() {
		r.terms = append(r.terms, shared[match.Index])
	}
	return nil
}

// maxRepeats bounds the mean count of a term in its documents, so that one document
// cannot give a term any weight by repeating it.
const maxRepeats = 9

// weigh sets the score that a document nears as it repeats the term.
func (t *queryTerm) weigh(rank Rank, documents int) {
	weight, count := (k1+1)*idf(t.documents, documents), float64(t.count)
	if rank != Terms {
		// A word that is a text's subject recurs in it. One as rare that never does, such
		// as "interested", says less. Repeats in the query saturate like a document's.
		repeats := min(float64(t.sum)/float64(t.documents), maxRepeats)
		count = math.Sqrt(repeats) * count * (k1 + 1) / (count + k1)
	}
	t.weight = float32(weight * count)
}

// word returns a term's most frequent form in the first part that has it.
func (r *ranker) word(t queryTerm) string {
	for i, number := range t.numbers {
		if p := r.parts[i]; number >= 0 && p.byTerm.at(number).documents > 0 {
			return p.words.names.At(int(slices.MaxFunc(p.formsOf(number), func(x, y uint32) int {
				return cmp.Compare(p.byWord.at(int(x)).documents, p.byWord.at(int(y)).documents)
			})))
		}
	}
	return strings.TrimPrefix(t.text, stopMark)
}
