package main

import (
	"context"

	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/pairwise"
)

// pipelines puts each reducer between a scaler and a classifier, as one model of the raw wine data.
func pipelines(ctx context.Context, r report) {
	train, test := splitWine()
	rbf := kpca.Config{Components: 2, Kernel: pairwise.Kernel{Kind: pairwise.RBF}}
	for _, reducer := range []struct {
		name string
		step pipeline.Step[float64]
	}{
		{"PCA 2", pipeline.Use(pca.Fit[float64], pca.Config{Components: 2})},
		{"PCA 0.9", pipeline.Use(pca.Fit[float64], pca.Config{Variance: 0.9})},
		{"LDA 2", pipeline.Supervised(lda.Fit[float64, int], lda.Config{Components: 2})},
		{"truncated SVD 2", pipeline.UseFused(tsvd.Fit[float64], tsvd.FitTransform[float64], tsvd.Config{Components: 2})},
		{"kernel PCA 2", pipeline.UseFused(kpca.Fit[float64], kpca.FitTransform[float64], rbf)},
		{"agglomeration 4", pipeline.Use(agglo.Fit[float64], agglo.Config{Components: 4})},
		{"Gaussian projection 5", pipeline.Use(randproj.Fit[float64], randproj.Config{Components: 5, Distribution: randproj.Gaussian})},
	} {
		model := must(pipeline.Fit(ctx, pipeline.Data[float64]{Rows: train.X, Labels: train.Labels, Columns: train.Columns},
			pipeline.Use(scale.Fit[float64], scale.Config{}),
			reducer.step,
			pipeline.Supervised(logistic.Fit[float64, int], logistic.Config{})))
		r.print(reducer.name+", correct of 124 and 54",
			correct(must(model.Predict(ctx, train.X)), train), correct(must(model.Predict(ctx, test.X)), test))
	}
}
