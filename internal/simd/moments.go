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

// deviationsGo takes four rows at a time, as the assembly does, and reads each in order.
func deviationsGo[T Float](sum, squares, largest, shift []float64, x []T, stride, rows int) {
	n := len(shift)
	sum, squares, largest = sum[:n], squares[:n], largest[:n]
	for ; rows >= 4 && n > 0; rows, x = rows-4, x[min(len(x), 4*stride):] {
		a, b, c, d := x[:n], x[stride:][:n], x[2*stride:][:n], x[3*stride:][:n]
		for j, origin := range shift {
			p, q, r, s := float64(a[j])-origin, float64(b[j])-origin, float64(c[j])-origin, float64(d[j])-origin
			sum[j] = sum[j] + p + q + r + s
			squares[j] = squares[j] + p*p + q*q + r*r + s*s
			if m := largest[j]; p > m || q > m || r > m || s > m || p < -m || q < -m || r < -m || s < -m {
				largest[j] = max(p, q, r, s, -min(p, q, r, s))
			}
		}
	}
	for i := range rows {
		for j, origin := range shift {
			d := float64(x[i*stride+j]) - origin
			sum[j], squares[j], largest[j] = sum[j]+d, squares[j]+d*d, max(largest[j], math.Abs(d))
		}
	}
}
