package nnls_test

import (
	"testing"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/nnls"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
)

func TestBothMethodsReachTheMinimum(t *testing.T) {
	const k, problems = 7, 19
	a := testkit.Normal[float64](1, 40, k)
	g, b := linalg.Raw(testkit.Product(a.Transpose(), a)), linalg.Raw(testkit.Normal[float64](2, problems, k))
	descent, tiles := nnls.NewDescent[float64](k), backend.NewMat[float64](2, k*nnls.TileRows[float64]())
	descent.Set(g, make([]float64, k), make([]float64, k))
	nnls.Pack(tiles.Row(1), b)
	descent.Sweep(tiles.Row(0), tiles.Row(1), 200)
	swept := backend.NewMat[float64](problems, k)
	nnls.Unpack(swept, tiles.Row(0))

	var solver nnls.Solver
	for i := range problems {
		w := make([]float64, k)
		solver.Solve(w, g, b.Row(i))
		for j, v := range w {
			if slope := vec.Dot(g.Row(j), w) - b.Row(i)[j]; !(v >= 0 && slope >= -1e-12 && slope*v <= 1e-12) {
				t.Fatalf("problem %d: w[%d] = %g has slope %g", i, j, v, slope)
			}
		}
		testkit.Close(t, "coordinate descent", swept.Row(i), w, 0, 1e-12)
	}
}
