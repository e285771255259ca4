package simd

import "golang.org/x/sys/cpu"

//go:generate go run -C gen . decimal

// PowerOfTen is the top 128 bits of a power of ten, rounded down.
type PowerOfTen struct{ High, Low uint64 }

// MaxPowerOfTen is the exponent of the last of [PowersOfTen], and minus that of the first.
const MaxPowerOfTen = 324

// PowersOfTen holds the powers of ten in order.
type PowersOfTen [2*MaxPowerOfTen + 1]PowerOfTen

var canParseDecimals = hasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2

// ParseDecimals fills dst with the numbers from text[at] on, correctly rounded, while
// number i is followed by marks[i]. CR LF counts as LF. It returns how many it
// read, and the place after the last one's mark.
//
// It is a shortcut for a complete parser, which is its portable twin: it stops at
// a rare form, at a close call in rounding and near either end of text, and reads
// nothing without AVX2.
func ParseDecimals[T Float](dst []T, text []byte, at int, marks []byte, point byte, powers *PowersOfTen) (count, next int) {
	const before, after = 32, 40 // the bytes that are loaded around a number's start
	if !canParseDecimals || at < before || at >= len(text)-after {
		return 0, at
	}
	text, marks = text[at:len(text)-after], marks[:len(dst)]
	if Single[T]() {
		count, next = parseDecimalsF32(As[float32](dst), text, marks, uint64(point), &powers[MaxPowerOfTen].High)
	} else {
		count, next = parseDecimalsF64(As[float64](dst), text, marks, uint64(point), &powers[MaxPowerOfTen].High)
	}
	return count, at + next
}
