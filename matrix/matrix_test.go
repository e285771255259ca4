package matrix_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func ExampleFromGonum() {
	x := matrix.FromGonum(mat.NewDense(2, 2, []float64{1, 2, 3, 4}))
	square := matrix.New[float64](2, 2)
	if err := x.Mul(context.Background(), square, x); err != nil {
		fmt.Println(err)
	}
	fmt.Println(square.Row(0), mat.Trace(square.Gonum()))
	// Output: [7 10] 29
}

func TestGonumSharesMemoryBothWays(t *testing.T) {
	whole := mat.NewDense(3, 4, nil)
	view := matrix.FromGonum(whole.Slice(1, 3, 1, 3))
	view.Set(0, 1, 5)
	view.Gonum().Set(1, 0, 7)
	kit.Close(t, "entries", []float64{whole.At(1, 2), whole.At(2, 1)}, []float64{5, 7}, 0, 0)
}

func TestOperatorsMatchTheirDenseForms(t *testing.T) {
	a, mean := kit.B(23, 6), kit.B(1, 6).Row(0)
	centred := kit.Fill[float64](23, 6, func(i, j int) float64 { return a.At(i, j) - mean[j] })
	stream := matrix.AsOperator(kit.Stream[float64](a, 5))
	for op, dense := range map[matrix.Operator[float64]]*matrix.Dense[float64]{a: a, stream: a, kit.Must(matrix.Center(stream, mean)): centred} {
		right, left := kit.G(6, 3), kit.G(23, 3)
		forward, back := kit.G(23, 3), kit.G(6, 3)
		if err := errors.Join(op.Mul(t.Context(), forward, right), op.MulTrans(t.Context(), back, left)); err != nil {
			t.Fatal(err)
		}
		kit.CloseMatrix(t, "A·b", forward, kit.Product(dense, right), 0, 0)
		kit.CloseMatrix(t, "Aᵀ·b", back, kit.Product(dense.Transpose(), left), 0, 0)
		kit.Fails(t, op.Mul(t.Context(), forward, left), matrix.ErrShape, "23×6 times 23×3")
	}
}

func TestTheFirstBadCellIsNamed(t *testing.T) {
	a := kit.B(40000, 30)
	a.Set(39000, 2, math.Inf(-1))
	a.Set(25000, 17, math.NaN())
	err := matrix.Visit(t.Context(), kit.Stream[float64](a, 20000), func(_ int, block matrix.Matrix[float64]) error {
		_, err := block.MaxAbs(t.Context())
		return err
	})
	kit.Fails(t, err, matrix.ErrNotFinite, "row 25000, column 17 is NaN")
}

func TestBadShapes(t *testing.T) {
	_, err := matrix.FromRows([][]float64{{1, 2}, {3}})
	kit.Fails(t, err, matrix.ErrShape, "row 1")
	_, err = matrix.FromSlice(1<<32, 1<<32, []float64{})
	kit.Fails(t, err, matrix.ErrShape)
	_, err = matrix.Allocate[float64](1<<30, 1<<30)
	kit.Fails(t, err, matrix.ErrTooLarge, "PiB")
}
