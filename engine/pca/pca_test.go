package pca_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

func Example() {
	ctx := context.Background()
	x, _ := matrix.FromRows([][]float64{{-1, -1}, {-2, -1}, {-3, -2}, {1, 1}, {2, 1}, {3, 2}})
	model, _ := pca.Fit(ctx, x, pca.Config{Components: 2})
	z, _ := model.Transform(ctx, x)
	fmt.Printf("%.10f\n%.10f\n", model.ExplainedVarianceRatio(), z.Row(0))
	// Output:
	// [0.9924428901 0.0075571099]
	// [-1.3834057787 -0.2935786971]
}

var solvers = []solver.Solver{solver.Auto, solver.Covariance, solver.Full, solver.Lanczos, solver.Randomized, solver.Incremental}

// everyWay fits x with every solver, held dense, sparse and as a stream.
func everyWay[T matrix.Float](t *testing.T, x *matrix.Dense[T], config pca.Config, check func(t *testing.T, m *pca.Model[T], z *matrix.Dense[T])) {
	t.Helper()
	for _, config.Solver = range solvers {
		for layout, src := range map[string]matrix.Source[T]{"dense": x, "sparse": sparse.FromDense(x), "stream": testkit.Stream(x, 7)} {
			t.Run(config.Solver.String()+"/"+layout, func(t *testing.T) {
				m, err := pca.Fit(t.Context(), src, config)
				if err != nil {
					t.Fatal(err)
				}
				check(t, m, testkit.Must(m.Transform(t.Context(), x)))
			})
		}
	}
}

type (
	model = pca.Model[float64]
	dense = matrix.Dense[float64]
)

func sampleDeviation(z *dense, c int) float64 {
	return floats.Norm(z.Col(c), 2) / math.Sqrt(float64(z.Rows()-1))
}

func TestLargeOffsetCostsNoDigits(t *testing.T) {
	near := testkit.B(60, 3)
	want := testkit.Must(testkit.Must(pca.Fit(t.Context(), near, pca.Config{})).Transform(t.Context(), near))
	everyWay(t, testkit.Affine(near, 1, 1e9), pca.Config{}, func(t *testing.T, m *model, z *dense) {
		testkit.Close(t, "variances", m.ExplainedVariance(), []float64{3.496541473424, 3.120583899189, 2.982934214252}, 1e-11, 0)
		testkit.CloseMatrix(t, "scores", z, want, 0, 1e-6)
	})
}

func TestSinglePrecisionOverMillionsOfRows(t *testing.T) {
	x := testkit.Fill[float32](4_000_000, 2, func(i, j int) float64 { return float64([2]int{100 + i%4, 200 + i/4%2}[j]) })
	for _, s := range solvers {
		t.Run(s.String(), func(t *testing.T) {
			m := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Solver: s}))
			testkit.Close(t, "mean", m.Mean(), []float64{101.5, 200.5}, 1e-7, 0)
			testkit.Close(t, "variances", m.ExplainedVariance(), []float64{1.25, 0.25}, 1e-5, 0)
		})
	}
}

func TestWhiteningLeavesNullComponentAtZero(t *testing.T) {
	b := testkit.B(40, 2)
	x := testkit.Fill[float64](40, 3, func(i, j int) float64 { return append(b.Row(i), floats.Sum(b.Row(i)))[j] })
	everyWay(t, x, pca.Config{Whiten: true}, func(t *testing.T, m *model, z *dense) {
		testkit.Close(t, "variances", m.ExplainedVariance(), []float64{9.961002787611, 3.298727781299, 0}, 1e-10, 0)
		testkit.Close(t, "deviations", []float64{sampleDeviation(z, 0), sampleDeviation(z, 1), sampleDeviation(z, 2)}, []float64{1, 1, 0}, 1e-10, 0)
		testkit.CloseMatrix(t, "inverse", testkit.Must(m.Inverse(t.Context(), z)), x, 0, 1e-12)
	})
	everyWay(t, matrix.Convert[float32](testkit.Affine(x, 0.1, 100)), pca.Config{Whiten: true}, func(t *testing.T, _ *pca.Model[float32], z *matrix.Dense[float32]) {
		testkit.Close(t, "scores of the data's rounding", z.Col(2), make([]float32, 40), 0, 0)
	})
}

func TestLeadingVariancesOfFlatSpectrum(t *testing.T) {
	everyWay(t, testkit.B(600, 80), pca.Config{Components: 10}, func(t *testing.T, m *model, _ *dense) {
		tolerance, variances := 1e-7, m.ExplainedVariance()
		if m.Solver() == solver.Randomized {
			tolerance = 2e-2
		}
		testkit.Close(t, "variances", []float64{variances[0], variances[9]}, []float64{11.010828, 7.600800}, tolerance, 0)
	})
}

func TestDataWithNoVariance(t *testing.T) {
	for _, x := range []*dense{testkit.Affine(testkit.B(5, 3), 0, 7), matrix.New[float64](5, 3), testkit.Affine(testkit.B(30, 3), 0, 0.1), testkit.Affine(testkit.B(2, 9), 0, 0.1)} {
		for _, config := range []pca.Config{{Components: 1}, {Variance: 0.5, Whiten: true}, {Rule: pca.Kaiser, Standardize: true}} {
			everyWay(t, x, config, func(t *testing.T, m *model, z *dense) {
				testkit.Close(t, "spectrum", append(m.ExplainedVariance(), m.ExplainedVarianceRatio()[0], m.NoiseVariance()), []float64{0, 0, 0}, 0, 0)
				testkit.CloseMatrix(t, "scores", z, matrix.New[float64](x.Rows(), 1), 0, 0)
				testkit.Orthonormal(t, "component", m.Components().Transpose(), 1e-14)
			})
		}
	}
}

func TestExtremeScales(t *testing.T) {
	for _, s := range []float64{1e-170, 1e-160, 1e-20, 1e160} {
		x := testkit.Affine(testkit.B(20, 3), s, 0)
		everyWay(t, x, pca.Config{Components: 2, Whiten: true}, func(t *testing.T, m *model, z *dense) {
			testkit.Close(t, "values", m.SingularValues(), []float64{s * 9.456281641793, s * 8.157919028230}, 1e-10, 0)
			testkit.Close(t, "ratios", m.ExplainedVarianceRatio(), []float64{0.457042067787, 0.340152885632}, 1e-10, 0)
			testkit.Close(t, "deviation", []float64{sampleDeviation(z, 1)}, []float64{1}, 1e-10, 0)
			mean := floats.Sum(testkit.Must(m.LogLikelihood(t.Context(), x))) / 20
			testkit.Close(t, "likelihood", []float64{mean}, []float64{-5.951239594223 - 3*math.Log(s)}, 1e-10, 0)
		})
	}
}

func TestTiedLoadingsGetOneSign(t *testing.T) {
	r, reversed := math.Sqrt(0.5), make([]int, 20)
	for i := range reversed {
		reversed[i] = 19 - i
	}
	for _, x := range []*dense{testkit.B(20, 2), testkit.B(20, 2).SelectRows(reversed)} {
		everyWay(t, x, pca.Config{Standardize: true}, func(t *testing.T, m *model, z *dense) {
			testkit.CloseMatrix(t, "components", m.Components(), testkit.Rows([]float64{r, r}, []float64{r, -r}), 1e-10, 0)
			testkit.CloseMatrix(t, "inverse", testkit.Must(m.Inverse(t.Context(), z)), x, 0, 1e-12)
		})
	}
}

func diagonal(m *dense) (d []float64) {
	for i := range m.Rows() {
		d = append(d, m.At(i, i))
	}
	return d
}

func TestProbabilisticModel(t *testing.T) {
	everyWay(t, testkit.B(20, 3), pca.Config{Components: 2, Whiten: true}, func(t *testing.T, m *model, _ *dense) {
		testkit.Close(t, "diagonal", diagonal(testkit.Must(m.Covariance(t.Context()))), []float64{3.530057565789, 2.779646381579, 3.987777549342}, 1e-10, 0)
	})
	everyWay(t, testkit.B(5, 12), pca.Config{Components: 2}, func(t *testing.T, m *model, _ *dense) {
		trace := floats.Sum(diagonal(testkit.Must(m.Covariance(t.Context()))))
		testkit.Close(t, "noise and trace", []float64{m.NoiseVariance(), trace}, []float64{1.108100330265, 41.090234375}, 1e-10, 0)
	})
}

func TestReconstructionErrorIsDistanceToInverse(t *testing.T) {
	x := testkit.Thin(1, testkit.Normal[float64](1, 50, 30), 0.2)
	for _, k := range []int{4, 30} {
		m := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Components: k, Whiten: true}))
		back, want := testkit.Must(m.Inverse(t.Context(), testkit.Must(m.Transform(t.Context(), x)))), make([]float64, 50)
		for i := range want {
			want[i] = floats.Distance(x.Row(i), back.Row(i), 2)
		}
		testkit.Close(t, "dense", testkit.Must(m.ReconstructionErrors(t.Context(), x)), want, 0, 1e-13)
		testkit.Close(t, "sparse", testkit.Must(m.ReconstructionErrors(t.Context(), sparse.FromDense(x))), want, 0, 1e-13)
	}
}

func TestAutoLeavesCovarianceForSmallComponents(t *testing.T) {
	noise := testkit.Normal[float64](1, 300, 6)
	for name, c := range map[string]struct {
		entry func(i, j int) float64
		want  solver.Solver
	}{
		"mixed units":   {func(i, j int) float64 { return noise.At(i, j) * math.Pow(10, float64(-j)) }, solver.Covariance},
		"near multiple": {func(i, j int) float64 { return noise.At(i, 0) + 1e-7*noise.At(i, j) }, solver.Full},
	} {
		x := testkit.Fill[float64](300, 6, c.entry)
		m, full := testkit.Must(pca.Fit(t.Context(), x, pca.Config{})), testkit.Must(pca.Fit(t.Context(), x, pca.Config{Solver: solver.Full}))
		testkit.Close(t, name, m.SingularValues(), full.SingularValues(), 1e-10, 0)
		if m.Solver() != c.want {
			t.Errorf("%s: the solver was %v, want %v", name, m.Solver(), c.want)
		}
	}
}

func TestSinglePrecisionSumsAreRedoneForSmallComponents(t *testing.T) {
	noise := testkit.Normal[float64](1, 8000, 40)
	for _, size := range []float64{1, 1e-3} {
		x := testkit.Fill[float32](8000, 40, func(i, j int) float64 { return noise.At(i, 0) + size*noise.At(i, j) })
		got, want := testkit.Must(pca.Fit(t.Context(), x, pca.Config{})), testkit.Must(pca.Fit(t.Context(), matrix.Convert[float64](x), pca.Config{}))
		testkit.Close(t, "variances", got.ExplainedVariance(), want.ExplainedVariance(), 1e-5, 0)
		few := pca.Config{Components: 5}
		x = testkit.Fill[float32](40, 8000, func(i, j int) float64 { return noise.At(i, 0)*noise.At(j, 0) + size*noise.At(j, i) })
		got, want = testkit.Must(pca.Fit(t.Context(), x, few)), testkit.Must(pca.Fit(t.Context(), matrix.Convert[float64](x), few))
		testkit.Close(t, "variances of wide data", got.ExplainedVariance(), want.ExplainedVariance(), 1e-5, 0)
		testkit.CloseMatrix(t, "components of wide data", got.Components(), want.Components(), 0, 1e-5)
	}
}

func TestAutoIsExactWithoutTheFullSolver(t *testing.T) {
	for name, c := range map[string]struct {
		x matrix.Source[float64]
		k int
	}{
		"few of many columns": {testkit.Normal[float64](1, 470, 460), 3},
		"many of sparse rows": {sparse.FromDense(testkit.Thin(1, testkit.Normal[float64](1, 310, 700), 0.02)), 80},
	} {
		m := testkit.Must(pca.Fit(t.Context(), c.x, pca.Config{Components: c.k}))
		full := testkit.Must(pca.Fit(t.Context(), c.x, pca.Config{Components: c.k, Solver: solver.Full}))
		testkit.CloseMatrix(t, name, m.Components(), full.Components(), 0, 1e-9)
		if m.Solver() == solver.Full {
			t.Errorf("%s: the solver was full", name)
		}
	}
}

func TestAllComponentsOfWideData(t *testing.T) {
	repeated := testkit.Normal[float64](2, 3, 300).SelectRows([]int{0, 1, 2, 0, 1, 2})
	for _, x := range []*dense{testkit.Normal[float64](1, 8, 9), repeated} {
		everyWay(t, x, pca.Config{}, func(t *testing.T, m *model, z *dense) {
			testkit.Orthonormal(t, "components", m.Components().Transpose(), 1e-12)
			testkit.CloseMatrix(t, "inverse", testkit.Must(m.Inverse(t.Context(), z)), x, 0, 1e-12)
			if last := m.SingularValues()[x.Rows()-1]; last != 0 {
				t.Errorf("the last singular value is %g", last)
			}
		})
	}
}

func TestRulesAgreeAcrossSolvers(t *testing.T) {
	noise := testkit.Thin(1, testkit.Normal[float64](1, 150, 60), 0.3)
	x := testkit.Fill[float64](150, 60, func(i, j int) float64 { return noise.At(i, j) * math.Pow(0.97, float64(j)) })
	ratios := testkit.Must(pca.Fit(t.Context(), x, pca.Config{})).ExplainedVarianceRatio()
	for config, want := range map[pca.Config]int{
		{Variance: floats.Sum(ratios[:40]) - ratios[39]/2}: 40,
		{Rule: pca.Kaiser}: slices.IndexFunc(ratios, func(r float64) bool { return r < 1.0/60 }),
	} {
		everyWay(t, x, config, func(t *testing.T, m *model, _ *dense) {
			if _, k := m.Dims(); k != want {
				t.Errorf("%+v kept %d components, want %d", config, k, want)
			}
		})
	}
}

func TestCovarianceFitMakesNoCopy(t *testing.T) {
	x := testkit.Normal[float64](1, 40_000, 25)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	testkit.Must(pca.Fit(work.WithThreads(t.Context(), 2), x, pca.Config{Components: 2}))
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
		t.Errorf("the fit of 8 MB allocated %d bytes", used)
	}
}

func TestFileKeepsEverything(t *testing.T) {
	x, path := testkit.B(20, 5), filepath.Join(t.TempDir(), "model")
	m := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Components: 2, Whiten: true, Standardize: true}))
	if err := m.Save(path); err != nil {
		t.Fatal(err)
	}
	if loaded := testkit.Must(pca.Load[float64](path)); !reflect.DeepEqual(loaded, m) {
		t.Errorf("saved %+v, loaded %+v", m, loaded)
	}
}

func TestBadInputNamesItsCause(t *testing.T) {
	x, spoilt := testkit.B(5, 9), testkit.B(20, 3)
	spoilt.Set(17, 1, math.Inf(1))
	for _, s := range solvers {
		_, err := pca.Fit(t.Context(), testkit.B(1, 3), pca.Config{Solver: s})
		testkit.Fails(t, err, matrix.ErrShape, "2 rows")
		_, err = pca.Fit(t.Context(), testkit.Stream(spoilt, 7), pca.Config{Solver: s})
		testkit.Fails(t, err, matrix.ErrNotFinite, "row 17, column 1")
	}
	for word, config := range map[string]pca.Config{
		"Components is 6": {Components: 6}, "Components is -1": {Components: -1}, "Variance is 1": {Variance: 1},
		"only one": {Components: 1, Rule: pca.Kaiser}, "fewer rows": {Rule: pca.MLE}, "every eigenvalue": {Rule: pca.MLE, Solver: solver.Lanczos},
		"BatchSize": {BatchSize: 2}, "Iterations": {Iterations: 2}, "Tolerance": {Tolerance: 0.1, Solver: solver.Covariance},
		"unknown solver": {Solver: 9}, "unknown rule": {Rule: 9},
	} {
		_, err := pca.Fit(t.Context(), x, config)
		testkit.Fails(t, err, matrix.ErrConfig, word)
	}
	_, err := pca.Fit(t.Context(), x, pca.Config{Memory: 100})
	testkit.Fails(t, err, matrix.ErrTooLarge, "Components")
	_, err = testkit.Must(pca.Fit(t.Context(), x, pca.Config{})).LogLikelihood(t.Context(), x)
	testkit.Fails(t, err, matrix.ErrData, "no variance")
}
