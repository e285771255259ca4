package linalg_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestFactorisations(t *testing.T) {
	for name, value := range map[string]func(float64) float64{
		"even":     func(float64) float64 { return 1 },
		"3 orders": func(i float64) float64 { return math.Pow(10, -i/4) },
		"6 orders": func(i float64) float64 { return math.Pow(10, -i/2) },
		"singular": func(i float64) float64 { return max(0, 1-i/4) },
		"zero":     func(float64) float64 { return 0 },
	} {
		want := kit.Sequence(12, value)
		for _, rows := range []int{12, 20, 300} {
			a := kit.WithSpectrum(1, rows, 12, 4, want)
			t.Run(fmt.Sprint(name, "/", rows), func(t *testing.T) {
				factorise(t, a, want)
				factorise(t, matrix.Convert[float32](a), want)
			})
		}
	}
}

func factorise[T matrix.Float](t *testing.T, a *matrix.Dense[T], want []float64) {
	ctx, tolerance := t.Context(), 100*linalg.Epsilon[T]()
	q := a.Clone()
	r := kit.Must(linalg.QR(ctx, q))
	kit.Orthonormal(t, "Q", q, tolerance)
	kit.CloseMatrix(t, "Q·R", kit.Product(matrix.Convert[float64](q), r), a, 0, tolerance)

	u, values, v, err := linalg.TallSVD(ctx, a.Clone(), 12)
	if err != nil {
		t.Fatal(err)
	}
	kit.Close(t, "values", values, want, 0, tolerance)
	kit.Orthonormal(t, "U", u, tolerance)
	scaled := kit.Fill[float64](a.Rows(), 12, func(i, j int) float64 { return float64(u.At(i, j)) * values[j] })
	kit.CloseMatrix(t, "U·S·Vᵀ", kit.Product(scaled, v.Transpose()), a, 0, tolerance)

	squares := make([]float64, 12)
	for i, value := range want {
		squares[i] = value * value
	}
	for _, m := range []*matrix.Dense[T]{a, a.Transpose()} {
		values, right, err := linalg.RightSVD(ctx, kit.Stream[T](m, 7))
		if err != nil {
			t.Fatal(err)
		}
		kit.Close(t, "values by Householder", values, want, 0, tolerance)
		assertDiagonalises(t, kit.Must(linalg.Gram(ctx, m)), right, squares)
	}
	for _, k := range []int{2, 12} {
		gram := kit.Must(linalg.Gram(ctx, a))
		values, vectors, err := linalg.Eigh(ctx, gram.Clone(), k)
		if err != nil {
			t.Fatal(err)
		}
		kit.Close(t, "eigenvalues", values, squares[:k], 0, tolerance)
		assertDiagonalises(t, gram, vectors, values)
	}
}

func assertDiagonalises[T matrix.Float](t *testing.T, a, vectors *matrix.Dense[T], values []float64) {
	t.Helper()
	tolerance := 100 * linalg.Epsilon[T]()
	kit.Orthonormal(t, "vectors", vectors, tolerance)
	want := kit.Fill[float64](a.Rows(), len(values), func(i, j int) float64 { return float64(vectors.At(i, j)) * values[j] })
	kit.CloseMatrix(t, "A·V", kit.Product(a, vectors), want, 0, tolerance)
}

func TestTriangleOfManyRowsSharedAmongWorkers(t *testing.T) {
	a := kit.Normal[float64](1, 9000, 30)
	r := kit.Must(linalg.Triangle(t.Context(), a))
	kit.CloseMatrix(t, "RᵀR", kit.Product(r.Transpose(), r), kit.Product(a.Transpose(), a), 0, 1e-10)
}

func TestSolveCholesky(t *testing.T) {
	a, x := kit.Must(linalg.Gram(t.Context(), kit.Normal[float64](1, 40, 9))), kit.B(9, 3)
	b := kit.Product(a, x)
	if !kit.Must(linalg.Cholesky(t.Context(), a)) {
		t.Fatal("a Gram matrix of full rank is definite")
	}
	if err := linalg.SolveCholesky(t.Context(), a, b); err != nil {
		t.Fatal(err)
	}
	kit.CloseMatrix(t, "solution", b, x, 0, 1e-12)
}

func TestTopRowsBreaksTiesByIndex(t *testing.T) {
	m := kit.Rows([]float64{1, -4}, []float64{3, -3}, []float64{3, -2}, []float64{0, -1}, []float64{3, -5})
	if got := linalg.TopRows(m, 2); !slices.Equal(got[0], []int{1, 2}) || !slices.Equal(got[1], []int{3, 2}) {
		t.Errorf("got %v", got)
	}
}
