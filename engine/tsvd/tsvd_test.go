package tsvd_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

var solvers = []solver.Solver{solver.Auto, solver.Randomized, solver.Lanczos, solver.Full}

func ExampleFitTransform() {
	counts, _ := matrix.FromRows([][]float64{{2, 1, 0}, {4, 2, 0}, {0, 0, 3}})
	model, scores, err := tsvd.FitTransform(context.Background(), counts, tsvd.Config{Components: 2})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.3f %.3f %v\n", model.SingularValues(), scores.At(1, 0), model.TopColumns(1))
	// Output: [5.000 3.000] 4.472 [[0] [2]]
}

func TestSeededSparseMatrix(t *testing.T) {
	rng := nprand.New(42)
	x := matrix.New[float64](100, 100)
	for _, p := range rng.Perm(10000)[:100] {
		x.Set(p%100, p/100, rng.Float64())
	}
	m := kit.Must(tsvd.Fit(t.Context(), sparse.FromDense(x), tsvd.Config{Components: 5, Solver: solver.Randomized, Iterations: 7, Seed: 42}))
	kit.Close(t, "ratios", m.ExplainedVarianceRatio(), []float64{0.0646045844, 0.0633957422, 0.0639429557, 0.0535298206, 0.0406197323}, 0, 1e-10)
	kit.Close(t, "values", m.SingularValues(), []float64{1.5536094402, 1.5121376961, 1.5105200896, 1.3705652863, 1.1991704543}, 0, 1e-10)
	if m.Residual() < 1e-4 || m.Residual() > 1e-1 {
		t.Errorf("the residual is %g, though the last value is off by 2e-4", m.Residual())
	}
	m = kit.Must(tsvd.Fit(t.Context(), sparse.FromDense(x), tsvd.Config{Components: 5}))
	kit.Close(t, "exact values", m.SingularValues(), []float64{1.5536094802, 1.5121378788, 1.5105203518, 1.3705710837, 1.1994465385}, 0, 1e-10)
}

func TestWordVectorsFromCooccurrence(t *testing.T) {
	x := kit.Must(matrix.FromRows([][]float64{
		{0, 2, 1, 0, 0, 0, 0, 0}, {2, 0, 0, 1, 0, 1, 0, 0}, {1, 0, 0, 0, 0, 0, 1, 0}, {0, 1, 0, 0, 1, 0, 0, 0},
		{0, 0, 0, 1, 0, 0, 0, 1}, {0, 1, 0, 0, 0, 0, 0, 1}, {0, 0, 1, 0, 0, 0, 0, 1}, {0, 0, 0, 0, 1, 1, 1, 0},
	}))
	for _, method := range solvers {
		m, z, err := tsvd.FitTransform(t.Context(), x, tsvd.Config{Components: 8, Solver: method})
		if err != nil {
			t.Fatal(err)
		}
		values := m.SingularValues()
		kit.Close(t, "S", values, []float64{2.7572627514, 2.6782480038, 1.8922127732, 1.6180339887, 1.1915456416, 0.9483398290, 0.6180339887, 0.5699922131}, 0, 1e-10)
		kit.Close(t, "U column 0", kit.Affine(z, 1/values[0], 0).Col(0),
			[]float64{0.5241249302, 0.5944380711, 0.2562740048, 0.2856374075, 0.1931393131, 0.3051346837, 0.1824898373, 0.2468984263}, 0, 1e-10)
		kit.Close(t, "U column 1", kit.Affine(z, 1/values[1], 0).Col(1),
			[]float64{0.5728591445, -0.6301206636, -0.2740175332, 0.2479121304, -0.0338495048, 0.2939889899, 0.1610277668, -0.1572547618}, 0, 1e-10)
		kit.CloseMatrix(t, "U·S·Vᵀ", kit.Must(m.Inverse(t.Context(), z)), x, 0, 1e-14)
	}
}

func TestEdgeShapesAndRanks(t *testing.T) {
	for _, method := range solvers {
		fit := func(x matrix.Matrix[float64], want ...float64) *tsvd.Model[float64] {
			m := kit.Must(tsvd.Fit(t.Context(), x, tsvd.Config{Components: len(want), Solver: method}))
			kit.Close(t, method.String()+" values", m.SingularValues(), want, 1e-10, 1e-12)
			kit.Orthonormal(t, "components", m.Components().Transpose(), 1e-12)
			return m
		}
		fit(kit.B(6, 4), 15.822473233606, 4.412983248035, 3.328631537989, 3.304444046840)
		fit(kit.Fill[float64](8, 6, func(i, j int) float64 { return float64((i + 1) * (j + 1)) }), math.Sqrt(18564), 0, 0)
		zeros := fit(sparse.FromDense(matrix.New[float64](6, 4)), 0, 0)
		kit.Close(t, "ratios of zeros", zeros.ExplainedVarianceRatio(), []float64{0, 0}, 0, 0)
		row := fit(kit.Rows([]float64{3, 0, 4}), 5)
		kit.Close(t, "component and ratio", append(row.Components().Row(0), row.ExplainedVarianceRatio()...), []float64{0.6, 0, 0.8, 0}, 0, 1e-15)

		_, err := tsvd.Fit(t.Context(), kit.B(6, 4).Transpose(), tsvd.Config{Components: 5, Solver: method})
		kit.Fails(t, err, matrix.ErrConfig, "5 components", "1 to 4")
	}
}

func TestRepeatedAndFlatSpectra(t *testing.T) {
	repeated := append(slices.Repeat([]float64{2}, 10), kit.Sequence(90, func(i float64) float64 { return 1.9 * (1 - i/100) })...)
	flat := kit.Sequence(1000, func(i float64) float64 { return 2 - i/1000 })
	for _, want := range [][]float64{repeated, flat} {
		x := sparse.FromDense(kit.WithSpectrum(0, len(want), len(want), 0, want))
		for seed := range kit.Seeds(3) {
			m := kit.Must(tsvd.Fit(t.Context(), x, tsvd.Config{Components: 10, Solver: solver.Lanczos, Seed: uint32(seed)}))
			kit.Close(t, "lanczos", m.SingularValues(), want[:10], 1e-10, 0)
			kit.Orthonormal(t, "components on the first ten axes", m.Components().Slice(0, 10, 0, 10), 1e-10)
			m = kit.Must(tsvd.Fit(t.Context(), x, tsvd.Config{Components: 10, Seed: uint32(seed)}))
			kit.Close(t, "auto", m.SingularValues(), want[:10], 1e-3, 0)
		}
	}
}

func TestStreamsThreadsAndScalesAgree(t *testing.T) {
	tall := kit.Thin(1, kit.B(700, 60), 0.3)
	for _, x := range []*matrix.Dense[float64]{tall, tall.Transpose()} {
		for _, method := range solvers {
			config := tsvd.Config{Components: 3, Solver: method}
			want, scores, err := tsvd.FitTransform(t.Context(), x, config)
			if err != nil {
				t.Fatal(err)
			}
			kit.CloseMatrix(t, "scores", scores, kit.Must(want.Transform(t.Context(), x)), 0, 1e-11)
			for _, other := range []matrix.Source[float64]{
				kit.Stream[float64](x, 37), kit.Stream[float64](sparse.FromDense(x), 37), kit.Affine(x, 1e160, 0), kit.Affine(x, 1e-170, 0),
			} {
				got := kit.Must(tsvd.Fit(work.WithThreads(t.Context(), 1), other, config))
				kit.CloseMatrix(t, method.String()+" components", got.Components(), want.Components(), 0, 1e-9)
				kit.Close(t, "ratios", got.ExplainedVarianceRatio(), want.ExplainedVarianceRatio(), 1e-9, 0)
			}
		}
	}
}

func TestSettingsThatWouldBeIgnoredAreErrors(t *testing.T) {
	for field, config := range map[string]tsvd.Config{
		"Iterations": {Iterations: 3},
		"Tolerance":  {Solver: solver.Randomized, Tolerance: 1e-4},
		"Solver":     {Solver: solver.Covariance},
	} {
		_, err := tsvd.Fit(t.Context(), kit.B(6, 4), config)
		kit.Fails(t, err, matrix.ErrConfig, field)
	}
}
