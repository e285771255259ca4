package pairwise_test

import (
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// crowded returns rows in tight clusters, far closer together than a screen can
// tell apart, with a row of zeros and with the last ten rows equal to the first ten.
func crowded[T matrix.Float](seed uint64, rows, cols int, offset float64) *matrix.Dense[T] {
	centers, noise := testkit.Normal[float64](1, 8, cols), testkit.Normal[float64](seed, rows, cols)
	x := testkit.Fill[T](rows, cols, func(i, j int) float64 {
		return offset + centers.At(i%8, j) + math.Ldexp(noise.At(i, j), -i%8*2)
	})
	clear(x.Row(rows / 2))
	for i := range min(10, rows/2) {
		copy(x.Row(rows-1-i), x.Row(i))
	}
	return x
}

// assertNeighbors allows rows to change places only where their distances agree to rounding.
func assertNeighbors[T matrix.Float](t *testing.T, what string, got []pairwise.Neighbor[T], distances []float64, k int, absolute float64) {
	t.Helper()
	if len(got) != k {
		t.Fatalf("%s: %d neighbours, want %d", what, len(got), k)
	}
	for rank, want := range ranked(distances)[:k] {
		n := got[rank]
		testkit.Close(t, what, []float64{float64(n.Distance), distances[n.Index]}, []float64{want.Distance, want.Distance}, 2*tolerance[T](), absolute)
		if last := got[max(0, rank-1)]; rank > 0 && !(last.Distance < n.Distance || last.Distance == n.Distance && last.Index < n.Index) {
			t.Fatalf("%s: %v comes before %v", what, last, n)
		}
	}
}

func TestNearestIsExact(t *testing.T) {
	inBothPrecisions(t, nearestIsExact[float32], nearestIsExact[float64])
}

func nearestIsExact[T matrix.Float](t *testing.T) {
	for _, c := range []struct {
		rows, queries, cols, k int
		offset                 float64
	}{{700, 20, 3, 2, 0}, {600, 14, 35, 4, 100}, {130, 13, 300, 2, 0}, {1100, 1, 8, 30, 0}, {9, 110, 2, 9, 0}, {400, 3, 5, 150, 0}, {30, 2, 5, 30, 0}} {
		x, queries := crowded[T](2, c.rows, c.cols, c.offset), crowded[T](3, c.queries+1, c.cols, c.offset).Slice(0, c.queries, 0, c.cols)
		all := pairSums(queries, x)
		for _, m := range append(metrics[:len(metrics):len(metrics)], pairwise.Dot) {
			want, absolute := expected(all, m), 0.0
			if m == pairwise.Cosine {
				absolute = tolerance[T]() * 1e-4
			}
			for _, x := range forms(x) {
				for i, got := range testkit.Must(pairwise.Nearest(t.Context(), x, queries, c.k, m)) {
					assertNeighbors(t, describe(x, queries, m), got, want.Row(i), c.k, absolute)
				}
			}
		}
	}
}

// On a lattice distances are exact and many are equal, also at the radius.
func TestTiesGoByIndex(t *testing.T) {
	lattice := testkit.Fill[float64](560, 3, func(i, j int) float64 { return float64(i * 37 % 512 >> (3 * j) % 8) })
	for _, m := range []pairwise.Metric{pairwise.Euclidean, pairwise.Chebyshev} {
		distances := testkit.Must(pairwise.Matrix(t.Context(), lattice, nil, m))
		for _, x := range forms(lattice) {
			nearest := testkit.Must(pairwise.Nearest(t.Context(), x, nil, 7, m))
			within := testkit.Must(pairwise.Within(t.Context(), x, nil, 2, m))
			for i := 0; i < 560; i += 7 {
				want := slices.DeleteFunc(ranked(distances.Row(i)), func(n pairwise.Neighbor[float64]) bool { return n.Index == i })
				beyond := slices.IndexFunc(want, func(n pairwise.Neighbor[float64]) bool { return n.Distance > 2 })
				if !slices.Equal(nearest[i], want[:7]) || !slices.Equal(within[i], want[:beyond]) {
					t.Fatalf("%s, row %d: nearest %v and within %v, want %v", describe(x, x, m), i, nearest[i], within[i], want[:beyond])
				}
			}
		}
	}
}

func TestManyCopiesGoByIndex(t *testing.T) {
	x := testkit.Normal[float64](1, 1500, 20)
	for i := 10; i < x.Rows(); i += 10 {
		copy(x.Row(i), x.Row(0))
	}
	nearest := testkit.Must(pairwise.Nearest(t.Context(), x, nil, 3, pairwise.Euclidean))
	within := testkit.Must(pairwise.Within(t.Context(), x, nil, 0, pairwise.Euclidean))
	want := []pairwise.Neighbor[float64]{{Index: 0}, {Index: 10}, {Index: 30}}
	if !slices.Equal(nearest[20], want) || len(within[20]) != 149 {
		t.Errorf("nearest %v, want %v; %d copies, want 149", nearest[20], want, len(within[20]))
	}
}

// Many queries among rows of a few columns go through a tree, and a few do not.
func TestManyQueriesAgreeWithFew(t *testing.T) {
	inBothPrecisions(t, manyQueriesAgreeWithFew[float32], manyQueriesAgreeWithFew[float64])
}

func manyQueriesAgreeWithFew[T matrix.Float](t *testing.T) {
	ctx, lattice := t.Context(), testkit.Fill[T](1100, 2, func(i, j int) float64 { return float64(i * i / (3 + j) % 9) })
	for _, x := range []*matrix.Dense[T]{crowded[T](6, 1100, 3, 10), lattice, testkit.Affine(lattice, 1e-30, 0), matrix.New[T](600, 1)} {
		radius := T(testkit.Must(x.MaxAbs(ctx)) / 8)
		for _, m := range []pairwise.Metric{pairwise.Euclidean, pairwise.Manhattan, pairwise.Chebyshev} {
			nearest := testkit.Must(pairwise.Nearest(ctx, x, nil, 6, m))
			for i := 0; i < x.Rows(); i += 97 {
				want := ranked(testkit.Must(pairwise.Matrix(ctx, x.RowRange(i, i+1), x, m)).Row(0))
				want = slices.DeleteFunc(want, func(n pairwise.Neighbor[T]) bool { return n.Index == i })
				if !slices.Equal(nearest[i], want[:6]) {
					t.Fatalf("%s, row %d: got %v, want %v", describe(x, x, m), i, nearest[i], want[:6])
				}
			}
		}
		queries := testkit.Fill[T](512, x.Cols(), func(i, j int) float64 { return float64(x.At(i, j)) + float64(i/3) }) // most are far from all rows
		many := testkit.Must(pairwise.Within(ctx, x, queries, radius, pairwise.Euclidean))
		few := testkit.Must(pairwise.Within(ctx, x, x.RowRange(0, 3), radius, pairwise.Euclidean))
		if !slices.EqualFunc(many[:3], few, slices.Equal) {
			t.Fatalf("within %g: got %v, want %v", radius, many[:3], few)
		}
	}
}

func TestOneQueryAmongManyRows(t *testing.T) {
	x := testkit.Fill[float32](300_000, 1, func(i, _ int) float64 { return float64(i % 100_000) })
	got := testkit.Must(pairwise.Nearest(t.Context(), x, testkit.Rows([]float32{70_000}), 4, pairwise.Euclidean))[0]
	if want := []pairwise.Neighbor[float32]{{70_000, 0}, {170_000, 0}, {270_000, 0}, {69_999, 1}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestBadSearchIsRefused(t *testing.T) {
	ctx, x := t.Context(), testkit.B(4, 3)
	_, err := pairwise.Nearest(ctx, x, x, 5, pairwise.Euclidean)
	testkit.Fails(t, err, matrix.ErrConfig, "5 neighbours", "1 to 4")
	_, err = pairwise.Nearest(ctx, x, nil, 4, pairwise.Euclidean)
	testkit.Fails(t, err, matrix.ErrConfig, "1 to 3")
	_, err = pairwise.Nearest(ctx, nil, x, 1, pairwise.Euclidean)
	testkit.Fails(t, err, matrix.ErrEmpty)
	_, err = pairwise.Nearest(ctx, x, testkit.Rows([]float64{0, math.Inf(1), 0}), 1, pairwise.Euclidean)
	testkit.Fails(t, err, matrix.ErrNotFinite, "queries: row 0, column 1")
	_, err = pairwise.Within(ctx, x, nil, math.NaN(), pairwise.Euclidean)
	testkit.Fails(t, err, matrix.ErrConfig, "radius")
	long := testkit.Must(sparse.New(1<<21, 3, make([]int64, 1<<21+1), nil, []float64{}))
	_, err = pairwise.Nearest(ctx, long, nil, 1<<20, pairwise.Euclidean)
	testkit.Fails(t, err, matrix.ErrTooLarge)

	index := testkit.Must(pairwise.NewIndex(ctx, x))
	_, err = index.Search(ctx, []float64{1, 2}, 1)
	testkit.Fails(t, err, matrix.ErrShape, "2 values")
	_, err = index.Search(ctx, []float64{1, 2, math.NaN()}, 1)
	testkit.Fails(t, err, matrix.ErrNotFinite)
	_, err = index.Search(ctx, x.Row(0), 5)
	testkit.Fails(t, err, matrix.ErrConfig, "1 to 4")
	x.Set(3, 2, math.NaN())
	_, err = pairwise.NewIndex(ctx, x)
	testkit.Fails(t, err, matrix.ErrNotFinite, "row 3, column 2")
}

// Enough pairs repay a rotation, after which the leading columns rule most of them out.
func TestRotatedSearchIsExact(t *testing.T) {
	x := decaying[float32](1, 1500, 48, 3)
	all := pairSums(x.Slice(0, 40, 0, 48), x)
	for _, m := range indexMetrics {
		nearest, want := testkit.Must(pairwise.Nearest(t.Context(), x, nil, 3, m)), expected(all, m)
		for i := range all {
			want.Set(i, i, math.Inf(1))
			assertNeighbors(t, m.String(), nearest[i], want.Row(i), 3, 1e-8)
		}
	}
}

func TestDotPutsLargestProductsFirst(t *testing.T) {
	ctx, x := t.Context(), testkit.Rows([]float64{1, 0}, []float64{3, 1}, []float64{0, 0}, []float64{-2, 0}, []float64{3, -1})
	for _, x := range forms(x) {
		want := []pairwise.Neighbor[float64]{{1, -3}, {4, -3}, {2, 0}, {3, 2}}
		if got := testkit.Must(pairwise.Nearest(ctx, x, nil, 4, pairwise.Dot))[0]; !slices.Equal(got, want) {
			t.Errorf("nearest: got %v, want %v", got, want)
		}
		if got := testkit.Must(pairwise.Within(ctx, x, nil, -3, pairwise.Dot))[0]; !slices.Equal(got, want[:2]) {
			t.Errorf("within: got %v, want %v", got, want[:2])
		}
		testkit.Close(t, "matrix", testkit.Must(pairwise.Matrix(ctx, x, nil, pairwise.Dot)).Row(0), []float64{-1, -3, 0, 2, -3}, 0, 0)
	}
	_, err := pairwise.Nearest(ctx, testkit.Affine(x, 1e200, 0), nil, 1, pairwise.Dot)
	testkit.Fails(t, err, matrix.ErrData, "overflow float64")
}
