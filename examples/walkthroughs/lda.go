package main

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/logistic"
)

// wineLDA finds the plane that best separates the classes, and classifies in it.
func wineLDA(ctx context.Context, r report) {
	train, test, _ := scaledWine(ctx)
	reducer := must(lda.Fit(ctx, train.X, train.Labels, lda.Config{Components: 2}))
	zTrain, zTest := must(reducer.Transform(ctx, train.X)), must(reducer.Transform(ctx, test.X))
	r.print("ratios", reducer.ExplainedVarianceRatio())
	r.print("first rows, train and test", zTrain.Row(0), zTest.Row(0))

	classifier := must(logistic.Fit(ctx, zTrain, train.Labels, logistic.Config{Tolerance: 1e-9}))
	predict := func(z *dense) ([]int, error) { return classifier.Predict(ctx, z) }
	r.print("correct, train and test", correct(must(predict(zTrain)), train), correct(must(predict(zTest)), test))
	r.print("coefficients of LD 1", classifier.Coefficients().Col(0))
	r.print("coefficients of LD 2", classifier.Coefficients().Col(1))
	r.print("intercepts", classifier.Intercepts())
	r.draw("wine-regions", chart.Regions{Scatter: byClass(zTrain, train, "Wine: logistic regression after LDA", "LD"), Predict: predict})
}

// wineScatterMatrices solves Sb v = λ Sw v for two ways of building Sw.
func wineScatterMatrices(ctx context.Context, r report) {
	train, _, _ := scaledWine(ctx)
	var figures []chart.Figure
	for _, form := range []struct {
		name         string
		equalWeights bool
	}{{"equal weights", true}, {"pooled", false}} {
		model := must(lda.Fit(ctx, train.X, train.Labels, lda.Config{EqualWeights: form.equalWeights, UnitLength: true}))
		z := must(model.Transform(ctx, train.X))
		r.print(form.name+", start of class 0's mean", model.Means().Row(0)[:2])
		r.print(form.name+", eigenvalues", model.Eigenvalues())
		r.print(form.name+", shares", model.ExplainedVarianceRatio())
		r.print(form.name+", start of vector 1", model.Components().Row(0)[:3])
		r.print(form.name+", start of vector 2", model.Components().Row(1)[:3])
		r.print(form.name+", first row", z.Row(0))

		// The trace of Sw⁻¹Sb is the sum of all 13 eigenvalues, so the other 11 are zero.
		var quotient mat.Dense
		check(quotient.Solve(must(model.WithinScatter()).Gonum(), must(model.BetweenScatter(ctx)).Gonum()))
		r.print(form.name+", sum of the other eigenvalues", quotient.Trace()-model.Eigenvalues()[0]-model.Eigenvalues()[1])
		figures = append(figures, byClass(z, train, "Wine: LDA, "+form.name, "LD"))
	}
	r.draw("wine-lda", chart.Panels{Figures: figures})

	equalPriors := must(lda.Fit(ctx, train.X, train.Labels, lda.Config{Priors: []float64{1, 1, 1}}))
	r.print("equal priors, first share", equalPriors.ExplainedVarianceRatio()[0])
}
