package text

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

// maxDocument is the most bytes that one document may have.
const maxDocument = 1 << 30

const (
	acute    = '\u0301'
	dotAbove = '\u0307'
)

// normalize puts the document in s.text, with its case, accents and composition
// as the settings ask, and marks its ASCII word characters in s.words.
// It reports whether the result is all ASCII.
func (s *scanner) normalize(c *Config, document string) (ascii bool, err error) {
	if err := checkLength(len(document)); err != nil {
		return false, err
	}
	s.text = append(s.text[:0], document...)
	if s.scanASCII(!c.KeepCase && c.Language != Turkish) && c.Language != Turkish {
		return true, nil
	}
	found, err := survey(s.text, s.start)
	if err != nil {
		return false, err
	}
	rewritten := false
	rewrite := func(text []byte, classes class) {
		s.text, s.spare, found, rewritten = text, s.text, classes, true
	}
	if c.Tokenizer == Unicode && found&toStandard.changes() != 0 {
		rewrite(appendMapped(s.spare[:0], s.text, toStandard, false))
	}
	if c.Language == Turkish {
		rewrite(appendDotless(s.spare[:0], s.text))
	}
	if rewritten && !c.KeepCase {
		s.scanASCII(true)
	}
	if !c.KeepCase && (found&lowers != 0 || found&mark != 0 && c.Tokenizer != Sklearn) {
		rewrite(appendLower(s.spare[:0], s.text, c.Tokenizer))
	}
	if c.FoldCase && found&toFolded.changes() != 0 {
		rewrite(appendMapped(s.spare[:0], s.text, toFolded, false))
	}
	strip := toDecomposed
	if c.Tokenizer == Unicode {
		strip = toUnaccented
	}
	if c.Accents == StripASCII || c.Accents == StripUnicode && found&strip.changes() != 0 {
		rewrite(appendMapped(s.spare[:0], s.text, strip, c.Accents == StripASCII))
	}
	if c.Tokenizer != Sklearn && found&composes != 0 {
		rewrite(s.appendComposed(s.spare[:0], s.text), found)
	}
	return rewritten && s.scanASCII(false), checkLength(len(s.text))
}

func checkLength(bytes int) error {
	if bytes > maxDocument {
		return fmt.Errorf("%w: it has %s, and the limit is %s", matrix.ErrTooLarge, memory.Format(float64(bytes)), memory.Format(maxDocument))
	}
	return nil
}

// scanASCII fills s.words, which ends with at least one clear bit.
func (s *scanner) scanASCII(lower bool) bool {
	n := len(s.text)
	s.words = resize(s.words, n/64+1)
	s.text = slices.Grow(s.text, 64)
	clear(s.text[n : n+64])
	return simd.ScanASCII(s.text, s.words, lower)
}

// resize returns n elements of any value, in the memory of x if they fit.
func resize[E any](x []E, n int) []E { return slices.Grow(x[:0], n)[:n] }

// nextWide returns the index of the first byte from i on that is not ASCII, or len(text).
func nextWide(text []byte, i int) int {
	for ; i+8 <= len(text); i += 8 {
		if high := binary.LittleEndian.Uint64(text[i:]) & 0x8080808080808080; high != 0 {
			return i + bits.TrailingZeros64(high)/8
		}
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// survey returns all the classes of the characters of text that are not ASCII.
// start is the place of text in its document.
func survey(text []byte, start int) (found class, err error) {
	for i := nextWide(text, 0); i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		if size == 1 {
			return 0, fmt.Errorf("%w: byte %d is not UTF-8", matrix.ErrData, start+i)
		}
		found |= classOf(r)
		if i += size; i < len(text) && text[i] < utf8.RuneSelf {
			i = nextWide(text, i)
		}
	}
	return found, nil
}

// appendLower finishes Python's str.lower on text whose ASCII is lowered already.
// The Unicode tokenizers leave out the dot that İ would keep, composed or not.
func appendLower(dst, text []byte, tokenizer Tokenizer) (lowered []byte, found class) {
	copied := 0
	for i := nextWide(text, 0); i < len(text); i = nextWide(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		needless := r == dotAbove && tokenizer != Sklearn && i > 0 && text[i-1] == 'i'
		if classOf(r)&lowers != 0 || needless {
			dst, copied = append(dst, text[copied:i]...), i+size
			switch {
			case needless:
				r = 'i'
				dst = dst[:len(dst)-1]
			case r == 'İ' && tokenizer == Sklearn:
				dst, r = append(dst, 'i'), dotAbove
			case r == 'Σ' && endsWord(text[:i], text[i+size:]):
				r = 'ς'
			default:
				r = pageOf(r).lower[uint8(r)]
			}
			dst = utf8.AppendRune(dst, r)
		}
		found |= classOf(r)
		i += size
	}
	return append(dst, text[copied:]...), found
}

// appendDotless lowers each I to ı, as Turkish does, unless a mark makes it another letter.
func appendDotless(dst, text []byte) (lowered []byte, found class) {
	for i, r := range view(text) {
		if r == 'I' {
			if next, _ := utf8.DecodeRune(text[i+1:]); classOf(next)&mark == 0 {
				r = 'ı'
			}
		}
		if dst = utf8.AppendRune(dst, r); r >= utf8.RuneSelf {
			found |= classOf(r)
		}
	}
	return dst, found
}

// appendMapped applies a mapping to each character. For accents that equals NFKD of
// the whole, since NFKD reorders only the characters that are then dropped.
func appendMapped(dst, text []byte, m mapping, onlyASCII bool) (mapped []byte, found class) {
	copied, changes := 0, m.changes()
	for i := nextWide(text, 0); i < len(text); i = nextWide(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		switch c := classOf(r); {
		case c&changes != 0 && (m != toStandard || r != acute || endsInCyrillicVowel(text[:i])):
			dst, copied = append(dst, text[copied:i]...), i+size
			for _, part := range pageOf(r).mapped[m][uint8(r)] {
				if part < utf8.RuneSelf || !onlyASCII {
					dst = utf8.AppendRune(dst, part)
					found |= classOf(part)
				}
			}
		case onlyASCII:
			dst, copied = append(dst, text[copied:i]...), i+size
		default:
			found |= c
		}
		i += size
	}
	return append(dst, text[copied:]...), found
}

// endsInCyrillicVowel reports whether an acute accent after text would only show stress.
func endsInCyrillicVowel(text []byte) bool {
	r, _ := utf8.DecodeLastRune(text)
	return strings.ContainsRune("аеёиоуыэюяєіїАЕЁИОУЫЭЮЯЄІЇ", r)
}

// appendComposed appends the NFC form of text. Only the characters that NFC may
// change, with the one before them, go through the slow general routine. Unlike
// norm.NFC.Append, it allocates nothing.
func (s *scanner) appendComposed(dst, text []byte) []byte {
	if s.composer == nil {
		s.composer = new(norm.Iter)
	}
	copied := 0
	for i := nextWide(text, 0); i < len(text); i = nextWide(text, i) {
		r, size := utf8.DecodeRune(text[i:])
		if classOf(r)&composes == 0 {
			i += size
			continue
		}
		_, before := utf8.DecodeLastRune(text[copied:i])
		start := i - before
		for i < len(text) && classOf(r)&composes != 0 {
			i += size
			r, size = utf8.DecodeRune(text[i:])
		}
		dst, copied = append(dst, text[copied:start]...), i
		for s.composer.Init(norm.NFC, text[start:i]); !s.composer.Done(); {
			dst = append(dst, s.composer.Next()...)
		}
	}
	return append(dst, text[copied:]...)
}
