package conformance

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/files/archive"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestModelsExportedFromPython(t *testing.T) {
	check := func(f fixture) {
		file := value[[]byte](f, "model")
		for range 2 { // as Python wrote it, and as Go writes it again
			model, err := archive.Read(f.Context(), bytes.NewReader(file), int64(len(file)), engine.Decode[float64])
			f.ok(err)
			checkExported(f, model)
			var again bytes.Buffer
			f.ok(archive.Write(f.Context(), &again, model))
			file = again.Bytes()
		}
	}
	eachCase(t, "exported", check)
	eachCase(t, "exported_tables", check)
}

// readRaw reads a CSV file as the model's first step takes it.
func readRaw(f fixture, chain *pipeline.Model[float64]) matrix.Matrix[float64] {
	first := chain.Parts()[0].(*pipeline.ColumnTransformer[float64])
	table, err := files.Load[float64](f.Context(), "-", files.Options{
		Stdin: strings.NewReader(value[string](f, "csv")),
		Match: chain.Columns(), MatchCategories: first.Categories(), Missing: true,
	})
	f.ok(err)
	return table.X
}

func checkExported(f fixture, model engine.Model) {
	ctx, tolerance := f.Context(), value[float64](f, "tolerance")
	chain, err := engine.AsPipeline[float64](model)
	f.ok(err)
	var x matrix.Matrix[float64]
	switch {
	case f.has("csv"):
		x = readRaw(f, chain)
	case f.has("documents"):
		x, err = chain.Vectorizer().Transform(ctx, value[[]string](f, "documents"))
		f.ok(err)
	default:
		x = input[float64](f, "x")
	}
	if f.has("transform") {
		z, err := chain.Transform(ctx, x)
		f.ok(err)
		matchMatrix(f, "transform", z, tolerance)
	}
	if f.has("inverse") {
		back, err := chain.Inverse(ctx, dense[float64](f, "transform"))
		f.ok(err)
		matchMatrix(f, "inverse", back, tolerance)
	}
	if f.has("probabilities") {
		probabilities, err := chain.Probabilities(ctx, x)
		f.ok(err)
		matchMatrix(f, "probabilities", probabilities, tolerance)
		codes, err := chain.Predict(ctx, x)
		f.ok(err)
		if got, err := labels.Values[string](chain.Classes(), codes); err != nil || !slices.Equal(got, value[[]string](f, "predictions")) {
			f.Errorf("the predictions are %q, %v", got, err)
		}
	}
	if f.has("clusters") {
		if got, err := chain.Predict(ctx, x); err != nil || !slices.Equal(got, value[[]int](f, "clusters")) {
			f.Errorf("the clusters are %v, %v", got, err)
		}
	}
	if f.has("ratios") {
		matchVector(f, "ratios", chain.Parts()[0].(interface{ ExplainedVarianceRatio() []float64 }).ExplainedVarianceRatio(), tolerance)
	}
	if f.has("columns") && !slices.Equal(chain.Columns(), value[[]string](f, "columns")) {
		f.Errorf("the columns are %q", chain.Columns())
	}
}
