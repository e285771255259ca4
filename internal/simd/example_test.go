package simd_test

import (
	"fmt"

	"github.com/lowrank-go/lowrank/internal/simd"
)

func Example() {
	x, y := []float32{1, 2, 3}, []float32{4, 5, 6}
	simd.Axpy(y, 2, x)
	fmt.Println(y, simd.Dot(x, y))
	// Output: [6 9 12] 60
}
