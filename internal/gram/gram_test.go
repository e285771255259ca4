package gram_test

import (
	"fmt"
	"testing"

	"github.com/lowrank-go/lowrank/internal/gram"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// One worker scatters, and several gather from a transposed copy.
func TestBothSparseProductsAreTheDenseOne(t *testing.T) {
	x := testkit.Thin(1, testkit.Normal[float64](1, 90, 70), 0.2)
	csr, mean := sparse.FromDense(x), make([]float64, 70)
	for j := range mean {
		for _, v := range x.Col(j) {
			mean[j] += v / 90
		}
	}
	a := testkit.Fill[float64](90, 70, func(i, j int) float64 { return (x.At(i, j) - mean[j]) / 4 })
	for wide, want := range map[bool]*matrix.Dense[float64]{false: testkit.Product(a.Transpose(), a), true: testkit.Product(a, a.Transpose())} {
		for _, workers := range []int{1, 32} {
			ctx := parallel.WithSplit(t.Context(), workers)
			plain := &gram.Operand[float64]{A: testkit.Must(matrix.Center(csr, mean)), Rows: csr, Mean: mean, Sparse: true, Entries: csr.NNZ(), Wide: wide, Scale: 0.25}
			operand := testkit.Must(plain.ForIteration(ctx))
			if (operand != plain) != (workers > 1) {
				t.Fatalf("%d workers do not take the route under test", workers)
			}
			double, single := testkit.Must(gram.New[float64](ctx, operand)), testkit.Must(gram.New[float32](ctx, operand))
			for _, width := range []int{1, 8, 37} {
				name, b := fmt.Sprintf("wide %v, %d workers, width %d", wide, workers, width), testkit.Normal[float64](3, want.Rows(), width)
				got, rough := matrix.New[float64](b.Dims()), matrix.New[float32](b.Dims())
				testkit.Must(0, double.Mul(ctx, got, b))
				testkit.Must(0, single.Mul(ctx, rough, matrix.Convert[float32](b)))
				testkit.CloseMatrix(t, name, got, testkit.Product(want, b), 0, 1e-13)
				testkit.CloseMatrix(t, name+", float32", matrix.Convert[float64](rough), got, 0, 1e-5)
			}
		}
	}
}
