package pca_test

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestWideDataFarOutHasANullComponent(t *testing.T) {
	x := testkit.Affine(testkit.B(7, 12), 1, 1e12)
	for _, method := range []solver.Solver{solver.Auto, solver.Full, solver.Covariance} {
		values := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Solver: method})).SingularValues()
		testkit.Close(t, method.String(), values[6:], []float64{0}, 0, 0)
	}
}
