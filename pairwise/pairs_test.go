package pairwise_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// assertJoin walks through all pairs in order beside the join, and returns how many it found.
func assertJoin[T matrix.Float](t *testing.T, what string, x matrix.Matrix[T], cosines *matrix.Dense[float64], threshold float64) (found int) {
	t.Helper()
	n, at := cosines.Rows(), 0
	skipTo := func(end int) error {
		for ; at < end; at++ {
			if i, j := at/n, at%n; i < j && cosines.At(i, j) >= threshold-1e-13 {
				return fmt.Errorf("rows %d and %d, at %.17g, are missing", i, j, cosines.At(i, j))
			}
		}
		return nil
	}
	err := pairwise.Pairs(t.Context(), x, threshold, func(i, j int, cosine float64) error {
		if i >= j || i*n+j < at || cosine < threshold || cosine > 1 || !(math.Abs(cosine-cosines.At(i, j)) < 2e-12) {
			return fmt.Errorf("got rows %d and %d at %.17g, which are at %.17g, after rows %d and %d", i, j, cosine, cosines.At(i, j), at/n, at%n-1)
		}
		err := skipTo(i*n + j)
		at, found = at+1, found+1
		return err
	})
	if err = errors.Join(err, skipTo(n*n)); err != nil {
		t.Fatalf("%s as %T above %g: %v", what, x, threshold, err)
	}
	return found
}

var cosine = pairwise.Kernel{Kind: pairwise.CosineSimilarity}

func TestPairsAreExact(t *testing.T) {
	inBothPrecisions(t, pairsAreExact[float32], pairsAreExact[float64])
}

func pairsAreExact[T matrix.Float](t *testing.T) {
	for seed, shape := range [][2]int{{1, 1}, {2, 3}, {530, 5}, {150, 71}} {
		kinds := hardRows[T](uint64(seed), shape[0], shape[1])
		kinds["thin"] = testkit.Thin(1, kinds["crowded"], 0.15)
		for kind, x := range kinds {
			cosines := expected(pairSums(x, x), cosine)
			for _, threshold := range []float64{-1, 0, 0.2, 0.5, 0.9, 0.999999, 1} {
				if threshold < 0.5 && shape[0] > 200 {
					continue
				}
				for _, x := range forms(x) {
					assertJoin(t, kind, x, cosines, threshold)
				}
			}
		}
	}
}

// Enough rows repay a rotation.
func TestRotatedPairsAreExact(t *testing.T) {
	x := decaying[float64](1, 1700, 48, 0)
	cosines := testkit.Must(pairwise.Matrix(t.Context(), x, nil, cosine))
	for _, threshold := range []float64{0.7, 0.9, 1} {
		if assertJoin(t, "decaying", x, cosines, threshold) < 30 {
			t.Errorf("too few pairs above %g to tell", threshold)
		}
	}
}

// Terms fall off as in text, and the columns are far more than the entries.
func TestPairsOfDocumentsAreExact(t *testing.T) {
	const rows = 900
	draws := testkit.Normal[float64](1, rows, 24)
	var is, js []int
	var counts []float64
	for i := range rows {
		for _, v := range draws.Row(i - i%10/9*5)[:i%24] {
			is, js, counts = append(is, i), append(js, int(math.Exp(2*math.Abs(v)))*100_003%(1<<30)), append(counts, 1)
		}
	}
	x := testkit.Must(sparse.FromTriplets(rows, 1<<30, is, js, counts))
	cosines := testkit.Must(pairwise.Matrix(t.Context(), x, nil, cosine))
	for _, threshold := range []float64{0.1, 0.5, 0.8, 1} {
		if assertJoin(t, "counts", x, cosines, threshold) < 30 {
			t.Errorf("too few pairs above %g to tell", threshold)
		}
	}
}

func TestPairsNeedNoRoomForAll(t *testing.T) {
	defer func(usual int) { *pairwise.HeldPairs = usual }(*pairwise.HeldPairs)
	x := crowded[float64](1, 600, 9, 0)
	cosines := expected(pairSums(x, x), cosine)
	for _, *pairwise.HeldPairs = range []int{10, 1000} {
		for _, x := range forms(x) {
			assertJoin(t, "crowded", x, cosines, 0.6)
		}
	}
}

func TestPairsStopAndRefuse(t *testing.T) {
	ctx, x, enough := t.Context(), crowded[float64](1, 900, 4, 0), errors.New("enough")
	for _, x := range forms(x) {
		calls := 0
		err := pairwise.Pairs(ctx, x, 0.9, func(i, _ int, _ float64) error {
			if i < 300 {
				return nil
			}
			calls++
			return enough
		})
		if !errors.Is(err, enough) || calls != 1 {
			t.Errorf("got %v after %d refusals", err, calls)
		}
		cancelled, cancel := context.WithCancel(ctx)
		testkit.Fails(t, pairwise.Pairs(cancelled, x, 0.9, func(int, int, float64) error { cancel(); return nil }), context.Canceled)
		cancel()
	}
	for _, threshold := range []float64{1.01, -1.01, math.NaN()} {
		testkit.Fails(t, pairwise.Pairs(ctx, x, threshold, nil), matrix.ErrConfig, "-1 to 1")
	}
	testkit.Fails(t, pairwise.Pairs[float64](ctx, nil, 0.9, nil), matrix.ErrEmpty)
	x.Set(3, 2, math.NaN())
	testkit.Fails(t, pairwise.Pairs(ctx, x, 0.9, nil), matrix.ErrNotFinite, "row 3, column 2")
}
