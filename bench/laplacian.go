package main

import "github.com/lowrank-go/lowrank/lanczos"

func init() {
	add(row{
		Name: "eigen/smallest/grid", Job: "The six smallest eigenpairs of a 300 × 200 grid's Laplacian",
		Input: "grid.npz", K: 6, Run: smallestEigenpairs, Reference: "laplacian.by_factorising", Tolerance: 1e-9,
		Peers: []peer{{Name: "scipy's ARPACK", Func: "laplacian.smallest", Must: 2}},
	})
}

func smallestEigenpairs(t *trial) []float64 {
	a := load[float64](t)
	return timed(t, func() (*lanczos.Eigenpairs[float64], error) {
		return lanczos.Eigen(t.ctx, a, t.K, lanczos.Config{Which: lanczos.Smallest})
	}).Values
}
