package main

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/matrix"
)

func splitCancer() (train, test *set) {
	cancer := datasets.BreastCancer[float64]()
	trainRows, testRows, err := datasets.Split(cancer.X.Rows(), datasets.SplitConfig{TestShare: 0.3, Seed: 11})
	check(err)
	return cancer.SelectRows(trainRows), cancer.SelectRows(testRows)
}

// cancerSelection ranks 30 features with a forest, and classifies by two of the best.
func cancerSelection(ctx context.Context, r report) {
	train, test := splitCancer()
	model := must(forest.Fit(ctx, train.X, train.Labels, forest.Config{Trees: 500, Seed: 1}))
	ranking := model.Top(len(train.Columns))
	names, importances := datasets.Select(train.Columns, ranking), datasets.Select(model.Importances(), ranking)
	for rank, name := range names {
		r.print(fmt.Sprint(rank+1, ". ", name), importances[rank])
	}
	r.print("forest, correct of 171", correct(must(model.Predict(ctx, test.X)), test))
	r.draw("cancer-importances", chart.Bars{
		Axes: chart.Axes{Title: "Breast cancer: what the forest relies on", XLabel: "Importance"}, Names: names, Values: importances,
	})
	for _, seed := range []uint32{2, 3} {
		other := must(forest.Fit(ctx, train.X, train.Labels, forest.Config{Trees: 500, Seed: seed, Components: 5}))
		r.print(fmt.Sprint("top five columns with seed ", seed), other.Selected())
	}

	radiusAndPerimeter := func(x *dense) *dense { return must(matrix.FromRows([][]float64{x.Col(20), x.Col(22)})).Transpose() }
	for _, penalize := range []bool{true, false} {
		classifier := must(logistic.Fit(ctx, radiusAndPerimeter(train.X), train.Labels, logistic.Config{PenalizeIntercept: penalize, Tolerance: 1e-9}))
		r.print(interceptName(penalize)+", coefficients and intercept", classifier.Coefficients().Row(0), classifier.Intercepts())
		r.print(interceptName(penalize)+", correct of 171", correct(must(classifier.Predict(ctx, radiusAndPerimeter(test.X))), test))
	}
}

func interceptName(penalized bool) string {
	if penalized {
		return "penalised intercept"
	}
	return "free intercept"
}

// cancerExtraction classifies by principal components instead.
func cancerExtraction(ctx context.Context, r report) {
	train, test := splitCancer()
	for _, config := range []pca.Config{{Components: 2}, {Variance: 0.9}} {
		for _, penalize := range []bool{true, false} {
			model := must(pipeline.Fit(ctx, pipeline.Data[float64]{Rows: train.X, Labels: train.Labels},
				pipeline.Use(scale.Fit[float64], scale.Config{}),
				pipeline.Use(pca.Fit[float64], config),
				pipeline.Supervised(logistic.Fit[float64, int], logistic.Config{PenalizeIntercept: penalize})))
			reducer, _ := pipeline.Find[*pca.Model[float64]](model)
			ratios := reducer.ExplainedVarianceRatio()
			name := fmt.Sprint(len(ratios), " components, ")
			if penalize {
				r.print(name+"first ratios and the sum of all", ratios[:2], floats.Sum(ratios))
			}
			r.print(name+interceptName(penalize)+", correct of 171", correct(must(model.Predict(ctx, test.X)), test))
		}
	}
	r.print("unscaled, first ratio", must(pca.Fit(ctx, train.X, pca.Config{Components: 1})).ExplainedVarianceRatio())
}
