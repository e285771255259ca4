package linear

import (
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func TestAFarColumnCostsSparseRowsNoDigits(t *testing.T) {
	assertFarColumn[float32](t, 1e6)
	assertFarColumn[float64](t, 1e14)
}

func assertFarColumn[T matrix.Float](t *testing.T, offset float64) {
	t.Helper()
	near, weights := matrix.Convert[T](kit.Thin(1, kit.B(20, 9), 0.4)), kit.Normal[T](1, 9, 3)
	mean, x := kit.B(1, 9).Row(0), near.Clone()
	want := kit.Must(New(weights, mean, nil).Transform(t.Context(), near))
	for i := range x.Rows() {
		x.Row(i)[4] += T(offset)
	}
	mean[4] += offset
	got := kit.Must(New(weights, mean, nil).Transform(t.Context(), sparse.FromDense(x)))
	kit.CloseMatrix(t, "scores", got, want, 0, 100*linalg.Epsilon[T]())
}

func TestTheFirstOfTiedLoadingsIsPositive(t *testing.T) {
	vectors, follower := kit.Rows([]float64{-0.5, 0.1, 0}, []float64{0.5 + 1e-12, -0.9, 0}), kit.Rows([]float64{1, 2, 3})
	if err := FixSigns(t.Context(), vectors, follower); err != nil {
		t.Fatal(err)
	}
	kit.Close(t, "first row", vectors.Row(0), []float64{0.5, -0.1, 0}, 0, 0)
	kit.Close(t, "follower", follower.Row(0), []float64{-1, -2, 3}, 0, 0)
}
