package sparse_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	bowman "github.com/james-bowman/sparse"

	"github.com/lowrank-go/lowrank/internal/linalg"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/work"
)

func ExampleFromTriplets() {
	m, err := sparse.FromTriplets(2, 1000, []int{1, 0, 1}, []int{999, 4, 7}, []float64{1.5, 2, 3})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(m.Row(1))
	// Output: [7 999] [3 1.5]
}

func TestProducts(t *testing.T) {
	t.Run("float32", testProducts[float32])
	t.Run("float64", testProducts[float64])
}

func testProducts[T matrix.Float](t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {5, 0}, {0, 5}, {30, 200}, {3000, 200}} {
		dense := kit.Thin(1, kit.Normal[T](1, shape[0]+2, shape[1]), 0.3)
		a := sparse.FromDense(dense).Slice(1, shape[0]+1)
		dense = dense.Slice(1, shape[0]+1, 0, shape[1])
		for i, width := range []int{1, 3, 8, 16, 21, 70} {
			ctx := work.WithThreads(t.Context(), 2-i/5)
			right, left := kit.Normal[T](2, shape[1], width), kit.Normal[T](3, shape[0], width)
			forward, back := left.Clone(), right.Clone()
			if err := errors.Join(a.Mul(ctx, forward, right), a.MulTrans(ctx, back, left)); err != nil {
				t.Fatal(err)
			}
			tolerance := 2000 * linalg.Epsilon[T]()
			kit.CloseMatrix(t, fmt.Sprint("A·b ", shape, width), forward, kit.Product(dense, right), 0, tolerance)
			kit.CloseMatrix(t, fmt.Sprint("Aᵀ·b ", shape, width), back, kit.Product(dense.Transpose(), left), 0, tolerance)
		}
		transposed := kit.Must(matrix.Collect(t.Context(), kit.Must(a.Transpose(t.Context()))))
		kit.CloseMatrix(t, "transpose", transposed, dense.Transpose(), 0, 0)
	}
}

func TestUnsortedAndRepeatedEntriesAreSummedInACopy(t *testing.T) {
	indices, values := []uint32{1, 0, 0, 0, 1}, []float64{4, 1, 2, 0, 5}
	m := kit.Must(sparse.New(2, 2, []int64{0, 3, 5}, indices, values))
	kit.CloseMatrix(t, "matrix", kit.Must(matrix.Collect(t.Context(), m)), kit.Rows([]float64{3, 4}, []float64{0, 5}), 0, 0)
	if !slices.Equal(indices, []uint32{1, 0, 0, 0, 1}) || !slices.Equal(values, []float64{4, 1, 2, 0, 5}) {
		t.Error("the caller's arrays changed")
	}
}

func TestMalformedArrays(t *testing.T) {
	for message, offsets := range map[string][]int64{
		"2 row offsets":     {0, 2},
		"run from 1 to 2":   {1, 1, 2},
		"run from 0 to 1":   {0, 1, 1},
		"from entry 0 to 5": {0, 5, 2},
		"column 9 of 3":     {0, 1, 2},
	} {
		_, err := sparse.New(2, 3, offsets, []uint32{0, 9}, []float64{1, 2})
		kit.Fails(t, err, matrix.ErrData, message)
	}
	_, err := sparse.FromTriplets(2, 3, []int{2}, []int{0}, []float64{1})
	kit.Fails(t, err, matrix.ErrData, "row 2")
	_, err = sparse.New[float64](0, sparse.MaxCols+1, []int64{0}, nil, nil)
	kit.Fails(t, err, matrix.ErrTooLarge)
	_, err = kit.Must(sparse.FromTriplets(2, 3, []int{1}, []int{2}, []float64{math.NaN()})).MaxAbs(t.Context())
	kit.Fails(t, err, matrix.ErrNotFinite, "row 1, column 2")
}

func TestColumnsBeyond31Bits(t *testing.T) {
	m := kit.Must(sparse.FromTriplets(2, 1<<31+6, []int{0, 1}, []int{0, 1<<31 + 5}, []float32{3, 4}))
	kit.Close(t, "entries", []float32{m.At(0, 0), m.At(1, 1<<31+5), m.At(1, 5)}, []float32{3, 4, 0}, 0, 0)
}

func TestBowmanBridge(t *testing.T) {
	want := kit.Rows([]float64{0, 11, 0}, []float64{2, 0, 3})
	own := sparse.FromDense(want).Bowman()
	for _, m := range []bowman.Sparser{
		own, own.ToCSC(), own.ToDOK(),
		bowman.NewCOO(2, 3, []int{0, 1, 0, 1}, []int{1, 2, 1, 0}, []float64{1, 3, 10, 2}),
		bowman.NewCSR(2, 3, []int{0, 2, 4}, []int{1, 1, 2, 0}, []float64{1, 10, 3, 2}),
	} {
		kit.CloseMatrix(t, fmt.Sprintf("%T", m), kit.Must(matrix.Collect(t.Context(), kit.Must(sparse.FromBowman(m)))), want, 0, 0)
	}
	_, err := sparse.FromBowman(bowman.NewCSR(2, 3, []int{0, 9, 1}, []int{1}, []float64{1}))
	kit.Fails(t, err, matrix.ErrData)
}
