package lanczos_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func diagonal(values []float64) *sparse.CSR[float64] {
	at := make([]int, len(values))
	for i := range at {
		at[i] = i
	}
	return kit.Must(sparse.FromTriplets(len(at), len(at), at, at, values))
}

func ExampleEigen() {
	a, _ := matrix.FromRows([][]float64{{2, 1, 0}, {1, 2, 0}, {0, 0, -5}})
	pairs, err := lanczos.Eigen(context.Background(), a, 2, lanczos.Config{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.3f\n", pairs.Values)
	// Output: [3.000 1.000]
}

func TestEigenFindsTheAlgebraicallyLargest(t *testing.T) {
	for _, scale := range []float64{1, 1e-170, 1e160} {
		for _, n := range []int{50, 600} {
			values := kit.Sequence(n, func(i float64) float64 { return scale * (3 - 2*math.Sqrt(i)) })
			got := kit.Must(lanczos.Eigen(t.Context(), diagonal(values), 6, lanczos.Config{}))
			kit.Close(t, "values", got.Values, values[:6], 1e-10, 0)
			kit.Orthonormal(t, "vectors", got.Vectors, 1e-13)
			for c := range 6 {
				kit.Close(t, "weight on its own axis", []float64{math.Abs(got.Vectors.At(c, c))}, []float64{1}, 1e-12, 0)
			}
		}
	}
}

func TestEigenFindsMoreCopiesThanABlockHolds(t *testing.T) {
	for seed := range kit.Seeds(3) {
		for _, copies := range []int{8, 10, 27} {
			values := kit.Sequence(600, func(i float64) float64 { return 1.9 * (1 - i/600) })
			for i := range copies {
				values[i] = 2
			}
			got := kit.Must(lanczos.Eigen(t.Context(), diagonal(values), 30, lanczos.Config{Seed: uint32(seed)}))
			kit.Close(t, "values", got.Values, values[:30], 1e-10, 0)
			kit.Orthonormal(t, "copies, on their own axes", got.Vectors.Slice(0, copies, 0, copies), 1e-10)
		}
	}
}

func TestEigenRejectsBadOperators(t *testing.T) {
	_, err := lanczos.Eigen(t.Context(), kit.B(3, 4), 1, lanczos.Config{})
	kit.Fails(t, err, matrix.ErrShape, "not square")
	for _, n := range []int{5, 500} {
		_, err = lanczos.Eigen(t.Context(), diagonal(kit.Sequence(n, func(i float64) float64 { return 1 / i })), 1, lanczos.Config{})
		kit.Fails(t, err, matrix.ErrNotFinite)
	}
}
