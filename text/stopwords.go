package text

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"
)

// stopSet finds the stop words among tokens.
type stopSet struct {
	table     *table       // of the first tokens of compounds, and then the other stop words
	compounds [][]compound // for each of those first tokens
	alone     []bool       // for each too, whether it is a stop word by itself
}

// compound is a stop word that the tokenizer cuts up, such as "won't". Its tokens
// are stop words only inside it, so "won" stays a word.
type compound struct {
	text   string
	offset int // of its first token
}

var apostrophes = []string{"'", "’", "ʼ"}

// newStopSet prepares the stop words of an analyzer that is otherwise complete.
func newStopSet(a *Analyzer) (*stopSet, error) {
	c := &a.config
	var s scanner
	var words, firsts []string
	compounds := map[string][]compound{}
	for i, word := range c.StopWords {
		if c.Tokenizer == Sklearn && !c.FoldCase { // scikit-learn takes the list as it is
			words = append(words, word)
			continue
		}
		for _, spelling := range spellings(word, c.Tokenizer) {
			ascii, err := s.normalize(c, spelling)
			if err != nil {
				return nil, badConfig("stop word %d: %v", i, err)
			}
			word := string(s.text)
			words = append(words, word)
			if c.Tokenizer != Unicode || a.pattern != nil || c.Tokenize != nil || strings.ContainsAny(word, " \t\n") {
				continue
			}
			if s.tokenize(context.Background(), a, ascii); len(s.spans) > 0 && s.term(0) != word {
				first := word[s.spans[0][0]:s.spans[0][1]]
				if compounds[first] == nil {
					firsts = append(firsts, first)
				}
				compounds[first] = append(compounds[first], compound{word, int(s.spans[0][0])})
			}
		}
	}
	set := new(stopSet)
	slices.Sort(words)
	for _, first := range firsts {
		_, alone := slices.BinarySearch(words, first)
		set.compounds, set.alone = append(set.compounds, compounds[first]), append(set.alone, alone)
	}
	set.table, _ = tableOf(ListOf(append(firsts, words...))) // a repeat keeps its first number
	return set, nil
}

// spellings returns word with each kind of apostrophe in place of its own.
func spellings(word string, tokenizer Tokenizer) []string {
	all := []string{word}
	for _, own := range apostrophes {
		for _, other := range apostrophes {
			if tokenizer == Unicode && other != own && strings.Contains(word, own) {
				all = append(all, strings.ReplaceAll(word, own, other))
			}
		}
	}
	return all
}

// find returns, in the memory of ids, absent for each token that is not a stop word.
func (set *stopSet) find(ids []uint32, in terms) []uint32 {
	ids = set.table.find(ids, in)
	if len(set.compounds) == 0 {
		return ids
	}
	matched := 0 // where the last compound ends
	for i, id := range ids {
		if id < uint32(len(set.compounds)) {
			for _, c := range set.compounds[id] {
				if start := int(in.spans[i][0]) - c.offset; c.startsAt(view(in.text), start) {
					matched = max(matched, start+len(c.text))
				}
			}
			if !set.alone[id] {
				ids[i] = absent
			}
		}
		if int(in.spans[i][1]) <= matched {
			ids[i] = 0
		}
	}
	return ids
}

// startsAt reports whether text has c at start, and not as part of a longer word.
func (c compound) startsAt(text string, start int) bool {
	if start < 0 || !strings.HasPrefix(text[start:], c.text) {
		return false
	}
	end := start + len(c.text)
	return !insideWord(text[:start], text[start:]) && !insideWord(text[:end], text[end:])
}

func insideWord(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return classOf(last)&(wordy|paired) == wordy && classOf(next)&(wordy|paired) == wordy
}

// IsStopWord reports whether a token, as the analyzer finds it, is one of the stop words.
func (a *Analyzer) IsStopWord(token string) bool {
	if a.stopWords == nil {
		return false
	}
	id := a.stopWords.table.findOne(token)
	return id != absent && (int(id) >= len(a.stopWords.alone) || a.stopWords.alone[id])
}

// drop removes the stop words.
func (s *scanner) drop(stopWords *stopSet) {
	s.ids = stopWords.find(s.ids, s.terms)
	kept := 0
	for i, id := range s.ids {
		s.spans[kept] = s.spans[i]
		kept += count(id == absent)
	}
	s.spans = s.spans[:kept]
}
