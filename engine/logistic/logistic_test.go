package logistic_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func Example() {
	ctx, iris := context.Background(), datasets.Iris[float64]()
	model, err := logistic.Fit(ctx, iris.X, iris.LabelNames(), logistic.Config{})
	if err != nil {
		panic(err)
	}
	codes, err := model.Predict(ctx, iris.X.SelectRows([]int{0, 149}))
	if err != nil {
		panic(err)
	}
	fmt.Println(labels.Values[string](model.Classes(), codes))
	// Output: [setosa virginica] <nil>
}

// At the optimum W = -C·Xᵀ(P - Y), and likewise for a penalised intercept.
func TestFitIsStationary(t *testing.T) {
	for _, classes := range []int{2, 4} {
		for _, cols := range []int{5, 60, 300} {
			x, y := testkit.Affine(testkit.Thin(1, testkit.Normal[float64](2, 40, cols), 0.5), 2, 0), make([]int, 40)
			for i := range y {
				y[i] = i * i % 7 % classes
			}
			for _, rows := range []matrix.Matrix[float64]{x, sparse.FromDense(x)} {
				m := testkit.Must(logistic.Fit(t.Context(), rows, y, logistic.Config{C: 3, PenalizeIntercept: true, Tolerance: 1e-9}))
				p, w := testkit.Must(m.Probabilities(t.Context(), rows)), m.Coefficients()
				pull := testkit.Fill[float64](w.Rows(), 40, func(c, i int) float64 {
					if c += p.Cols() - w.Rows(); y[i] == c {
						return 3 * (1 - p.At(i, c))
					}
					return -3 * p.At(i, c)
				})
				what := fmt.Sprintf("%d classes, %d columns, %T", classes, cols, rows)
				testkit.CloseMatrix(t, what, w, testkit.Product(pull, x), 0, 1e-5)
				ones := testkit.Fill[float64](40, 1, func(_, _ int) float64 { return 1 })
				testkit.Close(t, what, m.Intercepts(), testkit.Product(pull, ones).Col(0), 0, 1e-5)
			}
		}
	}
}

func TestOffsetChangesOnlyTheIntercept(t *testing.T) {
	x, y := testkit.B(60, 4), datasets.Digits[float32]().Labels[:60]
	far, config := testkit.Affine(x, 1, 1e9), logistic.Config{Tolerance: 1e-8}
	near, moved := testkit.Must(logistic.Fit(t.Context(), x, y, config)), testkit.Must(logistic.Fit(t.Context(), far, y, config))
	testkit.CloseMatrix(t, "probabilities", testkit.Must(moved.Probabilities(t.Context(), far)), testkit.Must(near.Probabilities(t.Context(), x)), 0, 1e-6)
}

func TestRawDataConvergesInAnyUnits(t *testing.T) {
	for _, name := range []string{"iris", "wine", "breast-cancer"} {
		set := testkit.Must(datasets.Load[float64](name))
		for _, unit := range []float64{1e-200, 1, 1e6, 1e200} {
			if _, err := logistic.Fit(t.Context(), testkit.Affine(set.X, unit, 0), set.Labels, logistic.Config{}); err != nil {
				t.Errorf("%s times %g: %v", name, unit, err)
			}
		}
	}
}

func TestNearlySeparableClassesConvergeQuickly(t *testing.T) {
	digits := datasets.Digits[float64]()
	x := testkit.Affine(digits.X.Slice(0, 300, 20, 32), 100, 0)
	if _, err := logistic.Fit(t.Context(), x, digits.Labels[:300], logistic.Config{MaxIterations: 400}); err != nil {
		t.Error(err)
	}
}

func TestBadRequestsAreErrors(t *testing.T) {
	iris := datasets.Iris[float64]()
	fit := func(y []int, config logistic.Config) error {
		_, err := logistic.Fit(t.Context(), iris.X, y, config)
		return err
	}
	testkit.Fails(t, fit(iris.Labels, logistic.Config{C: -1}), matrix.ErrConfig, "C is -1")
	testkit.Fails(t, fit(iris.Labels, logistic.Config{Tolerance: math.NaN()}), matrix.ErrConfig, "Tolerance")
	testkit.Fails(t, fit(iris.Labels, logistic.Config{MaxIterations: 2}), matrix.ErrNoConvergence, "after 2 iterations")
	testkit.Fails(t, fit(iris.Labels[1:], logistic.Config{}), matrix.ErrShape, "149 labels")
	testkit.Fails(t, fit(make([]int, 150), logistic.Config{}), matrix.ErrData, "one class")
}

func TestWideCorrelatedRowsConvergeQuickly(t *testing.T) {
	factors := testkit.Fill[float64](60, 60, func(i, j int) float64 { return math.Sin(float64(i*j+i+j)) / float64(1+j*j) })
	x, y := testkit.Product(factors, testkit.Affine(testkit.Normal[float64](1, 60, 900), 100, 0)), datasets.Digits[float32]().Labels[:60]
	if _, err := logistic.Fit(t.Context(), x, y, logistic.Config{MaxIterations: 200}); err != nil {
		t.Error(err)
	}
}
