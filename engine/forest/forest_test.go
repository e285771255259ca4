package forest_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/forest"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

func Example() {
	iris := datasets.Iris[float64]()
	model, err := forest.Fit(context.Background(), iris.X, iris.Labels, forest.Config{Components: 2})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%q\n", datasets.Select(iris.Columns, model.Selected()))
	// Output: ["petal length (cm)" "petal width (cm)"]
}

func TestUnitsAndThreadsChangeNothing(t *testing.T) {
	wine, config := datasets.Wine[float64](), forest.Config{Trees: 10}
	want := testkit.Must(forest.Fit(work.WithThreads(t.Context(), 1), wine.X, wine.Labels, config)).Importances()
	for _, unit := range []float64{1, 0x1p-60, 0x1p60} {
		got := testkit.Must(forest.Fit(t.Context(), testkit.Affine(wine.X, unit, 0), wine.Labels, config)).Importances()
		testkit.Close(t, fmt.Sprint("importances in units of ", unit), got, want, 0, 0)
	}
}

func TestEqualRowsOfSeveralClassesShareTheVote(t *testing.T) {
	x := testkit.Rows([]float64{0}, []float64{math.Copysign(0, -1)}, []float64{0}, []float64{0})
	m := testkit.Must(forest.Fit(t.Context(), x, []string{"a", "b", "b", "b"}, forest.Config{Trees: 400}))
	testkit.Close(t, "votes", testkit.Must(m.Probabilities(t.Context(), x)).Row(0), []float64{0.25, 0.75}, 0, 0.04)
	testkit.Close(t, "importances", m.Importances(), []float64{0}, 0, 0)
}

func TestTransformKeepsTheTopColumnsInTheirOrder(t *testing.T) {
	wine := datasets.Wine[float32]()
	m := testkit.Must(forest.Fit(t.Context(), wine.X, wine.Labels, forest.Config{Trees: 10, Components: 3}))
	top := slices.Sorted(slices.Values(m.Top(3)))
	testkit.Close(t, "row 5", testkit.Must(m.Transform(t.Context(), wine.X)).Row(5), datasets.Select(wine.X.Row(5), top), 0, 0)
}

func TestBadRequestsAreErrors(t *testing.T) {
	x := testkit.G(4, 2)
	fit := func(x *matrix.Dense[float64], y []int, config forest.Config) error {
		_, err := forest.Fit(t.Context(), x, y, config)
		return err
	}
	y := []int{0, 1, 0, 1}
	testkit.Fails(t, fit(x, y, forest.Config{Trees: -1}), matrix.ErrConfig, "Trees")
	testkit.Fails(t, fit(x, y, forest.Config{Components: 3}), matrix.ErrConfig, "Components")
	testkit.Fails(t, fit(x, y[:3], forest.Config{}), matrix.ErrShape, "3 labels")
	testkit.Fails(t, fit(x, make([]int, 4), forest.Config{}), matrix.ErrData, "one class")
	testkit.Fails(t, fit(testkit.Affine(x, 1, 1e100), y, forest.Config{}), matrix.ErrNotFinite, "float32")
}

func TestSparseRowsGrowTheSameTrees(t *testing.T) {
	ctx, y, config := t.Context(), make([]int, 400), forest.Config{Trees: 5, Components: 4}
	for i := range y {
		y[i] = i * i % 11 % 3
	}
	for _, density := range []float64{0.03, 0.5, 1} {
		dense := testkit.Thin(1, testkit.Normal[float64](2, len(y), 30), density)
		csr := sparse.FromDense(dense)
		want, got := testkit.Must(forest.Fit(ctx, dense, y, config)), testkit.Must(forest.Fit(ctx, csr, y, config))
		testkit.Close(t, "importances", got.Importances(), want.Importances(), 0, 0)
		testkit.CloseMatrix(t, "votes", testkit.Must(got.Probabilities(ctx, csr)), testkit.Must(want.Probabilities(ctx, dense)), 0, 0)
		testkit.CloseMatrix(t, "columns", testkit.Must(got.Transform(ctx, csr)), testkit.Must(want.Transform(ctx, dense)), 0, 0)
	}
}
