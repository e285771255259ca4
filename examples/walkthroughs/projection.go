package main

import (
	"compress/gzip"
	"context"
	"io"
	"math"
	"os"
	"regexp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/pairwise"
)

// distances ends with a pair that the usual formula, ‖x‖² - 2x·y + ‖y‖², puts at 0.
func distances(ctx context.Context, r report) {
	x := must(matrix.FromRows([][]float64{{0, 1}, {1, 1}}))
	between := must(pairwise.Matrix(ctx, x, nil, pairwise.Euclidean))
	r.print("between the rows", between.Row(0), between.Row(1))
	r.print("to the origin", must(pairwise.Matrix(ctx, x, matrix.New[float64](1, 2), pairwise.Euclidean)).Col(0))
	far := must(matrix.FromRows([][]float64{{1e8, 0}, {1e8 + 1, 0}}))
	r.print("far from the origin", must(pairwise.Condensed(ctx, far, pairwise.Euclidean)))
}

// projection checks the Johnson-Lindenstrauss bound on random rows.
func projection(ctx context.Context, r report) {
	rng, x := nprand.New(42), matrix.New[float64](100, 10_000)
	for i := range linalg.Raw(x).Data {
		linalg.Raw(x).Data[i] = rng.Float64()
	}
	model := must(randproj.Fit(ctx, x, randproj.Config{Distribution: randproj.Gaussian, Rand: rng}))
	z := must(model.Transform(ctx, x))
	r.print("shape of the result", z.Rows(), z.Cols())
	r.print("start of the matrix", model.Components().Row(0)[:3])
	r.print("start of the result", z.Row(0)[:3])

	ratios := must(pairwise.Condensed(ctx, z, pairwise.SquaredEuclidean))
	floats.Div(ratios, must(pairwise.Condensed(ctx, x, pairwise.SquaredEuclidean)))
	r.print("range of squared distances, after over before", slices.Min(ratios), slices.Max(ratios))
}

// dictionaryPath is the Free On-line Dictionary of Computing, from Debian's dict-foldoc.
const dictionaryPath = "/usr/share/dictd/foldoc.dict.dz"

// dictionaryEntries returns the first n entries. Each starts at an unindented line after an empty one.
func dictionaryEntries(n int) []string {
	file := must(os.Open(dictionaryPath))
	defer file.Close()
	text := string(must(io.ReadAll(must(gzip.NewReader(file)))))
	starts := regexp.MustCompile(`\n\n\S`).FindAllStringIndex(text, n+1)
	entries := make([]string, n)
	for i := range entries {
		entries[i] = text[starts[i][0]:starts[i+1][0]]
	}
	return entries
}

// textProjection asks whether documents keep their distances in 1,000 random dimensions.
func textProjection(ctx context.Context, r report) {
	_, x, err := tfidf.FitTransform[float64](ctx, dictionaryEntries(480), tfidf.Config{NoIDF: true})
	check(err)
	z := must(must(randproj.Fit(ctx, x, randproj.Config{Distribution: randproj.Gaussian, Components: 1000})).Transform(ctx, x))
	before, after := must(pairwise.Matrix(ctx, x, nil, pairwise.Euclidean)), must(pairwise.Matrix(ctx, z, nil, pairwise.Euclidean))

	changes := matrix.New[float64](before.Dims())
	var ratios, errors []float64
	for i := range changes.Rows() {
		for j, distance := range before.Row(i) {
			changes.Set(i, j, math.Abs(after.At(i, j)-distance))
			if distance > 0 {
				ratios, errors = append(ratios, after.At(i, j)/distance), append(errors, changes.At(i, j))
			}
		}
	}
	mean, deviation := stat.MeanStdDev(ratios, nil)
	r.print("distance after over before, mean", mean)
	r.print("distance after over before, deviation", deviation)
	r.print("absolute error, mean", stat.Mean(errors, nil))
	r.print("absolute error, largest", slices.Max(errors))
	r.print("absolute error, on the diagonal", changes.Gonum().Trace())
	r.draw("text-projection", chart.HeatMap{
		Title: "Distances after a projection to 1,000", XLabel: "Document", YLabel: "Document",
		Values: changes.Slice(0, 100, 0, 100), BarLabel: "Absolute error",
	})
}
