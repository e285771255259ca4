package vec

import "math"

// Roundoff returns the largest relative error of one rounding in T.
func Roundoff[T Float]() float64 {
	if Single[T]() {
		return 0x1p-24
	}
	return 0x1p-53
}

// SafeSquares returns the range in which a sum of squares has lost nothing to
// underflow, and a few of them can be added.
func SafeSquares[T Float]() (low, high T) {
	limit := 1e280
	if Single[T]() {
		limit = 1e28
	}
	return T(1 / limit), T(limit)
}

// InverseLength returns 1/‖row‖ from ‖row‖². That is 0 for a row of zeros, and NaN
// for a row whose squares are not safe.
func InverseLength[T Float](row []T, squared T) T {
	switch low, high := SafeSquares[T](); {
	case squared >= low && squared <= high:
		return T(1 / math.Sqrt(float64(squared)))
	case MaxAbs(row) == 0:
		return 0
	}
	return T(math.NaN())
}

// Normalize sets unit to row at length 1, whatever its scale. They may be the
// same slice. A row of zeros stays so, and gives false.
func Normalize[T Float](unit, row []T) bool {
	scale := InverseLength(row, Dot(row, row))
	if math.IsNaN(float64(scale)) {
		top := MaxAbs(row)
		for k, v := range row {
			unit[k] = v / top
		}
		row, scale = unit, InverseLength(unit, Dot(unit, unit))
	}
	Scale(unit, scale, row)
	return scale != 0
}
