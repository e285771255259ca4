package main

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/sparse"
)

// sparseSVD sets a seeded randomized SVD beside the exact one.
func sparseSVD(ctx context.Context, r report) {
	rng := nprand.New(42)
	var rows, cols []int
	var values []float64
	for _, cell := range rng.Perm(100 * 100)[:100] {
		rows, cols, values = append(rows, cell%100), append(cols, cell/100), append(values, rng.Float64())
	}
	x := must(sparse.FromTriplets(100, 100, rows, cols, values))
	r.print("entry (52, 62) and the sum of all", x.At(52, 62), floats.Sum(values))

	model := must(tsvd.Fit(ctx, x, tsvd.Config{Components: 5, Solver: solver.Randomized, Iterations: 7, Seed: 42}))
	r.print("ratios", model.ExplainedVarianceRatio())
	r.print("sum of ratios", floats.Sum(model.ExplainedVarianceRatio()))
	r.print("singular values", model.SingularValues())
	r.print("exact singular values", must(tsvd.Fit(ctx, x, tsvd.Config{Components: 5, Solver: solver.Lanczos})).SingularValues())
}

// wordVectors places words by the SVD of how often they are neighbours.
func wordVectors(ctx context.Context, r report) {
	words := []string{"I", "like", "enjoy", "deep", "learning", "NLP", "flying", "."}
	counts := must(matrix.FromRows([][]float64{
		{0, 2, 1, 0, 0, 0, 0, 0},
		{2, 0, 0, 1, 0, 1, 0, 0},
		{1, 0, 0, 0, 0, 0, 1, 0},
		{0, 1, 0, 0, 1, 0, 0, 0},
		{0, 0, 0, 1, 0, 0, 0, 1},
		{0, 1, 0, 0, 0, 0, 0, 1},
		{0, 0, 1, 0, 0, 0, 0, 1},
		{0, 0, 0, 0, 1, 1, 1, 0},
	}))
	model, scores, err := tsvd.FitTransform(ctx, counts, tsvd.Config{Components: len(words)})
	check(err)
	values, restored := model.SingularValues(), must(model.Inverse(ctx, scores))
	x, y := scores.Col(0), scores.Col(1) // the scores are U·S
	floats.Scale(1/values[0], x)
	floats.Scale(1/values[1], y)

	r.print("singular values", values)
	r.print("largest error of U S Vᵀ", floats.Distance(linalg.Raw(restored).Data, linalg.Raw(counts).Data, math.Inf(1)))
	r.print("U, column 0", x)
	r.print("U, column 1", y)
	for i := range words {
		words[i] = "“" + words[i] + "”" // or the full stop would be lost
	}
	r.draw("word-vectors", chart.NamedPoints{
		Axes: chart.Axes{Title: "Words by their neighbours", XRange: chart.Range{Min: 0, Max: 0.8}, YRange: chart.Range{Min: -0.8, Max: 0.8}},
		X:    x, Y: y, Names: words,
	})
}
