// Package decimal converts between floats and decimal text, with the results of
// strconv, inside a larger buffer and several times as fast on common forms.
//
// References: Lemire, "Number Parsing at a Gigabyte per Second", 2021, of which
// this uses only the first 64-bit product and leaves the rare close calls to
// strconv; Giulietti, "The Schubfach Way to Render Doubles", 2020.
package decimal

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/matrix"
)

// maxDigits is the most decimal digits that always fit in a uint64.
const maxDigits = 19

// Parse reads the longest number at the start of b and returns its length, which
// is 0 if there is none or T cannot hold it. point is the decimal mark.
func Parse[T matrix.Float](b []byte, point byte) (T, int) {
	value, length := parse(b, point, 8*int(unsafe.Sizeof(T(0))))
	return T(value), length
}

// ParseRun fills dst with the numbers from b[at] on, while number i is followed by
// marks[i]. CR LF counts as LF, and spaces may precede a number. It returns how
// many it read, and the place after the last one's mark. b must end in LF.
func ParseRun[T matrix.Float](dst []T, b []byte, at int, marks []byte, point byte) (count, next int) {
	const pause = 8 // numbers to read singly where the kernel gets nowhere
	for retry := 0; count < len(dst) && at < len(b); count++ {
		if count >= retry {
			var n int
			if n, at = simd.ParseDecimals(dst[count:], b, at, marks[count:], point, &powers); n == 0 {
				retry = count + pause
			} else if count += n; count == len(dst) {
				break
			}
		}
		start := at
		for b[start] == ' ' {
			start++
		}
		value, length := Parse[T](b[start:], point)
		end := start + length
		if b[end] == '\r' && marks[count] == '\n' {
			end++
		}
		if length == 0 || b[end] != marks[count] {
			break
		}
		dst[count], at = value, end+1
	}
	return count, at
}

// parse is not generic, because a generic function that is instantiated in
// another package loses the inlining of what it calls.
func parse(b []byte, point byte, size int) (float64, int) {
	if len(b) == 0 {
		return 0, 0
	}
	var sign uint64
	if b[0] == '-' {
		sign = 1
	}
	start := int(sign)
	if b[0] == '+' {
		start = 1
	}
	mantissa, end := digits(b, start, 0)
	count, exponent := end-start, 0
	if end < len(b) && b[end] == point {
		fraction := end + 1
		for end = fraction; end+8 <= len(b); end += 8 {
			eight, ok := eightDigits(binary.LittleEndian.Uint64(b[end:]))
			if !ok {
				break
			}
			mantissa = mantissa*1e8 + eight
		}
		mantissa, end = digits(b, end, mantissa)
		count, exponent = count+end-fraction, fraction-end
	}
	if count == 0 {
		return 0, 0
	}
	for i := start; count > maxDigits && (b[i] == '0' || b[i] == point); i++ {
		if b[i] == '0' {
			count--
		}
	}
	if end < len(b) && b[end]|0x20 == 'e' {
		power, length := parseExponent(b[end:])
		exponent, end = exponent+power, end+length
	}
	value, ok := float64(int64(mantissa)), count <= maxDigits
	if exponent != 0 || mantissa >= 1<<53 {
		var rounded bool
		value, rounded = scale(mantissa, exponent)
		ok = ok && rounded
	}
	if size == 32 {
		ok = ok && RoundsOnce(value)
	}
	if !ok {
		return parseSlowly(b[:end], point, size)
	}
	return math.Float64frombits(math.Float64bits(value) | sign<<63), end
}

// RoundsOnce reports whether float32(x) is what the text of x gives in float32.
// Rounding twice goes wrong only from a float32 midpoint or outside the normal range.
func RoundsOnce(x float64) bool {
	x = math.Abs(x)
	return math.Float64bits(x)&(1<<29-1) != 1<<28 && x <= math.MaxFloat32 && (x >= 0x1p-126 || x == 0)
}

func parseSlowly(b []byte, point byte, size int) (float64, int) {
	value, err := strconv.ParseFloat(strings.Replace(string(b), string(rune(point)), ".", 1), size)
	if err != nil {
		return 0, 0
	}
	return value, len(b)
}

// parseExponent reads "e-12" and the like. Its length is 0 if no digit follows.
func parseExponent(b []byte) (power, length int) {
	start := 1
	if len(b) > 1 && (b[1] == '-' || b[1] == '+') {
		start = 2
	}
	for length = start; length < len(b) && b[length]-'0' <= 9; length++ {
		power = min(10*power+int(b[length]-'0'), 1<<40)
	}
	switch {
	case length == start:
		return 0, 0
	case b[1] == '-':
		return -power, length
	}
	return power, length
}

// Index reads the whole number at the start of b and returns its length, which is
// 0 if there is none or it has over 18 digits.
func Index(b []byte) (value, length int) {
	n, length := digits(b, 0, 0)
	if length >= maxDigits {
		return 0, 0
	}
	return int(n), length
}

// digits appends the run of digits at b[i:] to n and returns its end. Branches,
// which the processor can guess ahead of, beat counting the digits in a word.
func digits(b []byte, i int, n uint64) (uint64, int) {
	for ; i < len(b) && b[i]-'0' <= 9; i++ {
		n = 10*n + uint64(b[i]-'0')
	}
	return n, i
}

// eightDigits returns the value of the eight bytes in w, if they are all digits.
func eightDigits(w uint64) (uint64, bool) {
	const each = 0x0101010101010101
	w ^= each * '0'
	pairs := w * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	fours := pairs * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return fours * (10000<<32 + 1) >> 32, (w|(w+each*0x76))&(each*0x80) == 0
}

// maxPower keeps every result of scale a normal, finite float64.
const maxPower = 280

var powers = powersOfTen()

func powersOfTen() (table simd.PowersOfTen) {
	var top big.Int
	leading := func(x *big.Int) simd.PowerOfTen {
		var b [16]byte
		top.Rsh(x, uint(x.BitLen()-128)).FillBytes(b[:])
		return simd.PowerOfTen{High: binary.BigEndian.Uint64(b[:]), Low: binary.BigEndian.Uint64(b[8:])}
	}
	// Both start as powers of two, large enough to leave 128 bits at every step.
	one, five := big.NewInt(1), big.NewInt(5)
	rising, falling := new(big.Int).Lsh(one, 128), new(big.Int).Lsh(one, 128+3*simd.MaxPowerOfTen)
	for e := range simd.MaxPowerOfTen + 1 {
		table[simd.MaxPowerOfTen+e], table[simd.MaxPowerOfTen-e] = leading(rising), leading(falling)
		rising.Mul(rising, five)
		falling.Quo(falling, five)
	}
	return table
}

// log2Pow10 returns ⌊log₂ 10^e⌋.
func log2Pow10(e int) int { return e * 1741647 >> 19 }

// scale returns mantissa·10^exponent, if it can be sure of the rounding.
func scale(mantissa uint64, exponent int) (float64, bool) {
	if mantissa == 0 || exponent < -maxPower || exponent > maxPower {
		return 0, mantissa == 0
	}
	shift := bits.LeadingZeros64(mantissa)
	high, _ := bits.Mul64(mantissa<<(shift&63), powers[simd.MaxPowerOfTen+exponent].High)
	top := high >> 63
	if high >>= top; high&1023-511 <= 1 { // the true product lies in [high, high+2), and so may be a tie
		return 0, false
	}
	rounded := (high + 512) >> 10 // 53 bits, or 2⁵³, whose carry raises the exponent
	return math.Float64frombits(uint64(log2Pow10(exponent)-shift+int(top)+1085)<<52 + rounded), true
}
