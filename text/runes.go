package text

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// class is a set of properties of a character.
type class uint16

const (
	wordy     class = 1 << iota // Python's \w
	mark                        // a combining mark
	hanOrKana                   // a word character of Chinese or Japanese
	paired                      // one of those, or a letter of another script that is cut into pairs
	space                       // Python's \s
	lowers                      // lower case changes it
	composes                    // NFC may change it, or join it to the character before
	changed                     // by the first mapping; each further mapping has the next bit
)

// page describes 256 characters in a row. Pages are filled on first use, so that
// a program pays only for the scripts that it meets.
type page struct {
	class  [256]class
	lower  [256]rune
	mapped [len(mappings)]*[256]string // where that differs from the character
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

// unspacedScripts put no spaces between words, or like Korean none before a particle.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Hangul, unicode.Bopomofo, unicode.Yi, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
	unicode.Tai_Le, unicode.New_Tai_Lue, unicode.Tai_Tham, unicode.Tai_Viet, unicode.Javanese, unicode.Balinese,
}

func isWordy(r rune) bool { return r == '_' || unicode.In(r, unicode.L, unicode.N, ideographsI) }

func fillPage(member rune) *page {
	p := new(page)
	for i := range p.class {
		r := member&^0xFF | rune(i)
		char, word := string(r), isWordy(r)
		p.lower[i] = unicode.ToLower(r)
		cjk := word && (unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, ideographsI) || strings.ContainsRune(sharedKana, r))
		p.class[i] = wordy.when(word) |
			mark.when(unicode.IsMark(r)) |
			hanOrKana.when(cjk) |
			paired.when(cjk || unicode.IsLetter(r) && unicode.In(r, unspacedScripts...)) |
			space.when(unicode.IsSpace(r) || r >= 0x1C && r <= 0x1F) |
			lowers.when(p.lower[i] != r) |
			composes.when(!norm.NFC.PropertiesString(char).BoundaryBefore() || !norm.NFC.IsNormalString(char))
		for m, apply := range mappings {
			if r < utf8.RuneSelf {
				break
			}
			if result := apply(r, char); result != char {
				if p.mapped[m] == nil {
					p.mapped[m] = new([256]string)
				}
				p.mapped[m][i] = result
				p.class[i] |= mapping(m).changes()
			}
		}
	}
	pages[member>>8].Store(p)
	return p
}

func (c class) when(holds bool) class { return c * class(count(holds)) }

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
