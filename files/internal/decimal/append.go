package decimal

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/lowrank-go/lowrank/internal/simd"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

const (
	// places is the most digits that a float64 needs.
	places = 17
	// room covers the longest number and the whole words that are stored past its end.
	room       = 40
	zeroDigits = 0x3030303030303030
)

var tens = [places + 1]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17}

// Append appends the shortest text that reads back as v, with an exponent only
// where Python would print one. It may change the spare capacity of dst.
func Append[T matrix.Float](dst []byte, v T) []byte {
	return appendShortest(dst, float64(v), vec.Single[T]())
}

// AppendIndex is [Append] for a whole number that is not negative.
func AppendIndex(dst []byte, n uint64) []byte {
	if n < 10 {
		return append(dst, '0'+byte(n))
	}
	if n >= 1e8 {
		return strconv.AppendUint(dst, n, 10)
	}
	digits := spell(n)
	leading := bits.TrailingZeros64(digits) / 8
	dst = binary.LittleEndian.AppendUint64(dst, (digits+zeroDigits)>>(8*leading&63))
	return dst[:len(dst)-leading]
}

// spell returns the eight digits of n as bytes from 0 to 9, the first one lowest.
func spell(n uint64) uint64 {
	high := n * 109951163 >> 40
	fours := high | (n-high*10000)<<32
	high = fours * 10486 >> 20 & 0x0000007f0000007f
	pairs := high | (fours-high*100)<<16
	high = pairs * 103 >> 10 & 0x000f000f000f000f
	return high | (pairs-high*10)<<8
}

func appendShortest(dst []byte, x float64, single bool) []byte {
	magnitude := math.Abs(x)
	if !(magnitude <= math.MaxFloat64) {
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	}
	dst = append(slices.Grow(dst, 1+room), '-')
	dst = dst[:len(dst)-1+int(math.Float64bits(x)>>63)]
	if whole := int64(magnitude); magnitude < 1<<24 && float64(whole) == magnitude {
		return AppendIndex(dst, uint64(whole))
	}
	raw, fractionBits, bias := math.Float64bits(magnitude), uint(52), 1075
	if single {
		raw, fractionBits, bias = uint64(math.Float32bits(float32(magnitude))), 23, 150
	}
	fraction, exponent := raw&(1<<fractionBits-1), int(raw>>fractionBits)
	mantissa := fraction | uint64(min(exponent, 1))<<fractionBits
	digits, power := shortest(mantissa, max(exponent, 1)-bias, fraction == 0 && exponent > 1)
	return dst[:len(dst)+layOut((*[room]byte)(dst[len(dst):cap(dst)]), digits, power)]
}

func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// shortest returns the decimal digits·10^power with the fewest digits, and of those
// the nearest, that rounds to c·2^q. lopsided says that the float below is nearer
// than the one above. digits may end in zeros.
func shortest(c uint64, q int, lopsided bool) (digits uint64, power int) {
	power = (q*1262611 - 524031*int(bit(lopsided))) >> 22 // ⌊log₁₀⌋ of the width of the interval that rounds to it
	g, shift := powers[simd.MaxPowerOfTen-power], uint(q+log2Pow10(-power)+1)&7
	// These are in quarters of 10^power. An odd c excludes the interval's ends.
	lower := scaleToOdd(g, (4*c-2+bit(lopsided))<<shift) + c&1
	value := scaleToOdd(g, 4*c<<shift)
	upper := scaleToOdd(g, (4*c+2)<<shift) - c&1

	// Which candidate wins is a coin toss, so the choices are made without branches.
	below := value / 4
	belowFits, aboveFits := bit(lower <= 4*below), bit(4*below+4 <= upper)
	digits = below + aboveFits&(belowFits^1|bit(value&3+below&1 > 2))
	below = below / 10 * 10
	belowFits, aboveFits = bit(lower <= 4*below), bit(4*below+40 <= upper)
	return digits ^ (digits^(below+10*aboveFits))&-(belowFits^aboveFits), power
}

// scaleToOdd returns the top word of (g+1)·x, made odd if a fraction is cut off.
func scaleToOdd(g simd.PowerOfTen, x uint64) uint64 {
	carried, _ := bits.Mul64(g.Low+1, x)
	high, low := bits.Mul64(g.High, x)
	low, carry := bits.Add64(low, carried, 0)
	return high + carry | bit(low > 1)
}

// layOut writes digits·10^power and returns its length.
func layOut(out *[room]byte, digits uint64, power int) int {
	count := bits.Len64(digits) * 1233 >> 12
	count += int(bit(digits >= tens[count]))
	digits *= tens[places-count]
	upper := digits / 1e8
	first, middle, last := upper/1e8, spell(upper%1e8), spell(digits%1e8)
	significant := places - bits.LeadingZeros64(last)/8
	if last == 0 {
		significant -= bits.LeadingZeros64(middle) / 8
	}
	put := func(at int) {
		out[at] = '0' + byte(first)
		binary.LittleEndian.PutUint64(out[at+1:], middle+zeroDigits)
		binary.LittleEndian.PutUint64(out[at+9:], last+zeroDigits)
	}
	switch whole := count + power; { // the digits before the point
	case whole <= 0 && whole > -4:
		copy(out[:], "0.000000")
		put(2 - whole)
		return 2 - whole + significant
	case whole > 0 && whole < places:
		put(0)
		*(*[16]byte)(out[whole+1:]) = [16]byte(out[whole:])
		out[whole] = '.'
		return max(whole, significant+int(bit(significant > whole)))
	default:
		put(1)
		out[0], out[1] = out[1], '.'
		return len(appendExponent(out[:significant+int(bit(significant > 1))], whole-1))
	}
}

func appendExponent(dst []byte, exponent int) []byte {
	if exponent < 0 {
		dst, exponent = append(dst, "e-"...), -exponent
	} else {
		dst = append(dst, "e+"...)
	}
	if exponent < 10 {
		dst = append(dst, '0')
	}
	return AppendIndex(dst, uint64(exponent))
}
