package text

import (
	"slices"
	"unicode/utf8"
)

// appendRuns appends each run of least to most units, which lie in a row in one text.
// It leaves out those that end among the first carried units.
func appendRuns(dst, units []span, least, most, carried int) []span {
	for n := least; n <= min(most, len(units)); n++ {
		firsts := units[max(0, carried-(n-1)):]
		lasts := firsts[n-1:]
		dst = slices.Grow(dst, len(lasts))[:len(dst)+len(lasts)]
		runs := dst[len(dst)-len(lasts):]
		for i, last := range lasts {
			runs[i] = span{firsts[i][0], last[1]}
		}
	}
	return dst
}

// wordNGrams lays the tokens out with one space between them, so that an n-gram
// is a piece of the text too. Like charNGrams, it leaves the units in s.spareSpans.
func (s *scanner) wordNGrams(least, most int) {
	joined, tokens := append(s.spare[:0], s.carried.text...), s.spans
	for i, at := range tokens {
		tokens[i] = span{uint32(len(joined)), uint32(len(joined)) + at[1] - at[0]}
		joined = append(append(joined, s.text[at[0]:at[1]]...), ' ')
	}
	tokens = slices.Insert(tokens, 0, s.carried.spans...)
	s.text, s.spare = joined, s.text
	s.spans, s.spareSpans = appendRuns(s.spareSpans[:0], tokens, least, most, len(s.carried.spans)), tokens
}

// charNGrams closes up white space in place, which never lengthens the text.
func (s *scanner) charNGrams(least, most int) {
	text := slices.Insert(s.text, 0, s.carried.text...)
	chars := resize(s.spareSpans, len(text))
	n, end, afterSpace := 0, 0, false
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		isSpace := classOf(r)&space != 0
		if isSpace && afterSpace { // a lone tab stays, and two spaces of any kind become a plain one
			n, end, r = n-1, int(chars[n-1][0]), ' '
		}
		start := end
		end += utf8.EncodeRune(text[end:], r)
		chars[n] = span{uint32(start), uint32(end)}
		n, i, afterSpace = n+1, i+size, isSpace
	}
	s.text, s.spans, s.spareSpans = text[:end], appendRuns(s.spans[:0], chars[:n], least, most, len(s.carried.spans)), chars[:n]
}

// charNGramsInWords lays the words out with one space around each.
func (s *scanner) charNGramsInWords(least, most int) {
	s.text = append(s.text, ' ')
	in, text, chars, spans := s.text, resize(s.spare, len(s.text)+1), resize(s.spareSpans, len(s.text)+1), s.spans[:0]
	text[0], chars[0] = ' ', span{0, 1}
	n, end := 1, 1
	for i := 0; i < len(in); {
		r, size := utf8.DecodeRune(in[i:])
		i += size
		if classOf(r)&space == 0 {
			chars[n] = span{uint32(end), uint32(end + size)}
			n, end = n+1, end+utf8.EncodeRune(text[end:], r)
		} else if n > 1 {
			text[end], chars[n] = ' ', span{uint32(end), uint32(end + 1)}
			spans = appendRuns(spans, chars[:n+1], min(least, n+1), most, 0) // a short word counts once
			chars[0], n, end = chars[n], 1, end+1
		}
	}
	s.text, s.spare = text[:end], in
	s.spans, s.spareSpans = spans, chars
}
