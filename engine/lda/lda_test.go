package lda_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/labels"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func Example() {
	ctx := context.Background()
	x, _ := matrix.FromRows([][]float64{{-1, -1}, {-2, -1}, {-3, -2}, {1, 1}, {2, 1}, {3, 2}})
	model, _ := lda.Fit(ctx, x, []string{"left", "left", "left", "right", "right", "right"}, lda.Config{})
	query, _ := matrix.FromRows([][]float64{{-0.8, -1}, {2, 2}})
	codes, _ := model.Predict(ctx, query)
	fmt.Println(labels.Values[string](model.Classes(), codes))
	// Output: [left right] <nil>
}

type (
	model = lda.Model[float64]
	dense = matrix.Dense[float64]
)

func cycle(rows, classes int) []int {
	y := make([]int, rows)
	for i := range y {
		y[i] = i % classes
	}
	return y
}

// threeClasses returns 30 rows of two columns, as change leaves them, labelled by cycle(30, 3).
func threeClasses(change func(a, b float64) []float64) *dense {
	var rows [][]float64
	for i, y := range cycle(30, 3) {
		row := testkit.B(30, 2).Row(i)
		rows = append(rows, change(row[0]+float64(2*y), row[1]+float64(y*y)))
	}
	return testkit.Rows(rows...)
}

func plain(a, b float64) []float64 { return []float64{a, b} }

// everyWay fits x with both solvers, held dense, sparse and as a stream, and gives check the probabilities.
func everyWay(t *testing.T, x *dense, y []int, check func(t *testing.T, m *model, probabilities *dense)) {
	t.Helper()
	for _, solver := range []lda.Solver{lda.SVD, lda.Eigen} {
		for layout, src := range map[string]matrix.Source[float64]{"dense": x, "sparse": sparse.FromDense(x), "stream": testkit.Stream(x, 7)} {
			t.Run(solver.String()+"/"+layout, func(t *testing.T) {
				m, err := lda.Fit(t.Context(), src, y, lda.Config{Solver: solver})
				if err != nil {
					t.Fatal(err)
				}
				check(t, m, testkit.Must(m.Probabilities(t.Context(), x)))
			})
		}
	}
}

func TestConstantColumnHasNoEffect(t *testing.T) {
	y, b := slices.Concat(make([]int, 13), slices.Repeat([]int{1}, 17)), testkit.B(30, 2)
	x := testkit.Fill[float64](30, 3, func(i, j int) float64 {
		return []float64{b.At(i, 0) + float64(2*y[i]), b.At(i, 1) + float64(2*y[i]), 0.1}[j]
	})
	everyWay(t, x, y, func(t *testing.T, m *model, probabilities *dense) {
		weights := m.Coefficients()
		testkit.Close(t, "coefficients and ratio", append(weights.Col(2), m.ExplainedVarianceRatio()...), []float64{0, 0, 1}, 1e-12, 0)
		testkit.Close(t, "probabilities", probabilities.Row(0), []float64{0.982870090787, 0.017129909213}, 0, 1e-9)
	})
}

func TestChangesThatMustNotMatter(t *testing.T) {
	for name, change := range map[string]func(a, b float64) []float64{
		"a sum of columns": func(a, b float64) []float64 { return []float64{a, b, a + b} },
		"an offset":        func(a, b float64) []float64 { return []float64{a + 1e9, b + 1e9} },
		"units":            func(a, b float64) []float64 { return []float64{a * 1e9, b} },
		"extreme units":    func(a, b float64) []float64 { return []float64{a * 1e-170, b * 1e160} },
		"a near multiple":  func(a, b float64) []float64 { return []float64{a, a + 3e-4*b} },
	} {
		everyWay(t, threeClasses(change), cycle(30, 3), func(t *testing.T, m *model, probabilities *dense) {
			testkit.Close(t, name, probabilities.Row(0), []float64{0.9806307750, 0.0190211063, 0.0003481186}, 0, 1e-7)
			testkit.Close(t, name, m.ExplainedVarianceRatio(), []float64{0.9990795530, 0.0009204470}, 0, 1e-10)
		})
	}
}

func TestColumnThatSeparatesPerfectly(t *testing.T) {
	_, err := lda.Fit(t.Context(), testkit.Rows([]float64{0}, []float64{0}, []float64{2}, []float64{2}), []int{0, 0, 1, 1}, lda.Config{})
	testkit.Fails(t, err, matrix.ErrData, "column 0")

	y, b := cycle(30, 3), testkit.B(30, 1)
	x := testkit.Fill[float64](30, 2, func(i, j int) float64 { return []float64{b.At(i, 0), float64(y[i])}[j] })
	_, err = lda.Fit(t.Context(), x, y, lda.Config{})
	testkit.Fails(t, err, matrix.ErrData, "column 1", "shrinkage")
	m := testkit.Must(lda.Fit(t.Context(), x, y, lda.Config{Shrinkage: 1e-3}))
	if got := testkit.Must(m.Predict(t.Context(), x)); !slices.Equal(got, y) {
		t.Errorf("predicted %v", got)
	}
}

func TestClassOfOneRow(t *testing.T) {
	everyWay(t, threeClasses(plain), append(cycle(29, 3), 3), func(t *testing.T, m *model, probabilities *dense) {
		testkit.Close(t, "ratios and probability", append(m.ExplainedVarianceRatio(), probabilities.At(0, 0)), []float64{0.992463206847, 0.007536793153, 0.980353287519}, 0, 1e-9)
	})
}

func TestMoreColumnsThanRows(t *testing.T) {
	b := testkit.B(6, 10)
	everyWay(t, testkit.Fill[float64](6, 10, func(i, j int) float64 { return b.At(i, j) + float64(i%2*3) }), cycle(6, 2), func(t *testing.T, _ *model, probabilities *dense) {
		testkit.Close(t, "probability", probabilities.Row(0)[:1], []float64{0.605215965227}, 0, 1e-9)
	})
}

func TestDirectionsSolveTheEigenproblem(t *testing.T) {
	x, y := testkit.Thin(1, testkit.Normal[float64](1, 203, 30), 0.1), append(cycle(150, 4), cycle(53, 2)...)
	for _, config := range []lda.Config{{}, {EqualWeights: true, UnitLength: true}, {Solver: lda.Eigen}} {
		m := testkit.Must(lda.Fit(t.Context(), sparse.FromDense(x), y, config))
		v := m.Components().Transpose()
		left, right := testkit.Product(testkit.Must(m.BetweenScatter(t.Context())), v), testkit.Product(testkit.Must(m.WithinScatter()), v)
		for j := range right.Rows() {
			floats.Mul(right.Row(j), m.Eigenvalues())
		}
		testkit.CloseMatrix(t, "Sb·v", left, right, 0, 1e-11)
		for c := range v.Cols() {
			if slices.Max(v.Col(c)) < -slices.Min(v.Col(c)) {
				t.Errorf("the largest entry of direction %d is negative", c)
			}
		}
	}
}

func TestWideDataIsWhitenedWithinItsClasses(t *testing.T) {
	for _, repeated := range []bool{false, true} {
		x, y := testkit.Normal[float64](1, 14, 25), cycle(14, 3)
		if repeated {
			copy(x.Row(3), x.Row(0))
		}
		m := testkit.Must(lda.Fit(t.Context(), x, y, lda.Config{}))
		v := m.Components()
		within := testkit.Product(testkit.Product(v, testkit.Must(m.WithinScatter())), v.Transpose())
		unit := within.At(0, 0)
		testkit.CloseMatrix(t, "scatter of the scores", within, testkit.Rows([]float64{unit, 0}, []float64{0, unit}), 0, 1e-10)
		testkit.Close(t, "its diagonal", []float64{unit}, []float64{14}, 1e-10, 0)
	}
}

func TestClassWithNoPriorIsNeverPredicted(t *testing.T) {
	x := threeClasses(plain)
	m := testkit.Must(lda.Fit(t.Context(), x, cycle(30, 3), lda.Config{Priors: []float64{2, 0, 6}}))
	testkit.Close(t, "priors", m.Priors(), []float64{0.25, 0, 0.75}, 0, 0)

	path := filepath.Join(t.TempDir(), "model")
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	if loaded := testkit.Must(lda.Load[float64](path)); !reflect.DeepEqual(loaded, m) {
		t.Errorf("saved %+v, loaded %+v", m, loaded)
	}
	testkit.Close(t, "probabilities", testkit.Must(m.Probabilities(t.Context(), x)).Col(1), make([]float64, 30), 0, 0)
}

func TestBadInputNamesItsCause(t *testing.T) {
	x, y := threeClasses(plain), cycle(30, 3)
	fails := func(x matrix.Source[float64], y []int, config lda.Config, kind error, word string) {
		t.Helper()
		_, err := lda.Fit(t.Context(), x, y, config)
		testkit.Fails(t, err, kind, word)
	}
	fails(x.RowRange(0, 1), y[:1], lda.Config{}, matrix.ErrShape, "2 rows")
	fails(x, y[:29], lda.Config{}, matrix.ErrShape, "29 labels for 30 rows")
	fails(x, make([]int, 30), lda.Config{}, matrix.ErrData, "one class")
	fails(x, cycle(30, 30), lda.Config{}, matrix.ErrData, "of its own")
	fails(matrix.New[float64](30, 2), y, lda.Config{}, matrix.ErrData, "constant")
	fails(x, append(cycle(29, 3), 7), lda.Config{EqualWeights: true}, matrix.ErrData, `class "7"`)
	fails(x, y, lda.Config{Components: 3}, matrix.ErrConfig, "at most 2")
	fails(threeClasses(func(a, _ float64) []float64 { return []float64{a, 2 * a} }), y, lda.Config{Components: 2}, matrix.ErrConfig, "only 1")
	fails(x, y, lda.Config{Priors: []float64{1, 1}}, matrix.ErrConfig, "2 Priors for 3")
	fails(x, y, lda.Config{Priors: []float64{1, -1, 1}}, matrix.ErrConfig, "negative")
	fails(x, y, lda.Config{Solver: lda.SVD, LedoitWolf: true}, matrix.ErrConfig, "eigen")
	fails(x, y, lda.Config{Shrinkage: 2}, matrix.ErrConfig, "Shrinkage is 2")
	x.Set(22, 1, math.NaN())
	fails(testkit.Stream(x, 7), y, lda.Config{}, matrix.ErrNotFinite, "row 22, column 1")
}
