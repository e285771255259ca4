package text

import (
	"slices"
	"unicode/utf8"
)

// appendRuns appends each run of least to most units, which lie in a row in one text.
func appendRuns(dst, units []span, least, most int) []span {
	for n := least; n <= min(most, len(units)); n++ {
		lasts := units[n-1:]
		dst = slices.Grow(dst, len(lasts))[:len(dst)+len(lasts)]
		runs := dst[len(dst)-len(lasts):]
		for i, last := range lasts {
			runs[i] = span{units[i][0], last[1]}
		}
	}
	return dst
}

// wordNGrams lays the tokens out with one space between them, so that an n-gram
// is a piece of the text too.
func (s *scanner) wordNGrams(least, most int) {
	joined, tokens := s.spare[:0], s.spans
	for i, at := range tokens {
		tokens[i] = span{uint32(len(joined)), uint32(len(joined)) + at[1] - at[0]}
		joined = append(append(joined, s.text[at[0]:at[1]]...), ' ')
	}
	s.text, s.spare = joined, s.text
	s.spans, s.spareSpans = appendRuns(s.spareSpans[:0], tokens, least, most), tokens
}

func (s *scanner) charNGrams(least, most int) {
	text, chars := s.spare[:0], s.spareSpans[:0]
	afterSpace := false
	for i := 0; i < len(s.text); {
		r, size := utf8.DecodeRune(s.text[i:])
		isSpace := classOf(r)&space != 0
		if isSpace && afterSpace { // a lone tab stays, and two spaces of any kind become a plain one
			last := &chars[len(chars)-1]
			text, last[1] = append(text[:last[0]], ' '), last[0]+1
		} else {
			text, chars = appendChar(text, chars, r)
		}
		i, afterSpace = i+size, isSpace
	}
	s.text, s.spare = text, s.text
	s.spans, s.spareSpans = appendRuns(s.spans[:0], chars, least, most), chars
}

func (s *scanner) charNGramsInWords(least, most int) {
	text, chars, spans := append(s.spare[:0], ' '), append(s.spareSpans[:0], span{0, 1}), s.spans[:0]
	s.text = append(s.text, ' ')
	for i := 0; i < len(s.text); {
		r, size := utf8.DecodeRune(s.text[i:])
		if classOf(r)&space == 0 {
			text, chars = appendChar(text, chars, r)
		} else if len(chars) > 1 {
			text, chars = appendChar(text, chars, ' ')
			spans = appendRuns(spans, chars, min(least, len(chars)), most) // a short word counts once
			chars = append(chars[:0], chars[len(chars)-1])
		}
		i += size
	}
	s.text, s.spare = text, s.text
	s.spans, s.spareSpans = spans, chars
}

func appendChar(text []byte, chars []span, r rune) ([]byte, []span) {
	longer := utf8.AppendRune(text, r)
	return longer, append(chars, span{uint32(len(text)), uint32(len(longer))})
}
