package main

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// circles shows data that only a kernel untangles.
func circles(ctx context.Context, r report) {
	rings := must(datasets.Circles[float64](datasets.CirclesConfig{Samples: 1000, Factor: 0.2, Noise: 0.1, Seed: 123}))
	figure := byClass(rings.X, rings, "Two rings", "")
	figure.XLabel, figure.YLabel = "x", "y"
	r.draw("circles", figure)

	linear := must(pca.Fit(ctx, rings.X, pca.Config{}))
	z := must(linear.Transform(ctx, rings.X))
	r.print("pca, ratios", linear.ExplainedVarianceRatio())
	r.print("pca, row 0", z.Row(0))
	r.print("pca, best cut", bestCut(z.Col(0), rings.Labels))
	r.draw("circles-pca", planeAndStrip(z, rings, "PCA"))

	for _, kernel := range []pairwise.Kernel{
		{Kind: pairwise.Linear}, {Kind: pairwise.Polynomial}, {Kind: pairwise.Sigmoid}, {Kind: pairwise.RBF, Gamma: 15},
	} {
		model, z, err := kpca.FitTransform(ctx, rings.X, kpca.Config{Components: 2, Kernel: kernel})
		check(err)
		name := kernel.Kind.String()
		r.print(name+", eigenvalues", model.Eigenvalues())
		r.print(name+", row 0", z.Row(0))
		r.print(name+", best cut", bestCut(z.Col(0), rings.Labels))
		if kernel.Kind == pairwise.RBF {
			var byRing [2][]float64
			for i, ring := range rings.Labels {
				byRing[ring] = append(byRing[ring], z.At(i, 0))
			}
			r.print("rbf, gap between the rings", slices.Max(byRing[0]), slices.Min(byRing[1]))
			r.print("rbf, the origin", must(model.Transform(ctx, matrix.New[float64](1, 2))).Row(0))
			r.draw("circles-kernel-pca", planeAndStrip(z, rings, "Kernel PCA, rbf"))
		}
	}

	vectors := kernelEigenvectors(ctx, rings.X, 15)
	r.print("by hand, row 0", vectors.Row(0))
	r.draw("circles-by-hand", planeAndStrip(vectors, rings, "Eigenvectors of the centred kernel matrix"))
}

// kernelEigenvectors builds the rbf kernel matrix by hand, and returns the two
// leading unit eigenvectors of its doubly centred form.
func kernelEigenvectors(ctx context.Context, x *dense, gamma float64) *dense {
	kernel := must(pairwise.Matrix(ctx, x, nil, pairwise.SquaredEuclidean))
	for i := range kernel.Rows() {
		for j, squared := range kernel.Row(i) {
			kernel.Set(i, j, math.Exp(-gamma*squared))
		}
	}
	model, scores, err := kpca.FitTransform(ctx, kernel, kpca.Config{Components: 2, Precomputed: true})
	check(err)
	for c, eigenvalue := range model.Eigenvalues() {
		for i := range scores.Rows() {
			scores.Set(i, c, scores.At(i, c)/math.Sqrt(eigenvalue))
		}
	}
	return scores
}

// bestCut returns how many points of two classes the best threshold puts on the right side.
func bestCut(values []float64, labels []int) (best int) {
	order := make([]int, len(values))
	floats.Argsort(values, order)
	right := 0 // with every point called class 1
	for _, class := range labels {
		right += class
	}
	for _, i := range order {
		right += 1 - 2*labels[i]
		best = max(best, right, len(labels)-right)
	}
	return best
}

func planeAndStrip(z *dense, data *set, title string) chart.Figure {
	return chart.Panels{Title: title, Figures: []chart.Figure{
		byClass(z, data, "", "Component"),
		chart.Strip{X: z.Col(0), Labels: data.Labels, Classes: data.Classes},
	}}
}
