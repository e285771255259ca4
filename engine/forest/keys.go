package forest

import (
	"math"
	"math/bits"
)

// key is a sample's value in one column above its tag. Keys sort as their values do.
type key uint64

// tag is a sample's class above its weight, which is how often the bootstrap drew it.
type tag uint32

const (
	weightBits = 8 // no bootstrap draws a row 256 times
	maxClasses = 1 << (32 - weightBits)
	zeroKey    = key(1 << 63)
)

func (t tag) class() int  { return int(t >> weightBits) }
func (t tag) weight() int { return int(t & (1<<weightBits - 1)) }

func keyOf(value float32, t tag) key {
	raw := math.Float32bits(value)
	return key(raw^(uint32(int32(raw)>>31)|1<<31))<<32 | key(t)
}

func (k key) value() float64 {
	raw := uint32(k >> 32)
	return float64(math.Float32frombits(raw ^ (uint32(int32(^raw)>>31) | 1<<31)))
}

// sortKeys returns the keys in the order of their values, in their own memory or in spare.
// Its radix sort skips the bits that all values share.
func sortKeys(keys, spare []key) []key {
	const keysPerPass = 20 // below this, insertion is faster
	var differing key
	for _, k := range keys {
		differing |= k ^ keys[0]
	}
	if differing>>32 == 0 {
		return keys
	}
	low, high := 32+bits.TrailingZeros32(uint32(differing>>32)), bits.Len64(uint64(differing))
	passes := (high - low + 7) / 8
	if len(keys) < keysPerPass*passes {
		insertionSort(keys)
		return keys
	}
	width := (high - low + passes - 1) / passes
	for spare = spare[:len(keys)]; low < high; low += width {
		sortByDigit(spare, keys, uint(low)&63, uint8(1<<width-1))
		keys, spare = spare, keys
	}
	return keys
}

func insertionSort(keys []key) {
	for i, k := range keys {
		for limit := k | math.MaxUint32; i > 0 && keys[i-1] > limit; i-- {
			keys[i] = keys[i-1]
		}
		keys[i] = k
	}
}

func sortByDigit(dst, keys []key, shift uint, mask uint8) {
	var starts [256]uint32
	shift &= 63
	for _, k := range keys {
		starts[uint8(k>>shift)&mask]++
	}
	var sum uint32
	for digit, count := range starts[:int(mask)+1] {
		starts[digit], sum = sum, sum+count
	}
	for _, k := range keys {
		digit := uint8(k>>shift) & mask
		dst[starts[digit]] = k
		starts[digit]++
	}
}

// oneIf turns a condition that cannot be predicted into arithmetic.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}
