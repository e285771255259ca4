package text

import (
	"math/bits"
	"slices"
	"unicode/utf8"
)

// splitWords sets s.spans to the runs of set bits in s.words: those of two or more, unless singles.
func (s *scanner) splitWords(singles bool) {
	lone := -uint64(count(singles))
	spans, edges := s.spans[:0], 0
	var before, inWord uint64
	for w, mask := range s.words {
		var after uint64
		if w+1 < len(s.words) {
			after = s.words[w+1]
		}
		kept := mask & (lone | mask<<1 | before>>63 | mask>>1 | after<<63)
		spans = slices.Grow(spans[:(edges+1)/2], 33)
		spans = spans[:cap(spans)]
		for changes := kept ^ (kept<<1 | inWord); changes != 0; changes &= changes - 1 {
			spans[edges>>1][edges&1] = uint32(64*w + bits.TrailingZeros64(changes))
			edges++
		}
		before, inWord = mask, kept>>63
	}
	s.spans = spans[:edges/2]
}

// splitWideWords is splitWords for text that is not all ASCII.
func (s *scanner) splitWideWords(config *Config) {
	inPairs := [...]class{Unicode: paired, Sklearn: 0, UnicodeV1: hanOrKana}[config.Tokenizer]
	text, pairs := s.text, s.spareSpans[:0]
	for i := nextWide(text, 0); i < len(text); i = nextWide(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		c := classOf(r)
		if c&inPairs != 0 {
			pairs, i = appendPairs(pairs, text, i, inPairs, config.SingleCharacters)
			continue
		}
		if c&wordy != 0 || config.Tokenizer != Sklearn && c&mark != 0 && i > 0 && s.words[(i-1)/64]>>((i-1)%64)&1 != 0 {
			char := uint64(1)<<size - 1
			s.words[i/64] |= char << (i % 64)
			s.words[(i+size)/64] |= char >> (64 - i%64)
		}
		i += size
	}
	s.splitWords(config.SingleCharacters)
	kept := 0
	for _, at := range s.spans {
		s.spans[kept] = at
		kept += count(config.SingleCharacters || int(at[1]-at[0]) > bits.LeadingZeros8(^text[at[0]])) // more than one character
	}
	s.spans, s.spareSpans = mergeSpans(s.spans[:kept], pairs), pairs
}

// appendPairs appends the overlapping pairs of the run of characters of the given class
// that starts at i, and returns where the run ends. A character includes its marks. It
// is a token by itself if it is the whole run, or if singles.
func appendPairs(pairs []span, text []byte, i int, run class, singles bool) ([]span, int) {
	first, previous := i, i
	_, size := utf8.DecodeRune(text[i:])
	for c := run; c&run != 0; {
		start := i
		for c = mark; c&mark != 0; {
			i += size
			next, nextSize := utf8.DecodeRune(text[i:]) // past the end, U+FFFD
			c, size = classOf(next), nextSize
		}
		if start > first {
			pairs = append(pairs, span{uint32(previous), uint32(i)})
		}
		if singles || start == first && c&run == 0 {
			pairs = append(pairs, span{uint32(start), uint32(i)})
		}
		previous = start
	}
	return pairs, i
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
