package soak

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// rowCounts returns the sizes to try: one that the quick slice can afford, or millions.
func rowCounts(millions ...int) []int {
	if !long() {
		return []int{30_000}
	}
	for i := range millions {
		millions[i] *= 1_000_000
	}
	return millions
}

// eventColumns returns a row's three ones: a constant column, one of three, and one of a long tail.
func eventColumns(rng *rand.Rand, cols int) [3]uint32 {
	u := rng.Float64()
	return [3]uint32{0, 2 + rng.Uint32N(3), 5 + uint32(float64(cols-5)*u*u*u)}
}

func events[T matrix.Float](rows, cols int) *sparse.CSR[T] {
	rng, offsets, indices := rand.New(rand.NewPCG(1, 2)), make([]int64, rows+1), make([]uint32, 0, 3*rows)
	for i := range rows {
		row := eventColumns(rng, cols)
		indices, offsets[i+1] = append(indices, row[:]...), int64(3*i+3)
	}
	return testkit.Must(sparse.New(rows, cols, offsets, indices, slices.Repeat([]T{1}, 3*rows)))
}

// gramValues returns the roots of the k largest eigenvalues of XᵀX, less n·mean·meanᵀ if center is set.
func gramValues[T matrix.Float](x *sparse.CSR[T], k int, center bool) []float64 {
	n := x.Cols()
	gram, sums := make([]float64, n*n), make([]float64, n)
	for i := range x.Rows() {
		indices, values := x.Row(i)
		for a, p := range indices {
			sums[p] += float64(values[a])
			for b, q := range indices {
				gram[int(p)*n+int(q)] += float64(values[a]) * float64(values[b])
			}
		}
	}
	symmetric := mat.NewSymDense(n, gram)
	if center {
		symmetric.SymRankOne(symmetric, -1/float64(x.Rows()), mat.NewVecDense(n, sums))
	}
	var eigen mat.EigenSym
	eigen.Factorize(symmetric, false)
	squares := eigen.Values(nil)
	return testkit.Sequence(k, func(i float64) float64 { return math.Sqrt(squares[n-1-int(i)]) })
}

// Sums over millions of ones lose whole percents in float32, unless they are drained.
func TestManySparseRows(t *testing.T) {
	cols := 300
	if long() {
		cols = 1200
	}
	for _, rows := range rowCounts(1, 8, 20) {
		x := events[float64](rows, cols)
		centred, plain := gramValues(x, 12, true), gramValues(x, 12, false)
		t.Run(fmt.Sprint(rows, "/float64"), func(t *testing.T) { checkManySparseRows(t, x, centred, plain) })
		t.Run(fmt.Sprint(rows, "/float32"), func(t *testing.T) { checkManySparseRows(t, sparse.Convert[float32](x), centred, plain) })
	}
}

func checkManySparseRows[T matrix.Float](t *testing.T, stored *sparse.CSR[T], centred, plain []float64) {
	for name, x := range map[string]matrix.Source[T]{"in memory": stored, "stream": testkit.Stream[T](stored, 100_000)} {
		// Auto forms the Gram matrix of so many rows. Lanczos at its tolerance is the route of wider data.
		for by, tolerance := range map[solver.Solver]float64{solver.Auto: 0, solver.Lanczos: plan.AutoTolerance} {
			t.Run(fmt.Sprint(name, "/", by), func(t *testing.T) {
				axes := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Components: len(centred), Solver: by, Tolerance: tolerance, Memory: memoryFor(by)}))
				testkit.Close(t, "PCA", axes.SingularValues(), centred, plan.AutoTolerance, 0)
				svd := testkit.Must(tsvd.Fit(t.Context(), x, tsvd.Config{Components: len(plain), Solver: by, Tolerance: tolerance}))
				testkit.Close(t, "SVD", svd.SingularValues(), plain, plan.AutoTolerance, 0)
			})
		}
	}
}

// memoryFor leaves Lanczos no direct route to fall back on.
func memoryFor(by solver.Solver) int64 {
	if by == solver.Lanczos {
		return 1
	}
	return 0
}

// The vocabulary is too large for a direct route, so this is the tuned path from text to LSA.
func TestManyDocuments(t *testing.T) {
	const terms = 2500
	needsLong(t)
	words := make([]string, terms)
	for j := range words {
		words[j] = fmt.Sprint("w", j)
	}
	for _, rows := range rowCounts(1, 20) {
		t.Run(fmt.Sprint(rows), func(t *testing.T) {
			rng, documents := rand.New(rand.NewPCG(3, 4)), make([]string, rows)
			for i := range documents {
				row := eventColumns(rng, terms)
				documents[i] = strings.Join([]string{words[row[0]], words[row[1]], words[row[2]]}, " ")
			}
			m := testkit.Must(lsa.Fit(t.Context(), documents, lsa.Config{SVD: tsvd.Config{Components: 12, Solver: solver.Lanczos, Tolerance: plan.AutoTolerance}}))
			weights := testkit.Must(m.Vectorizer().Transform(t.Context(), documents))
			testkit.Close(t, "LSA", m.SVD().SingularValues(), gramValues(weights, 12, false), plan.AutoTolerance, 0)
		})
	}
}

// A timestamp's variance is 1e24 times that of the last column, which is real all the same.
func TestManyRowsWithTimestamps(t *testing.T) {
	for _, rows := range rowCounts(1, 20) {
		x := testkit.Normal[float64](5, rows, 4)
		for j, deviation := range []float64{10, 0.2, 0.05} {
			mapColumn(x, j+1, func(_ int, v float64) float64 { return v * deviation })
		}
		rng := rand.New(rand.NewPCG(5, 6))
		mapColumn(x, 0, func(int, float64) float64 { return float64(float32(1.7e12 + 3e11*rng.Float64())) })
		single := matrix.Convert[float32](x)
		x = matrix.Convert[float64](single)
		want := jacobiValues(centered(x))
		t.Run(fmt.Sprint(rows, "/float64"), func(t *testing.T) { checkAllValues(t, x, want) })
		t.Run(fmt.Sprint(rows, "/float32"), func(t *testing.T) { checkAllValues(t, single, want) })
	}
}

func checkAllValues[T matrix.Float](t *testing.T, x *matrix.Dense[T], want []float64) {
	tolerance := plan.DirectTolerance(vec.Single[T]())
	for _, source := range []matrix.Source[T]{x, testkit.Stream[T](x, 10_000)} {
		for _, by := range []solver.Solver{solver.Auto, solver.Full, solver.Incremental} {
			m := testkit.Must(pca.Fit(t.Context(), source, pca.Config{Solver: by}))
			testkit.Close(t, by.String(), m.SingularValues(), want, tolerance, 0)
		}
	}
}

// No direct route can take so many columns. The later values hardly depend on the timestamp's unit.
func TestWideSparseRowsWithTimestamps(t *testing.T) {
	const rows, cols = 30_000, 25_000
	values := func(unit float64) []float64 {
		rng := rand.New(rand.NewPCG(8, 9))
		var is, js []int
		var entries []float64
		for i := range rows {
			is, js, entries = append(is, i), append(js, 0), append(entries, (1.7e12+3e11*rng.Float64())/unit)
			for range 5 {
				is, js, entries = append(is, i), append(js, 1+int((cols-1)*math.Pow(rng.Float64(), 6))), append(entries, rng.Float64())
			}
		}
		x := testkit.Must(sparse.FromTriplets(rows, cols, is, js, entries))
		return testkit.Must(tsvd.Fit(t.Context(), x, tsvd.Config{Components: 12})).SingularValues()[1:]
	}
	testkit.Close(t, "singular values", values(1), values(1e9), plan.AutoTolerance, 0)
}

// The cluster converges long before the one value above it comes into view.
func TestOneValueJustAboveACluster(t *testing.T) {
	orders := []int{20_000}
	if long() {
		orders = append(orders, 400_000)
	}
	for _, n := range orders {
		for seed := range uint32(testkit.Seeds(2)) {
			rng, at, values := rand.New(rand.NewPCG(uint64(seed), 7)), make([]int, n), make([]float64, n)
			for i := range n {
				if at[i], values[i] = i, 1; i%2 == 1 {
					values[i] = 0.99 * rng.Float64()
				}
			}
			values[rng.IntN(n)] = 1.003
			m := testkit.Must(tsvd.Fit(t.Context(), testkit.Must(sparse.FromTriplets(n, n, at, at, values)), tsvd.Config{Seed: seed}))
			testkit.Close(t, fmt.Sprintf("order %d, seed %d", n, seed), m.SingularValues(), []float64{1.003, 1}, plan.AutoTolerance, 0)
		}
	}
}
