package randproj_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/nprand"
	"github.com/lowrank-go/lowrank/sparse"
)

func Example() {
	ctx, r := context.Background(), nprand.New(42)
	x := matrix.New[float64](20, 2000)
	if err := nprand.FillNormal(ctx, r, linalg.Raw(x).Data); err != nil {
		log.Fatal(err)
	}
	model, err := randproj.Fit(ctx, x, randproj.Config{Eps: 0.3})
	if err != nil {
		log.Fatal(err)
	}
	kept, err := model.Distortion(ctx, x, 0)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Dims())
	fmt.Printf("%d distances, times %.1f to %.1f\n", kept.Pairs, kept.MinRatio, kept.MaxRatio)
	// Output:
	// 2000 332
	// 190 distances, times 0.9 to 1.1
}

func TestGaussianGoesOnFromTheCallersStream(t *testing.T) {
	r := nprand.New(42)
	x := testkit.Fill[float32](100, 10000, func(int, int) float64 { return r.Float64() })
	model := testkit.Must(randproj.Fit(t.Context(), x, randproj.Config{Distribution: randproj.Gaussian, Rand: r}))
	if _, k := model.Dims(); k != 3947 {
		t.Fatalf("%d components, want 3947", k)
	}
	z := make([]float32, 3947)
	if err := model.TransformRow(z, x.Row(0)); err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "first row", z[:3], []float64{0.4672494933, -1.1642289204, -0.7926165282}, 1e-4, 0)
}

// identity returns the first rows of the identity matrix.
func identity(rows, cols int) *sparse.CSR[float64] {
	cells := make([]int, rows)
	for i := range cells {
		cells[i] = i
	}
	return testkit.Must(sparse.FromTriplets(rows, cols, cells, cells, slices.Repeat([]float64{1}, rows)))
}

func TestDefaultLosesNoRow(t *testing.T) {
	x := identity(2000, 100000)
	z := testkit.Must(testkit.Must(randproj.Fit(t.Context(), x, randproj.Config{Components: 100})).TransformSparse(t.Context(), x))
	mean := 0.0
	for i := range z.Rows() {
		_, values := z.Row(i)
		testkit.Close(t, "entries and squared norm", []float64{float64(len(values)), vec.Dot(values, values)}, []float64{10, 1}, 0.04, 0)
		mean += vec.Dot(values, values) / 2000
	}
	testkit.Close(t, "mean squared norm", []float64{mean}, []float64{1}, 1e-3, 0)

	// No two columns cancel either, even where nearly all of them meet.
	for k := 1; k < 4; k++ {
		model := testkit.Must(randproj.Fit(t.Context(), identity(100, 100), randproj.Config{Components: k}))
		if kept := testkit.Must(model.Distortion(t.Context(), identity(100, 100), 0)); kept.MinRatio == 0 {
			t.Errorf("two columns have the same image in %d dimensions", k)
		}
	}
}

func TestDistancesStayWithinTheBound(t *testing.T) {
	const eps = 0.3
	for name, x := range map[string]matrix.Matrix[float64]{
		"one cell a row": identity(150, 700),
		"short rows":     sparse.FromDense(testkit.Thin(1, testkit.B(150, 700), 0.02)),
		"dense":          testkit.Normal[float64](1, 150, 700),
	} {
		for _, kind := range []randproj.Distribution{randproj.Sparse, randproj.Gaussian} {
			model := testkit.Must(randproj.Fit(t.Context(), x, randproj.Config{Distribution: kind, Eps: eps}))
			kept := testkit.Must(model.Distortion(t.Context(), x, 0))
			if _, k := model.Dims(); kept.Pairs != 150*149/2 || kept.MinRatio < math.Sqrt(1-eps) || kept.MaxRatio > math.Sqrt(1+eps) ||
				math.Abs(kept.MeanRatio-1) > 0.02 || kept.RatioDeviation > 1.1/math.Sqrt(float64(2*k)) {
				t.Errorf("%s, %s: %+v", name, kind, kept)
			}
		}
	}
}

func TestDistortionOfKnownDistances(t *testing.T) {
	x := testkit.Rows([]float64{0}, []float64{2}, []float64{2}, []float64{6})
	model := testkit.Must(randproj.Fit(t.Context(), x, randproj.Config{Components: 1, Distribution: randproj.Gaussian}))
	ratio, d := math.Abs(model.Components().At(0, 0)), testkit.Must(model.Distortion(t.Context(), x, 0))
	testkit.Close(t, "report", []float64{float64(d.Pairs), d.MeanRatio, d.RatioDeviation, d.MinRatio, d.MaxRatio, d.MeanDistance, d.MeanError, d.MaxError},
		[]float64{5, ratio, 0, ratio, ratio, 3.6, 3.6 * (ratio - 1), 6 * (ratio - 1)}, 0, 1e-7)
}

func TestAllPathsAgree(t *testing.T) {
	x := testkit.Thin(1, testkit.B(70, 90), 0.2)
	for _, c := range []randproj.Config{{}, {Density: 0.01}, {Density: 0.5}, {Distribution: randproj.Gaussian}} {
		for _, c.Components = range []int{1, 37, 130} {
			name, path := fmt.Sprintf("%+v", c), filepath.Join(t.TempDir(), "model")
			if err := testkit.Must(randproj.Fit(t.Context(), testkit.Stream(x, 9), c)).Save(path); err != nil {
				t.Fatal(err)
			}
			model, csr := testkit.Must(randproj.Load[float64](path)), sparse.FromDense(x)
			want := testkit.Product(x, testkit.Must(randproj.Fit(t.Context(), x, c)).Components().Transpose())
			testkit.CloseMatrix(t, name+": dense", testkit.Must(model.Transform(t.Context(), x)), want, 0, 1e-12)
			testkit.CloseMatrix(t, name+": sparse", testkit.Must(model.Transform(t.Context(), csr)), want, 0, 1e-12)
			if model.KeepsSparse() {
				z := testkit.Must(model.TransformSparse(t.Context(), csr))
				testkit.CloseMatrix(t, name+": sparse result", testkit.Must(matrix.Collect(t.Context(), z)), want, 0, 1e-12)
			}
			row, fromEntries := make([]float64, c.Components), make([]float64, c.Components)
			indices, values := csr.Row(3)
			if model.TransformRow(row, x.Row(3)) != nil || model.TransformSparseRow(fromEntries, indices, values) != nil {
				t.Fatal("a good row was refused")
			}
			testkit.Close(t, name+": one row", slices.Concat(row, fromEntries), slices.Repeat(want.Row(3), 2), 0, 1e-12)
			back := testkit.Must(model.Inverse(t.Context(), want))
			testkit.CloseMatrix(t, name+": inverse", testkit.Must(model.Transform(t.Context(), back)), want, 0, 1e-9)
		}
	}
}

func TestMinComponents(t *testing.T) {
	for _, c := range []struct {
		rows int
		eps  float64
		want int64
	}{{1e6, 0.5, 663}, {1e6, 0.1, 11841}, {1000, 0.1, 5920}, {1000, 1e-4, 5526572661}, {1, 0.1, 0}} {
		if got := testkit.Must(randproj.MinComponents(c.rows, c.eps)); int64(got) != c.want {
			t.Errorf("%d rows at %g: got %d, want %d", c.rows, c.eps, got, c.want)
		}
	}
	_, err := randproj.MinComponents(1000, 1e-30)
	testkit.Fails(t, err, matrix.ErrTooLarge)
}

func TestBadInputNamesTheCause(t *testing.T) {
	good, bad := testkit.B(100, 50), testkit.B(100, 50)
	bad.Set(70, 2, math.NaN())
	for _, c := range []struct {
		x      matrix.Source[float64]
		config randproj.Config
		kind   error
		words  string
	}{
		{matrix.New[float64](1000, 500), randproj.Config{}, matrix.ErrConfig, "5920 dimensions, more than the data's 500"},
		{matrix.New[float64](1, 500), randproj.Config{}, matrix.ErrConfig, "dimension is 0"},
		{nil, randproj.Config{}, matrix.ErrEmpty, "0×0"},
		{bad, randproj.Config{Components: 2}, matrix.ErrNotFinite, "row 70, column 2"},
		{good, randproj.Config{Eps: 1}, matrix.ErrConfig, "Eps"},
		{good, randproj.Config{Components: -1}, matrix.ErrConfig, "Components"},
		{good, randproj.Config{Components: 2, Eps: 0.5}, matrix.ErrConfig, "Eps"},
		{good, randproj.Config{Components: 2, Density: 2}, matrix.ErrConfig, "Density"},
		{good, randproj.Config{Components: 2, Density: 0.5, Distribution: randproj.Gaussian}, matrix.ErrConfig, "Density"},
		{good, randproj.Config{Components: 2, Seed: 1, Rand: nprand.New(1)}, matrix.ErrConfig, "Seed"},
		{good, randproj.Config{Components: 2, Distribution: 5}, matrix.ErrConfig, "distribution"},
		{good, randproj.Config{Components: math.MaxInt}, matrix.ErrTooLarge, "memory"},
		{good, randproj.Config{Components: math.MaxInt, Distribution: randproj.Gaussian}, matrix.ErrTooLarge, "memory"},
	} {
		_, err := randproj.Fit(t.Context(), c.x, c.config)
		testkit.Fails(t, err, c.kind, "randproj: ", c.words)
	}
	for _, kind := range []randproj.Distribution{randproj.Sparse, randproj.Gaussian} {
		model := testkit.Must(randproj.Fit(t.Context(), good, randproj.Config{Components: 2, Distribution: kind}))
		_, err := model.Transform(t.Context(), bad)
		testkit.Fails(t, err, matrix.ErrNotFinite, "row 70, column 2")
		_, err = model.Transform(t.Context(), testkit.B(3, 4))
		testkit.Fails(t, err, matrix.ErrShape, "4 columns")
	}
}
