package text

import "github.com/blevesearch/snowballstem"

// Stem returns the stem of a token as the analyzer finds it, or without a Language the token.
func (a *Analyzer) Stem(token string) string {
	return a.config.Language.stem(new(snowballstem.Env), token)
}

// cachedWords is about the most words whose stems a scanner remembers.
const cachedWords = 1 << 16

// stemCache holds the stem of each word that one thread has met. A stemmer costs
// as much as fifty look-ups, and most tokens repeat.
type stemCache struct {
	language Language
	words    table
	stems    List
	env      snowballstem.Env
}

// stem replaces each token by its stem.
func (s *scanner) stem(language Language) {
	c := s.stems
	if c == nil || c.language != language || c.stems.Len() > cachedWords {
		c = &stemCache{language: language, words: table{list: new(List)}}
		s.stems = c
	}
	s.ids = c.words.intern(s.ids, s.terms)
	for id := c.stems.Len(); id < c.words.list.Len(); id++ {
		c.stems.Append(language.stem(&c.env, c.words.list.At(id)))
	}
	s.text, s.spans = s.text[:0], s.spans[:0]
	for _, id := range s.ids {
		s.add(c.stems.At(int(id)))
	}
}

// wordTable is a shard's table of words, where its terms are their stems. It leads
// from a token to its term in one look-up.
type wordTable struct {
	table
	terms []uint32 // of each word
	fresh terms    // the stems of the words that were last added
	env   snowballstem.Env
}

// internStems is stems.intern of the stem of each token.
func (w *wordTable) internStems(ids []uint32, in terms, language Language, stems *table) []uint32 {
	ids = w.intern(ids, in)
	if known, added := len(w.terms), w.list.Len()-len(w.terms); added > 0 {
		w.fresh.text, w.fresh.spans = w.fresh.text[:0], w.fresh.spans[:0]
		for id := known; id < known+added; id++ {
			w.fresh.add(language.stem(&w.env, w.list.At(id)))
		}
		w.fresh.text = roomFor(w.fresh.text, slack)
		w.terms = roomFor(w.terms, added)[:known+added]
		stems.intern(w.terms[known:], w.fresh)
	}
	for i, id := range ids {
		ids[i] = w.terms[id]
	}
	return ids
}
