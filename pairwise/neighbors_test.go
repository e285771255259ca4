package pairwise_test

import (
	"math"
	"slices"
	"sync"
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
		for _, m := range metrics {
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

func TestIndexIsExact(t *testing.T) {
	inBothPrecisions(t, indexIsExact[float32], indexIsExact[float64])
}

func indexIsExact[T matrix.Float](t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {21, 2, 21}, {2300, 100, 10}, {203, 1500, 3}, {9001, 3, 10}} {
		x, k := crowded[T](4, shape[0], shape[1], 0.5), shape[2]
		queries := crowded[T](5, 8, shape[1], 0.5)
		index, want := testkit.Must(pairwise.NewIndex(t.Context(), x)), expected(pairSums(queries, x), pairwise.Cosine)
		found := make([][]pairwise.Match, queries.Rows())
		var searches sync.WaitGroup
		for i := range found {
			searches.Go(func() { found[i] = testkit.Must(index.Search(t.Context(), queries.Row(i), k)) })
		}
		searches.Wait()
		for i, matches := range found {
			best := slices.Sorted(slices.Values(want.Row(i)))
			for rank, match := range matches {
				testkit.Close(t, "distance", []float64{1 - match.Similarity, want.At(i, match.Index)}, []float64{best[rank], best[rank]}, 0, 1e-14)
			}
		}
	}
}

func TestIndexMergesItsThreads(t *testing.T) {
	x := testkit.Fill[float32](300_000, 2, func(i, j int) float64 { return float64(1 + j*(i%100_000)) })
	got := testkit.Must(testkit.Must(pairwise.NewIndex(t.Context(), x)).Search(t.Context(), []float32{1, 1}, 4))
	for rank, want := range []int{0, 100_000, 200_000, 1} {
		if got[rank].Index != want {
			t.Fatalf("got %v, want row %d at place %d", got, want, rank)
		}
	}
}

func TestIndexTiesAndScales(t *testing.T) {
	x := testkit.Rows([]float64{0, 0}, []float64{-1, 0}, []float64{1e-310, 0}, []float64{0, 5}, []float64{1e300, 0}, []float64{0, 0})
	index := testkit.Must(pairwise.NewIndex(t.Context(), x))
	for query, want := range map[[2]float64][]pairwise.Match{{1e-200, 0}: {{2, 1}, {4, 1}, {0, 0}, {3, 0}}, {0, 0}: {{0, 0}, {1, 0}}} {
		if got := testkit.Must(index.Search(t.Context(), query[:], len(want))); !slices.Equal(got, want) {
			t.Errorf("query %v: got %v, want %v", query, got, want)
		}
	}
}
