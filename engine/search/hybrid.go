package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/pairwise"
)

// The settings of the hybrid ranking, whose steps docs/search.md gives. Precision
// changes little when any of them moves by a third.
const (
	poolSize = 112 // the best documents by BM25, which get every step; at most 255

	subjectShare   = 0.3 // of a score, for the cosine in the latent space
	feedbackWeight = 3   // of the best documents' direction, where the query's has 1

	// Outside the pool the cosine counts in proportion to the query's coverage, between
	// these two. The components say little about a rare word.
	leastCoverage, fullCoverage = 0.05, 0.3
	// leastCosine makes a hit of a document with no word of the query.
	leastCosine = 0.1
)

// scorer holds what the hybrid score of any document outside the pool depends on.
type scorer struct {
	vector            []float32
	perTerm, perAngle float64 // the weights of the BM25 score and of the cosine
}

func (s scorer) of(terms, cosine float64) float64 {
	if terms == 0 && cosine <= leastCosine {
		return 0
	}
	return s.perTerm*terms + s.perAngle*max(0, cosine)
}

// hybrid returns the n best documents. No score depends on n.
func (r *ranker) hybrid(ctx context.Context, n int) ([]pairwise.Match, error) {
	pool, outside, edge, err := r.scorePool(ctx)
	if err != nil {
		return nil, err
	}
	top := pairwise.NewTop(n, 0)
	for _, match := range pool {
		top.Offer(match.Index, match.Similarity)
	}
	// A document outside the pool must pass the last hit by its terms or by its cosine.
	// Those with over this BM25 score come from the postings. The rest then need a
	// cosine that often none can have.
	split := func() float64 {
		return max(top.Floor()-outside.perAngle, top.Floor()/8) / outside.perTerm / (slack * slack)
	}
	leastAngle := func() float64 {
		floor := (top.Floor()/slack - outside.perTerm*min(split(), edge)) / outside.perAngle
		if min(split(), edge) == 0 {
			return max(floor, leastCosine)
		}
		return floor
	}
	byTerms, byAngle := edge > split(), outside.perAngle > 0 && leastAngle() < 1
	if !byTerms && !byAngle {
		return top.Matches(), nil
	}

	last := &r.views[len(r.views)-1]
	scored := newBitset(last.first + last.rows())
	for _, match := range pool {
		scored.add(match.Index)
	}
	if byTerms {
		err = r.above(ctx, split(), func(v *view, row int, score float64) float64 {
			if !scored.has(v.first + row) {
				scored.add(v.first + row)
				top.Offer(v.first+row, outside.of(score, v.cosine(row, outside.vector)))
			}
			return split()
		})
	}
	if err == nil && outside.perAngle > 0 && leastAngle() < 1 {
		floor := leastAngle()
		rest := min(split(), edge) // fixed now that the postings are read
		err = r.nearer(ctx, outside.vector, func() float64 {
			return max(floor, (top.Floor()/slack-outside.perTerm*rest)/outside.perAngle)
		}, func(v *view, row int, cosine float64) {
			if !scored.has(v.first + row) {
				top.Offer(v.first+row, outside.of(r.scoreOf(v, row), cosine))
			}
		})
	}
	if err != nil {
		return nil, err
	}
	return top.Matches(), nil
}

// scorePool returns the final scores of the pool, how to score the other documents, and
// the most that one of those can have by BM25.
func (r *ranker) scorePool(ctx context.Context) (pool []pairwise.Match, outside scorer, edge float64, err error) {
	if pool, err = r.byTerms(ctx, poolSize); err != nil {
		return nil, outside, 0, err
	}
	if len(pool) == poolSize {
		edge = pool[poolSize-1].Similarity
	}
	r.prefetch(pool)
	best := r.addBonuses(pool)
	vector, coverage := r.direction()
	inside := scorer{vector, (1 - subjectShare) / cmp.Or(best, 1), subjectShare}
	score := func(match pairwise.Match) float64 {
		v, row := r.locate(match.Index)
		return inside.of(match.Similarity, v.cosine(row, vector))
	}

	leaders := pairwise.NewTop(feedbackDocuments, 0)
	for _, match := range pool {
		leaders.Offer(match.Index, score(match))
	}
	r.addMean(vector, feedbackWeight, leaders.Matches())
	documents.Normalize(vector)
	for i, match := range pool {
		pool[i].Similarity = score(match)
	}
	r.graph.link(r, pool)
	r.graph.spread(pool)

	if only := r.onlyDocument(); only >= 0 {
		pool = append(slices.DeleteFunc(pool, func(m pairwise.Match) bool { return m.Index == only }), pairwise.Match{Index: only, Similarity: 1})
		for i := range pool[:len(pool)-1] {
			pool[i].Similarity = min(pool[i].Similarity, 1/slack)
		}
	}
	outside = inside
	if outside.perAngle *= min(1, coverage/fullCoverage); coverage < leastCoverage {
		outside.perAngle = 0
	}
	return pool, outside, edge, nil
}

// prefetch reads a little of every cache line that the pool's documents will need. Here
// the reads overlap, where the later steps would wait for each in turn.
func (r *ranker) prefetch(pool []pairwise.Match) {
	const line = 16 // values of 4 bytes
	var sum uint32
	for _, match := range pool {
		v, row := r.locate(match.Index)
		sum += uint32(v.words.offsets[row]) + v.signatures[row][0] + v.signatures[row][line] + v.signatures[row][2*line]
		vector := v.vectors.Row(row)
		for c := len(vector) - 1; c > -line && len(vector) > 0; c -= line {
			sum += math.Float32bits(vector[max(0, c)])
		}
	}
	for _, match := range pool {
		v, row := r.locate(match.Index)
		words, counts := v.words.row(row) // not empty, since it has a term of the query
		last := len(words) - 1
		sum += words[0] + words[last/2] + words[last] + uint32(counts[0]+counts[last])
	}
	r.prefetched = sum
}

// onlyDocument returns the number of the one document that has the query's one word
// as it is spelled, or -1. Others may have its stem many times over.
func (r *ranker) onlyDocument() int {
	if len(r.known) != 1 {
		return -1
	}
	only := -1
	for i := range r.views {
		v := &r.views[i]
		if word, found := v.words.names.Find(r.known[0]); found && v.byWord.at(word).documents > 0 {
			if only >= 0 || v.byWord.at(word).documents > 1 {
				return -1
			}
			only = v.first + int(v.byWord.at(word).sum)
		}
	}
	if only >= 0 {
		if v, row := r.locate(only); !v.allowed.has(row) || !r.accepts(v, row) {
			return -1
		}
	}
	return only
}
