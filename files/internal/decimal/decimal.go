// Package decimal converts between floats and decimal text, with the results of
// strconv, inside a larger buffer and several times as fast on common forms.
//
// Reference: Lemire, "Number Parsing at a Gigabyte per Second", 2021. This uses
// only the first 64-bit product and leaves the rare close calls to strconv.
package decimal

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"sync"
	"unsafe"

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
		// Rounding twice goes wrong only from a float32 midpoint or outside the normal range.
		ok = ok && math.Float64bits(value)&(1<<29-1) != 1<<28 && value <= math.MaxFloat32 && (exponent > -38 || value >= 0x1p-126)
	}
	if !ok {
		return parseSlowly(b[:end], point, size)
	}
	return math.Float64frombits(math.Float64bits(value) | sign<<63), end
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

// power is a power of ten rounded down to mantissa·2^exponent, with the top bit set.
type power struct {
	mantissa uint64
	exponent int
}

var (
	powers     [2*maxPower + 1]power
	powersOnce sync.Once
)

func fillPowers() {
	set := func(p *power, x *big.Float) {
		var fraction big.Float
		p.exponent = x.MantExp(&fraction) - 64
		p.mantissa, _ = fraction.SetMantExp(&fraction, 64).Uint64()
	}
	exact, one, ten := big.NewFloat(1).SetPrec(1024), big.NewFloat(1), big.NewFloat(10)
	for e := range maxPower + 1 {
		set(&powers[maxPower+e], exact)
		set(&powers[maxPower-e], new(big.Float).SetPrec(64).SetMode(big.ToZero).Quo(one, exact))
		exact.Mul(exact, ten)
	}
}

// scale returns mantissa·10^exponent, if it can be sure of the rounding.
func scale(mantissa uint64, exponent int) (float64, bool) {
	if mantissa == 0 || exponent < -maxPower || exponent > maxPower {
		return 0, mantissa == 0
	}
	powersOnce.Do(fillPowers)
	p, shift := powers[maxPower+exponent], bits.LeadingZeros64(mantissa)
	high, _ := bits.Mul64(mantissa<<(shift&63), p.mantissa) // the true product lies in [high, high+2)
	dropped := 10 + high>>63
	half := uint64(1) << (dropped - 1)
	if high&(2*half-1)-(half-1) <= 1 {
		return 0, false
	}
	rounded := (high>>(dropped-1) + 1) >> 1 // 53 bits, or 2⁵³, whose carry raises the exponent
	return math.Float64frombits(uint64(p.exponent-shift+64+int(dropped)+1074)<<52 + rounded), true
}

// Append appends the shortest text that reads back as v, with an exponent only
// where Python would print one.
func Append[T matrix.Float](dst []byte, v T) []byte {
	return appendShortest(dst, float64(v), 8*int(unsafe.Sizeof(v)))
}

func appendShortest(dst []byte, x float64, size int) []byte {
	switch magnitude := math.Abs(x); {
	case magnitude < 1<<24 && math.Float64bits(float64(int64(x))) == math.Float64bits(x):
		return strconv.AppendInt(dst, int64(x), 10)
	case magnitude == 0 || magnitude >= 1e-4 && magnitude < 1e16:
		return strconv.AppendFloat(dst, x, 'f', -1, size)
	}
	return strconv.AppendFloat(dst, x, 'e', -1, size)
}
