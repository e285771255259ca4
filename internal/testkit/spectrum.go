package testkit

import (
	"math"
	"os"
	"strconv"

	"github.com/lowrank-go/lowrank/matrix"
)

// Sequence returns f(0), …, f(n-1).
func Sequence(n int, f func(i float64) float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = f(float64(i))
	}
	return values
}

// WithSpectrum returns a seeded matrix with the given singular values, one for each
// row or column of its shorter side: a diagonal one, turned by random rotations of
// pairs of rows and of columns. After few rounds it is still sparse.
func WithSpectrum(seed uint64, rows, cols, rounds int, values []float64) *matrix.Dense[float64] {
	m := matrix.New[float64](rows, cols)
	for i, v := range values {
		m.Set(i, i, v)
	}
	for round := range 2 * rounds {
		angles, n := Normal[float64](seed*1000+uint64(round), m.Rows(), 2), m.Rows()
		for i := range n {
			j := (i + 1 + int(math.Abs(angles.At(i, 1))*1e6)%max(1, n-1)) % n
			sin, cos := math.Sincos(angles.At(i, 0))
			for c, a := range m.Row(i) {
				if b := m.At(j, c); i != j {
					m.Row(i)[c], m.Row(j)[c] = cos*a+sin*b, cos*b-sin*a
				}
			}
		}
		m = m.Transpose()
	}
	return m
}

// Seeds returns how many seeds a property test tries: usual, or the number in
// LOWRANK_SEEDS for a longer search.
func Seeds(usual int) int {
	if n, err := strconv.Atoi(os.Getenv("LOWRANK_SEEDS")); err == nil {
		return n
	}
	return usual
}
