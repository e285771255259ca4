package pairwise_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

var indexMetrics = []pairwise.Metric{pairwise.Cosine, pairwise.Euclidean, pairwise.Dot}

// decaying returns rows with a falling spectrum and lengths of all sizes, some copies and a row of zeros.
func decaying[T matrix.Float](seed uint64, rows, cols int, offset float64) *matrix.Dense[T] {
	normal := testkit.Normal[float64](seed, rows, cols)
	x := testkit.Fill[T](rows, cols, func(i, j int) float64 {
		return offset + normal.At(i-i%50/49*7, j)*float64(1+i%3)/float64(1+j*7%cols/3)
	})
	clear(x.Row(rows / 2))
	return x
}

// hardRows returns rows of each kind that a bound may get wrong.
func hardRows[T matrix.Float](seed uint64, rows, cols int) map[string]*matrix.Dense[T] {
	normal := testkit.Normal[float64](seed, rows, cols)
	return map[string]*matrix.Dense[T]{
		"crowded":  crowded[T](seed, rows, cols, 0.5),
		"decaying": decaying[T](seed, rows, cols, 0),
		"far":      decaying[T](seed, rows, cols, 1e4),
		"tiny":     testkit.Affine(decaying[T](seed, rows, cols, 1), 1e-36, 0),
		"scales":   testkit.Fill[T](rows, cols, func(i, j int) float64 { return math.Ldexp(normal.At(i, j), (i*i%23-11)*10) }),
		"ties":     testkit.Fill[T](rows, cols, func(i, j int) float64 { return math.Round(normal.At(i, j%5) / 1.5) }),
	}
}

// assertMatches allows rows to change places only where their similarities agree to rounding.
func assertMatches(t *testing.T, what string, got []pairwise.Match, all []sums, m pairwise.Metric, k int, keep func(int) bool) {
	t.Helper()
	similarity := func(j int) (value, rounding float64) {
		switch s := all[j]; m {
		case pairwise.Cosine:
			return 1 - s.value(m), 1e-14
		case pairwise.Dot:
			return s.product, 1e-14 * math.Sqrt(s.xx*s.yy)
		default:
			return -s.value(m), 1e-14 * s.value(m)
		}
	}
	var want []pairwise.Neighbor[float64]
	for j := range all {
		if value, _ := similarity(j); keep == nil || keep(j) {
			want = append(want, pairwise.Neighbor[float64]{Index: j, Distance: -value})
		}
	}
	sortNeighbors(want)
	if k = min(k, len(want)); len(got) != k {
		t.Fatalf("%s: %d matches, want %d", what, len(got), k)
	}
	for rank, match := range got {
		own, rounding := similarity(match.Index)
		best, more := similarity(want[rank].Index)
		testkit.Close(t, what, []float64{match.Similarity, own}, []float64{best, best}, 0, rounding+more)
		if keep != nil && !keep(match.Index) {
			t.Fatalf("%s: row %d is filtered out", what, match.Index)
		}
		if last := got[max(0, rank-1)]; rank > 0 && !(last.Similarity > match.Similarity || last.Similarity == match.Similarity && last.Index < match.Index) {
			t.Fatalf("%s: %v comes before %v", what, last, match)
		}
	}
}

func TestIndexIsExact(t *testing.T) {
	inBothPrecisions(t, indexIsExact[float32], indexIsExact[float64])
}

func indexIsExact[T matrix.Float](t *testing.T) {
	for seed, shape := range [][3]int{{1, 1, 1}, {21, 2, 21}, {2100, 51, 10}, {103, 1100, 3}, {3001, 3, 40}} {
		rows, cols, k := shape[0], shape[1], shape[2]
		for kind, both := range hardRows[T](uint64(seed), rows+6, cols) {
			x, queries := both.Slice(0, rows, 0, cols), both.Slice(rows, rows+6, 0, cols)
			clear(queries.Row(1))
			copy(queries.Row(2), x.Row(0))
			all := pairSums(queries, x)
			for _, m := range indexMetrics {
				index := testkit.Must(pairwise.NewIndexBy(t.Context(), x, m))
				for _, keep := range []func(int) bool{nil, func(row int) bool { return row%17 == 3 }} {
					what := fmt.Sprintf("%v of %d×%d %s rows", m, rows, cols, kind)
					for i, matches := range testkit.Must(index.SearchBatch(t.Context(), queries, k, keep)) {
						assertMatches(t, what, matches, all[i], m, k, keep)
						if single := testkit.Must(index.SearchWhere(t.Context(), queries.Row(i), k, keep)); !slices.Equal(single, matches) {
							t.Fatalf("%s: alone %v, and in a batch %v", what, single, matches)
						}
					}
				}
			}
		}
	}
}

// Over many strips, queries come down to a few columns. They must go back up where many rows agree in those.
func TestLongBatchIsExact(t *testing.T) {
	x, queries := decaying[float32](1, 20_000, 64, 0), decaying[float32](2, 12, 64, 0)
	for i := 16_000; i < 16_700; i++ {
		for j, v := range queries.Row(i % 2) {
			if j*7%64 < 40 {
				x.Set(i, j, v)
			}
		}
	}
	all := pairSums(queries, x)
	for _, m := range indexMetrics {
		index := testkit.Must(pairwise.NewIndexBy(t.Context(), x, m))
		for i, matches := range testkit.Must(index.SearchBatch(t.Context(), queries, 5, nil)) {
			assertMatches(t, m.String(), matches, all[i], m, 5, nil)
		}
	}
}

func TestAddedRowsAreSearchedLikeTheFirst(t *testing.T) {
	ctx, odd := t.Context(), func(row int) bool { return row%2 == 1 }
	for kind, x := range hardRows[float64](1, 400, 50) {
		queries := x.Slice(195, 203, 0, 50)
		for _, m := range indexMetrics {
			first := testkit.Must(pairwise.NewIndexBy(ctx, x.Slice(0, 3, 0, 50), m))
			grown := first
			for lo, n := 3, 0; lo < 400; lo, n = lo+n, (n*5+1)%41 {
				added := x.Slice(lo, min(400, lo+n), 0, 50).Clone()
				grown = testkit.Must(grown.Add(ctx, added))
				for i := range added.Rows() {
					clear(added.Row(i)) // the index has its own copy
				}
			}
			want := testkit.Must(testkit.Must(pairwise.NewIndexBy(ctx, x, m)).SearchBatch(ctx, queries, 7, odd))
			var searches sync.WaitGroup
			for i := range want {
				searches.Go(func() {
					batch, single := testkit.Must(grown.SearchBatch(ctx, queries, 7, odd)), testkit.Must(grown.SearchWhere(ctx, queries.Row(i), 7, odd))
					if !slices.Equal(batch[i], want[i]) || !slices.Equal(single, want[i]) {
						t.Errorf("%v of %s rows: got %v and %v, want %v", m, kind, batch[i], single, want[i])
					}
				})
			}
			searches.Wait()
			row := make([]float64, 50)
			grown.CopyRow(row, 390)
			if rows, _ := first.Dims(); rows != 3 || !slices.Equal(row, x.Row(390)) {
				t.Errorf("the first index has %d rows, and row 390 is %v", rows, row)
			}
		}
	}
}

func TestBadIndexIsRefused(t *testing.T) {
	ctx, x, bad := t.Context(), testkit.B(4, 3), testkit.Rows([]float64{1, 2, 3}, []float64{1, math.NaN(), 3})
	_, err := pairwise.NewIndexBy(ctx, x, pairwise.Manhattan)
	testkit.Fails(t, err, matrix.ErrConfig, "not manhattan")
	index := testkit.Must(pairwise.NewIndexBy(ctx, testkit.Affine(x, 1e200, 0), pairwise.Dot))
	for _, call := range []func(*matrix.Dense[float64]) error{
		func(rows *matrix.Dense[float64]) error { _, err := index.Add(ctx, rows); return err },
		func(rows *matrix.Dense[float64]) error { _, err := index.SearchBatch(ctx, rows, 1, nil); return err },
	} {
		testkit.Fails(t, call(testkit.B(5, 2)), matrix.ErrShape, "2 columns")
		testkit.Fails(t, call(nil), matrix.ErrShape)
		testkit.Fails(t, call(bad), matrix.ErrNotFinite, "row 1, column 1")
	}
	_, err = index.SearchBatch(ctx, x, 0, nil)
	testkit.Fails(t, err, matrix.ErrConfig, "1 to 4")
	_, err = index.Search(ctx, []float64{1e200, 0, 0}, 1)
	testkit.Fails(t, err, matrix.ErrData, "overflow")
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err = index.SearchBatch(cancelled, x, 1, nil)
	testkit.Fails(t, err, context.Canceled)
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
