package soak

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// centered returns x less its column means, which are found and subtracted twice.
func centered(x *dense) *dense {
	x = x.Clone()
	for j := range x.Cols() {
		for range 2 {
			mean := floats.SumCompensated(x.Col(j)) / float64(x.Rows())
			mapColumn(x, j, func(_ int, v float64) float64 { return v - mean })
		}
	}
	return x
}

// columnNorms returns the Euclidean norm of each column.
func columnNorms(x *dense) []float64 {
	norms := make([]float64, x.Cols())
	for j := range norms {
		norms[j] = floats.Norm(x.Col(j), 2)
	}
	return norms
}

// jacobiValues returns the singular values of x by one-sided Jacobi rotations, which
// find small values to high relative accuracy whatever the columns' scales
// (Demmel and Veselić, "Jacobi's method is more accurate than QR", 1992).
func jacobiValues(x *dense) []float64 {
	vectors := x.Clone()
	if x.Rows() >= x.Cols() {
		vectors = x.Transpose()
	}
	old := make([]float64, vectors.Cols())
	for sweep, rotated := 0, true; rotated && sweep < 40; sweep++ {
		rotated = false
		for i := range vectors.Rows() {
			for j := range i {
				p, q := vectors.Row(j), vectors.Row(i)
				pp, qq, pq := floats.Dot(p, p), floats.Dot(q, q), floats.Dot(p, q)
				if math.Abs(pq) <= 1e-14*math.Sqrt(pp)*math.Sqrt(qq) || min(pp, qq) < 1e-80 {
					continue
				}
				zeta := (qq - pp) / (2 * pq)
				tan := math.Copysign(1, zeta) / (math.Abs(zeta) + math.Hypot(1, zeta))
				cos := 1 / math.Hypot(1, tan)
				copy(old, p)
				floats.Scale(cos, p)
				floats.AddScaled(p, -cos*tan, q)
				floats.Scale(cos, q)
				floats.AddScaled(q, cos*tan, old)
				rotated = true
			}
		}
	}
	values := columnNorms(vectors.Transpose())
	slices.SortFunc(values, func(a, b float64) int { return cmp.Compare(b, a) })
	return values
}
