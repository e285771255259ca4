package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/lowrank-go/lowrank/engine/internal/documents"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/spill"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/text"
)

const (
	defaultComponents     = 100
	documentsPerComponent = 4 // with a component for each document, no two would share one
	// The SVD takes the most frequent terms, since the rest add nearly nothing to its
	// components. Beyond fewTerms, it leaves out those of one document, which link none.
	// A signature needs columns of 16 bits.
	maxTerms, fewTerms = 50_000, 2_000
	// tolerance bounds the solver's residual. A tighter one changes no ranking for the better.
	tolerance = 1e-2
	// leastValue is the share of σ₁ below which a component lies past the rank.
	leastValue = 1e-3
)

// space is the latent space of the last fit: the truncated SVD of the documents'
// BM25 weights, with each row at length 1.
type space struct {
	fitted size
	terms  documents.Names
	idf    []float32
	basis  *matrix.Dense[float32] // V, with a row for each term
	values []float64

	weighers sync.Pool
}

// termFrequency is a term and the number of documents that have it.
type termFrequency struct {
	term      string
	documents int64
}

// frequencies returns the terms of the live documents, without stop words.
func (s *snapshot) frequencies() (all []termFrequency) {
	// Only the later parts need a map, and the first has most of the terms.
	later := map[string]int{}
	for i, p := range slices.Backward(s.parts) {
		for t := range p.terms.Len() {
			term, count := p.terms.At(t), p.byTerm.at(t).documents
			if count == 0 || isStop(term) {
				continue
			}
			if at, seen := later[term]; seen {
				all[at].documents += count
				continue
			}
			if i > 0 {
				later[term] = len(all)
			}
			all = append(all, termFrequency{term, count})
		}
	}
	return all
}

// newSpace returns a space with the snapshot's terms and no components yet.
func (s *snapshot) newSpace() *space {
	all := s.frequencies()
	if len(all) > fewTerms {
		all = slices.DeleteFunc(all, func(f termFrequency) bool { return f.documents == 1 })
	}
	slices.SortFunc(all, func(a, b termFrequency) int {
		if a.documents != b.documents {
			return cmp.Compare(b.documents, a.documents)
		}
		return cmp.Compare(a.term, b.term)
	})
	sp, list := &space{fitted: s.size()}, new(text.List)
	for _, f := range all[:min(len(all), maxTerms)] {
		list.Append(f.term)
		sp.idf = append(sp.idf, float32(idf(f.documents, sp.fitted.documents)))
	}
	sp.terms, sp.basis = documents.NamesOf(list), matrix.New[float32](list.Len(), 0)
	return sp
}

// fit returns the space of the snapshot's documents, starting from the one that it has, if any.
func (s *snapshot) fit(ctx context.Context, budget tfidf.Budget) (*space, error) {
	sp := s.newSpace()
	rows, cols := sp.fitted.documents, sp.terms.Len()
	k := cmp.Or(s.Components, min(defaultComponents, (rows+documentsPerComponent-1)/documentsPerComponent))
	if k = min(k, rows, cols); k == 0 {
		return sp, nil
	}
	x, entries := weights{space: sp, rows: rows}, int64(0)
	need := tsvd.StreamMemory[float32](rows, cols, tsvd.Config{Components: k}) + budget.Buffers()/2
	for _, p := range s.parts {
		columns, err := sp.columnsOf(ctx, p)
		if err != nil {
			return nil, err
		}
		x.parts = append(x.parts, weighedPart{p, columns})
		need, entries = need+p.contents.size(), entries+int64(len(p.words.columns))
	}
	if need > budget.Limit() {
		return nil, &tfidf.BudgetError{Need: need, Have: budget.Limit(), What: fmt.Sprintf("an index of %d documents with %d components", rows, k)}
	}

	var source matrix.Source[float32]
	var err error
	// In memory the solver is faster, and holds its own reordered copies of the rows.
	if need+3*(8*entries+128*int64(rows)) <= budget.Limit() {
		source, err = x.collect(ctx)
	} else {
		var onDisk *spill.Matrix[float32]
		if onDisk, err = spill.NewMatrix[float32](budget.TempDir, cols); err != nil {
			return nil, err
		}
		defer func() { _ = onDisk.Close() }() // a temporary file
		source, err = onDisk, x.blocks(ctx, budget.Buffers()/128, func(block matrix.Matrix[float32]) error { return onDisk.Append(ctx, block) })
	}
	if err != nil {
		return nil, err
	}
	a, err := decompose.Of(ctx, source, decompose.AsGiven)
	if err != nil {
		return nil, err
	}
	result, err := a.SVD(ctx, decompose.Options{Components: k, Tolerance: tolerance, Seed: s.Seed, Start: s.space.guessFor(sp)})
	if err != nil {
		return nil, err
	}
	sp.basis, sp.values = result.Vectors, result.Values[:k]
	if rank := slices.IndexFunc(sp.values, func(v float64) bool { return v <= leastValue*sp.values[0] }); rank >= 0 {
		sp.basis, sp.values = linalg.Columns(sp.basis, 0, rank).Clone(), sp.values[:rank]
	}
	return sp, nil
}

// guessFor returns the components with their rows in the order of another space's terms, or nil if there are none.
func (sp *space) guessFor(next *space) *matrix.Dense[float32] {
	if sp == nil || len(sp.values) == 0 {
		return nil
	}
	guess := matrix.New[float32](next.terms.Len(), len(sp.values))
	for column := range next.terms.Len() {
		if old, found := sp.terms.Find(next.terms.At(column)); found {
			copy(guess.Row(column), sp.basis.Row(old))
		}
	}
	return guess
}

// RefitDue is the [Index.Drift] from which a refit is worth its cost.
const RefitDue = 0.1

// Drift returns how much less the components explain of today's documents than of those
// that they were fitted to, from 0 to 1. If a tenth of the documents are on subjects
// that the fit never saw, it is about 0.1. Ranking by terms does not drift.
func (x *Index) Drift() float64 {
	s := x.current.Load()
	now, then := float64(s.size().documents), float64(s.space.fitted.documents)
	if now == 0 {
		return 0
	} else if len(s.space.values) == 0 {
		return math.Abs(now-then) / max(now, then)
	}
	var lost, total float64
	for c, value := range s.space.values {
		var energy float64
		for _, p := range s.parts {
			energy += p.energy[c]
		}
		lost, total = lost+max(0, value*value/then-energy/now), total+value*value/then
	}
	const rounding = 1e-5
	if lost < rounding*total {
		return 0
	}
	return lost / total
}
