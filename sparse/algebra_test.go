package sparse_test

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// whole returns a matrix of small whole numbers, so that sums are exact and some cancel.
// The sparse one is a view, whose offsets do not start at 0.
func whole(seed uint64, rows, cols int, density float64) (*sparse.CSR[float64], *matrix.Dense[float64]) {
	thin := kit.Thin(seed, kit.Normal[float64](seed, rows+2, cols), density)
	dense := kit.Fill[float64](rows+2, cols, func(i, j int) float64 { return math.Round(2 * thin.At(i, j)) })
	return sparse.FromDense(dense).Slice(2, rows+2), dense.Slice(2, rows+2, 0, cols)
}

// requireEntries checks the values, and that exactly those that are not 0 are stored, in order.
func requireEntries(t *testing.T, what string, got *sparse.CSR[float64], want *matrix.Dense[float64]) {
	t.Helper()
	offsets, indices, values := got.Raw()
	wantOffsets, wantIndices, wantValues := sparse.FromDense(want).Raw()
	if got.Cols() != want.Cols() || !slices.Equal(offsets, wantOffsets) || !slices.Equal(indices, wantIndices) || !slices.Equal(values, wantValues) {
		t.Errorf("%s is %v\nwant %v", what, got, sparse.FromDense(want))
	}
}

func TestAlgebraMatchesDenseArithmetic(t *testing.T) {
	ctx := t.Context()
	for seed, s := range []struct {
		rows, depth, cols int
		density           float64
	}{{0, 3, 2, 1}, {3, 1, 1, 1}, {5, 4, 6, 0}, {40, 30, 50, 0.1}, {700, 90, 130, 0.3}, {20, 30, 9000, 0.05}, {9, 8, 70000, 0.0002}} {
		a, denseA := whole(uint64(seed), s.rows, s.depth, max(s.density, 0.2))
		b, denseB := whole(uint64(seed+10), s.depth, s.cols, s.density)
		c, denseC := whole(uint64(seed+20), s.depth, s.cols, s.density)
		check := func(what string, got *sparse.CSR[float64], rows, cols int, entry func(i, j int) float64) {
			requireEntries(t, fmt.Sprint(what, s), got, kit.Fill[float64](rows, cols, entry))
		}
		check("product", kit.Must(sparse.Mul(ctx, a, b)), s.rows, s.cols, kit.Product(denseA, denseB).At)
		check("sum", kit.Must(sparse.Add(ctx, 2, b, -1, c)), s.depth, s.cols, func(i, j int) float64 { return 2*denseB.At(i, j) - denseC.At(i, j) })
		check("B - B", kit.Must(sparse.Add(ctx, 0.1, b, -0.1, b)), s.depth, s.cols, func(int, int) float64 { return 0 })

		factors := kit.Sequence(max(s.depth, s.cols), func(i float64) float64 { return 1 + i })
		byRow := func(i, j int) float64 { return factors[i] * denseB.At(i, j) }
		check("scaled rows", kit.Must(b.ScaleRows(ctx, factors[:s.depth])), s.depth, s.cols, byRow)
		check("diagonal", kit.Must(sparse.Mul(ctx, sparse.Diagonal(factors[:s.depth]), b)), s.depth, s.cols, byRow)
		check("scaled columns", kit.Must(b.ScaleCols(ctx, factors[:s.cols])), s.depth, s.cols, func(i, j int) float64 { return factors[j] * denseB.At(i, j) })

		chosen := []int{s.cols - 1, 0, s.cols / 2, 0}
		b.DoRowNonZero(0, func(_, j int, _ float64) { chosen = append(chosen, j) })
		check("columns", kit.Must(b.SelectCols(ctx, chosen)), s.depth, len(chosen), func(i, j int) float64 { return denseB.At(i, chosen[j]) })

		blocks := []*matrix.Dense[float64]{denseB, denseC}
		check("stacked rows", kit.Must(sparse.VStack(ctx, b, b.Slice(0, 0), c)), 2*s.depth, s.cols, func(i, j int) float64 { return blocks[i/s.depth].At(i%s.depth, j) })
		check("stacked columns", kit.Must(sparse.HStack(ctx, b, c)), s.depth, 2*s.cols, func(i, j int) float64 { return blocks[j/s.cols].At(i, j%s.cols) })
	}
}

func TestAlgebraTakesTheWidestMatrix(t *testing.T) {
	const last = sparse.MaxCols - 1
	wide := kit.Must(sparse.FromTriplets(2, sparse.MaxCols, []int{0, 1, 1}, []int{last, 5, last}, []float32{1, 2, 3}))
	product := kit.Must(sparse.Mul(t.Context(), sparse.FromDense(kit.Rows([]float32{1, 10})), wide))
	if got := kit.Must(product.SelectCols(t.Context(), []int{last, 6, 5})); !mat.Equal(got.Gonum(), kit.Rows([]float64{31, 0, 20})) {
		t.Error(got)
	}
	_, err := sparse.HStack(t.Context(), wide, wide)
	kit.Fails(t, err, matrix.ErrTooLarge, "columns")
}

func TestAlgebraRefuses(t *testing.T) {
	ctx := t.Context()
	a, _ := whole(1, 3, 4, 1)
	b, _ := whole(1, 5, 2, 1)
	second := func(_ *sparse.CSR[float64], err error) error { return err }
	kit.Fails(t, second(sparse.Mul(ctx, a, b)), matrix.ErrShape, "3×4 times 5×2")
	kit.Fails(t, second(sparse.Mul(ctx, a, nil)), matrix.ErrShape, "0×0")
	kit.Fails(t, second(sparse.Add(ctx, 1, a, 1, b)), matrix.ErrShape, "3×4 plus 5×2")
	kit.Fails(t, second(a.ScaleRows(ctx, []float64{1})), matrix.ErrShape, "1 factors for 3 rows")
	kit.Fails(t, second(a.ScaleCols(ctx, nil)), matrix.ErrShape, "4 columns")
	kit.Fails(t, second(a.SelectCols(ctx, []int{4})), matrix.ErrShape, "column 4")
	kit.Fails(t, second(sparse.VStack(ctx, a, b)), matrix.ErrShape, "block 1 has 2 columns")
	kit.Fails(t, second(sparse.HStack(ctx, a, b)), matrix.ErrShape, "block 1 has 5 rows")
	kit.Fails(t, second(sparse.VStack[float64](ctx)), matrix.ErrEmpty)

	row := sparse.FromDense(kit.Fill[float64](1, 2_000_000, func(int, int) float64 { return 1 }))
	kit.Fails(t, second(sparse.Mul(ctx, kit.Must(row.Transpose(ctx)), row)), matrix.ErrTooLarge, "4000000000000 entries")

	ended, cancel := context.WithCancel(ctx)
	cancel()
	kit.Fails(t, second(sparse.Add(ended, 1, a, 1, a)), context.Canceled)
}

func TestCSRIsAGonumMatrix(t *testing.T) {
	a, dense := whole(1, 30, 7, 0.4)
	var gram mat.Dense
	gram.Mul(a.T(), a)
	kit.CloseMatrix(t, "AᵀA", matrix.FromGonum(&gram), kit.Product(dense.Transpose(), dense), 0, 0)
	if lines := strings.Split(a.String(), "\n"); len(lines) != 22 || !strings.HasPrefix(lines[21], "  (29, ") {
		t.Errorf("it prints as %v", a)
	}
}

func ExampleMul() {
	a, _ := sparse.FromTriplets(2, 2, []int{0, 0, 1}, []int{0, 1, 1}, []float32{1, 0.1, 3})
	square, _ := sparse.Mul(context.Background(), a, a)
	fmt.Printf("%.1f\n", square)
	// Output:
	// 2×2 sparse matrix, 3 stored
	//   (0, 0)  1.0
	//   (0, 1)  0.4
	//   (1, 1)  9.0
}
