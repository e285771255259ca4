package nmf_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

func fit[T matrix.Float](t *testing.T, x matrix.Matrix[T], config nmf.Config) (model *nmf.Model[T], w, product *matrix.Dense[T]) {
	t.Helper()
	model, w, err := nmf.FitTransform(t.Context(), x, config)
	if err != nil {
		t.Fatal(err)
	}
	return model, w, testkit.Must(model.Inverse(t.Context(), w))
}

// residual returns ‖x - product/scale‖ / ‖x‖.
func residual[T matrix.Float](x *matrix.Dense[float64], product *matrix.Dense[T], scale float64) float64 {
	var difference, size float64
	for i, v := range linalg.Raw(x).Data {
		difference, size = math.Hypot(difference, v-float64(linalg.Raw(product).Data[i])/scale), math.Hypot(size, v)
	}
	return difference / size
}

// rankThree has an exact factorisation.
func rankThree() *matrix.Dense[float64] {
	w, h := testkit.G(12, 3), testkit.G(8, 3)
	return testkit.Product(
		testkit.Fill[float64](12, 3, func(i, j int) float64 { return math.Mod(w.At(i, j), 7) }),
		testkit.Fill[float64](3, 8, func(i, j int) float64 { return math.Mod(h.At(j, i), 5) }))
}

func TestFitIgnoresUnits(t *testing.T) {
	t.Run("float64", func(t *testing.T) { testFitIgnoresUnits[float64](t, 1, 1000, 1e6, 1e-16, 1e160, 1e-160, 1e300) })
	t.Run("float32", func(t *testing.T) { testFitIgnoresUnits[float32](t, 1, 1000, 1e6, 1e-16, 1e30, 1e-30) })
}

func testFitIgnoresUnits[T matrix.Float](t *testing.T, scales ...float64) {
	x := rankThree()
	for _, c := range []struct {
		config nmf.Config
		most   float64
	}{
		{nmf.Config{}, 1e-4},
		{nmf.Config{Solver: nmf.CoordinateDescent}, 0.01},
		{nmf.Config{Solver: nmf.Multiplicative}, 0.06},
		{nmf.Config{Loss: nmf.KullbackLeibler}, 0.06},
		{nmf.Config{Missing: nmf.EmptyMissing}, 0.01},
	} {
		c.config.Components = 3
		for _, scale := range scales {
			_, _, product := fit(t, matrix.Convert[T](testkit.Affine(x, scale, 0)), c.config)
			if got := residual(x, product, scale); !(got <= c.most) {
				t.Errorf("%+v at scale %g: residual %g, want at most %g", c.config, scale, got, c.most)
			}
		}
	}
}

func TestStopIgnoresUnits(t *testing.T) {
	for _, solver := range []nmf.Solver{nmf.Auto, nmf.CoordinateDescent, nmf.Multiplicative} {
		config := nmf.Config{Components: 2, Solver: solver}
		want, _, _ := fit(t, testkit.B(30, 8), config)
		for _, scale := range []float64{1e3, 1e-100} {
			got, _, _ := fit(t, testkit.Affine(testkit.B(30, 8), scale, 0), config)
			testkit.Close(t, solver.String(), []float64{float64(got.Iterations()), got.ReconstructionError() / scale},
				[]float64{float64(want.Iterations()), want.ReconstructionError()}, 1e-9, 0)
		}
	}
}

func TestZeroRowsAndColumns(t *testing.T) {
	for _, solver := range []nmf.Solver{nmf.Auto, nmf.CoordinateDescent, nmf.Multiplicative} {
		for _, x := range []*matrix.Dense[float64]{testkit.Rows([]float64{0, 1}, []float64{0, 0}), matrix.New[float64](4, 3)} {
			for _, input := range []matrix.Matrix[float64]{x, sparse.FromDense(x)} {
				_, _, product := fit(t, input, nmf.Config{Components: 2, Solver: solver})
				testkit.CloseMatrix(t, solver.String(), product, x, 0, 1e-8)
			}
		}
		x := rankThree()
		clear(x.Row(3))
		for i := range x.Rows() {
			x.Set(i, 2, 0)
		}
		model, w, _ := fit(t, x, nmf.Config{Components: 3, Solver: solver})
		testkit.Close(t, "row of W and column of H", slices.Concat(w.Row(3), model.Components().Col(2)), make([]float64, 6), 0, 0)
	}
}

// everyKind has each solver and loss, with and without penalties and missing cells.
func everyKind(k int) (configs []nmf.Config) {
	for _, c := range []nmf.Config{{}, {Solver: nmf.Multiplicative}, {Loss: nmf.KullbackLeibler}, {Loss: nmf.ItakuraSaito}} {
		for _, c.Missing = range []nmf.Missing{nmf.NoneMissing, nmf.ZeroMissing} {
			for _, c.AlphaW = range []float64{0, 0.02} {
				c.Components, c.AlphaH, c.L1Ratio, c.MaxIterations = k, c.AlphaW, 20*c.AlphaW, 30
				c.NoShrinkage = c.Missing != nmf.NoneMissing
				configs = append(configs, c)
			}
		}
	}
	return configs
}

func dataFor(c nmf.Config, rows, cols int) *matrix.Dense[float64] {
	x := testkit.Affine(testkit.B(rows, cols), 1, 0.1)
	if c.Loss == nmf.ItakuraSaito && c.Missing == nmf.NoneMissing {
		return x
	}
	return testkit.Thin(1, x, 0.7)
}

// At a minimum over w ≥ 0 no slope is negative, and those of positive entries are 0.
func TestTransformMinimisesEachRow(t *testing.T) {
	for _, k := range []int{4, 11, 19} { // more components than cells make the rows degenerate
		for _, c := range everyKind(k) {
			x := dataFor(c, 30, 8)
			model, w, product := fit(t, x, c)
			h, power := model.Components(), map[nmf.Loss]float64{nmf.KullbackLeibler: 1, nmf.ItakuraSaito: 2}[c.Loss]
			for i := range x.Rows() {
				for a, v := range w.Row(i) {
					slope := 8 * c.AlphaW * (c.L1Ratio + (1-c.L1Ratio)*v)
					for j, p := range product.Row(i) {
						if x.At(i, j) > 0 {
							slope += (p - x.At(i, j)) / math.Pow(p, power) * h.At(a, j)
						} else if c.Missing == nmf.NoneMissing {
							slope += math.Pow(p, 1-power) * h.At(a, j)
						}
					}
					if !(v >= 0 && slope >= -1e-5 && slope*v <= 1e-5) {
						t.Fatalf("%+v: W[%d,%d] = %g has slope %g", c, i, a, v, slope)
					}
				}
			}
		}
	}
}

func TestAllPathsAgree(t *testing.T) {
	for _, c := range append(everyKind(4), nmf.Config{Components: 4, Missing: nmf.ZeroMissing, MaxIterations: 30}) {
		x, name := dataFor(c, 70, 9), fmt.Sprintf("%+v", c)
		model, w, _ := fit(t, x, c)
		fromSparse, sparseW, _ := fit(t, sparse.FromDense(x), c)
		testkit.CloseMatrix(t, name+": sparse fit", sparseW, w, 1e-5, 1e-5)
		testkit.Close(t, name+": sparse error", []float64{fromSparse.ReconstructionError()}, []float64{model.ReconstructionError()}, 1e-8, 0)

		path := filepath.Join(t.TempDir(), "model")
		if err := model.Save(path); err != nil {
			t.Fatal(err)
		}
		loaded := testkit.Must(nmf.Load[float64](path))
		testkit.CloseMatrix(t, name+": loaded", testkit.Must(loaded.Transform(t.Context(), x)), w, 0, 0)
		testkit.CloseMatrix(t, name+": view", testkit.Must(model.Transform(t.Context(), sparse.FromDense(x).Slice(5, 9))), w.Slice(5, 9, 0, 4), 0, 1e-7)
		single := testkit.Must(nmf.Load[float32](path))
		testkit.CloseMatrix(t, name+": float32", testkit.Must(single.Transform(t.Context(), matrix.Convert[float32](x))), w, 1e-3, 1e-3)
		row := make([]float64, 4)
		if err := model.TransformRow(row, x.Row(7)); err != nil {
			t.Fatal(err)
		}
		testkit.Close(t, name+": one row", row, w.Row(7), 0, 1e-7)
	}
}

func TestLargeFitRepeatsAtAnyThreadCount(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	x, config := testkit.Product(testkit.B(1100, 6), testkit.B(6, 400)), nmf.Config{Components: 20, MaxIterations: 5}
	for _, x := range []matrix.Matrix[float64]{x, sparse.FromDense(testkit.Thin(1, x, 0.3))} {
		one := testkit.Must(nmf.Fit(work.WithThreads(t.Context(), 1), x, config))
		testkit.CloseMatrix(t, "H", testkit.Must(nmf.Fit(t.Context(), x, config)).Components(), one.Components(), 0, 0)
	}
	model, _, product := fit(t, x, config)
	if !model.HitLimit() || model.Iterations() != 5 || residual(x, product, 1) > 0.05 {
		t.Errorf("%d iterations, HitLimit %t, residual %g", model.Iterations(), model.HitLimit(), residual(x, product, 1))
	}
}

func TestSparseDataStaysSparse(t *testing.T) {
	const n = 20000 // 3.2 GB if dense
	cells := make([]int, n)
	for i := range cells {
		cells[i] = i
	}
	x := testkit.Must(sparse.FromTriplets(n, n, cells, cells, testkit.Affine(testkit.B(1, n), 1, 1).Row(0)))
	for _, c := range []nmf.Config{{}, {Solver: nmf.Multiplicative}, {Loss: nmf.KullbackLeibler}, {Missing: nmf.ZeroMissing}} {
		c.Components, c.Init, c.Iterations = 2, nmf.Random, 1
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		testkit.Must(nmf.Fit(t.Context(), x, c))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; used > 100<<20 {
			t.Errorf("%+v allocated %d bytes", c, used)
		}
	}
}

func TestBadInputNamesTheCause(t *testing.T) {
	with := func(v float64) *matrix.Dense[float64] {
		x := testkit.Affine(testkit.B(5, 4), 1, 1)
		x.Set(3, 2, v)
		return x
	}
	good, w, h := with(1), testkit.B(5, 2), testkit.B(2, 4)
	for _, c := range []struct {
		x      matrix.Matrix[float64]
		config nmf.Config
		kind   error
		words  string
	}{
		{with(-1), nmf.Config{}, matrix.ErrData, "row 3, column 2 is -1"},
		{sparse.FromDense(with(-1)), nmf.Config{Missing: nmf.ZeroMissing}, matrix.ErrData, "row 3, column 2 is -1"},
		{with(math.NaN()), nmf.Config{}, matrix.ErrNotFinite, "row 3, column 2"},
		{with(math.Inf(1)), nmf.Config{Missing: nmf.EmptyMissing}, matrix.ErrNotFinite, "row 3, column 2"},
		{with(0), nmf.Config{Loss: nmf.ItakuraSaito}, matrix.ErrData, "row 3, column 2 is 0"},
		{sparse.FromDense(with(0)), nmf.Config{Loss: nmf.ItakuraSaito}, matrix.ErrData, "row 3, column 2 is 0"},
		{nil, nmf.Config{}, matrix.ErrEmpty, "0×0"},
		{matrix.New[float64](2, 2), nmf.Config{Missing: nmf.ZeroMissing}, matrix.ErrEmpty, "missing"},
		{good, nmf.Config{Components: -1}, matrix.ErrConfig, "Components"},
		{good, nmf.Config{Components: 1 << 30}, matrix.ErrTooLarge, "components"},
		{good, nmf.Config{Components: 5, Init: nmf.NNDSVD}, matrix.ErrConfig, "nndsvd"},
		{good, nmf.Config{Solver: nmf.CoordinateDescent, Loss: nmf.KullbackLeibler}, matrix.ErrConfig, "mu"},
		{good, nmf.Config{Loss: 9}, matrix.ErrConfig, "loss"},
		{good, nmf.Config{Tolerance: math.NaN()}, matrix.ErrConfig, "Tolerance"},
		{good, nmf.Config{Iterations: 1, Tolerance: 1}, matrix.ErrConfig, "Iterations"},
		{good, nmf.Config{L1Ratio: 0.5}, matrix.ErrConfig, "Alpha"},
		{good, nmf.Config{NoShrinkage: true}, matrix.ErrConfig, "Missing"},
		{good, nmf.Config{StartH: h}, matrix.ErrShape, "StartW"},
		{good, nmf.Config{StartW: w, StartH: testkit.Affine(h, -1, 0)}, matrix.ErrData, "StartH"},
		{good, nmf.Config{StartW: w, StartH: h, Init: nmf.Random}, matrix.ErrConfig, "Init"},
	} {
		_, err := nmf.Fit(t.Context(), c.x, c.config)
		testkit.Fails(t, err, c.kind, "nmf: ", c.words)
	}
	model, _, _ := fit(t, good, nmf.Config{Components: 2})
	_, err := model.Transform(t.Context(), with(-1))
	testkit.Fails(t, err, matrix.ErrData, "row 3, column 2")
	testkit.Fails(t, model.TransformRow(make([]float64, 2), with(-1).Row(3)), matrix.ErrData, "column 2")
}

func TestCancelStopsTheFit(t *testing.T) {
	for _, c := range everyKind(3) {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := nmf.Fit(work.WithProgress(ctx, func(work.Progress) { cancel() }), dataFor(c, 30, 8), c)
		testkit.Fails(t, err, context.Canceled)
	}
}
