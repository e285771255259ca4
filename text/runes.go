package text

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// class is a set of properties of a character.
type class uint8

const (
	wordy      class = 1 << iota // Python's \w
	mark                         // a combining mark
	unspaced                     // a word character of Chinese or Japanese
	space                        // Python's \s
	lowers                       // lower case changes it
	decomposes                   // stripping accents changes it
	composes                     // NFC may change it, or join it to the character before
)

// page describes 256 characters in a row. Pages are filled on first use, so that
// a program pays only for the scripts that it meets.
type page struct {
	class [256]class
	lower [256]rune
	plain [256]string // without accents, where that differs
}

var pages [unicode.MaxRune>>8 + 1]atomic.Pointer[page]

func pageOf(r rune) *page {
	if p := pages[r>>8].Load(); p != nil {
		return p
	}
	return fillPage(r)
}

func classOf(r rune) class { return pageOf(r).class[uint8(r)] }

// ideographsI were added in Unicode 15.1, which Python has and Go's tables lack.
var ideographsI = &unicode.RangeTable{R32: []unicode.Range32{{Lo: 0x2EBF0, Hi: 0x2EE5D, Stride: 1}}}

// sharedKana are letters of Japanese that Unicode gives to no script.
const sharedKana = "〆〱〲〳〴〵ーｰﾞﾟ"

func fillPage(member rune) *page {
	p := new(page)
	for i := range p.class {
		r := member&^0xFF | rune(i)
		char := string(r)
		p.lower[i] = unicode.ToLower(r)
		plain := strings.Map(dropCombining, norm.NFKD.String(char))
		if plain != char {
			p.plain[i] = plain
		}
		word := r == '_' || unicode.In(r, unicode.L, unicode.N, ideographsI)
		p.class[i] = wordy.when(word) |
			mark.when(unicode.IsMark(r)) |
			unspaced.when(word && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, ideographsI) || strings.ContainsRune(sharedKana, r))) |
			space.when(unicode.IsSpace(r) || r >= 0x1C && r <= 0x1F) |
			lowers.when(p.lower[i] != r) |
			decomposes.when(plain != char) |
			composes.when(!norm.NFC.PropertiesString(char).BoundaryBefore() || !norm.NFC.IsNormalString(char))
	}
	pages[member>>8].Store(p)
	return p
}

func (c class) when(holds bool) class { return c * class(count(holds)) }

func dropCombining(r rune) rune {
	if norm.NFD.PropertiesString(string(r)).CCC() != 0 {
		return -1
	}
	return r
}

// endsWord reports whether the capital sigma between before and after lowers to
// its final form, by Unicode's Final_Sigma rule.
func endsWord(before, after []byte) bool {
	for len(before) > 0 {
		r, size := utf8.DecodeLastRune(before)
		if !caseIgnorable(r) {
			return cased(r) && !startsCased(after)
		}
		before = before[:len(before)-size]
	}
	return false
}

func startsCased(text []byte) bool {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if !caseIgnorable(r) {
			return cased(r)
		}
		text = text[size:]
	}
	return false
}

func cased(r rune) bool {
	return unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lt, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

func caseIgnorable(r rune) bool {
	const insideWords = "'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a"
	return unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf, unicode.Lm, unicode.Sk) || strings.ContainsRune(insideWords, r)
}
