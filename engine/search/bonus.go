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
	pairBonus = 0.4 // of the lighter weight, for two terms that follow each other as in the query
	// wholeBonus is the share of the query's weight for a document with all its terms.
	// It falls with the fourth power of the share that one has.
	wholeBonus = 0.3
)

// addBonuses adds to the pool's BM25 scores what the postings do not tell, and returns the largest.
func (r *ranker) addBonuses(pool []pairwise.Match) (best float64) {
	finders := make([]*wordFinder, len(r.views))
	var whole float64
	for _, t := range r.terms {
		whole += float64(t.weight)
	}
	for i := range pool {
		v, row := r.locate(pool[i].Index)
		if finders[v.number] == nil {
			finders[v.number] = newWordFinder(v)
		}
		bonus, matched := r.bonusOf(v, row, finders[v.number])
		share := matched / whole
		pool[i].Similarity += bonus + wholeBonus*whole*(share*share)*(share*share)
		best = max(best, pool[i].Similarity)
	}
	return best
}

// bonusOf returns what a document gains by the places and the forms of its words, and the
// weight of the query's terms that it has. A place counts distinct words but no stop words.
func (r *ranker) bonusOf(v *view, row int, f *wordFinder) (bonus, matched float64) {
	words, counts := v.words.row(row)
	stops, next := v.stops, 0
	last, lastPlace := &queryTerm{place: -1}, 0
	for e, word := range words {
		place := next
		next += int(^stops[word/64] >> (word % 64) & 1)
		if !f.maybe[word%uint32(len(f.maybe))] {
			continue
		}
		w := f.find(word)
		if w == nil {
			continue
		}
		t := v.cursors[w.cursor].source
		if f.lastRow[w.cursor] != row+1 {
			f.lastRow[w.cursor], matched = row+1, matched+float64(t.weight)
			bonus += leadBonus * float64(t.weight) * leadWords / float64(leadWords+place)
		}
		if place <= lastPlace+1 && t.place == last.place+1 && t.place > 0 {
			bonus += pairBonus * float64(min(t.weight, last.weight))
		}
		if last, lastPlace = t, place; w.inQuery {
			bonus += formBonus * float64(r.saturation.of(t.weight, float32(counts[e]), v.lengths[row]))
		}
	}
	return bonus, matched
}

// wordFinder tells the forms of the query's terms from a part's other words.
type wordFinder struct {
	maybe   [2048]bool  // by the low bits of a word's number
	words   []foundWord // in order of number
	lastRow []int       // for each cursor, the last that had its term, from 1
}

type foundWord struct {
	number  uint32
	cursor  int
	inQuery bool // as it is spelled
}

func newWordFinder(v *view) *wordFinder {
	f := &wordFinder{words: make([]foundWord, 0, 4*len(v.cursors)), lastRow: make([]int, len(v.cursors))}
	for i, c := range v.cursors {
		for _, word := range v.formsOf(int(c.term)) {
			f.maybe[word%uint32(len(f.maybe))] = true
			f.words = append(f.words, foundWord{word, i, slices.Contains(c.source.forms, v.words.names.At(int(word)))})
		}
	}
	slices.SortFunc(f.words, func(x, y foundWord) int { return cmp.Compare(x.number, y.number) })
	return f
}

func (f *wordFinder) find(word uint32) *foundWord {
	at := 0
	for n := len(f.words); n > 1; n -= n / 2 { // a binary search with no branch to mispredict
		at += n / 2 &^ int((int64(word)-int64(f.words[at+n/2].number))>>63)
	}
	if f.words[at].number != word {
		return nil
	}
	return &f.words[at]
}
