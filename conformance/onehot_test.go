package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/engine/onehot"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestOneHot(t *testing.T) {
	eachCase(t, "onehot", checkOneHot[float64])
	eachCase(t, "onehot", checkOneHot[float32])
}

func checkOneHot[T matrix.Float](f fixture) {
	load := func(key string, opts files.Options) *files.Table[T] {
		opts.Stdin, opts.Missing = strings.NewReader(value[string](f, key)), true
		table, err := files.Load[T](f.Context(), "-", opts)
		f.ok(err)
		return table
	}
	table := load("csv", files.Options{Categorical: value[[]string](f, "categorical")})
	m, err := pipeline.Fit(f.Context(), pipeline.Data[T]{Rows: table.X, Columns: table.Columns},
		pipeline.Use(onehot.Fit[T], onehot.Config{Categories: table.Categories}),
		pipeline.Use(impute.Fit[T], impute.Config{Strategy: value[impute.Strategy](f, "strategy")}),
		pipeline.Use(scale.Fit[T], scale.Config{}),
		pipeline.Use(pca.Fit[T], pca.Config{Components: 3}))
	f.ok(err)
	encoder, _ := pipeline.Find[*onehot.Model[T]](m)
	if got, want := encoder.Names(table.Columns), value[[]string](f, "names"); !slices.Equal(got, want) {
		f.Errorf("the columns are %q, want %q", got, want)
	}

	fresh := load("new_csv", files.Options{Match: m.Columns(), MatchCategories: encoder.Categories()})
	preparation, err := pipeline.Assemble[T](nil, m.Parts()[:2]...)
	f.ok(err)
	for key, model := range map[string]*pipeline.Model[T]{"prepared": preparation, "z": m} {
		z, err := model.Transform(f.Context(), fresh.X)
		f.ok(err)
		matchMatrix(f, key, z, direct[T]())
	}
}
