package pipeline_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func Example() {
	ctx, wine := context.Background(), datasets.Wine[float64]()
	model, err := pipeline.Fit(ctx,
		pipeline.Data[float64]{Rows: wine.X, Labels: wine.LabelNames(), Columns: wine.Columns},
		pipeline.Use(scale.Fit[float64], scale.Config{}),
		pipeline.Use(pca.Fit[float64], pca.Config{Components: 2}),
		pipeline.Supervised(logistic.Fit[float64, string], logistic.Config{}))
	if err != nil {
		panic(err)
	}
	codes, err := model.Predict(ctx, wine.X.SelectRows([]int{0, 177}))
	if err != nil {
		panic(err)
	}
	reducer, _ := pipeline.Find[*pca.Model[float64]](model)
	fmt.Printf("%.3f\n", reducer.ExplainedVarianceRatio())
	fmt.Println(labels.Values[string](model.Classes(), codes))
	// Output:
	// [0.362 0.192]
	// [class_0 class_2] <nil>
}

var (
	discriminate = pipeline.Supervised(lda.Fit[float64, int], lda.Config{})
	classify     = pipeline.Supervised(logistic.Fit[float64, int], logistic.Config{})
)

func TestLastStepMayBothTransformAndClassify(t *testing.T) {
	ctx, wine := t.Context(), datasets.Wine[float64]()
	selectFive := pipeline.Supervised(forest.Fit[float64, int], forest.Config{Trees: 10, Components: 5})
	m, z := fitTransform(t, data{Rows: wine.X, Labels: wine.Labels}, selectFive, discriminate)
	selector, _ := pipeline.Find[*forest.Model[float64]](m)
	five := testkit.Must(selector.Transform(ctx, wine.X))
	alone := testkit.Must(lda.Fit(ctx, five, wine.Labels, lda.Config{}))
	same(t, "transformed", z, testkit.Must(alone.Transform(ctx, five)))
	same(t, "probabilities", testkit.Must(m.Probabilities(ctx, wine.X)), testkit.Must(alone.Probabilities(ctx, five)))
}

func TestLabelsReachStreamedSteps(t *testing.T) {
	iris := datasets.Iris[float64]()
	_, want := fitTransform(t, data{Rows: iris.X, Labels: iris.Labels}, standardize, discriminate)
	_, z := fitTransform(t, data{Rows: testkit.Stream[float64](iris.X, 40), Labels: iris.Labels}, standardize, discriminate, classify)
	same(t, "what the classifier saw", z, want)
}

func TestDocumentsAreClassified(t *testing.T) {
	m, _ := fitTransform(t, data{Corpus: corpus, Labels: []int{0, 0, 1, 1, 0}}, vectorize,
		pipeline.Supervised(logistic.Fit[float64, int], logistic.Config{C: 100}))
	if got := testkit.Must(m.PredictText(t.Context(), []string{"dogs", "a cat"})); !slices.Equal(got, []int{1, 0}) {
		t.Errorf("predicted %v", got)
	}
}

func TestWrongLabelsAreFoundBeforeAnyFit(t *testing.T) {
	var log []string
	first, x := spyOn[matrix.Source[float64]](&log, false), testkit.G(4, 2)
	fit := func(y any, steps ...step) error {
		_, err := pipeline.Fit(t.Context(), data{Rows: x, Labels: y}, steps...)
		return err
	}
	testkit.Fails(t, fit(nil, first, classify), matrix.ErrConfig, "step 2", "[]int")
	testkit.Fails(t, fit([]string{"a"}, first, classify), matrix.ErrConfig, "step 2", "[]string")
	testkit.Fails(t, fit([]int{1}, first, discriminate), matrix.ErrShape, "step 2", "1 labels")
	testkit.Fails(t, fit([]int{0, 1, 0, 1}, first, classify, reduce), matrix.ErrConfig, "step 2", "last")
	if log != nil {
		t.Errorf("the first step ran: %q", log)
	}
}

func TestTransformInBlocksEqualsStepByStep(t *testing.T) {
	x := testkit.Normal[float64](1, 2100, 500) // just over one block
	m, z := fitTransform(t, data{Rows: x}, standardize, rescale)
	testkit.CloseMatrix(t, "last rows", testkit.Must(m.Transform(t.Context(), x)).Slice(2090, 2100, 0, 500), z.(*dense).Slice(2090, 2100, 0, 500), 0, 1e-12)
}
