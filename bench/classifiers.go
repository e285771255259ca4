package main

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// classification describes a row that fits a classifier or, with predict, uses one.
type classification struct {
	name, input     string
	rows            int
	classes         int // for an input without labels
	trees           int // 0 means logistic regression
	single, predict bool
}

func init() {
	const fashion, vectors = "fashion.npy", "vectors.npy"
	for _, c := range []classification{
		{name: "logistic/vectors", input: vectors, classes: 10},
		{name: "sweep/logistic/iris", input: "iris.npy"},
		{name: "sweep/logistic/digits", input: "digits.npy"},
		{name: "sweep/logistic/binary", input: vectors, classes: 2},
		{name: "sweep/logistic/binary-float32", input: vectors, rows: 50001, classes: 2, single: true},
		{name: "sweep/logistic/fashion", input: fashion, rows: 1001},
		{name: "sweep/logistic/wide", input: "wide.npy", rows: 41, classes: 3, single: true},
		{name: "sweep/logistic/sparse", input: "foldoc.npz", classes: 5},
		{name: "sweep/logistic/predict", input: "wordnet.npz", rows: 20001, classes: 2, predict: true},
		{name: "forest/fashion", input: fashion, rows: 10_000, trees: 100},
		{name: "sweep/forest/wine", input: "wine.npy", trees: 100},
		{name: "sweep/forest/digits", input: "digits.npy", trees: 100},
		{name: "sweep/forest/very-sparse", input: "very-sparse.npz", rows: 1001, classes: 2, trees: 4},
		{name: "sweep/forest/predict", input: fashion, rows: 5001, trees: 10, predict: true},
		{name: "sweep/forest/predict-sparse", input: "foldoc.npz", rows: 3001, classes: 2, trees: 10, predict: true},
	} {
		add(c.row())
	}
}

func (c classification) row() row {
	data := inputName(c.input, c.rows, c.single) + remark(c.classes > 0, fmt.Sprintf(", %d classes", c.classes))
	r := row{
		Name: c.name, Job: fmt.Sprintf("Forest of %d trees on %s", c.trees, data), Input: c.input, Rows: c.rows, K: c.trees, Float32: c.single,
		Args: map[string]any{"classes": c.classes, "predict": c.predict},
		Run:  c.forest, Tolerance: 1e-9, Peers: []peer{{Func: "classifiers.forest", Must: 1}},
	}
	if c.trees == 0 {
		r.Job = "Logistic regression of " + data + remark(!c.predict, ", to a loss no higher")
		r.Run, r.Error, r.Tolerance = inPrecision(c.single, fitLogistic[float32](c), fitLogistic[float64](c)), excessError, 1e-5
		r.Peers[0].Func = "classifiers.logistic"
	}
	r.Job += remark(c.predict, ": probabilities")
	return r
}

// labels returns the input's labels or, if it has none, equal runs of its rows.
func (c classification) labels(t *trial, rows int) []int {
	if c.classes == 0 {
		return t.labels()
	}
	y := make([]int, rows)
	for i := range y {
		y[i] = i * c.classes / rows
	}
	return y
}

type classifier[T matrix.Float] interface {
	Probabilities(context.Context, matrix.Matrix[T]) (*matrix.Dense[T], error)
}

// fitOrPredict times one of the two, and returns the model.
func fitOrPredict[T matrix.Float, M classifier[T]](t *trial, c classification, x matrix.Matrix[T], fit func() (M, error)) M {
	if !c.predict {
		return timed(t, fit)
	}
	model := must(fit())
	timed(t, func() (*matrix.Dense[T], error) { return model.Probabilities(t.ctx, x) })
	return model
}

func fitLogistic[T matrix.Float](c classification) func(*trial) []float64 {
	return func(t *trial) []float64 {
		x := load[T](t)
		rows, _ := x.Dims()
		y := c.labels(t, rows)
		model := fitOrPredict(t, c, x, func() (*logistic.Model[T], error) { return logistic.Fit(t.ctx, x, y, logistic.Config{}) })
		weights, probabilities := convert[float64](linalg.Raw(model.Coefficients()).Data), must(model.Probabilities(t.ctx, x))
		loss := floats.Dot(weights, weights) / 2
		for i, class := range y {
			loss -= math.Log(float64(probabilities.At(i, class)))
		}
		return []float64{loss}
	}
}

func (c classification) forest(t *trial) []float64 {
	x := load[float64](t)
	rows, _ := x.Dims()
	y := c.labels(t, rows)
	return fitOrPredict(t, c, x, func() (*forest.Model[float64], error) {
		return forest.Fit(t.ctx, x, y, forest.Config{Trees: c.trees})
	}).Importances()
}
