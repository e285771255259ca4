// Package testkit holds the small matrices and assertions that tests share.
package testkit

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/matrix"
)

// Fill returns the matrix whose entry (i, j) is f(i, j).
func Fill[T matrix.Float](rows, cols int, f func(i, j int) float64) *matrix.Dense[T] {
	m := matrix.New[T](rows, cols)
	for i := range rows {
		for j := range cols {
			m.Set(i, j, T(f(i, j)))
		}
	}
	return m
}

// G returns irregular integers from 0 to 100, by a formula that any language can repeat.
func G(rows, cols int) *matrix.Dense[float64] {
	return Fill[float64](rows, cols, func(i, j int) float64 {
		a, b := i+1, j+1
		return float64((a*a*b + 7*a*b*b + 3*b) % 101)
	})
}

// B returns G/16, which stays exact in float64 when 1e9 is added.
func B(rows, cols int) *matrix.Dense[float64] { return Affine(G(rows, cols), 1.0/16, 0) }

// Affine returns scale·m + offset.
func Affine[T matrix.Float](m *matrix.Dense[T], scale, offset float64) *matrix.Dense[T] {
	return Fill[T](m.Rows(), m.Cols(), func(i, j int) float64 { return scale*float64(m.At(i, j)) + offset })
}

// Normal returns seeded standard normal values.
func Normal[T matrix.Float](seed uint64, rows, cols int) *matrix.Dense[T] {
	rng := rand.New(rand.NewPCG(seed, 0))
	return Fill[T](rows, cols, func(int, int) float64 { return rng.NormFloat64() })
}

// Thin returns m with all but about the given share of its entries set to zero.
func Thin[T matrix.Float](seed uint64, m *matrix.Dense[T], density float64) *matrix.Dense[T] {
	rng := rand.New(rand.NewPCG(seed, 1))
	return Fill[T](m.Rows(), m.Cols(), func(i, j int) float64 {
		if rng.Float64() < density {
			return float64(m.At(i, j))
		}
		return 0
	})
}

// Rows returns the matrix with the given rows.
func Rows[T matrix.Float](rows ...[]T) *matrix.Dense[T] { return Must(matrix.FromRows(rows)) }

// Product returns a·b by the definition, in float64.
func Product[T matrix.Float](a, b *matrix.Dense[T]) *matrix.Dense[float64] {
	c := matrix.New[float64](a.Rows(), b.Cols())
	for i := range a.Rows() {
		sums := c.Row(i)
		for k, left := range a.Row(i) {
			for j, right := range b.Row(k) {
				sums[j] += float64(left) * float64(right)
			}
		}
	}
	return c
}

// Must returns v, and panics on an error.
func Must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

// Close fails the test unless |got[i] - want[i]| ≤ abs + rel·|want[i]| throughout. NaN fails.
func Close[T, U matrix.Float](t testing.TB, what string, got []T, want []U, rel, abs float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: %d values, want %d", what, len(got), len(want))
	}
	for i := range got {
		if g, w := float64(got[i]), float64(want[i]); !near(g, w, rel, abs) {
			t.Fatalf("%s[%d] = %.15g, want %.15g (off by %.2g)", what, i, g, w, g-w)
		}
	}
}

// CloseMatrix is [Close] for matrices.
func CloseMatrix[T, U matrix.Float](t testing.TB, what string, got *matrix.Dense[T], want *matrix.Dense[U], rel, abs float64) {
	t.Helper()
	if got.Rows() != want.Rows() || got.Cols() != want.Cols() {
		t.Fatalf("%s is %d×%d, want %d×%d", what, got.Rows(), got.Cols(), want.Rows(), want.Cols())
	}
	for i := range got.Rows() {
		for j, v := range got.Row(i) {
			if g, w := float64(v), float64(want.At(i, j)); !near(g, w, rel, abs) {
				t.Fatalf("%s[%d][%d] = %.15g, want %.15g (off by %.2g)", what, i, j, g, w, g-w)
			}
		}
	}
}

func near(got, want, rel, abs float64) bool {
	return got == want || math.Abs(got-want) <= abs+rel*math.Abs(want)
}

// Orthonormal fails the test unless the columns of q are orthonormal to within abs.
func Orthonormal[T matrix.Float](t testing.TB, what string, q *matrix.Dense[T], abs float64) {
	t.Helper()
	deviation := Product(q.Transpose(), q)
	for i := range q.Cols() {
		deviation.Row(i)[i]--
	}
	CloseMatrix(t, what+": QᵀQ - I", deviation, matrix.New[float64](q.Cols(), q.Cols()), 0, abs)
}

// Fails fails the test unless err wraps kind and mentions each of the words.
func Fails(t testing.TB, err, kind error, words ...string) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got error %v, want %v", err, kind)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Fatalf("error %q does not mention %q", err, word)
		}
	}
}
