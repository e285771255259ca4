package lanczos_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/lanczos"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// pathLaplacian is the Laplacian of some disjoint paths of n nodes. Each has the eigenvalues pathValue(i, n).
func pathLaplacian(paths, n int) *sparse.CSR[float64] {
	var is, js []int
	var values []float64
	for i := range paths * n {
		if j := i + 1; j%n > 0 {
			is, js, values = append(is, i, j, i, j), append(js, i, j, j, i), append(values, 1, 1, -1, -1)
		}
	}
	return kit.Must(sparse.FromTriplets(paths*n, paths*n, is, js, values))
}

func pathValue(i float64, n int) float64 { return 4 * math.Pow(math.Sin(math.Pi*i/float64(2*n)), 2) }

func requirePairs[T matrix.Float](t *testing.T, what string, a *sparse.CSR[T], got *lanczos.Eigenpairs[T], want []float64, rel, abs float64) {
	t.Helper()
	kit.Close(t, what, got.Values, want, rel, abs)
	kit.Orthonormal(t, what, got.Vectors, max(rel, 1e-12))
	image := matrix.New[T](got.Vectors.Dims())
	if err := a.Mul(t.Context(), image, got.Vectors); err != nil {
		t.Fatal(err)
	}
	for c, value := range got.Values {
		scaled := kit.Sequence(a.Rows(), func(i float64) float64 { return value * float64(got.Vectors.At(int(i), c)) })
		kit.Close(t, what+": A·v", image.Col(c), scaled, 0, abs+rel*math.Abs(value))
	}
}

func TestSmallestOfAPath(t *testing.T) {
	a, want := pathLaplacian(1, 5000), kit.Sequence(6, func(i float64) float64 { return pathValue(i, 5000) })
	config := lanczos.Config{Which: lanczos.Smallest}
	requirePairs(t, "float64", a, kit.Must(lanczos.Eigen(t.Context(), a, 6, config)), want, 1e-10, 1e-14)
	narrow, want := sparse.Convert[float32](pathLaplacian(1, 600)), kit.Sequence(6, func(i float64) float64 { return pathValue(i, 600) })
	requirePairs(t, "float32", narrow, kit.Must(lanczos.Eigen(t.Context(), narrow, 6, config)), want, 1e-5, 2e-6)
}

func TestSmallestFindsEveryComponent(t *testing.T) {
	a := pathLaplacian(20, 40)
	want := kit.Sequence(23, func(i float64) float64 { return pathValue(math.Floor(i/20), 40) })
	requirePairs(t, "twenty paths", a, kit.Must(lanczos.Eigen(t.Context(), a, 23, lanczos.Config{Which: lanczos.Smallest})), want, 1e-10, 1e-13)
}

// A random graph with as many edges as nodes has dozens of components, and so a value far more repeated than a block is wide.
func TestSmallestOfAGraphInPieces(t *testing.T) {
	const n = 400
	random := rand.New(rand.NewPCG(1, 2))
	var is, js []int
	var values []float64
	for range n {
		i, j := random.IntN(n), random.IntN(n)
		is, js, values = append(is, i, j, i, j), append(js, i, j, j, i), append(values, 1, 1, -1, -1)
	}
	a, config := kit.Must(sparse.FromTriplets(n, n, is, js, values)), lanczos.Config{Which: lanczos.Smallest, MaxRestarts: 20}
	requirePairs(t, "float64", a, kit.Must(lanczos.Eigen(t.Context(), a, 3, config)), make([]float64, 3), 1e-10, 1e-12)
	narrow := sparse.Convert[float32](a)
	requirePairs(t, "float32", narrow, kit.Must(lanczos.Eigen(t.Context(), narrow, 3, config)), make([]float64, 3), 1e-5, 2e-4)
}

func TestModesOnHardSpectra(t *testing.T) {
	for name, value := range map[string]func(x float64) float64{
		"definite":   func(x float64) float64 { return 5 + x*x },
		"indefinite": func(x float64) float64 { return math.Sqrt(x) - 0.501 },
		"negative":   func(x float64) float64 { return -0.001 - x },
		"outlier":    func(x float64) float64 { return x - 50*math.Exp(-1e4*x) },
		"decaying":   func(x float64) float64 { return math.Cos(1e3*x) / (1 + 1e4*x*x) },
		"tiny":       func(x float64) float64 { return 1e-170 * (x - 0.30003) },
		"huge":       func(x float64) float64 { return 1e160 * (x - 0.70003) },
		"constant":   func(float64) float64 { return 3 },
		"zero":       func(float64) float64 { return 0 },
	} {
		for _, n := range []int{5, 60, 500} {
			values := kit.Sequence(n, func(i float64) float64 { return value(i / float64(n)) })
			a, abs := sparse.Diagonal(values), 1e-13*max(slices.Max(values), -slices.Min(values))
			slices.Sort(values)
			got, err := lanczos.Eigen(t.Context(), a, 5, lanczos.Config{Which: lanczos.Smallest})
			if err != nil {
				t.Fatal(name, n, err)
			}
			requirePairs(t, fmt.Sprint("smallest, ", name, n), a, got, values[:5], 1e-10, abs)
			slices.SortFunc(values, func(x, y float64) int { return cmp.Compare(math.Abs(y), math.Abs(x)) })
			if got, err = lanczos.Eigen(t.Context(), a, 5, lanczos.Config{Which: lanczos.LargestMagnitude}); err != nil {
				t.Fatal(name, n, err)
			}
			requirePairs(t, fmt.Sprint("largest magnitude, ", name, n), a, got, values[:5], 1e-10, abs)
		}
	}
}

// A bipartite graph's spectrum is symmetric, so an odd k takes one of a pair ±λ.
func TestLargestMagnitudeSplitsAPair(t *testing.T) {
	a := sparse.Diagonal(kit.Sequence(500, func(i float64) float64 { return (1 - 2*math.Mod(i, 2)) / (1 + math.Floor(i/2)) }))
	got := kit.Must(lanczos.Eigen(t.Context(), a, 3, lanczos.Config{Which: lanczos.LargestMagnitude}))
	want := []float64{1, 1, 0.5}
	for i := range want {
		want[i] = math.Copysign(want[i], got.Values[i])
	}
	requirePairs(t, "pairs", a, got, want, 1e-10, 0)
	kit.Close(t, "the first pair's sum", []float64{got.Values[0] + got.Values[1]}, []float64{0}, 0, 1e-12)
}

// tridiagonalSolver solves with A - shift·I by gonum's elimination.
func tridiagonalSolver(a *sparse.CSR[float64], shift float64) lanczos.Solver[float64] {
	shifted := mat.NewTridiag(a.Rows(), nil, nil, nil)
	a.DoNonZero(shifted.SetBand)
	for i := range a.Rows() {
		shifted.SetBand(i, i, a.At(i, i)-shift)
	}
	return func(_ context.Context, dst, b *matrix.Dense[float64]) error {
		return shifted.SolveTo(dst.Gonum(), false, b)
	}
}

func TestEigenNearAShift(t *testing.T) {
	const n = 3000
	a, all := pathLaplacian(1, n), kit.Sequence(n, func(i float64) float64 { return pathValue(i, n) })
	for _, shift := range []float64{-1e-3, -1e-12, 1.2345, all[700] + 1e-11} {
		want := slices.SortedFunc(slices.Values(all), func(x, y float64) int { return cmp.Compare(math.Abs(x-shift), math.Abs(y-shift)) })
		got, err := lanczos.EigenNear(t.Context(), a, 6, shift, tridiagonalSolver(a, shift), lanczos.Config{})
		if err != nil {
			t.Fatal(shift, err)
		}
		requirePairs(t, fmt.Sprint("near ", shift), a, got, want[:6], 1e-10, 1e-13)
	}
}

func TestModesRefuse(t *testing.T) {
	ctx, a := t.Context(), pathLaplacian(1, 400)
	second := func(_ *lanczos.Eigenpairs[float64], err error) error { return err }
	kit.Fails(t, second(lanczos.Eigen(ctx, a, 2, lanczos.Config{Which: 7})), matrix.ErrConfig, "Which is 7")
	kit.Fails(t, second(lanczos.Eigen(ctx, a, 2, lanczos.Config{Which: lanczos.Smallest, Squared: true})), matrix.ErrConfig, "Squared")
	kit.Fails(t, second(lanczos.Eigen(ctx, sparse.Diagonal([]float64{1, math.NaN()}), 1, lanczos.Config{Which: lanczos.Smallest})), matrix.ErrNotFinite)
	kit.Fails(t, second(lanczos.EigenNear(ctx, a, 2, 0, nil, lanczos.Config{})), matrix.ErrConfig, "solver")
	_, err := lanczos.SVD(ctx, a, 2, lanczos.Config{Which: lanczos.Smallest})
	kit.Fails(t, err, matrix.ErrConfig, "Which")

	broken := errors.New("no factorisation")
	failing := func(context.Context, *matrix.Dense[float64], *matrix.Dense[float64]) error { return broken }
	kit.Fails(t, second(lanczos.EigenNear(ctx, a, 2, 1, failing, lanczos.Config{})), broken)
	another := sparse.Diagonal(kit.Sequence(400, func(i float64) float64 { return 1 + i }))
	kit.Fails(t, second(lanczos.EigenNear(ctx, a, 2, 0.5, tridiagonalSolver(another, 0.5), lanczos.Config{})), matrix.ErrNoConvergence)
}
