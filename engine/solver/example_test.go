package solver_test

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
)

func Example() {
	x, err := matrix.FromRows([][]float64{{3, 0}, {0, 2}, {4, 0}})
	if err != nil {
		panic(err)
	}
	model, err := tsvd.Fit(context.Background(), x, tsvd.Config{Solver: solver.Full})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v %.1f\n", model.Solver(), model.SingularValues())
	// Output: full [5.0 2.0]
}
