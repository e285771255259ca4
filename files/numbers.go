package files

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/lowrank-go/lowrank/matrix"
)

// view returns b as a string that is valid until b changes.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

func bitsOf[T matrix.Float]() int { return 8 * int(unsafe.Sizeof(T(0))) }

// parseFloat returns the decimal number that text spells with the given decimal
// mark, if T can hold it. Infinities, NaN and hexadecimal do not count as numbers.
func parseFloat[T matrix.Float](text []byte, point byte) (T, bool) {
	if point != '.' {
		if bytes.IndexByte(text, '.') >= 0 {
			return 0, false
		}
		if i := bytes.IndexByte(text, point); i >= 0 {
			var buffer [32]byte
			text = append(buffer[:0], text...)
			text[i] = '.'
		}
	}
	n := len(text)
	if n == 0 || text[n-1] > '9' || n > 4 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x') {
		return 0, false
	}
	value, err := strconv.ParseFloat(view(text), bitsOf[T]())
	return T(value), err == nil && bytes.IndexByte(text, '_') < 0
}

func isNumber(text []byte, point byte) bool {
	_, ok := parseFloat[float64](text, point)
	return ok
}

// parseIndex returns the number that text spells with digits alone.
func parseIndex(text []byte) (int, bool) {
	if len(text) == 0 || text[0]-'0' > 9 {
		return 0, false
	}
	value, err := strconv.Atoi(view(text))
	return value, err == nil
}

// appendFloat appends the shortest text that reads back as v, with an exponent
// only where Python would print one.
func appendFloat[T matrix.Float](dst []byte, v T) []byte {
	format := byte('e')
	if size := T(math.Abs(float64(v))); size == 0 || size >= 1e-4 && size < 1e16 {
		format = 'f'
	}
	return strconv.AppendFloat(dst, float64(v), format, -1, bitsOf[T]())
}

func appendIndex(dst []byte, n uint64) []byte { return strconv.AppendUint(dst, n, 10) }

// overflows reports whether text is an infinity, or a number too large for T.
func overflows[T matrix.Float](text []byte, point byte) bool {
	value, _ := strconv.ParseFloat(strings.Replace(string(text), string(rune(point)), ".", 1), bitsOf[T]())
	return math.IsInf(value, 0)
}
