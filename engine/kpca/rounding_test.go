package kpca_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

var poly = pairwise.Kernel{Kind: pairwise.Polynomial}

func rowsWithOutlier[T matrix.Float](factor T) *matrix.Dense[T] {
	x := testkit.Normal[T](1, 300, 6)
	vec.Scale(x.Row(3), factor, x.Row(3))
	return x
}

// cubicEigenvalues works on the features of the default polynomial kernel: the products of all triples from (x/√d, 1).
func cubicEigenvalues[T matrix.Float](t *testing.T, x *matrix.Dense[T]) []float64 {
	const root6 = 2.449489742783178
	features := testkit.Fill[float64](x.Rows(), 7*7*7, func(i, j int) float64 {
		product := 1.0
		for _, column := range []int{j % 7, j / 7 % 7, j / 49} {
			if column < 6 {
				product *= float64(x.At(i, column)) / root6
			}
		}
		return product
	})
	mean := linalg.ColumnMeans(features)
	for i := range x.Rows() {
		vec.Axpy(features.Row(i), -1, mean)
	}
	_, values, _, err := linalg.SVD(t.Context(), features)
	if err != nil {
		t.Fatal(err)
	}
	floats.Mul(values, values)
	return values[:3]
}

func TestAnOutlierHidesNoComponent(t *testing.T) {
	t.Run("float32", func(t *testing.T) { outlierHidesNothing[float32](t, 20) })
	t.Run("float32, huge", func(t *testing.T) { outlierHidesNothing[float32](t, 3000) })
	t.Run("float64, huge", func(t *testing.T) { outlierHidesNothing[float64](t, 3000) })
}

func outlierHidesNothing[T matrix.Float](t *testing.T, factor T) {
	x := rowsWithOutlier(factor)
	want, k := cubicEigenvalues(t, x), testkit.Must(pairwise.Matrix(t.Context(), x, nil, poly))
	for _, config := range []kpca.Config{
		{Kernel: poly}, {Kernel: poly, Components: 3}, {Kernel: poly, Components: 3, Solver: solver.Full},
		{Kernel: poly, Components: 3, Landmarks: 120}, {Kernel: poly, Components: 3, Landmarks: 300}, {Components: 3, Precomputed: true},
	} {
		name, input := fmt.Sprintf("%+v", config), x
		if config.Precomputed {
			if input = k; vec.Single[T]() && factor > 20 {
				continue // float32 has rounded the kernel itself too far
			}
		}
		model, scores := fit(t, input, config)
		testkit.Close(t, name, model.Eigenvalues()[:3], want, 1e-4, 0)
		later := testkit.Must(model.Transform(t.Context(), input))
		testkit.CloseMatrix(t, name+": later", linalg.Columns(later, 0, 3), linalg.Columns(scores, 0, 3), 1e-5, 1e-3)
		if config.Components == 0 && len(model.Eigenvalues()) != 83 {
			t.Errorf("%d components of 83 monomials", len(model.Eigenvalues()))
		}
	}
}

func TestFloat32ModelKeepsItsFloat64Arithmetic(t *testing.T) {
	ctx, path := t.Context(), filepath.Join(t.TempDir(), "model")
	x, config := testkit.Normal[float32](1, 60, 3), kpca.Config{Components: 2, Kernel: rbf(1e-8), Inverse: true}
	exact, want := fit(t, matrix.Convert[float64](x), config)
	model, scores := fit(t, x, config)
	if err := model.Save(path); err != nil {
		t.Fatal(err)
	}
	loaded, row := testkit.Must(kpca.Load[float32](path)), make([]float32, 2)
	testkit.CloseMatrix(t, "scores", scores, want, 0, 1e-10)
	testkit.CloseMatrix(t, "loaded", testkit.Must(loaded.Transform(ctx, x)), want, 0, 1e-10)
	testkit.CloseMatrix(t, "inverse", testkit.Must(loaded.Inverse(ctx, scores)), testkit.Must(exact.Inverse(ctx, want)), 1e-6, 0)
	if err := loaded.TransformRow(row, x.Row(5)); err != nil {
		t.Fatal(err)
	}
	testkit.Close(t, "one row", row, want.Row(5), 0, 1e-10)
	_, err := loaded.Transform(ctx, testkit.Normal[float32](1, 2, 4))
	testkit.Fails(t, err, matrix.ErrShape, "4 columns")
}

func TestNullDirectionsScoreZeroBesideAnOutlier(t *testing.T) {
	x := linalg.Columns(rowsWithOutlier[float32](100), 0, 1).Clone() // x, x² and x³ are all the features
	for _, landmarks := range []int{0, 40} {
		model, scores := fit(t, x, kpca.Config{Components: 5, Kernel: poly, Landmarks: landmarks})
		if values := model.Eigenvalues(); !(values[2] > 1) || values[3] != 0 {
			t.Errorf("%d landmarks: eigenvalues %v", landmarks, values)
		}
		testkit.CloseMatrix(t, "last scores", linalg.Columns(scores, 3, 5), matrix.New[float64](300, 2), 0, 0)
	}
}

func TestLostComponentsAreAnError(t *testing.T) {
	_, err := kpca.Fit(t.Context(), rowsWithOutlier(1e9), kpca.Config{Components: 3, Kernel: poly})
	testkit.Fails(t, err, matrix.ErrData, "outliers")
	_, err = kpca.Fit(t.Context(), rowsWithOutlier(1e3), kpca.Config{Components: 3, Kernel: poly, Memory: 1 << 20})
	testkit.Fails(t, err, matrix.ErrTooLarge, "5.5 MiB")

	noise := testkit.Normal[float64](1, 100, 3)
	x := testkit.Fill[float64](100, 3, func(i, j int) float64 { return noise.At(i, j) * []float64{1e11, 1, 1}[j] })
	_, err = kpca.Fit(t.Context(), x, kpca.Config{Components: 4, Kernel: poly})
	testkit.Fails(t, err, matrix.ErrData, "standardise")
}
