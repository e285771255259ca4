package text

import (
	"math/bits"
	"slices"
	"unicode/utf8"
)

// splitWords sets s.spans to the runs of two or more set bits in s.words.
func (s *scanner) splitWords() {
	spans, edges := s.spans[:0], 0
	var before, inWord uint64
	for w, mask := range s.words {
		var after uint64
		if w+1 < len(s.words) {
			after = s.words[w+1]
		}
		paired := mask & (mask<<1 | before>>63 | mask>>1 | after<<63)
		spans = slices.Grow(spans[:(edges+1)/2], 33)
		spans = spans[:cap(spans)]
		for changes := paired ^ (paired<<1 | inWord); changes != 0; changes &= changes - 1 {
			spans[edges>>1][edges&1] = uint32(64*w + bits.TrailingZeros64(changes))
			edges++
		}
		before, inWord = mask, paired>>63
	}
	s.spans = spans[:edges/2]
}

// splitWideWords is splitWords for text that is not all ASCII.
func (s *scanner) splitWideWords(tokenizer Tokenizer) {
	text, pairs := s.text, s.spareSpans[:0]
	for i := nextWide(text, 0); i < len(text); i = nextWide(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		c := classOf(r)
		if tokenizer == Unicode && c&unspaced != 0 {
			pairs, i = appendPairs(pairs, text, i)
			continue
		}
		if c&wordy != 0 || tokenizer == Unicode && c&mark != 0 && i > 0 && s.words[(i-1)/64]>>((i-1)%64)&1 != 0 {
			char := uint64(1)<<size - 1
			s.words[i/64] |= char << (i % 64)
			s.words[(i+size)/64] |= char >> (64 - i%64)
		}
		i += size
	}
	s.splitWords()
	kept := 0
	for _, at := range s.spans {
		s.spans[kept] = at
		kept += count(int(at[1]-at[0]) > bits.LeadingZeros8(^text[at[0]])) // more than one character
	}
	s.spans, s.spareSpans = mergeSpans(s.spans[:kept], pairs), pairs
}

// appendPairs appends the overlapping pairs of the run of Chinese or Japanese
// that starts at i, or its only character, and returns where the run ends.
func appendPairs(pairs []span, text []byte, i int) ([]span, int) {
	previous, current := -1, -1
	for i < len(text) {
		r, size := utf8.DecodeRune(text[i:])
		if c := classOf(r); c&unspaced != 0 {
			if previous >= 0 {
				pairs = append(pairs, span{uint32(previous), uint32(i)})
			}
			previous, current = current, i
		} else if c&mark == 0 {
			break
		}
		i += size
	}
	if previous < 0 {
		previous = current
	}
	return append(pairs, span{uint32(previous), uint32(i)}), i
}

// mergeSpans adds others to spans, in the order of the text.
func mergeSpans(spans, others []span) []span {
	i, j := len(spans), len(others)
	spans = append(spans, others...)
	for j > 0 {
		if i > 0 && spans[i-1][0] > others[j-1][0] {
			i--
			spans[i+j] = spans[i]
		} else {
			j--
			spans[i+j] = others[j]
		}
	}
	return spans
}
