package main

import (
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// projection describes a row that draws the peer's matrix and projects its input.
type projection struct {
	name, input string
	k           int
	kind        randproj.Distribution
	single      bool
	must, goal  float64
}

func init() {
	for _, c := range []projection{
		{name: "project/sparse", input: "gcide.npz", k: 1000, must: 4, goal: 8},
		{name: "project/gaussian", input: "gcide.npz", k: 256, kind: randproj.Gaussian, must: 2, goal: 4},
		{name: "sweep/project/foldoc-float32", input: "foldoc.npz", k: 300, kind: randproj.Gaussian, single: true},
		{name: "sweep/project/fashion-sparse", input: "fashion.npy", k: 100},
		{name: "sweep/project/fashion-gaussian", input: "fashion.npy", k: 100, kind: randproj.Gaussian},
		{name: "sweep/project/wide-sparse", input: "wide.npy", k: 2000},
		{name: "sweep/project/very-sparse", input: "very-sparse.npz", k: 300, single: true},
		{name: "sweep/project/wordnet-2", input: "wordnet.npz", k: 2},
		{name: "sweep/project/iris", input: "iris.npy", k: 2, kind: randproj.Gaussian, must: 2, goal: 10},
		{name: "sweep/project/wine", input: "wine.npy", k: 5, must: 2, goal: 10},
		{name: "sweep/project/digits", input: "digits.npy", k: 16, must: 2, goal: 10},
	} {
		r := row{
			Name: c.name, Job: fmt.Sprintf("Random projection of %s to %d, %s", inputName(c.input, 0, c.single), c.k, c.kind),
			Input: c.input, K: c.k, Float32: c.single, Tolerance: 1e-9,
			Run:   func(t *trial) []float64 { return project[float64](t, c.kind) },
			Peers: []peer{{Func: "randproj." + c.kind.String(), Must: c.must, Goal: c.goal}},
		}
		if c.single {
			r.Run, r.Tolerance = func(t *trial) []float64 { return project[float32](t, c.kind) }, 1e-4
		}
		add(r)
	}
}

func project[T matrix.Float](t *trial, kind randproj.Distribution) []float64 {
	x, config := load[T](t), randproj.Config{Components: t.K, Distribution: kind}
	if _, cols := x.Dims(); kind == randproj.Sparse {
		config.Density = 1 / math.Sqrt(float64(cols))
	}
	return firstRows(timed(t, func() (matrix.Matrix[T], error) {
		model := must(randproj.Fit(t.ctx, x, config))
		if csr, ok := x.(*sparse.CSR[T]); ok && model.KeepsSparse() {
			return model.TransformSparse(t.ctx, csr)
		}
		return model.Transform(t.ctx, x)
	}), 20)
}
