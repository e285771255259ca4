package main

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// digits merges 64 pixels into 32 groups, first freely and then only among neighbours.
func digits(ctx context.Context, r report) {
	x := datasets.Digits[float64]().X
	for _, variant := range []struct {
		name   string
		config agglo.Config
	}{
		{"free", agglo.Config{Components: 32}},
		{"grid", agglo.Config{Components: 32, Connectivity: must(agglo.Grid(8, 8))}},
	} {
		model := must(agglo.Fit(ctx, x, variant.config))
		z := must(model.Transform(ctx, x))
		restored, merges := must(model.Inverse(ctx, z)), model.Tree()
		r.print(variant.name+", groups", model.Labels())
		r.print(variant.name+", start of row 0", z.Row(0)[:4])
		r.print(variant.name+", mean squared error", math.Pow(floats.Distance(linalg.Raw(restored).Data, linalg.Raw(x).Data, 2), 2)/float64(len(linalg.Raw(x).Data)))
		r.print(variant.name+", root height", merges[len(merges)-1].Height)

		groups := matrix.New[float64](1, 64)
		for pixel, group := range model.Labels() {
			groups.Set(0, pixel, float64(group))
		}
		r.draw("digits-"+variant.name, chart.Images{Rows: []chart.ImageRow{
			{Title: "Original", Images: images(x, 4), Range: chart.Range{Max: 16}},
			{Title: "Restored from 32 groups", Images: images(restored, 4), Range: chart.Range{Max: 16}},
			{Title: "The groups, " + variant.name, Images: images(groups, 1), Groups: true},
		}})
	}
}

// images returns the first n rows of x as 8 × 8 images.
func images(x *dense, n int) []*dense {
	squares := make([]*dense, n)
	for i := range squares {
		squares[i] = must(matrix.FromSlice(8, 8, x.Row(i)))
	}
	return squares
}
