package pairwise_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

func TestMatchesTheDefinition(t *testing.T) {
	inBothPrecisions(t, matchesTheDefinition[float32], matchesTheDefinition[float64])
}

func matchesTheDefinition[T matrix.Float](t *testing.T) {
	for seed, shape := range [][3]int{{1, 1, 1}, {1, 600, 5}, {40, 1, 9}, {3, 9, 1100}, {101, 19, 3}, {67, 70, 33}, {7, 20, 300}, {5, 9, 4100}} {
		x := testkit.Thin(1, testkit.Normal[T](uint64(seed), shape[0], shape[2]+2), 0.5).Slice(0, shape[0], 1, shape[2]+1)
		y := testkit.Thin(2, testkit.Normal[T](uint64(seed+50), shape[1], shape[2]), 0.2)
		all := pairSums(x, y)
		for _, m := range measures {
			want, absolute := expected(all, m), tolerance[T]()
			if _, isMetric := m.(pairwise.Metric); isMetric && m != pairwise.Cosine {
				absolute = 0
			}
			for _, x := range forms(x) {
				for _, y := range forms(y) {
					testkit.CloseMatrix(t, describe(x, y, m), testkit.Must(pairwise.Matrix(t.Context(), x, y, m)), want, tolerance[T](), absolute)
				}
			}
		}
	}
}

func TestWholeNumbersAreExact(t *testing.T) {
	for _, top := range []float64{255, 2047, 2048, 40000} {
		x := testkit.Fill[float64](70, 601, func(i, j int) float64 { return top * float64((i*i+j*(i/2))%3-1) })
		all := pairSums(x, x)
		for _, m := range []pairwise.Measure{pairwise.SquaredEuclidean, pairwise.Kernel{}} {
			testkit.CloseMatrix(t, "float64", testkit.Must(pairwise.Matrix(t.Context(), x, nil, m)), expected(all, m), 0, 0)
		}
		single := testkit.Must(pairwise.Matrix(t.Context(), matrix.Convert[float32](x), nil, pairwise.Euclidean))
		testkit.CloseMatrix(t, "float32", single, expected(all, pairwise.Euclidean), 1e-4, 0)
	}
}

func TestNearPairsKeepTheirDigits(t *testing.T) {
	inBothPrecisions(t, nearPairsKeepTheirDigits[float32], nearPairsKeepTheirDigits[float64])
}

// Row 2i+1 is row 2i moved by 2⁻ⁱ, and then all are moved from the origin.
func nearPairsKeepTheirDigits[T matrix.Float](t *testing.T) {
	noise := testkit.Normal[float64](3, 80, 140)
	for _, offset := range []float64{0, 3, 1e3, 1e9} {
		x := testkit.Fill[T](80, 140, func(i, j int) float64 {
			return offset + noise.At(i&^1, j) + float64(i%2)*math.Ldexp(noise.At(i, j), -i/2)
		})
		all := pairSums(x, x)
		for _, m := range []pairwise.Metric{pairwise.Euclidean, pairwise.SquaredEuclidean, pairwise.Manhattan} {
			for _, form := range forms(x) {
				got := testkit.Must(pairwise.Matrix(t.Context(), form, x.Clone(), m))
				testkit.CloseMatrix(t, describe(form, x, m), got, expected(all, m), tolerance[T](), 0)
			}
		}
	}
}

func TestConsumersAgreeBitForBit(t *testing.T) {
	inBothPrecisions(t, consumersAgree[float32], consumersAgree[float64])
}

func consumersAgree[T matrix.Float](t *testing.T) {
	const n = 530
	ctx, dense := t.Context(), testkit.Thin(4, testkit.Normal[T](4, n, 33), 0.17)
	for _, m := range []pairwise.Measure{pairwise.Euclidean, pairwise.Cosine, pairwise.Kernel{Kind: pairwise.Laplacian}} {
		for _, x := range forms(dense) {
			same := func(what string, got, want *matrix.Dense[T]) {
				if !slices.Equal(linalg.Raw(got).Data, linalg.Raw(want).Data) {
					t.Errorf("%s: %s differs", describe(x, x, m), what)
				}
			}
			want := testkit.Must(pairwise.Matrix(ctx, x, nil, m))
			same("the transpose", want.Transpose(), want)

			into := matrix.New[T](n, n+3).Slice(0, n, 2, n+2)
			if err := pairwise.MatrixInto(work.WithThreads(ctx, 1), into, x, nil, m); err != nil {
				t.Fatal(err)
			}
			same("one thread into a view", into.Clone(), want)

			tiled := matrix.New[T](n, n)
			if err := pairwise.Tiles(ctx, x, nil, m, func(row, col int, tile *matrix.Dense[T]) error {
				for i := range tile.Rows() {
					for j, v := range tile.Row(i) {
						tiled.Row(row + i)[col+j] += v
					}
				}
				return nil
			}); err != nil {
				t.Fatal(err)
			}
			same("the sum of the tiles", tiled, want)

			var upper []T
			for i := range n {
				upper = append(upper, want.Row(i)[i+1:]...)
			}
			if !slices.Equal(testkit.Must(pairwise.Condensed(ctx, x, m)), upper) {
				t.Errorf("%s: the condensed form differs", describe(x, x, m))
			}
		}
	}
}

func TestStreamYieldsRowsInOrder(t *testing.T) {
	x := testkit.Fill[float32](3000, 1, func(i, _ int) float64 { return float64(i) })
	next, blocks := 0, 0
	err := testkit.Must(pairwise.Stream(t.Context(), x, nil, pairwise.Manhattan)).Blocks(t.Context(), func(first int, block matrix.Matrix[float32]) error {
		rows := block.(*matrix.Dense[float32])
		for i := range rows.Rows() {
			if first+i != next || rows.At(i, 0) != float32(next) || rows.At(i, 2999) != float32(2999-next) {
				t.Fatalf("row %d of the block at %d is not row %d", i, first, next)
			}
			next++
		}
		blocks++
		return nil
	})
	if err != nil || next != 3000 || blocks < 2 {
		t.Fatalf("%d rows in %d blocks, %v", next, blocks, err)
	}
}

func TestLongSparseMatrixIsSymmetric(t *testing.T) {
	x := testkit.Thin(5, testkit.Normal[float64](5, 2100, 12), 1.0/6) // columns are full in one block and not in the next
	got := testkit.Must(pairwise.Matrix(t.Context(), sparse.FromDense(x), nil, pairwise.Euclidean))
	for i := 2040; i < 2100; i++ {
		testkit.Close(t, "mirror", got.Row(i), got.Col(i), 0, 0)
	}
	testkit.CloseMatrix(t, "last rows", got.Slice(2090, 2100, 0, 2100), expected(pairSums(x.Slice(2090, 2100, 0, 12), x), pairwise.Euclidean), 1e-10, 0)
}

func TestSparseColumnsOfEveryFrequency(t *testing.T) {
	inBothPrecisions(t, sparseColumnsOfEveryFrequency[float32], sparseColumnsOfEveryFrequency[float64])
}

func sparseColumnsOfEveryFrequency[T matrix.Float](t *testing.T) {
	noise := testkit.Normal[float64](9, 520, 60)
	dense := testkit.Fill[T](520, 60, func(i, j int) float64 { return max(0, noise.At(i, j)+1-float64(j*7%60)/20) })
	x, all := sparse.FromDense(dense), pairSums(dense.Slice(0, 9, 0, 60), dense)
	for _, m := range []pairwise.Measure{pairwise.Euclidean, cosineKernel} {
		got := testkit.Must(pairwise.Matrix(t.Context(), x, x, m))
		testkit.CloseMatrix(t, describe(x, x, m), got.Slice(0, 9, 0, 520), expected(all, m), tolerance[T](), 0)
		testkit.CloseMatrix(t, "mirror", got, got.Transpose(), 0, 0)
	}
}

func TestSpreadingTheColumnsChangesNothing(t *testing.T) {
	narrow := sparse.FromDense(testkit.Thin(1, testkit.Normal[float64](1, 90, 900), 0.02))
	offsets, indices, values := narrow.Raw()
	spread := slices.Clone(indices)
	for e, j := range indices {
		spread[e] = j * j // far more columns than entries, so that they are hashed
	}
	wide := testkit.Must(sparse.New(90, 900*900, offsets, spread, values))
	for _, m := range metrics {
		got, want := testkit.Must(pairwise.Matrix(t.Context(), wide, nil, m)), testkit.Must(pairwise.Matrix(t.Context(), narrow, nil, m))
		testkit.CloseMatrix(t, m.String(), got, want, 0, 0)
	}
}

func TestReferenceMatchesMatrix(t *testing.T) {
	dense, x := testkit.Thin(6, testkit.Normal[float64](6, 600, 20), 0.3), testkit.Normal[float64](7, 3, 20)
	for _, m := range measures {
		for _, y := range forms(dense) {
			reference, want := testkit.Must(pairwise.NewReference(t.Context(), y, m)), testkit.Must(pairwise.Matrix(t.Context(), x, y, m))
			got := make([]float64, 600)
			for i := range x.Rows() {
				if err := reference.Row(got, x.Row(i)); err != nil {
					t.Fatal(err)
				}
				testkit.Close(t, describe(x, y, m), got, want.Row(i), 1e-12, 1e-14)
			}
			testkit.Fails(t, reference.Row(got, got), matrix.ErrShape)
		}
	}
}

func TestBadInputIsRefused(t *testing.T) {
	ctx, x := t.Context(), testkit.B(4, 3)
	holed := x.Clone()
	holed.Set(2, 1, math.NaN())
	long := testkit.Must(sparse.New(1<<21, 3, make([]int64, 1<<21+1), nil, []float64{}))
	for _, c := range []struct {
		x, y  matrix.Matrix[float64]
		m     pairwise.Measure
		kind  error
		words string
	}{
		{x, testkit.B(4, 2), pairwise.Euclidean, matrix.ErrShape, "3 columns and the other 2"},
		{x, holed, pairwise.Euclidean, matrix.ErrNotFinite, "y: row 2, column 1"},
		{sparse.FromDense(holed), nil, pairwise.Cosine, matrix.ErrNotFinite, "row 2, column 1"},
		{nil, nil, pairwise.Euclidean, matrix.ErrEmpty, "0×0"},
		{x, (*matrix.Dense[float64])(nil), pairwise.Euclidean, matrix.ErrEmpty, "0×0"},
		{x, nil, nil, matrix.ErrConfig, "no metric"},
		{x, nil, pairwise.Metric(9), matrix.ErrConfig, "unknown metric"},
		{x, nil, pairwise.Kernel{Kind: -1}, matrix.ErrConfig, "unknown kernel"},
		{x, nil, pairwise.Kernel{Gamma: 1}, matrix.ErrConfig, "linear kernel has no Gamma"},
		{x, nil, pairwise.Kernel{Kind: pairwise.RBF, Degree: 2}, matrix.ErrConfig, "no Degree"},
		{x, nil, pairwise.Kernel{Kind: pairwise.RBF, Coef0: new(1.0)}, matrix.ErrConfig, "no Coef0"},
		{x, nil, pairwise.Kernel{Kind: pairwise.RBF, Gamma: -1}, matrix.ErrConfig, "Gamma is -1"},
		{x, nil, pairwise.Kernel{Kind: pairwise.Polynomial, Degree: -2}, matrix.ErrConfig, "Degree is -2"},
		{x, nil, pairwise.Kernel{Kind: pairwise.Sigmoid, Coef0: new(math.Inf(1))}, matrix.ErrConfig, "Coef0 is +Inf"},
		{long, nil, pairwise.Euclidean, matrix.ErrTooLarge, "32.0 TiB"},
	} {
		_, err := pairwise.Matrix(ctx, c.x, c.y, c.m)
		testkit.Fails(t, err, c.kind, "pairwise: ", c.words)
	}
	_, err := pairwise.Condensed(ctx, long, pairwise.Euclidean)
	testkit.Fails(t, err, matrix.ErrTooLarge)
	_, err = pairwise.Matrix(ctx, matrix.Convert[float32](x), nil, pairwise.Kernel{Kind: pairwise.RBF, Gamma: 1e40})
	testkit.Fails(t, err, matrix.ErrConfig, "float32")
	testkit.Fails(t, pairwise.MatrixInto(ctx, matrix.New[float64](4, 3), x, nil, pairwise.Euclidean), matrix.ErrShape, "want 4×4")
}

func TestStopsWhenAsked(t *testing.T) {
	x, stop := testkit.Normal[float64](8, 2000, 2), errors.New("stop")
	err := pairwise.Tiles(t.Context(), x, nil, pairwise.Euclidean, func(int, int, *matrix.Dense[float64]) error { return stop })
	testkit.Fails(t, err, stop)

	ctx, cancel := context.WithCancel(work.WithThreads(t.Context(), 1))
	visits := 0
	err = pairwise.Tiles(ctx, x, nil, pairwise.Euclidean, func(int, int, *matrix.Dense[float64]) error {
		visits++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || visits != 1 {
		t.Errorf("%d tiles, then %v", visits, err)
	}
}
