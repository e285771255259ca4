package soak

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func TestAgglomeration(t *testing.T) {
	eachTrial(t, [][2]int{{200, 12}}, func(t *testing.T, c trial) {
		if c.single {
			checkAgglomeration[float32](t, c.x)
		} else {
			checkAgglomeration[float64](t, c.x)
		}
	})
}

func TestAgglomerationOfMillionsOfRows(t *testing.T) {
	needsLong(t)
	checkAgglomeration[float32](t, testkit.Fill[float64](3_000_000, 4, func(i, j int) float64 { return float64(float32(0.1 * float64(i%(j+2)))) }))
}

// checkAgglomeration wants each merge as high as the mean distance between the columns that it joins.
func checkAgglomeration[T matrix.Float](t *testing.T, x *dense) {
	stored, columns := matrix.Convert[T](x), x.Transpose()
	for _, input := range []matrix.Matrix[T]{stored, sparse.FromDense(stored)} {
		for _, config := range []agglo.Config{{}, {Connectivity: testkit.Must(agglo.Grid(2, x.Cols()/2))}} {
			config.Linkage = agglo.Average
			members := make([][]int, x.Cols())
			for j := range members {
				members[j] = []int{j}
			}
			for _, merge := range testkit.Must(agglo.Fit(t.Context(), input, config)).Tree() {
				left, right, want := members[merge.Left], members[merge.Right], 0.0
				for _, a := range left {
					for _, b := range right {
						want += floats.Distance(columns.Row(a), columns.Row(b), 2) / float64(len(left)*len(right))
					}
				}
				if !(math.Abs(merge.Height-want) <= 1e-4*want) {
					t.Fatalf("%T: the merge of %v and %v has height %g, want %g", input, left, right, merge.Height, want)
				}
				members = append(members, slices.Concat(left, right))
			}
		}
	}
}
