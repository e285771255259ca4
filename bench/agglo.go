package main

import (
	"fmt"

	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/matrix"
)

// agglomeration describes a row that clusters the columns of its input and averages them.
type agglomeration struct {
	name, input string
	rows, k     int
	linkage     agglo.Linkage
	grid        []int
	must, goal  float64
}

func init() {
	const fashion = "fashion.npy"
	for _, c := range []agglomeration{
		{name: "agglomerate/fashion", input: fashion, rows: 20000, k: 32, must: 5, goal: 10},
		{name: "sweep/agglomerate/fashion-grid", input: fashion, rows: 20000, k: 32, grid: []int{28, 28}},
		{name: "sweep/agglomerate/vectors", input: "vectors.npy", k: 10, linkage: agglo.Complete},
		{name: "sweep/agglomerate/square", input: "square.npy", rows: 50, k: 40, linkage: agglo.Average},
		{name: "sweep/agglomerate/square-single", input: "square.npy", rows: 50, k: 40, linkage: agglo.Single},
		{name: "sweep/agglomerate/wide-chain", input: "wide.npy", rows: 30, k: 50, grid: []int{50021, 1}},
		{name: "sweep/agglomerate/iris", input: "iris.npy", k: 2, must: 2, goal: 10},
		{name: "sweep/agglomerate/wine", input: "wine.npy", k: 4, must: 2, goal: 10},
		{name: "sweep/agglomerate/digits", input: "digits.npy", k: 32, must: 2, goal: 10},
	} {
		r := row{
			Name: c.name, Job: fmt.Sprintf("Agglomerate %s to %d, %s linkage", inputName(c.input, c.rows, false), c.k, c.linkage),
			Input: c.input, Rows: c.rows, K: c.k, Args: map[string]any{"linkage": c.linkage, "grid": c.grid},
			Run: c.run, Tolerance: 1e-9, Peers: []peer{{Func: "agglo.agglomerate", Must: c.must, Goal: c.goal}},
		}
		if c.grid != nil {
			r.Job += fmt.Sprintf(" on a %d × %d grid", c.grid[0], c.grid[1])
		}
		add(r)
	}
}

func (c agglomeration) run(t *trial) []float64 {
	x, config := loadDense[float64](t), agglo.Config{Components: t.K, Linkage: c.linkage}
	if c.grid != nil {
		config.Connectivity = must(agglo.Grid(c.grid...))
	}
	return firstRows(timed(t, func() (*matrix.Dense[float64], error) {
		return must(agglo.Fit(t.ctx, x, config)).Transform(t.ctx, x)
	}), 20)
}
