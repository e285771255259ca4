package conformance

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

func TestPairwise(t *testing.T) {
	eachCaseOf(t, "pairwise", "metric", checkPairs[float64, pairwise.Metric]("metric"))
	eachCaseOf(t, "pairwise", "metric", checkPairs[float32, pairwise.Metric]("metric"))
	eachCaseOf(t, "pairwise", "kernel", checkPairs[float64, pairwise.Kernel]("kernel"))
	eachCaseOf(t, "pairwise", "kernel", checkPairs[float32, pairwise.Kernel]("kernel"))
	eachCaseOf(t, "pairwise", "neighbors", checkNeighbors[float64])
	eachCaseOf(t, "pairwise", "neighbors", checkNeighbors[float32])
}

// eachPairing calls check with x and y dense, sparse and mixed.
func eachPairing[T matrix.Float](f fixture, check func(x, y matrix.Matrix[T])) {
	for _, x := range []matrix.Matrix[T]{dense[T](f, "x"), csr[T](f, "x")} {
		for _, y := range []matrix.Matrix[T]{dense[T](f, "y"), csr[T](f, "y")} {
			check(x, y)
		}
	}
}

func checkPairs[T matrix.Float, M pairwise.Measure](key string) func(fixture) {
	return func(f fixture) {
		eachPairing(f, func(x, y matrix.Matrix[T]) {
			for result, other := range map[string]matrix.Matrix[T]{"self": nil, "other": y} {
				got, err := pairwise.Matrix(f.Context(), x, other, value[M](f, key))
				f.ok(err)
				matchMatrix(f, result, got, direct[T]())
			}
		})
	}
}

func checkNeighbors[T matrix.Float](f fixture) {
	metric := value[pairwise.Metric](f, "metric")
	matchIndices := func(key string, found [][]pairwise.Neighbor[T]) {
		isRow := func(n pairwise.Neighbor[T], index int) bool { return n.Index == index }
		for i, want := range value[[][]int](f, key) {
			if !slices.EqualFunc(found[i], want, isRow) {
				f.Errorf("%s, query %d: got %v, want %v", key, i, found[i], want)
			}
		}
	}
	eachPairing(f, func(queries, rows matrix.Matrix[T]) {
		found, err := pairwise.Nearest(f.Context(), rows, queries, 4, metric)
		f.ok(err)
		matchIndices("nearest", found)
		distances := matrix.New[T](len(found), 4)
		for i, nearest := range found {
			for rank, n := range nearest {
				distances.Set(i, rank, n.Distance)
			}
		}
		matchMatrix(f, "distances", distances, direct[T]())

		found, err = pairwise.Nearest(f.Context(), rows, nil, 4, metric)
		f.ok(err)
		matchIndices("own", found)

		found, err = pairwise.Within(f.Context(), rows, queries, value[T](f, "radius"), metric)
		f.ok(err)
		matchIndices("within", found)
	})
}
