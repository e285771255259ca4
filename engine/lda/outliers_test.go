package lda_test

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// Once a row is far enough out, moving it further changes nothing: it takes one direction away.
func TestAnOutlierHidesNoDiscriminant(t *testing.T) {
	y, noise := cycle(600, 3), testkit.Normal[float64](1, 600, 4)
	withOutlier := func(factor float64) *dense {
		x := testkit.Fill[float64](len(y), 5, func(i, j int) float64 { return noise.At(i, j%4) + float64(2*(y[i]>>(j%4)&1)) })
		vec.Scale(x.Row(7), factor, x.Row(7))
		return x
	}
	want := testkit.Must(lda.Fit(t.Context(), withOutlier(1e4), y, lda.Config{Tolerance: 1e-9})).Eigenvalues()
	for _, factor := range []float64{1e7, 1e11} {
		everyWay(t, withOutlier(factor), y, func(t *testing.T, m *model, _ *dense) {
			testkit.Close(t, "eigenvalues", m.Eigenvalues(), want, 1e-2, 0)
			testkit.Close(t, "the repeated column", m.Components().Col(4), m.Components().Col(0), 1e-2, 0)
		})
	}
}

func TestAStrongDiscriminantHidesNoOther(t *testing.T) {
	y, noise := cycle(300, 3), testkit.Normal[float64](1, 300, 2)
	x := testkit.Fill[float64](len(y), 2, func(i, j int) float64 {
		return []float64{1.7e12 + 1e3*noise.At(i, 0) + 1e10*float64(y[i]/2), noise.At(i, 1) + 3*float64(y[i]%2)}[j]
	})
	everyWay(t, x, y, func(t *testing.T, m *model, _ *dense) {
		testkit.Close(t, "the second eigenvalue", m.Eigenvalues()[1:], []float64{1.5}, 0.3, 0)
	})
}
