package nmf_test

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestAPoorLocalMinimumIsLeft(t *testing.T) {
	x := testkit.Rows(
		[]float64{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 97},
		[]float64{1000, 0, 0, 0, 409, 796, 0, 0, 846, 0, 340, 0, 0, 747},
		[]float64{0, 0, 0, 0, 0, 803, 0, 0, 0, 0, 0, 0, 0, 0},
		[]float64{0, 0, 644, 0, 0, 0, 0, 0, 0, 0, 0, 0, 994, 0},
		[]float64{0, 0, 0, 298, 0, 799, 0, 0, 0, 0, 0, 0, 0, 0},
		[]float64{0, 0, 0, 870, 0, 0, 0, 0, 0, 0, 0, 637, 0, 0},
	)
	_, _, first := fit(t, x, nmf.Config{Components: 5, Solver: nmf.CoordinateDescent})
	_, _, best := fit(t, x, nmf.Config{Components: 5})
	if one, got := residual(x, first, 1), residual(x, best, 1); !(one > 0.05 && got < 0.034) {
		t.Errorf("residuals %g from the first start and %g by default, want over 0.05 and under 0.034", one, got)
	}
}
