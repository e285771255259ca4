package main

import (
	"context"
	_ "embed"
	"errors"
	"strings"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/onehot"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/files"
)

// The Palmer penguins, under CC0: collected by Kristen Gorman and the Palmer Station
// LTER, and published as a table by Allison Horst, Alison Hill and Kristen Gorman.
//
//go:embed penguins.csv
var penguinsCSV string

func readTable(ctx context.Context, text string, options files.Options) (*files.Table[float64], error) {
	options.Stdin = strings.NewReader(text)
	return files.Load[float64](ctx, "-", options)
}

// penguins takes a table with text and gaps to a model that reads new rows of the same kind.
func penguins(ctx context.Context, r report) {
	_, err := readTable(ctx, penguinsCSV, files.Options{})
	if undecided, ok := errors.AsType[*files.ColumnsError](err); ok {
		r.print("without options", undecided)
	}

	table := must(readTable(ctx, penguinsCSV, files.Options{Label: "species", Drop: []string{"year"}, Categorical: []string{"island", "sex"}, Missing: true}))
	model := must(pipeline.Fit(ctx, pipeline.Data[float64]{Rows: table.X, Columns: table.Columns},
		pipeline.Use(onehot.Fit[float64], onehot.Config{Categories: table.Categories}),
		pipeline.Use(impute.Fit[float64], impute.Config{Strategy: impute.Median}),
		pipeline.Use(scale.Fit[float64], scale.Config{}),
		pipeline.Use(pca.Fit[float64], pca.Config{Components: 2})))
	encoder, _ := pipeline.Find[*onehot.Model[float64]](model)
	reducer, _ := pipeline.Find[*pca.Model[float64]](model)
	columns, loadings := encoder.Names(table.Columns), reducer.Loadings()
	r.print("columns", strings.Join(columns, " "))
	r.print("ratios", reducer.ExplainedVarianceRatio())
	r.print("loadings of PC 1", loadings.Row(0))

	// The columns are in another order, a mass is missing, and the island is a new one.
	const bird = "sex,body_mass_g,flipper_length_mm,bill_length_mm,bill_depth_mm,island\nfemale,NA,210,46.1,13.2,Anvers\n"
	fresh := must(readTable(ctx, bird, files.Options{Match: model.Columns(), MatchCategories: encoder.Categories(), Missing: true}))
	r.print("a new bird", must(model.Transform(ctx, fresh.X)).Row(0))

	biplot := classPoints(must(model.Transform(ctx, table.X)), table.Labels)
	biplot.Axes = chart.Axes{Title: "Palmer penguins", XLabel: "PC 1", YLabel: "PC 2"}
	for j, name := range columns {
		biplot.Arrows = append(biplot.Arrows, chart.Arrow{Name: name, X: 2.5 * loadings.At(0, j), Y: 2.5 * loadings.At(1, j)})
	}
	r.draw("penguins-biplot", biplot)

	// A label cannot be filled in, so here the incomplete rows are left out.
	table = must(readTable(ctx, penguinsCSV, files.Options{Label: "sex", Drop: []string{"year"}, Numeric: true, DropIncomplete: true}))
	discriminant := must(lda.Fit[float64](ctx, table.X, table.Labels, lda.Config{}))
	r.print("complete rows", len(table.Labels))
	r.print("standardized weights", discriminant.StandardizedComponents().Row(0))
	sexes := classPoints(must(discriminant.Transform(ctx, table.X)), table.Labels)
	r.draw("penguins-sexes", chart.Histogram{Axes: chart.Axes{Title: "The sexes, by four measurements", XLabel: "LD 1"}, X: sexes.X, Labels: sexes.Labels, Classes: sexes.Classes})
}

// classPoints returns the first and last columns of z, with the class of each row.
func classPoints(z *dense, names []string) chart.Scatter {
	classes, codes, err := labels.New(names)
	check(err)
	return chart.Scatter{X: z.Col(0), Y: z.Col(z.Cols() - 1), Labels: codes, Classes: classes.Names()}
}
