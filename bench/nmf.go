package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// factorisation describes a row that runs NMF to an error no worse than the peer's.
type factorisation struct {
	name, input string
	rows, k     int
	single      bool
	// unitPixels divides by 255. scikit-learn's start and stop depend on the units:
	// on raw pixels it gives up after 19 iterations, at a 3% higher error.
	unitPixels bool
	loss       nmf.Loss
	solver     nmf.Solver
	iterations int // on both sides, for the same factors
	must, goal float64
}

func init() {
	const fashion = "fashion.npy"
	text := factorisation{name: "nmf/gcide", input: "gcide.npz", k: 20}.row()
	text.Peers = append(text.Peers, peer{Name: "RcppML", Func: "r.rcppml", Environment: "r", Must: 5, Goal: 10})
	add(text)
	for _, c := range []factorisation{
		{name: "nmf/fashion", input: fashion, rows: 10000, k: 20, unitPixels: true, must: 2, goal: 4},
		{name: "sweep/nmf/fashion-raw", input: fashion, rows: 10000, k: 20},
		{name: "sweep/nmf/fashion-float32", input: fashion, rows: 3000, k: 50, unitPixels: true, single: true},
		{name: "sweep/nmf/fashion-cd", input: fashion, rows: 3000, k: 13, solver: nmf.CoordinateDescent, iterations: 50},
		{name: "sweep/nmf/fashion-mu", input: fashion, rows: 3000, k: 13, solver: nmf.Multiplicative, iterations: 50},
		{name: "sweep/nmf/fashion-kl", input: fashion, rows: 3000, k: 13, solver: nmf.Multiplicative, loss: nmf.KullbackLeibler, iterations: 30},
		{name: "sweep/nmf/foldoc", input: "foldoc.npz", k: 10},
		{name: "sweep/nmf/foldoc-kl", input: "foldoc.npz", k: 10, solver: nmf.Multiplicative, loss: nmf.KullbackLeibler, iterations: 30},
		{name: "sweep/nmf/linux-doc", input: "linux-doc.npz", rows: 1501, k: 3},
		{name: "sweep/nmf/wordnet", input: "wordnet.npz", rows: 20001, k: 2, single: true},
		{name: "sweep/nmf/very-sparse", input: "very-sparse.npz", rows: 50001, k: 5},
		{name: "sweep/nmf/iris", input: "iris.npy", k: 2, must: 2, goal: 10},
		{name: "sweep/nmf/wine", input: "wine.npy", k: 2, must: 2, goal: 10},
		{name: "sweep/nmf/digits", input: "digits.npy", k: 10, must: 2, goal: 10},
	} {
		add(c.row())
	}
}

// inputName names an input for people.
func inputName(input string, rows int, single bool) string {
	name := strings.TrimSuffix(input, filepath.Ext(input))
	if rows > 0 {
		name = fmt.Sprintf("%d rows of %s", rows, name)
	}
	if single {
		name += " in float32"
	}
	return name
}

func (c factorisation) row() row {
	r := row{
		Name: c.name, Job: fmt.Sprintf("NMF of %s, k=%d", inputName(c.input, c.rows, c.single), c.k),
		Input: c.input, Rows: c.rows, K: c.k, Float32: c.single,
		Args: map[string]any{"unit_pixels": c.unitPixels, "loss": c.loss, "solver": c.solver, "iterations": c.iterations},
		Run:  func(t *trial) []float64 { return factorise[float64](t, c) }, Error: excessError, Tolerance: 1e-6,
		Peers: []peer{{Func: "nmf.factorise", Must: c.must, Goal: c.goal}},
	}
	if c.single {
		r.Run = func(t *trial) []float64 { return factorise[float32](t, c) }
	}
	if c.unitPixels {
		r.Job += ", pixels from 0 to 1"
	}
	if c.iterations > 0 {
		r.Job += fmt.Sprintf(", %d iterations of %s on the %s loss", c.iterations, c.solver, c.loss)
	}
	return r
}

func factorise[T matrix.Float](t *trial, c factorisation) []float64 {
	x := load[T](t)
	if c.unitPixels {
		pixels := linalg.Raw(x.(*matrix.Dense[T])).Data
		vec.Scale(pixels, 1.0/255, pixels)
	}
	config := nmf.Config{Components: t.K, Loss: c.loss, Solver: c.solver, Iterations: c.iterations}
	model := timed(t, func() (*nmf.Model[T], error) {
		model, _, err := nmf.FitTransform(t.ctx, x, config)
		return model, err
	})
	return []float64{model.ReconstructionError()}
}
