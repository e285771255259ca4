package main

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/matrix"
)

// sixPoints is the smallest PCA worth reading.
func sixPoints(ctx context.Context, r report) {
	x := must(matrix.FromRows([][]float64{{-1, -1}, {-2, -1}, {-3, -2}, {1, 1}, {2, 1}, {3, 2}}))
	model := must(pca.Fit(ctx, x, pca.Config{}))
	r.print("ratios", model.ExplainedVarianceRatio())
	r.print("singular values", model.SingularValues())
	r.print("variances", model.ExplainedVariance())
	r.print("components", model.Components().Row(0), model.Components().Row(1))
	r.print("row 0", must(model.Transform(ctx, x)).Row(0))
}

// splitWine keeps 30% of each class for testing.
func splitWine() (train, test *set) {
	wine := datasets.Wine[float64]()
	trainRows, testRows, err := datasets.SplitStratified(wine.Labels, datasets.SplitConfig{TestShare: 0.3})
	check(err)
	return wine.SelectRows(trainRows), wine.SelectRows(testRows)
}

// scaledWine standardises both parts by the training part alone.
func scaledWine(ctx context.Context) (train, test *set, scaler *scale.Model[float64]) {
	train, test = splitWine()
	scaler = must(scale.Fit(ctx, train.X, scale.Config{}))
	train.X, test.X = must(scaler.Transform(ctx, train.X)), must(scaler.Transform(ctx, test.X))
	return train, test, scaler
}

func classSizes(data *set) []int {
	sizes := make([]int, len(data.Classes))
	for _, class := range data.Labels {
		sizes[class]++
	}
	return sizes
}

// winePCA reduces 13 measurements to 2, and asks how many it takes to keep most of the variance.
func winePCA(ctx context.Context, r report) {
	train, test, scaler := scaledWine(ctx)
	r.print("rows of each class, train and test", classSizes(train), classSizes(test))
	r.print("first means", scaler.Mean()[:3])
	r.print("first scales", scaler.Scale()[:3])

	ratios := must(pca.Fit(ctx, train.X, pca.Config{})).ExplainedVarianceRatio()
	r.print("ratios", ratios)
	r.draw("wine-scree", chart.Scree{Axes: chart.Axes{Title: "Wine: explained variance"}, Ratios: ratios, Threshold: 0.9})

	two := must(pca.Fit(ctx, train.X, pca.Config{Components: 2}))
	z := must(two.Transform(ctx, train.X))
	r.print("singular values", two.SingularValues())
	r.print("noise variance", two.NoiseVariance())
	r.print("first rows, train and test", z.Row(0), must(two.Transform(ctx, test.X)).Row(0))
	colored := byClass(z, train, "Wine: PCA by class", "PC")
	plain := colored
	plain.Title, plain.Labels, plain.Classes = "Wine: PCA", nil, nil
	r.draw("wine-pca-plain", plain)
	r.draw("wine-pca", colored)

	kept := must(pca.Fit(ctx, train.X, pca.Config{Variance: 0.9})).ExplainedVarianceRatio()
	r.print("components for 0.9, their share, and that of one fewer", len(kept), floats.Sum(kept), floats.Sum(kept[:len(kept)-1]))
	_, byMLE := must(pca.Fit(ctx, train.X, pca.Config{Rule: pca.MLE})).Dims()
	r.print("components by maximum likelihood", byMLE)
}

// wineCovariance gets the same result from the eigenpairs of the covariance matrix.
func wineCovariance(ctx context.Context, r report) {
	train, _, _ := scaledWine(ctx)
	model := must(pca.Fit(ctx, train.X, pca.Config{Solver: solver.Covariance}))
	r.print("first eigenvalues", model.Eigenvalues()[:3])
	r.print("sum of eigenvalues", floats.Sum(model.Eigenvalues()))
	r.print("first shares", model.ExplainedVarianceRatio()[:3])
	r.print("vector 1", model.Components().Row(0))
	r.print("vector 2", model.Components().Row(1))
	r.print("first row", must(model.Transform(ctx, train.X)).Row(0)[:2])
}

// irisCorrelation decomposes a correlation matrix, and applies the Kaiser rule.
func irisCorrelation(ctx context.Context, r report) {
	iris := datasets.Iris[float64]()
	model := must(pca.Fit(ctx, iris.X, pca.Config{Standardize: true}))
	eigenvalues, shares, vectors := model.Eigenvalues(), model.ExplainedVarianceRatio(), model.Components()
	correlations := make([]float64, len(eigenvalues))
	for c, eigenvalue := range eigenvalues {
		floats.AddScaled(correlations, eigenvalue*vectors.At(c, 0), vectors.Row(c))
	}
	cumulative := floats.CumSum(make([]float64, len(shares)), shares)
	_, byKaiser := must(pca.Fit(ctx, iris.X, pca.Config{Standardize: true, Rule: pca.Kaiser})).Dims()
	z := must(model.Transform(ctx, iris.X))

	r.print("correlations of column 0", correlations)
	r.print("eigenvalues", eigenvalues)
	r.print("variance over eigenvalue", model.ExplainedVariance()[0]/eigenvalues[0])
	r.print("components by the Kaiser rule", byKaiser)
	r.print("shares", shares)
	r.print("cumulative shares", cumulative)
	r.print("vectors", vectors.Row(0), vectors.Row(1))
	r.print("row 0", z.Row(0)[:2])
	r.draw("iris-pca", byClass(z, iris, "Iris: correlation PCA", "PC"))
	r.draw("iris-eigenvalues", chart.Lines{
		Axes: chart.Axes{Title: "Iris: how many components to keep", XLabel: "Component", YLabel: "Eigenvalue or share"},
		Series: []chart.Series{
			{Name: "Eigenvalue", Values: eigenvalues}, {Name: "Share", Values: shares}, {Name: "Cumulative share", Values: cumulative},
		},
	})
}
