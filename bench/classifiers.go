package main

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/logistic"
)

func init() {
	addLogistic := func(name, job, input string, args map[string]any) {
		add(row{
			Name: name, Job: "Logistic regression of " + job + ", to a loss no higher", Input: input, Args: args,
			Run: fitLogistic, Error: excessError, Tolerance: 1e-5, Peers: []peer{{Func: "classifiers.logistic", Must: 1}},
		})
	}
	addLogistic("sweep/logistic/iris", "iris", "iris.npy", nil)
	addLogistic("sweep/logistic/digits", "digits", "digits.npy", nil)
	addLogistic("logistic/vectors", "Vectors, 10 classes", "vectors.npy", map[string]any{"classes": 10})
	addLogistic("sweep/logistic/binary", "Vectors, 2 classes", "vectors.npy", map[string]any{"classes": 2})
	addLogistic("sweep/logistic/sparse", "FOLDOC's tf-idf, 5 classes", "foldoc.npz", map[string]any{"classes": 5})

	addForest := func(name, job, input string, rows int) {
		add(row{
			Name: name, Job: "Forest of 100 trees on " + job, Input: input, Rows: rows,
			Run: fitForest, Tolerance: 1e-9, Peers: []peer{{Func: "classifiers.forest", Must: 1}},
		})
	}
	addForest("forest/fashion", "10,000 Fashion rows", "fashion.npy", 10_000)
	addForest("sweep/forest/wine", "wine", "wine.npy", 0)
	addForest("sweep/forest/digits", "digits", "digits.npy", 0)
}

// classesOf returns the input's labels or, for dictionary entries, equal runs of the alphabet.
func classesOf(t *trial, rows int) []int {
	classes, ok := t.Args["classes"].(int)
	if !ok {
		return t.labels()
	}
	y := make([]int, rows)
	for i := range y {
		y[i] = i * classes / rows
	}
	return y
}

func fitLogistic(t *trial) []float64 {
	x := load[float64](t)
	rows, _ := x.Dims()
	y := classesOf(t, rows)
	model := timed(t, func() (*logistic.Model[float64], error) { return logistic.Fit(t.ctx, x, y, logistic.Config{}) })
	weights, probabilities := model.Coefficients().Raw().Data, must(model.Probabilities(t.ctx, x))
	loss := floats.Dot(weights, weights) / 2
	for i, class := range y {
		loss -= math.Log(probabilities.At(i, class))
	}
	return []float64{loss}
}

func fitForest(t *trial) []float64 {
	x := load[float64](t)
	y := t.labels()
	return timed(t, func() (*forest.Model[float64], error) { return forest.Fit(t.ctx, x, y, forest.Config{}) }).Importances()
}
