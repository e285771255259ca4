package inflate

import (
	"math/bits"
	"slices"
)

const (
	maxCode  = 15
	rootBits = 11
	rootMask = 1<<rootBits - 1
	leafSize = 1 << (maxCode - rootBits)
)

// entry says what a code stands for. From the top, it holds a 16-bit value, the
// flags, the code's length, and that plus the extra bits that follow the code.
// An unused code has no flag.
type entry uint32

const (
	isLiteral entry = 1 << (12 + iota)
	isMatch         // the value is the least length or distance
	isEnd
	isLink // the value is where the leaf of a long code starts
)

func (e entry) value() uint { return uint(e >> 16) }
func (e entry) width() uint { return uint(e & 63) }

// withExtra returns the value plus the extra bits, given the input from the code on.
func (e entry) withExtra(input uint64) uint {
	return e.value() + uint(input&(1<<e.width()-1)>>(e>>8&15))
}

func literalEntry(symbol int) entry { return entry(symbol)<<16 | isLiteral }

func symbolEntry(symbol int) entry {
	switch {
	case symbol < 256:
		return literalEntry(symbol)
	case symbol == 256:
		return isEnd
	case symbol < 285:
		return matchEntry(symbol-257, 4, 3)
	case symbol == 285:
		return 258<<16 | isMatch
	}
	return 0
}

func distanceEntry(symbol int) entry {
	if symbol >= 30 {
		return 0
	}
	return matchEntry(symbol, 2, 1)
}

// matchEntry returns code i of a series that starts at least, and takes one more
// extra bit for each group of codes after the first two.
func matchEntry(i, group, least int) entry {
	extra := max(0, i/group-1)
	return entry(least+(i-extra*group)<<extra)<<16 | isMatch | entry(extra)
}

var (
	fixedSymbols = slices.Concat(slices.Repeat([]uint8{8}, 144), slices.Repeat([]uint8{9}, 112),
		slices.Repeat([]uint8{7}, 24), slices.Repeat([]uint8{8}, 8))
	fixedDistances = slices.Repeat([]uint8{5}, 32)
)

// table maps the next rootBits bits of input to an entry. The leaves lie after those.
type table [4 << rootBits]entry

// follow returns e or, if it is a link, the entry that the input leads to.
func (t *table) follow(e entry, input uint64) entry {
	if e&isLink != 0 {
		return t[(e.value()+uint(input>>rootBits%leafSize))%uint(len(t))]
	}
	return e
}

// build fills t from each symbol's code length, and reports whether those make a code.
func (t *table) build(lengths []uint8, meaning func(symbol int) entry) bool {
	var counts, next [maxCode + 1]int
	for _, length := range lengths {
		counts[length]++
	}
	code := 0
	for length := 1; length <= maxCode; length++ {
		next[length] = 2 * code
		code = next[length] + counts[length]
	}
	if used := len(lengths) - counts[0]; code != 1<<maxCode && used > min(1, counts[1]) { // only a lone code may leave room
		return false
	}
	clear(t[:1<<rootBits])
	leaf := 1 << rootBits
	for symbol, length := range lengths {
		if length == 0 {
			continue
		}
		input := int(bits.Reverse16(uint16(next[length])) >> (16 - length))
		next[length]++
		e, slots := meaning(symbol)+entry(length)*0x101, t[:1<<rootBits]
		if length > rootBits {
			link := &t[input&rootMask]
			if *link == 0 {
				*link, leaf = entry(leaf)<<16|isLink, leaf+leafSize
			}
			slots, input, length = t[link.value():][:leafSize], input>>rootBits, length-rootBits
		}
		for ; input < len(slots); input += 1 << length {
			slots[input] = e
		}
	}
	return true
}
