package main

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

var films = []string{
	"Star Wars", "Matrix", "Inception", "Harry Potter", "The Hobbit",
	"Guns of Navarone", "Saving Private Ryan", "Enemy at the Gates", "Where Eagles Dare", "Great Escape",
}

// A row for each user; 0 means unrated.
var filmRatings = [][]float64{
	{5.0, 5.0, 4.5, 4.5, 5.0, 3.0, 2.0, 2.0, 0, 0},
	{4.2, 4.7, 5.0, 3.7, 3.5, 0, 2.7, 2.0, 1.9, 0},
	{2.5, 0, 3.3, 3.4, 2.2, 4.6, 4.0, 4.7, 4.2, 3.6},
	{3.8, 4.1, 4.6, 4.5, 4.7, 2.2, 3.5, 3.0, 2.2, 0},
	{2.1, 2.6, 0, 2.1, 0, 3.8, 4.8, 4.1, 4.3, 4.7},
	{4.7, 4.5, 0, 4.4, 4.1, 3.5, 3.1, 3.4, 3.1, 2.5},
	{2.8, 2.4, 2.1, 3.3, 3.4, 3.8, 4.4, 4.9, 4.0, 4.3},
	{4.5, 4.7, 4.7, 4.5, 4.9, 0, 2.9, 2.9, 2.5, 2.1},
	{0, 3.3, 2.9, 3.6, 3.1, 4.0, 4.2, 0, 4.5, 4.6},
	{4.1, 3.6, 3.7, 4.6, 4.0, 2.6, 1.9, 3.0, 3.6, 0},
}

// ratings factors film ratings into two concepts, and predicts the missing ones.
func ratings(ctx context.Context, r report) {
	x := must(matrix.FromRows(filmRatings))
	// scikit-learn stops after 18 iterations, and the same count gives its factors.
	model, w, err := nmf.FitTransform(ctx, x, nmf.Config{Components: 2, Seed: 1, Iterations: 18})
	check(err)
	h := model.Components()
	r.print("error", model.ReconstructionError())
	r.print("error when converged", must(nmf.Fit(ctx, x, nmf.Config{Components: 2, Iterations: 500})).ReconstructionError())
	r.print("users 0, 2 and 4", w.Row(0), w.Row(2), w.Row(4))
	r.print("films 0, 5 and 9", h.Col(0), h.Col(5), h.Col(9))
	unrated := atUnrated(x, must(model.Inverse(ctx, w)))
	r.print("predictions", unrated)
	r.print("mean prediction and mean rating", stat.Mean(unrated, nil), floats.Sum(linalg.Raw(x).Data)/float64(len(linalg.Raw(x).Data)-len(unrated)))

	// Those predictions run low, because the zeros were fitted as ratings.
	masked, wMasked, err := nmf.FitTransform(ctx, x, nmf.Config{Components: 2, Missing: nmf.ZeroMissing})
	check(err)
	unrated = atUnrated(x, must(masked.Inverse(ctx, wMasked)))
	r.print("mean prediction with the zeros left out", stat.Mean(unrated, nil))

	axes := func(title string) chart.Axes {
		return chart.Axes{Title: title, XLabel: "Concept 1", YLabel: "Concept 2"}
	}
	r.draw("ratings-users", chart.Scatter{Axes: axes("Users by concept"), X: w.Col(0), Y: w.Col(1)})
	r.draw("ratings-films", chart.NamedPoints{Axes: axes("Films by concept"), X: h.Row(0), Y: h.Row(1), Names: films})
}

// atUnrated returns the predictions for the cells in which x has no rating.
func atUnrated(x, predictions *dense) (unrated []float64) {
	for i := range x.Rows() {
		for j, prediction := range predictions.Row(i) {
			if x.At(i, j) == 0 {
				unrated = append(unrated, prediction)
			}
		}
	}
	return unrated
}
