package backend_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// hardMatrices have norms of about 1, and singular values that tie, vanish or span many orders.
func hardMatrices(rows, cols int) map[string]*matrix.Dense[float64] {
	n := float64(max(rows, cols))
	noise, left, right := kit.Normal[float64](1, rows, cols), kit.Normal[float64](2, rows, 3), kit.Normal[float64](3, cols, 3)
	same := func(i, j int) float64 { return float64(1 - min(1, i^j)) }
	matrices := map[string]*matrix.Dense[float64]{}
	for name, entry := range map[string]func(i, j int) float64{
		"normal":         func(i, j int) float64 { return noise.At(i, j) / math.Sqrt(n) },
		"zero":           func(int, int) float64 { return 0 },
		"constant":       func(int, int) float64 { return 1 / n },
		"low rank":       func(i, j int) float64 { return vec.Dot(left.Row(i), right.Row(j)) / n },
		"tied":           func(i, j int) float64 { return same(i, j) * float64(i%3-1) },
		"nearly tied":    func(i, j int) float64 { return same(i, j) + 1e-15*noise.At(i, j) },
		"clustered":      func(i, j int) float64 { return same(i, j)*float64(i%3) + 1e-9*noise.At(i, j) },
		"paired":         func(i, j int) float64 { return wilkinson(i-rows/2, j-rows/2) / n },
		"glued":          func(i, j int) float64 { return wilkinson(i%21-10, j-i/21*21-10) / 10 * (1e-8 + same(i/21, j/21)) },
		"shift":          func(i, j int) float64 { return same(i, j+1) },
		"difference":     func(i, j int) float64 { return same(i, j) - same(i, j+1) },
		"graded rows":    func(i, j int) float64 { return noise.At(i, j) * math.Exp2(float64(-8*i)) / math.Sqrt(n) },
		"graded columns": func(i, j int) float64 { return noise.At(i, j) * math.Exp2(float64(j-cols)) / math.Sqrt(n) },
		"Hilbert":        func(i, j int) float64 { return 1 / float64(1+i+j) },
	} {
		matrices[name] = kit.Fill[float64](rows, cols, entry)
	}
	return matrices
}

func TestSVDOfHardMatrices(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testSVD[float32](t, 1e30) })
	t.Run("float64", func(t *testing.T) { testSVD[float64](t, 1e300) })
}

func testSVD[T matrix.Float](t *testing.T, huge float64) {
	for shape, s := range [][2]int{{1, 1}, {1, 4}, {2, 2}, {5, 3}, {30, 90}, {50, 60}, {105, 105}, {140, 37}} {
		rows, cols, r := s[0], s[1], min(s[0], s[1])
		tolerance, scale := 2*float64(8+max(rows, cols))*linalg.Epsilon[T](), []float64{1, huge, 1 / huge}[shape%3]
		for name, a := range hardMatrices(rows, cols) {
			u, values, vt := matrix.New[T](rows, rows), make([]T, r), matrix.New[T](cols, cols)
			if err := backend.FactorSVD(t.Context(), linalg.Raw(matrix.Convert[T](kit.Affine(a, scale, 0))), linalg.Raw(u), values, linalg.Raw(vt)); err != nil {
				t.Fatal(name, s, err)
			}
			var reference mat.SVD
			reference.Factorize(a.Gonum(), mat.SVDNone)
			got := kit.Sequence(r, func(i float64) float64 { return float64(values[int(i)]) / scale })
			name = fmt.Sprint(name, s)
			kit.Close(t, name, got, reference.Values(nil), 0, tolerance)
			kit.Orthonormal(t, name, u, tolerance)
			kit.Orthonormal(t, name, vt, tolerance)
			scaled := kit.Fill[T](rows, r, func(i, j int) float64 { return float64(u.At(i, j)) * got[j] })
			kit.CloseMatrix(t, name, kit.Product(scaled, vt.Slice(0, r, 0, cols)), a, 0, tolerance)
		}
	}
}

func TestAllEigenpairsOfHardMatrices(t *testing.T) {
	t.Run("float32", func(t *testing.T) { testAllEigenpairs[float32](t) })
	t.Run("float64", func(t *testing.T) { testAllEigenpairs[float64](t) })
}

func testAllEigenpairs[T matrix.Float](t *testing.T) {
	const n = 168
	tolerance := 2 * n * linalg.Epsilon[T]()
	for name, general := range hardMatrices(n, n) {
		a := kit.Fill[T](n, n, func(i, j int) float64 { return general.At(max(i, j), min(i, j)) })
		values, rows, err := backend.Eigen(t.Context(), linalg.Raw(a.Clone()), n)
		if err != nil || !slices.IsSorted(values) {
			t.Fatal(name, values, err)
		}
		v := linalg.FromRaw(rows).Transpose()
		kit.Orthonormal(t, name, v, tolerance)
		kit.CloseMatrix(t, name, kit.Product(a, v), kit.Fill[float64](n, n, func(i, c int) float64 { return float64(v.At(i, c)) * values[c] }), 0, tolerance)
	}
}

// At this order the workers share each step of the reduction. How many of them arrive changes no bit.
func TestSVDOfALargeMatrix(t *testing.T) {
	const rows, cols = 410, 400
	want := kit.Sequence(cols, func(i float64) float64 { return 1 / (1 + i) })
	a := kit.WithSpectrum(1, rows, cols, 12, want)
	var first []float64
	for _, threads := range []int{3, 1} {
		u, values, vt, err := backend.SVD(parallel.WithSplit(parallel.WithLimit(t.Context(), threads), 3), linalg.Raw(a.Clone()))
		if err != nil {
			t.Fatal(err)
		}
		if first != nil {
			kit.Close(t, "the vectors on one thread", u.Data, first, 0, 0)
			break
		}
		first = slices.Clone(u.Data)
		kit.Close(t, "values", values, want, 0, 1e-14)
		for i := range rows {
			vec.Multiply(u.Row(i), values)
		}
		kit.CloseMatrix(t, "U·S·Vᵀ", kit.Product(linalg.FromRaw(u), linalg.FromRaw(vt)), a, 0, 1e-14)
	}
}

func TestFactorisationsEndWithTheirContext(t *testing.T) {
	const n = 600
	normal := kit.Normal[float64](1, n, n)
	definite := kit.Fill[float64](n, n, func(i, j int) float64 { return float64(1 + min(i, j)) })
	for name, run := range map[string]func(ctx context.Context) error{
		"SVD": func(ctx context.Context) error {
			_, _, _, err := backend.SVD(ctx, linalg.Raw(normal.Clone()))
			return err
		},
		"Eigen": func(ctx context.Context) error {
			_, _, err := backend.Eigen(ctx, linalg.Raw(normal.Clone()), n)
			return err
		},
		"LQ": func(ctx context.Context) error {
			_, err := backend.LQ(ctx, linalg.Raw(normal.Clone()), true)
			return err
		},
		"Cholesky": func(ctx context.Context) error {
			_, err := backend.Cholesky(ctx, linalg.Raw(definite.Clone()))
			return err
		},
	} {
		inner, cancel := context.WithCancel(t.Context())
		err := run(&endsAfter{Context: inner, checks: 20, cancel: cancel})
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: the error is %v", name, err)
		}
	}
}

// endsAfter is a context that ends in the middle of a computation, once it has been checked so many times.
type endsAfter struct {
	context.Context //nolint:containedctx // it is one
	checks          int64
	seen            atomic.Int64
	cancel          func()
}

func (c *endsAfter) Err() error {
	if c.seen.Add(1) > c.checks {
		c.cancel()
	}
	return c.Context.Err()
}
