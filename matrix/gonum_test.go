package matrix_test

import (
	"fmt"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestDenseIsAGonumMatrix(t *testing.T) {
	a := kit.Normal[float64](1, 9, 7).Slice(1, 8, 2, 6)
	var gram mat.Dense
	gram.Mul(a.T(), a)
	kit.CloseMatrix(t, "AᵀA", matrix.FromGonum(&gram), kit.Product(a.Transpose(), a), 0, 1e-14)
	if narrow := matrix.Convert[float32](a); !mat.EqualApprox(narrow.T(), a.Transpose(), 1e-6) {
		t.Errorf("the transpose in float32 is\n%v", mat.Formatted(narrow.T()))
	}
}

func TestLargeAndEmptyMatricesPrintBriefly(t *testing.T) {
	if text := matrix.New[float32](3000, 200).String(); len(text) > 1000 || !strings.Contains(text, "3000, 200") {
		t.Errorf("a large matrix prints as\n%s", text)
	}
	if text := fmt.Sprint((*matrix.Dense[float64])(nil), matrix.New[float64](0, 3)); text != "0×0 matrix 0×3 matrix" {
		t.Errorf("empty matrices print as %q", text)
	}
}

func ExampleDense_Format() {
	m, _ := matrix.FromRows([][]float32{{0.1, -20}, {3, 4.25}})
	fmt.Printf("%v\n%.2f\n", m, m)
	// Output:
	// ⎡0.1   -20⎤
	// ⎣  3  4.25⎦
	// ⎡0.10  -20.00⎤
	// ⎣3.00    4.25⎦
}
