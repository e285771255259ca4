package scale_test

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"testing"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func Example() {
	ctx := context.Background()
	x, _ := matrix.FromRows([][]float64{{1, 100}, {3, 500}})
	scaler, _ := scale.Fit(ctx, x, scale.Config{})
	z, _ := scaler.Transform(ctx, x)
	fmt.Println(scaler.Mean(), scaler.Scale(), z.Row(0))
	// Output: [2 300] [1 200] [-1 -1]
}

func TestConstantOrMerelyNarrowColumns(t *testing.T) {
	root := math.Sqrt(1.5)
	for name, c := range map[string]struct {
		cycle, want []float64
		scale       float64
	}{
		"constant":   {[]float64{0.1}, []float64{0}, 1},
		"rounding":   {[]float64{0.3, math.Nextafter(0.3, 1)}, []float64{0, 0}, 1},
		"timestamps": {[]float64{1.7e18, 1.7e18 + 1_024_000}, []float64{-1, 1}, 512_000},
		"tiny":       {[]float64{1e-170, 2e-170, 3e-170}, []float64{-root, 0, root}, 1e-170 / root},
		"huge":       {[]float64{1e160, 2e160, 3e160}, []float64{-root, 0, root}, 1e160 / root},
	} {
		x := testkit.Fill[float64](100_002, 1, func(i, _ int) float64 { return c.cycle[i%len(c.cycle)] })
		m := testkit.Must(scale.Fit(t.Context(), x, scale.Config{}))
		z := testkit.Must(m.Transform(t.Context(), x))
		testkit.Close(t, name+" scale", m.Scale(), []float64{c.scale}, 1e-13, 0)
		testkit.Close(t, name, z.Col(0)[:len(c.want)], c.want, 1e-13, 1e-15)
		testkit.CloseMatrix(t, name+" inverse", testkit.Must(m.Inverse(t.Context(), z)), x, 1e-14, 0)
	}
}

func TestColumnMissingFromFirstBatch(t *testing.T) {
	nan := math.NaN()
	x := testkit.Rows([]float64{nan, 1}, []float64{nan, 2}, []float64{1, 3}, []float64{3, 4})
	a, b := testkit.Must(scale.NewAccumulator[float64](2, scale.Config{})), testkit.Must(scale.NewAccumulator[float64](2, scale.Config{}))
	if err := a.Add(t.Context(), x.RowRange(0, 2)); err != nil {
		t.Fatal(err)
	}
	_, err := a.Model(t.Context())
	testkit.Fails(t, err, matrix.ErrEmpty, "column 0")
	testkit.Fails(t, a.Add(t.Context(), testkit.Rows([]float64{9, math.Inf(1)})), matrix.ErrNotFinite, "column 1")
	if b.Add(t.Context(), x.RowRange(2, 4)) != nil || a.Merge(t.Context(), b) != nil {
		t.Fatal("the second batch was refused")
	}
	for _, m := range []*scale.Model[float64]{testkit.Must(a.Model(t.Context())), testkit.Must(scale.Fit(t.Context(), x, scale.Config{}))} {
		testkit.Close(t, "mean", m.Mean(), []float64{2, 2.5}, 1e-14, 0)
		testkit.Close(t, "variance", m.Variance(), []float64{1, 1.25}, 1e-14, 0)
		if z := testkit.Must(m.Transform(t.Context(), x)); !math.IsNaN(z.At(1, 0)) || z.At(2, 0) != -1 {
			t.Errorf("column 0 became %v", z.Col(0))
		}
	}
	_, err = scale.Fit(t.Context(), x, scale.Config{RejectNaN: true})
	testkit.Fails(t, err, matrix.ErrNotFinite, "row 0, column 0")
}

func TestSparseDataStaysSparse(t *testing.T) {
	x := testkit.Must(sparse.New(2, 2, []int64{0, 3, 5}, []uint32{1, 0, 0, 0, 1}, []float64{4, 1, 2, 0, 5}))
	_, err := scale.Fit(t.Context(), x, scale.Config{})
	testkit.Fails(t, err, matrix.ErrConfig, "NoMean")

	m := testkit.Must(scale.Fit(t.Context(), x, scale.Config{NoMean: true, RejectNaN: true}))
	testkit.Close(t, "variance", m.Variance(), []float64{2.25, 0.25}, 1e-14, 0)
	want := testkit.Rows([]float64{2, 8}, []float64{0, 10})
	z := testkit.Must(m.TransformSparse(t.Context(), x))
	testkit.CloseMatrix(t, "sparse", testkit.Must(matrix.Collect(t.Context(), z)), want, 1e-14, 0)
	testkit.CloseMatrix(t, "dense", testkit.Must(m.Transform(t.Context(), x)), want, 1e-14, 0)

	_, err = m.TransformSparse(t.Context(), sparse.FromDense(testkit.Rows([]float64{1, 0}, []float64{0, 0}, []float64{0, math.NaN()})))
	testkit.Fails(t, err, matrix.ErrNotFinite, "row 2, column 1")
}

func TestEveryPathAndTheFileAgree(t *testing.T) {
	for _, cols := range []int{3, 70} {
		x := testkit.Affine(testkit.Normal[float32](1, 101, cols+1), 3, 10).Slice(0, 101, 0, cols)
		m := testkit.Must(scale.Fit(t.Context(), testkit.Stream(x, 7), scale.Config{}))
		z, packed, row := testkit.Must(m.Transform(t.Context(), x)), x.Clone(), make([]float32, cols)
		path := filepath.Join(t.TempDir(), "model")
		if m.TransformInto(t.Context(), packed, packed) != nil || m.TransformRow(row, x.Row(9)) != nil || m.Save(path) != nil {
			t.Fatal("good input was refused")
		}
		testkit.CloseMatrix(t, "in place", packed, z, 0, 0)
		testkit.Close(t, "row", row, z.Row(9), 0, 0)
		testkit.CloseMatrix(t, "loaded", testkit.Must(testkit.Must(scale.Load[float32](path)).Transform(t.Context(), x)), z, 0, 0)

		packed.Set(100, 2, float32(math.Inf(-1)))
		testkit.Fails(t, m.TransformInto(t.Context(), z, packed), matrix.ErrNotFinite, "row 100, column 2")
	}
}

func TestRowsOfAnySizeAreNormalised(t *testing.T) {
	x := testkit.Rows([]float64{3, -4}, []float64{3e-170, -4e-170}, []float64{3e160, -4e160}, []float64{0, 0})
	for norm, length := range map[scale.Norm]float64{scale.L2: 5, scale.L1: 7, scale.Max: 4} {
		unit := []float64{3 / length, -4 / length}
		want := testkit.Rows(unit, unit, unit, []float64{0, 0})
		path := filepath.Join(t.TempDir(), "model")
		if err := testkit.Must(scale.NewNormalizer[float64](2, norm)).Save(path); err != nil {
			t.Fatal(err)
		}
		m := testkit.Must(scale.LoadNormalizer[float64](path))
		z := testkit.Must(m.TransformSparse(t.Context(), sparse.FromDense(x)))
		testkit.CloseMatrix(t, "dense", testkit.Must(m.Transform(t.Context(), x)), want, 1e-15, 0)
		testkit.CloseMatrix(t, "sparse", testkit.Must(matrix.Collect(t.Context(), z)), want, 1e-15, 0)
		_, err := m.Transform(t.Context(), testkit.Rows([]float64{1, 1}, []float64{1, math.NaN()}))
		testkit.Fails(t, err, matrix.ErrNotFinite, "row 1, column 1")
	}
}
