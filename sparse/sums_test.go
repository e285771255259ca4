package sparse_test

import (
	"context"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// Equal terms round alike, so a plain float32 sum of a million is off by a percent.
func TestLongSumsKeepTheirDigits(t *testing.T) {
	const n = 1 << 20
	offsets := make([]int64, n+1)
	for i := range offsets {
		offsets[i] = int64(i)
	}
	column := testkit.Must(sparse.New(n, 1, offsets, make([]uint32, n), slices.Repeat([]float32{1}, n)))
	row := testkit.Must(column.Transpose(t.Context()))
	for _, width := range []int{1, 9} {
		b := testkit.Fill[float32](n, width, func(_, j int) float64 { return 0.1 + float64(j) })
		want := testkit.Affine(matrix.Convert[float64](b.Slice(0, 1, 0, width)), n, 0)
		for name, product := range map[string]func(context.Context, *matrix.Dense[float32], *matrix.Dense[float32]) error{
			"a long row":    row.Mul,
			"a long column": column.MulTrans,
			"a long stream": matrix.AsOperator(testkit.Stream[float32](column, 20)).MulTrans,
		} {
			got := matrix.New[float32](1, width)
			if err := product(t.Context(), got, b); err != nil {
				t.Fatal(err)
			}
			testkit.CloseMatrix(t, name, got, want, 1e-4, 0)
		}
	}
}
