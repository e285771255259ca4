package pairwise_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

var cosineKernel = pairwise.Kernel{Kind: pairwise.CosineSimilarity}

// assertPairs checks the condensed result for the dense and the sparse form of x.
func assertPairs[T matrix.Float](t *testing.T, x *matrix.Dense[T], m pairwise.Measure, tolerance float64, want ...float64) {
	t.Helper()
	for _, x := range forms(x) {
		testkit.Close(t, describe(x, x, m), testkit.Must(pairwise.Condensed(t.Context(), x, m)), want, tolerance, 0)
	}
}

func TestSmallDistances(t *testing.T) {
	assertPairs(t, testkit.Rows([]float64{0, 1}, []float64{1, 1}, []float64{0, 0}), pairwise.Euclidean, 0, 1, 1, math.Sqrt2)
	assertPairs(t, testkit.Rows([]float64{0, 1}), pairwise.Euclidean, 0)
}

func TestFarFromTheOrigin(t *testing.T) {
	assertPairs(t, testkit.Rows([]float64{1e8, 0}, []float64{1e8 + 1, 0}), pairwise.Euclidean, 0, 1)
	assertPairs(t, testkit.Rows([]float64{1.7e9, 0}, []float64{1.7e9 + 3, 4}, []float64{1.7e9 + 1, 0}), pairwise.Euclidean, 1e-12, 5, 1, math.Sqrt(20))
	assertPairs(t, testkit.Rows([]float64{1, 0}, []float64{1, 1e-9}), pairwise.Cosine, 1e-10, 0.5e-18)
}

func TestCopyIsAtZeroAndSymmetric(t *testing.T) {
	for _, dense := range []*matrix.Dense[float64]{testkit.Affine(testkit.G(50, 7), 0.1, 0), testkit.Normal[float64](1, 90, 40)} {
		for _, m := range metrics {
			for _, x := range forms(dense) {
				got := testkit.Must(pairwise.Matrix(t.Context(), x, dense.Clone(), m))
				testkit.CloseMatrix(t, describe(x, dense, m), got, got.Transpose(), 0, 0)
				for i := range got.Rows() {
					if got.At(i, i) != 0 {
						t.Fatalf("%s: row %d is at %g from its copy", describe(x, dense, m), i, got.At(i, i))
					}
				}
			}
		}
	}
}

func TestCosineOfZeroRows(t *testing.T) {
	for _, x := range forms(testkit.Rows([]float64{0, 0}, []float64{3, 4}, []float64{0, 0})) {
		flat := func(y matrix.Matrix[float64], m pairwise.Measure) []float64 {
			return linalg.Raw(testkit.Must(pairwise.Matrix(t.Context(), x, y, m))).Data
		}
		testkit.Close(t, "similarity", flat(nil, cosineKernel), []float64{0, 0, 0, 0, 1, 0, 0, 0, 0}, 0, 0)
		testkit.Close(t, "with itself", flat(nil, pairwise.Cosine), []float64{0, 1, 1, 1, 0, 1, 1, 1, 0}, 0, 0)
		testkit.Close(t, "with a copy", flat(x, pairwise.Cosine), []float64{1, 1, 1, 1, 0, 1, 1, 1, 1}, 0, 0)
	}
}

func TestCosineStaysInRange(t *testing.T) {
	x, opposite := testkit.Affine(testkit.G(50, 7), 0.1, 0), testkit.Affine(testkit.G(50, 7), -0.3, 0)
	for _, y := range append(forms(x), forms(opposite)...) {
		similar := linalg.Raw(testkit.Must(pairwise.Matrix(t.Context(), x, y, cosineKernel))).Data
		apart := linalg.Raw(testkit.Must(pairwise.Matrix(t.Context(), x, y, pairwise.Cosine))).Data
		if !(slices.Min(similar) >= -1 && slices.Max(similar) <= 1 && slices.Min(apart) >= 0 && slices.Max(apart) <= 2) {
			t.Errorf("similarities from %g to %g, distances from %g to %g", slices.Min(similar), slices.Max(similar), slices.Min(apart), slices.Max(apart))
		}
	}
}

// Rows far from the origin point almost the same way, or here also the opposite one.
func TestCosineOfNearlyParallelRows(t *testing.T) {
	noise := testkit.Normal[float64](3, 400, 5)
	x := testkit.Fill[float64](400, 5, func(i, j int) float64 { return float64(1-i%2*2) * (1e4 + noise.At(i/2, j)) })
	clear(x.Row(9))
	got, want := testkit.Must(pairwise.Matrix(t.Context(), x, x, pairwise.Cosine)), expected(pairSums(x, x), pairwise.Cosine)
	testkit.CloseMatrix(t, "float64", got, want, 0, 1e-14)
	if largest := slices.Max(linalg.Raw(got).Data); largest > 2 {
		t.Errorf("a distance is 2 + %g", largest-2)
	}
	narrow := matrix.Convert[float32](testkit.Affine(noise, 1, 100))
	single := testkit.Must(pairwise.Matrix(t.Context(), narrow, nil, pairwise.Cosine))
	testkit.CloseMatrix(t, "float32", single, expected(pairSums(narrow, narrow), pairwise.Cosine), 1e-3, 1e-15)
}

func TestTinyAndHugeRows(t *testing.T) {
	pair := testkit.Rows([]float64{3, 4}, []float64{4, 3})
	for _, s := range []float64{1e-17, 1e-170, 1e160, 1e307} {
		assertPairs(t, testkit.Affine(pair, s, 0), cosineKernel, 1e-14, 0.96)
		assertPairs(t, testkit.Affine(pair, s, 0), pairwise.Cosine, 1e-13, 0.04)
		assertPairs(t, testkit.Affine(pair, s, 0), pairwise.Euclidean, 1e-14, s*math.Sqrt2)
	}
	for _, s := range []float64{1e-30, 1e30} {
		assertPairs(t, matrix.Convert[float32](testkit.Affine(pair, s, 0)), cosineKernel, 1e-6, 0.96)
		assertPairs(t, matrix.Convert[float32](testkit.Affine(pair, s, 0)), pairwise.Euclidean, 1e-6, s*math.Sqrt2)
	}
}

func TestExtremeRowsAmongOrdinaryOnes(t *testing.T) {
	x := testkit.Normal[float64](2, 200, 20)
	for i, s := range []float64{1e-170, 1e160} {
		clear(linalg.Raw(x.Slice(2*i, 2*i+2, 0, 20)).Data)
		copy(x.Row(2*i), []float64{3 * s, 4 * s})
		copy(x.Row(2*i+1), []float64{4 * s, 3 * s})
	}
	got := testkit.Must(pairwise.Matrix(t.Context(), x, nil, pairwise.Euclidean))
	testkit.Close(t, "distances", []float64{got.At(0, 1), got.At(2, 3), got.At(9, 2)}, []float64{1e-170 * math.Sqrt2, 1e160 * math.Sqrt2, 5e160}, 1e-14, 0)
}

func TestUntidySparseEntries(t *testing.T) {
	x := testkit.Must(sparse.New(2, 2, []int64{0, 3, 5}, []uint32{1, 0, 0, 0, 1}, []float64{4, 1, 2, 0, 5}))
	for m, want := range map[pairwise.Measure]float64{pairwise.Euclidean: math.Sqrt(10), cosineKernel: 0.8, pairwise.Manhattan: 4, pairwise.Chebyshev: 3} {
		testkit.Close(t, describe(x, x, m), testkit.Must(pairwise.Condensed(t.Context(), x, m)), []float64{want}, 1e-14, 0)
	}
}

func TestColumnsPast31Bits(t *testing.T) {
	x := testkit.Must(sparse.New(2, 1<<31+6, []int64{0, 1, 2}, []uint32{0, 1<<31 + 5}, []float64{3, 4}))
	for m, want := range map[pairwise.Metric]float64{pairwise.Manhattan: 7, pairwise.Euclidean: 5, pairwise.Chebyshev: 4, pairwise.Cosine: 1} {
		testkit.Close(t, m.String(), testkit.Must(pairwise.Condensed(t.Context(), x, m)), []float64{want}, 0, 0)
	}
}
