package search

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/internal/setting"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// feedbackDocuments is how many of the best documents stand for a query's subject.
const feedbackDocuments = 5

// direction returns the query's vector at length 1 or 0, and its coverage: the share
// of the query's length that lies in the latent space.
func (r *ranker) direction() (vector []float32, coverage float64) {
	vector = make([]float32, len(r.space.values))
	if r.like >= 0 {
		v, row := r.locate(r.like)
		copy(vector, v.vectors.Row(row))
		return vector, float64(v.coverages[row])
	}
	var squares float64
	for _, t := range r.terms {
		squares += float64(t.weight) * float64(t.weight)
		if column, found := r.space.terms.Find(t.text); found {
			vec.Axpy(vector, t.weight, r.space.basis.Row(column))
		}
	}
	if coverage = documents.Normalize(vector) / math.Sqrt(squares); !(coverage >= leastLength) {
		clear(vector)
		return vector, 0
	}
	return vector, coverage
}

// addMean adds scale times the mean direction of some documents, each weighed by its squared score.
func (r *ranker) addMean(sum []float32, scale float64, matches []pairwise.Match) {
	var total float64
	for _, match := range matches {
		total += match.Similarity * match.Similarity
	}
	for _, match := range matches {
		v, row := r.locate(match.Index)
		vec.Axpy(sum, float32(scale*match.Similarity*match.Similarity/total), v.vectors.Row(row))
	}
}

// subject is direction, or for words that the space lacks, the direction of their best documents.
func (r *ranker) subject(ctx context.Context) (vector []float32, ofDocuments bool, err error) {
	vector, coverage := r.direction()
	if coverage > 0 {
		return vector, false, nil
	}
	best, err := r.byTerms(ctx, feedbackDocuments)
	r.addMean(vector, 1, best)
	documents.Normalize(vector)
	return vector, true, err
}

// byVectors returns the n documents with the largest cosines.
func (r *ranker) byVectors(ctx context.Context, n int) ([]pairwise.Match, error) {
	vector, _, err := r.subject(ctx)
	if err != nil || vec.MaxAbs(vector) == 0 {
		return nil, err
	}
	top := pairwise.NewTop(n, math.Inf(-1))
	if err := r.nearer(ctx, vector, top.Floor, func(v *view, row int, cosine float64) { top.Offer(v.first+row, cosine) }); err != nil {
		return nil, err
	}
	return top.Matches(), nil
}

// nearer visits in order the documents that may be hits and whose cosine with vector is above the floor.
func (r *ranker) nearer(ctx context.Context, vector []float32, floor func() float64, visit func(v *view, row int, cosine float64)) error {
	for i := range r.views {
		v := &r.views[i]
		v.rewind()
		const byteScanGain = 30 // how many rows the index passes over in the time of one cosine
		if v.kept*byteScanGain < v.rows() {
			for row := range v.allowed.all() {
				if cosine := v.cosine(row, vector); cosine > floor() && r.accepts(v, row) {
					visit(v, row, cosine)
				}
			}
			continue
		}
		err := v.searcher.Indexed(ctx, func(first int, _ *matrix.Dense[float32], index *pairwise.Index[float32]) error {
			// The index works in float64. Scores must not depend on the way to them, so it only picks the rows.
			const rounding = 1e-5
			return index.Above(ctx, vector, floor()-rounding, func(row int, _ float64) float64 {
				if row += first; v.allowed.has(row) && r.accepts(v, row) {
					visit(v, row, v.cosine(row, vector))
				}
				return floor() - rounding
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// ErrNoKnownTerm is the error of [Index.Related] for a word that no document has. It wraps matrix.ErrEmpty.
var ErrNoKnownTerm = documents.ErrNoKnownTerm

// Term is a word, and how near it is to another.
type Term struct {
	Text   string  `json:"term"`
	Weight float64 `json:"weight"`
}

// Related returns up to n other words that occur in the same kind of document as the
// given one, nearest first. Each stem comes once, in its most frequent form. A weight is
// the cosine of the two rows of V·Σ.
func (x *Index) Related(ctx context.Context, word string, n int) ([]Term, error) {
	related, err := x.current.Load().related(ctx, word, n)
	return related, named(err)
}

func (s *snapshot) related(ctx context.Context, word string, n int) ([]Term, error) {
	if n < 1 {
		return nil, setting.Errorf("%w: %d terms asked for, want 1 or more", matrix.ErrConfig, n)
	}
	r, err := s.newRanker(Query{Text: word})
	if err != nil {
		return nil, err
	}
	defer scratches.Put(r.scratch)
	if len(r.terms) == 0 {
		return nil, fmt.Errorf("%w %.80q", ErrNoKnownTerm, word)
	}
	vector, ofDocuments, err := r.subject(ctx)
	if err != nil {
		return nil, err
	}
	for c, value := range s.space.values {
		if ofDocuments { // a row of U·Σ, and V·Σ = Xᵀ·U
			value = 1 / value
		}
		vector[c] *= float32(value)
	}
	terms := s.space.terms
	matches, err := documents.NearestTerms(ctx, vector, s.space.values, terms.Len(), n, func(column int) []float32 {
		term, row := terms.At(column), s.space.basis.Row(column)
		if vec.MaxAbs(row) < leastLength || slices.ContainsFunc(r.terms, func(t queryTerm) bool { return t.text == term }) || r.lookUp(term).documents == 0 {
			return nil
		}
		return row
	})
	related := make([]Term, len(matches))
	for i, match := range matches {
		related[i] = Term{r.word(r.lookUp(terms.At(match.Index))), match.Similarity}
	}
	return related, err
}
