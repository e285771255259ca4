package search

import (
	"cmp"
	"slices"

	"github.com/lowrank-go/lowrank/pairwise"
)

const (
	formBonus = 0.3 // of a term's score, if it is spelled as in the query
	leadBonus = 0.5 // of a term's weight, at the start of a document, where titles and names are
	leadWords = 4   // the place at which that has halved
	// wholeBonus is the share of the query's weight for a document with all its terms.
	// It falls with the fourth power of the share that one has.
	wholeBonus = 0.3
)

// addBonuses adds to the pool's BM25 scores what the postings do not tell, and returns the largest.
func (r *ranker) addBonuses(pool []pairwise.Match) (best float64) {
	finders := make([]*termFinder, len(r.views))
	var whole float64
	for _, t := range r.terms {
		whole += float64(t.weight)
	}
	for i := range pool {
		v, row := r.locate(pool[i].Index)
		if finders[v.number] == nil {
			finders[v.number] = newTermFinder(v)
		}
		f, place, matched := finders[v.number], 0.0, 0.0
		words, counts := v.words.row(row)
		for e, word := range words {
			if t := f.find(v.termOf[word]); t != nil {
				if t.lastRow != row {
					t.lastRow, matched = row, matched+float64(t.weight)
					pool[i].Similarity += leadBonus * float64(t.weight) * leadWords / (leadWords + place)
				}
				if slices.Contains(t.forms, word) {
					pool[i].Similarity += formBonus * float64(r.saturation.of(t.weight, float32(counts[e]), v.lengths[row]))
				}
			}
			if v.columnOf[word] != stopColumn {
				place++
			}
		}
		share := matched / whole
		pool[i].Similarity += wholeBonus * whole * (share * share) * (share * share)
		best = max(best, pool[i].Similarity)
	}
	return best
}

// termFinder tells the query's terms from a part's others.
type termFinder struct {
	maybe [1024]bool  // by the low bits of a term's number
	terms []foundTerm // in order of number
}

type foundTerm struct {
	number  uint32
	weight  float32
	forms   []uint32 // the numbers of the query's words
	lastRow int
}

func newTermFinder(v *view) *termFinder {
	f := &termFinder{terms: make([]foundTerm, len(v.cursors))}
	for i, c := range v.cursors {
		f.maybe[c.term%uint32(len(f.maybe))], f.terms[i] = true, foundTerm{number: c.term, weight: c.weight, lastRow: -1}
		for _, form := range c.source.forms {
			if word, found := v.words.names.Find(form); found {
				f.terms[i].forms = append(f.terms[i].forms, uint32(word))
			}
		}
	}
	slices.SortFunc(f.terms, func(x, y foundTerm) int { return cmp.Compare(x.number, y.number) })
	return f
}

func (f *termFinder) find(term uint32) *foundTerm {
	if !f.maybe[term%uint32(len(f.maybe))] {
		return nil
	}
	return f.search(term)
}

func (f *termFinder) search(term uint32) *foundTerm {
	if at, found := slices.BinarySearchFunc(f.terms, term, func(t foundTerm, term uint32) int { return cmp.Compare(t.number, term) }); found {
		return &f.terms[at]
	}
	return nil
}
