package kpca_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

var (
	solvers           = []solver.Solver{solver.Auto, solver.Full, solver.Lanczos}
	linearEigenvalues = []float64{89.421262488903, 66.551642871155, 39.679243077442} // of testkit.B(20, 3)
)

func rbf(gamma float64) pairwise.Kernel { return pairwise.Kernel{Kind: pairwise.RBF, Gamma: gamma} }

func fit[T matrix.Float](t *testing.T, x matrix.Matrix[T], config kpca.Config) (*kpca.Model[T], *matrix.Dense[T]) {
	t.Helper()
	model, scores, err := kpca.FitTransform(t.Context(), x, config)
	if err != nil {
		t.Fatal(err)
	}
	return model, scores
}

func TestCircles(t *testing.T) {
	x := testkit.Must(datasets.Circles[float64](datasets.CirclesConfig{Samples: 1000, Factor: 0.2, Noise: 0.1, Seed: 123})).X
	for _, c := range []struct {
		kernel        pairwise.Kernel
		values, first []float64
	}{
		{rbf(15), []float64{106.9556167105, 92.3712691111}, []float64{-0.2995557881, -0.0198397858}},
		{pairwise.Kernel{}, []float64{268.7017090726, 266.5862066523}, []float64{0.4352264761, -0.9977801956}},
		{pairwise.Kernel{Kind: pairwise.Polynomial}, []float64{428.1460966729, 424.3885586496}, []float64{0.3838805448, -1.3327421784}},
		{pairwise.Kernel{Kind: pairwise.Sigmoid}, []float64{58.7137668947, 58.2516544603}, []float64{0.1667602199, -0.4847931046}},
	} {
		model, scores := fit(t, x, kpca.Config{Components: 2, Kernel: c.kernel})
		testkit.Close(t, "eigenvalues", model.Eigenvalues(), c.values, 0, 1e-10)
		testkit.Close(t, "first row", scores.Row(0), c.first, 0, 1e-9)
		if c.kernel.Kind == pairwise.RBF {
			origin := testkit.Must(model.Transform(t.Context(), matrix.New[float64](1, 2)))
			testkit.Close(t, "origin", origin.Row(0), []float64{0.6096557965, 0.0540412807}, 0, 1e-9)
		}
	}
}

func TestLargeOffset(t *testing.T) {
	x := testkit.Affine(testkit.B(20, 3), 1, 1e9)
	for _, method := range solvers {
		for _, landmarks := range []int{0, 20} {
			model, _ := fit(t, x, kpca.Config{Components: 3, Solver: method, Landmarks: landmarks})
			testkit.Close(t, "linear", model.Eigenvalues(), linearEigenvalues, 1e-9, 0)
			model, _ = fit(t, x, kpca.Config{Components: 3, Solver: method, Landmarks: landmarks, Kernel: rbf(0.125)})
			testkit.Close(t, "rbf", model.Eigenvalues(), []float64{3.310031305199, 2.628361846889, 2.100637476308}, 1e-9, 0)
		}
	}
}

func TestLinearKernelAtAnyOffsetAndScale(t *testing.T) {
	t.Run("far", func(t *testing.T) { linearKernelOf[float64](t, 1, 1e9, 1e-6) })
	t.Run("tiny", func(t *testing.T) { linearKernelOf[float64](t, 1e-170, 0, 1e-8) })
	t.Run("far float32", func(t *testing.T) { linearKernelOf[float32](t, 1, 1e4, 1e-2) })
	t.Run("tiny float32", func(t *testing.T) { linearKernelOf[float32](t, 1e-25, 0, 1e-3) })
	t.Run("huge float32", func(t *testing.T) { linearKernelOf[float32](t, 1e25, 0, 1e-3) })
}

func linearKernelOf[T matrix.Float](t *testing.T, scale, offset, tolerance float64) {
	for _, plain := range []*matrix.Dense[float64]{testkit.B(20, 3), testkit.B(8, 12)} {
		_, want := fit(t, plain, kpca.Config{Components: 2})
		want = testkit.Affine(want, scale, 0)
		dense := matrix.Convert[T](testkit.Affine(plain, scale, offset))
		for _, x := range []matrix.Matrix[T]{dense, sparse.FromDense(dense)} {
			for _, config := range []kpca.Config{{}, {Solver: solver.Lanczos}, {Landmarks: plain.Rows()}} {
				config.Components = 2
				model, scores := fit(t, x, config)
				testkit.CloseMatrix(t, "scores", scores, want, 0, tolerance*scale)
				testkit.CloseMatrix(t, "transform", testkit.Must(model.Transform(t.Context(), x)), want, 0, tolerance*scale)
			}
		}
	}
}

func TestAKernelLostInRoundingIsAnError(t *testing.T) {
	for _, kind := range []pairwise.KernelKind{pairwise.CosineSimilarity, pairwise.Polynomial} {
		for _, x := range []*matrix.Dense[float64]{testkit.B(40, 6), testkit.B(133, 6), testkit.Normal[float64](1, 230, 48)} {
			for _, config := range []kpca.Config{{}, {Components: 2}, {Components: 2, Landmarks: 20}} {
				config.Kernel.Kind = kind
				_, err := kpca.Fit(t.Context(), testkit.Affine(x, 1, 1e9), config)
				testkit.Fails(t, err, matrix.ErrData, "standardise")
			}
		}
	}
}

func TestAnOutlierCostsTheLinearKernelNoDigits(t *testing.T) {
	t.Run("float32", func(t *testing.T) { withOutlier[float32](t, 1e4, 1e-4) })
	t.Run("float64", func(t *testing.T) { withOutlier[float64](t, 1e6, 1e-9) })
}

func withOutlier[T matrix.Float](t *testing.T, factor T, tolerance float64) {
	for _, shape := range [][2]int{{50, 6}, {12, 40}, {230, 300}} {
		x := testkit.Normal[T](1, shape[0], shape[1])
		vec.Scale(x.Row(3), factor, x.Row(3))
		centred := mat.NewDense(shape[0], shape[1], nil)
		wide := matrix.Convert[float64](x)
		for j := range x.Cols() {
			column := wide.Col(j)
			floats.AddConst(-stat.Mean(column, nil), column)
			centred.SetCol(j, column)
		}
		var svd mat.SVD
		svd.Factorize(centred, mat.SVDNone)
		want := svd.Values(nil)[:3]
		floats.Mul(want, want)
		for _, rows := range []matrix.Matrix[T]{x, sparse.FromDense(x)} {
			for _, config := range []kpca.Config{{}, {Components: 3}, {Components: 3, Solver: solver.Lanczos}} {
				model, _ := fit(t, rows, config)
				testkit.Close(t, fmt.Sprintf("%T %v, %v", rows, shape, config.Solver), model.Eigenvalues()[:3], want, tolerance, 0)
			}
		}
	}
}

func TestLanczosConvergesOnANearlyConstantKernel(t *testing.T) {
	x := testkit.Affine(testkit.Normal[float64](1, 230, 4), 1, 1e5)
	for _, kernel := range []pairwise.Kernel{{Kind: pairwise.CosineSimilarity}, {Kind: pairwise.Polynomial}, rbf(1e-10)} {
		want, _ := fit(t, x, kpca.Config{Components: 2, Kernel: kernel, Solver: solver.Full})
		for _, memory := range []int64{0, 1} {
			got, _ := fit(t, x, kpca.Config{Components: 2, Kernel: kernel, Solver: solver.Lanczos, Memory: memory})
			testkit.Close(t, kernel.Kind.String(), got.Eigenvalues(), want.Eigenvalues(), 1e-5, 0)
		}
	}
}

func TestIndefiniteKernel(t *testing.T) {
	x, sigmoid := testkit.B(20, 3), pairwise.Kernel{Kind: pairwise.Sigmoid, Gamma: 1.0 / 16, Coef0: new(0.0)}
	for _, method := range solvers {
		model, _ := fit(t, x, kpca.Config{Components: 2, Kernel: sigmoid, Solver: method})
		testkit.Close(t, "eigenvalues", model.Eigenvalues(), []float64{1.126673977516, 0.580135014395}, 1e-9, 0)
	}
	if model, _ := fit(t, x, kpca.Config{Kernel: sigmoid}); len(model.Eigenvalues()) != 9 {
		t.Errorf("kept %v, want the nine positive values", model.Eigenvalues())
	}
	_, err := kpca.Fit(t.Context(), x, kpca.Config{Components: 20, Kernel: sigmoid})
	testkit.Fails(t, err, matrix.ErrConfig, "only 9 positive")
}

func TestZeroEigenvalues(t *testing.T) {
	x, far := testkit.B(20, 3), testkit.Affine(testkit.B(20, 3), 1, 1000)
	for _, method := range solvers {
		model, scores := fit(t, x, kpca.Config{Components: 5, Solver: method})
		testkit.Close(t, "eigenvalues", model.Eigenvalues(), slices.Concat(linearEigenvalues, []float64{0, 0}), 1e-9, 0)
		for _, z := range []*matrix.Dense[float64]{scores, testkit.Must(model.Transform(t.Context(), far))} {
			testkit.CloseMatrix(t, "last scores", z.Slice(0, 20, 3, 5), matrix.New[float64](20, 2), 0, 0)
		}
	}
	for _, x := range []matrix.Matrix[float64]{far, sparse.FromDense(far)} {
		model, _ := fit(t, x, kpca.Config{})
		testkit.Close(t, "rank 3", model.Eigenvalues(), linearEigenvalues, 1e-9, 0)
	}
	single, _ := fit(t, matrix.Convert[float32](far), kpca.Config{})
	testkit.Close(t, "float32", single.Eigenvalues(), linearEigenvalues, 1e-5, 0)
}

func TestConstantData(t *testing.T) {
	x := testkit.Fill[float64](220, 2, func(int, int) float64 { return 0.1 })
	for _, config := range []kpca.Config{{}, {Kernel: rbf(1)}, {Kernel: rbf(1), Solver: solver.Full}, {Kernel: pairwise.Kernel{Kind: pairwise.Polynomial}, Landmarks: 7}} {
		config.Components = 2
		_, scores := fit(t, x, config)
		testkit.CloseMatrix(t, fmt.Sprint(config), scores, matrix.New[float64](220, 2), 0, 0)
	}
}

func TestRepeatedEigenvalues(t *testing.T) {
	for _, n := range []int{150, 230} {
		x := testkit.Fill[float64](n, 1, func(i, _ int) float64 { return 100 * float64(i) })
		for _, method := range solvers {
			model, scores := fit(t, x, kpca.Config{Components: 2, Kernel: rbf(1), Solver: method})
			testkit.Close(t, "eigenvalues", model.Eigenvalues(), []float64{1, 1}, 1e-10, 0)
			testkit.Orthonormal(t, "scores", scores, 1e-10)
		}
	}
}

func TestInverseRestoresTheMean(t *testing.T) {
	x := testkit.B(20, 3)
	for _, landmarks := range []int{0, 8} {
		model, scores := fit(t, x, kpca.Config{Components: 3, Inverse: true, Alpha: 1e-6, Landmarks: landmarks})
		testkit.CloseMatrix(t, "rows", testkit.Must(model.Inverse(t.Context(), scores)), x, 0, 1e-5)
	}
}

func TestRoutesAgree(t *testing.T) {
	t.Run("float32", func(t *testing.T) { routesAgree[float32](t, 1e-3) })
	t.Run("float64", func(t *testing.T) { routesAgree[float64](t, 1e-8) })
}

func routesAgree[T matrix.Float](t *testing.T, tolerance float64) {
	const n = 230
	ctx, kernel := t.Context(), pairwise.Kernel{Kind: pairwise.Laplacian}
	noise := testkit.Thin(1, testkit.Normal[float64](1, n, 6), 0.6)
	x := testkit.Fill[T](n, 6, func(i, j int) float64 { return noise.At(i, j) * float64(1+j) })
	base := kpca.Config{Components: 3, Kernel: kernel, Solver: solver.Full}
	_, want := fit(t, x, base)
	for name, c := range map[string]struct {
		x      matrix.Matrix[T]
		config kpca.Config
	}{
		"lanczos":     {x, kpca.Config{Components: 3, Kernel: kernel, Solver: solver.Lanczos}},
		"some tiles":  {x, kpca.Config{Components: 3, Kernel: kernel, Memory: 50_000}},
		"sparse":      {sparse.FromDense(x), kpca.Config{Components: 3, Kernel: kernel}},
		"precomputed": {testkit.Must(pairwise.Matrix(ctx, x, nil, kernel)), kpca.Config{Components: 3, Precomputed: true}},
		"landmarks":   {x, kpca.Config{Components: 3, Kernel: kernel, Landmarks: n, Memory: 1}},
	} {
		model, scores := fit(t, c.x, c.config)
		testkit.CloseMatrix(t, name, scores, want, 0, tolerance)
		testkit.CloseMatrix(t, name+", later", testkit.Must(model.Transform(ctx, c.x)), scores, 0, tolerance/10)
	}
}

func TestWideSparseRowsNeedNoKernelMatrix(t *testing.T) {
	dense := testkit.Affine(testkit.Thin(1, testkit.Normal[float64](2, 60, 200), 0.05), 300, 0)
	clear(dense.Row(7))
	for _, kind := range []pairwise.KernelKind{pairwise.Linear, pairwise.CosineSimilarity} {
		config := kpca.Config{Components: 3, Kernel: pairwise.Kernel{Kind: kind}, Solver: solver.Full}
		_, want := fit(t, dense, config)
		config.Solver = solver.Lanczos
		model, scores := fit(t, sparse.FromDense(dense), config)
		testkit.CloseMatrix(t, "scores", scores, want, 0, 1e-6)
		testkit.CloseMatrix(t, "later", testkit.Must(model.Transform(t.Context(), dense)), want, 0, 1e-6)
	}
}

func TestLandmarksApproximate(t *testing.T) {
	x := testkit.Normal[float64](2, 600, 2)
	exact, _ := fit(t, x, kpca.Config{Components: 4, Kernel: rbf(0.1)})
	model, _ := fit(t, x, kpca.Config{Components: 4, Kernel: rbf(0.1), Landmarks: 120})
	testkit.Close(t, "eigenvalues", model.Eigenvalues(), exact.Eigenvalues(), 1e-4, 0)
}

func TestSavedModelsMapAlike(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "model")
	dense := testkit.Thin(3, testkit.B(12, 15), 0.5)
	for _, x := range []matrix.Matrix[float64]{dense, sparse.FromDense(dense)} {
		for _, config := range []kpca.Config{{}, {Kernel: pairwise.Kernel{Kind: pairwise.Polynomial, Coef0: new(0.0)}, Inverse: true}, {Kernel: rbf(0), Landmarks: 6, Inverse: true}} {
			model, scores := fit(t, x, config)
			if err := model.Save(path); err != nil {
				t.Fatal(err)
			}
			loaded, row := testkit.Must(kpca.Load[float64](path)), make([]float64, scores.Cols())
			testkit.CloseMatrix(t, "loaded", testkit.Must(loaded.Transform(ctx, dense)), scores, 0, 1e-10)
			if err := loaded.TransformRow(row, dense.Row(4)); err != nil {
				t.Fatal(err)
			}
			testkit.Close(t, "one row", row, scores.Row(4), 0, 1e-10)
			if loaded.Samples() != 12 || loaded.Landmarks() != config.Landmarks || loaded.Kernel().Kind != config.Kernel.Kind {
				t.Errorf("loaded %d samples, %d landmarks and %v", loaded.Samples(), loaded.Landmarks(), loaded.Kernel())
			}
			single := testkit.Must(kpca.Load[float32](path))
			testkit.CloseMatrix(t, "float32", testkit.Must(single.Transform(ctx, matrix.Convert[float32](dense))), scores, 0, 1e-4)
			if config.Inverse {
				testkit.CloseMatrix(t, "inverse", testkit.Must(loaded.Inverse(ctx, scores)), testkit.Must(model.Inverse(ctx, scores)), 0, 0)
			}
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	ctx, x := t.Context(), testkit.B(6, 3)
	holed, lopsided := x.Clone(), testkit.Must(pairwise.Matrix(ctx, x, nil, rbf(0)))
	holed.Set(4, 1, math.NaN())
	lopsided.Set(2, 5, 0.9)
	long := testkit.Must(sparse.New(1<<21, 3, make([]int64, 1<<21+1), nil, []float64{}))
	steep := pairwise.Kernel{Kind: pairwise.Polynomial, Degree: 999}
	for _, c := range []struct {
		x      matrix.Matrix[float64]
		config kpca.Config
		kind   error
		words  string
	}{
		{nil, kpca.Config{}, matrix.ErrEmpty, "0×0"},
		{testkit.B(1, 3), kpca.Config{}, matrix.ErrShape, "2 rows"},
		{holed, kpca.Config{Kernel: rbf(0)}, matrix.ErrNotFinite, "row 4, column 1"},
		{holed.Transpose(), kpca.Config{Components: 1}, matrix.ErrNotFinite, "row 1, column 4"},
		{x, kpca.Config{Components: 7}, matrix.ErrConfig, "Components is 7, want 0 to 6"},
		{x, kpca.Config{Components: 4, Landmarks: 3}, matrix.ErrConfig, "0 to 3"},
		{x, kpca.Config{Landmarks: 7}, matrix.ErrConfig, "Landmarks is 7"},
		{x, kpca.Config{Solver: solver.Randomized}, matrix.ErrConfig, "randomized"},
		{x, kpca.Config{Solver: solver.Lanczos}, matrix.ErrConfig, "Components"},
		{x, kpca.Config{Alpha: 2}, matrix.ErrConfig, "Inverse"},
		{x, kpca.Config{Kernel: rbf(-1)}, matrix.ErrConfig, "Gamma"},
		{x, kpca.Config{Precomputed: true}, matrix.ErrShape, "not square"},
		{lopsided, kpca.Config{Precomputed: true, Inverse: true}, matrix.ErrConfig, "Precomputed"},
		{lopsided, kpca.Config{Precomputed: true}, matrix.ErrData, "not symmetric"},
		{matrix.New[float64](5, 2), kpca.Config{}, matrix.ErrData, "no positive eigenvalue"},
		{x, kpca.Config{Kernel: steep}, matrix.ErrNotFinite, "Degree"},
		{x, kpca.Config{Kernel: steep, Components: 1, Solver: solver.Lanczos}, matrix.ErrNotFinite, "Degree"},
		{x, kpca.Config{Kernel: steep, Landmarks: 3}, matrix.ErrNotFinite, "Degree"},
		{long, kpca.Config{Kernel: rbf(0)}, matrix.ErrTooLarge, "Landmarks"},
		{long, kpca.Config{Components: 2, Inverse: true}, matrix.ErrTooLarge, "the inverse"},
	} {
		_, err := kpca.Fit(ctx, c.x, c.config)
		testkit.Fails(t, err, c.kind, "kpca: ", c.words)
	}
	model, scores := fit(t, x, kpca.Config{Kernel: rbf(0)})
	_, err := model.Inverse(ctx, scores)
	testkit.Fails(t, err, matrix.ErrConfig, "without Inverse")
	_, err = model.Transform(ctx, testkit.B(2, 4))
	testkit.Fails(t, err, matrix.ErrShape, "4 columns")

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = kpca.Fit(cancelled, x, kpca.Config{Kernel: rbf(0)})
	testkit.Fails(t, err, context.Canceled)
}
