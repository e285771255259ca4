package simd

import "math"

// Deviations works down each column j of x, whose rows are stride apart and as
// long as shift. With d = x[i][j] - shift[j] in float64, it adds every d to
// sum[j] and d² to squares[j], and raises largest[j] to |d|. Only the sums are
// sure to keep a NaN.
func Deviations[T Float](sum, squares, largest, shift []float64, x []T, stride, rows int) {
	if h := split(rows, len(shift)) &^ 3; h > 0 {
		Deviations(sum, squares, largest, shift, x, stride, h)
		Deviations(sum, squares, largest, shift, x[h*stride:], stride, rows-h)
		return
	}
	if h := split(len(shift), rows); h > 0 {
		Deviations(sum, squares, largest, shift[:h], x, stride, rows)
		Deviations(sum[h:], squares[h:], largest[h:], shift[h:], x[h:], stride, rows)
		return
	}
	cols := len(shift)
	if rows == 0 || cols == 0 {
		return
	}
	_, _, _, _ = sum[cols-1], squares[cols-1], largest[cols-1], x[(rows-1)*stride+cols-1]
	n, fours := whole[float64](cols), rows&^3
	if n > 0 {
		deviationsAsm(sum, squares, largest, shift, x, stride, rows)
	}
	if fours < rows {
		deviationsGo(sum, squares, largest, shift[:n], x[fours*stride:], stride, rows-fours)
	}
	deviationsGo(sum[n:], squares[n:], largest[n:], shift[n:], x[n:], stride, rows)
}

func deviationsGo[T Float](sum, squares, largest, shift []float64, x []T, stride, rows int) {
	const height = 16 // rows whose cache lines serve the next columns too
	for lo := 0; lo < rows; lo += height {
		end := min(rows, lo+height) * stride
		for j, origin := range shift {
			column, s, q, m := &x[j], sum[j], squares[j], largest[j]
			for at := lo * stride; at < end; at += stride {
				d := float64(*ahead[T](column, at*sizeOf[T]())) - origin
				s, q = s+d, q+d*d
				if a := math.Abs(d); a > m {
					m = a
				}
			}
			sum[j], squares[j], largest[j] = s, q, m
		}
	}
}
