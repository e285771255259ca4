package pca_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func ExampleAccumulator() {
	ctx := context.Background()
	acc, _ := pca.NewAccumulator[float64](2, pca.Config{Components: 1})
	for _, rows := range [][][]float64{{{-1, -1}}, {{-2, -1}, {-3, -2}}, {{1, 1}, {2, 1}, {3, 2}}} {
		batch, _ := matrix.FromRows(rows)
		_ = acc.Add(ctx, batch)
	}
	model, _ := acc.Model(ctx)
	fmt.Printf("%.10f\n", model.SingularValues())
	// Output: [6.3006123197]
}

// merged gives each batch an accumulator of its own, sends it through bytes, and merges them all.
func merged(t *testing.T, x matrix.Matrix[float64], config pca.Config, bounds ...int) *model {
	t.Helper()
	_, cols := x.Dims()
	all := testkit.Must(pca.NewAccumulator[float64](cols, config))
	for i, lo := range bounds[:len(bounds)-1] {
		own, received := testkit.Must(pca.NewAccumulator[float64](cols, config)), new(pca.Accumulator[float64])
		if err := own.Add(t.Context(), x.RowRange(lo, bounds[i+1])); err != nil {
			t.Fatal(err)
		}
		if err := received.UnmarshalBinary(testkit.Must(own.MarshalBinary())); err != nil {
			t.Fatal(err)
		}
		if err := all.Merge(t.Context(), received); err != nil {
			t.Fatal(err)
		}
	}
	return testkit.Must(all.Model(t.Context()))
}

func TestAnySplitIsExact(t *testing.T) {
	want := []float64{5.053220133610, 4.012856013338, 3.752462900518, 3.230694894669, 1.863405445688, 1.546883287482}
	for _, x := range []*dense{testkit.B(41, 6), testkit.Affine(testkit.B(41, 6), 1, 1e9)} {
		for _, bounds := range [][]int{{0, 20, 40, 41}, {0, 1, 41}, {0, 0, 2, 2, 41}, {0, 40, 41}} {
			testkit.Close(t, "all variances", merged(t, x, pca.Config{}, bounds...).ExplainedVariance(), want, 1e-10, 0)
			testkit.Close(t, "none truncated", merged(t, x, pca.Config{Components: 6, Memory: 1}, bounds...).ExplainedVariance(), want, 1e-10, 0)
			m := merged(t, x, pca.Config{Components: 2}, bounds...)
			testkit.Close(t, "two and the noise", append(m.ExplainedVariance(), m.NoiseVariance()), []float64{want[0], want[1], 2.598361632}, 1e-9, 0)
		}
	}
}

func TestAFarRowCostsTheSmallComponentsNoDigits(t *testing.T) {
	for _, place := range []int{0, 100, 299} {
		x := testkit.Normal[float64](1, 300, 8)
		floats.Scale(1e8, x.Row(place))
		// The reference mixes nothing with that row: the others' spread across it, to 1e-16.
		var rest [][]float64
		for i := range x.Rows() {
			if row, far := slices.Clone(x.Row(i)), slices.Clone(x.Row(place)); i != place {
				rest = append(rest, row)
				floats.Scale(1/floats.Norm(far, 2), far)
				floats.AddScaled(row, -floats.Dot(row, far), far)
			}
		}
		want := testkit.Must(pca.Fit(t.Context(), testkit.Rows(rest...), pca.Config{Solver: solver.Full})).SingularValues()
		for _, k := range []int{0, 3} {
			config := pca.Config{Components: k}
			for name, m := range map[string]*model{
				"at once":   testkit.Must(pca.Fit(t.Context(), x, config)),
				"one batch": merged(t, x, config, 0, 300),
				"batches":   merged(t, x, config, 0, 1, 100, 101, 200, 299, 300),
			} {
				got := m.SingularValues()[1:]
				testkit.Close(t, fmt.Sprint(name, k, place), got, want[:len(got)], 2e-8, 0)
			}
		}
	}
}

func TestAFarRowInSquareData(t *testing.T) {
	x := testkit.Normal[float64](1, 3, 3)
	floats.Scale(1e8, x.Row(1))
	want := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Solver: solver.Full}))
	testkit.Close(t, "values", testkit.Must(pca.Fit(t.Context(), x, pca.Config{})).SingularValues(), want.SingularValues(), 1e-7, 0)
}

func TestRepeatedColumnsInMixedUnitsCostNoDigits(t *testing.T) {
	x := testkit.Normal[float64](3, 50, 6)
	for i := range x.Rows() {
		floats.Mul(x.Row(i), []float64{1e7, 3, 2, 1, 1, 1})
		x.Set(i, 5, x.At(i, 4))
	}
	want := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Components: 3, Solver: solver.Full}))
	testkit.Close(t, "values", merged(t, x, pca.Config{Components: 3}, 0, 20, 50).SingularValues(), want.SingularValues(), 1e-9, 0)
}

func TestSmallComponentsOfAWholeSpectrumAreAnSVDs(t *testing.T) {
	for _, shape := range [][2]int{{400, 30}, {40, 30}, {30, 40}} {
		for _, nudge := range []float64{0, 1e-5} {
			x := testkit.Normal[float64](2, shape[0], shape[1])
			for i := range x.Rows() {
				x.Set(i, 3, x.At(i, 4)+nudge*x.At(i, 3))
			}
			floats.AddScaledTo(x.Row(7), x.Row(8), nudge, x.Row(7))
			got, want := testkit.Must(pca.Fit(t.Context(), x, pca.Config{})), testkit.Must(pca.Fit(t.Context(), x, pca.Config{Solver: solver.Full}))
			testkit.Close(t, fmt.Sprint(shape, nudge), got.SingularValues(), want.SingularValues(), 1e-9, 0)
			testkit.CloseMatrix(t, "components", got.Components().Slice(0, 28, 0, shape[1]), want.Components().Slice(0, 28, 0, shape[1]), 0, 1e-9)
			testkit.Orthonormal(t, "components", got.Components().Transpose(), 1e-11)
			if nudge != 0 && got.Solver() != solver.Covariance {
				t.Errorf("%v: it took the %v solver", shape, got.Solver())
			}
		}
	}
}

func TestModelsMayBeTakenBetweenBatchesOfMixedSizes(t *testing.T) {
	x, acc := testkit.B(90, 8), testkit.Must(pca.NewAccumulator[float64](8, pca.Config{}))
	for i, lo := 0, 0; lo < 80; i++ {
		hi := lo + []int{3, 1, 9, 7, 7}[i%5]
		if err := acc.Add(t.Context(), x.RowRange(lo, hi)); err != nil {
			t.Fatal(err)
		}
		want := testkit.Must(pca.Fit(t.Context(), x.RowRange(0, hi), pca.Config{Solver: solver.Full}))
		testkit.Close(t, "values", testkit.Must(acc.Model(t.Context())).SingularValues(), want.SingularValues(), 1e-10, 0)
		lo = hi
	}
}

func TestCountsWhoseProductPasses32Bits(t *testing.T) {
	x := testkit.Fill[float64](100_000, 2, func(i, j int) float64 { return float64([2]int{i % 4, i / 4 % 2}[j]) })
	testkit.Close(t, "variances", merged(t, x, pca.Config{}, 0, 50_000, 100_000).ExplainedVariance(), []float64{1.250012500125, 0.250002500025}, 1e-10, 0)
}

func TestTruncatedUpdateIsScikitLearns(t *testing.T) {
	x := testkit.B(41, 6)
	config := pca.Config{Components: 2, Solver: solver.Incremental, Memory: 1}
	for _, x := range []matrix.Matrix[float64]{x, sparse.FromDense(x)} {
		acc := testkit.Must(pca.NewAccumulator[float64](6, config))
		if acc.Exact() || acc.Add(t.Context(), x.RowRange(0, 20)) != nil || acc.Add(t.Context(), x.RowRange(20, 41)) != nil {
			t.Fatal("no truncated update was made")
		}
		m := testkit.Must(acc.Model(t.Context()))
		testkit.Close(t, "variances", m.ExplainedVariance(), []float64{4.939375128622, 3.756560721781}, 1e-10, 0)
		testkit.Close(t, "noise", []float64{m.NoiseVariance()}, []float64{(19.459522675305 - floats.Sum(m.ExplainedVariance())) / 4}, 1e-10, 0)
	}
	config.Components, config.Variance, config.BatchSize = 0, 0.9, 30
	ratios := testkit.Must(pca.Fit(t.Context(), testkit.Normal[float64](1, 100, 40), config)).ExplainedVarianceRatio()
	if sum := floats.Sum(ratios); sum <= 0.9 || sum-ratios[len(ratios)-1] > 0.9 {
		t.Errorf("%d components explain %g", len(ratios), sum)
	}
}

func TestFailedBatchLeavesNoTrace(t *testing.T) {
	acc, x := testkit.Must(pca.NewAccumulator[float64](3, pca.Config{})), testkit.B(20, 3)
	x.Set(19, 0, math.NaN())
	testkit.Fails(t, acc.Add(t.Context(), testkit.Stream(x, 2)), matrix.ErrNotFinite, "row 19")
	testkit.Fails(t, acc.Add(t.Context(), testkit.B(4, 2)), matrix.ErrShape, "2 columns")
	testkit.Fails(t, acc.Merge(t.Context(), testkit.Must(pca.NewAccumulator[float64](3, pca.Config{Whiten: true}))), matrix.ErrConfig)
	testkit.Fails(t, acc.UnmarshalBinary([]byte("junk")), matrix.ErrData)
	_, err := acc.Model(t.Context())
	testkit.Fails(t, err, matrix.ErrEmpty, "0×3")
	_, err = pca.NewAccumulator[float64](3, pca.Config{Memory: 1})
	testkit.Fails(t, err, matrix.ErrConfig, "Components")
}
