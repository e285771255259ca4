package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// mapping is a rule that rewrites text one character at a time.
type mapping int

const (
	toStandard   mapping = iota // one spelling of each word, for the Unicode tokenizer
	toFolded                    // for FoldCase, after lower case
	toUnaccented                // for Accents under the Unicode tokenizer
	toDecomposed                // for Accents, as scikit-learn strips them
)

// mappings take a character both as a rune and as a string.
var mappings = [...]func(r rune, char string) string{standard, folded, unaccented, decomposed}

// changes returns the class of the characters that m changes.
func (m mapping) changes() class { return changed << m }

// standard drops what a reader would pass over, and gives letters and digits their
// plain forms. It keeps the forms that ordinary text has, as in "m²", "½", "nº" and
// "µm", so that such text has scikit-learn's terms.
func standard(r rune, char string) string {
	if r > unicode.MaxLatin1 && !unicode.Is(unicode.No, r) || r >= '₀' && r <= '₉' {
		char = compatible(r, char)
	}
	if r == acute { // appendMapped drops it only after a Cyrillic vowel
		return ""
	}
	return without(char, func(r rune) bool { return invisible(r) || optional(r) })
}

func folded(r rune, char string) string { return cases.Fold().String(compatible(r, char)) }

// compatible returns the NFKC form of a character, unless that would make a symbol
// part of a word, as with ™, or split a word, as with ½. Radicals are symbols that
// text from PDF files has in place of ideographs.
func compatible(r rune, char string) string {
	plain := norm.NFKC.String(char)
	if plain == char || !inWord(r) && r != '＿' && !unicode.Is(unicode.Radical, r) {
		return char
	}
	if strings.ContainsFunc(plain, func(r rune) bool { return !inWord(r) && r != ' ' }) {
		return char
	}
	return plain
}

func inWord(r rune) bool { return isWordy(r) || unicode.IsMark(r) }

// invisible reports whether r has no shape and ends no word, as a zero width space does.
func invisible(r rune) bool {
	return r != '\u200B' && unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// optional reports whether r only stretches a word, or is a vowel mark that writers
// of Arabic, Hebrew and Syriac mostly leave out. Madda and hamza are parts of letters.
func optional(r rune) bool {
	const tatweel, lajanyalan, superscriptAlef = '\u0640', '\u07FA', '\u0670'
	return r == tatweel || r == lajanyalan || r == superscriptAlef || r >= '\u064B' && r <= '\u0652' ||
		unicode.Is(unicode.Mn, r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac)
}

// unaccented is decomposed, but keeps the marks that spell a word: the voicing of
// kana, and the vowels, tones and viramas of the scripts of Asia. No symbol becomes letters.
func unaccented(r rune, char string) string {
	parts := norm.NFKD.String(char)
	if !inWord(r) && strings.ContainsFunc(parts, isWordy) {
		return char
	}
	return norm.NFC.String(without(parts, func(r rune) bool {
		return combining(r) && r != '\u3099' && r != '\u309A' && unicode.In(r, unicode.Inherited, unicode.Cyrillic)
	}))
}

func decomposed(_ rune, char string) string { return without(norm.NFKD.String(char), combining) }

func combining(r rune) bool { return norm.NFD.PropertiesString(string(r)).CCC() != 0 }

func without(text string, drop func(rune) bool) string {
	return strings.Map(func(r rune) rune {
		if drop(r) {
			return -1
		}
		return r
	}, text)
}
