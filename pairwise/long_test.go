package pairwise_test

import (
	"math"
	"testing"

	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

func TestLongRowsKeepTheirDigits(t *testing.T) {
	const cols, tenth = 1 << 19, float32(0.1)
	x := matrix.New[float32](4, cols)
	for j := range cols {
		x.Set(0, j, tenth)
	}
	squares := cols * float64(tenth) * float64(tenth)
	for _, c := range []struct {
		measure pairwise.Measure
		other   int
		want    float64
	}{
		{pairwise.Kernel{}, 0, squares},
		{pairwise.SquaredEuclidean, 1, squares},
		{pairwise.Manhattan, 1, cols * float64(tenth)},
		{pairwise.Chebyshev, 1, float64(tenth)},
	} {
		got, err := pairwise.Matrix(t.Context(), x, nil, c.measure)
		if err != nil {
			t.Fatal(err)
		}
		if got := float64(got.At(0, c.other)); !(math.Abs(got-c.want) <= 5e-6*c.want) {
			t.Errorf("%v is %g, want %g", c.measure, got, c.want)
		}
	}
}
