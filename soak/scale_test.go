package soak

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestScaler(t *testing.T) {
	eachTrial(t, [][2]int{{2500, 7}, {30, 70}}, func(t *testing.T, c trial) {
		if c.single {
			checkScaler[float32](t, c.x)
		} else {
			checkScaler[float64](t, c.x)
		}
	})
}

func checkScaler[T matrix.Float](t *testing.T, x *dense) {
	n, residuals := float64(x.Rows()), centered(x)
	means, deviations := make([]float64, x.Cols()), make([]float64, x.Cols())
	for j := range means {
		squares := residuals.Col(j)
		floats.Mul(squares, squares)
		means[j], deviations[j] = floats.SumCompensated(x.Col(j))/n, math.Sqrt(floats.SumCompensated(squares)/n)
	}
	eachLayout(t, x, func(t *testing.T, x matrix.Source[T]) {
		model := testkit.Must(scale.Fit(t.Context(), x, scale.Config{NoMean: true}))
		testkit.Close(t, "deviations", model.Deviation(), deviations, 1e-10, 0)
		for j, mean := range model.Mean() {
			testkit.Close(t, "mean", []float64{mean}, means[j:j+1], 1e-14, 1e-11*deviations[j])
		}
	})
}

// Equal terms round the same way each time, which is the worst case for a long sum.
func TestScalerOfMillionsOfRows(t *testing.T) {
	needsLong(t)
	checkScaler[float64](t, testkit.Fill[float64](20_000_000, 2, func(i, j int) float64 { return 0.1 * float64(min(1, i%(2+48*j))) }))
}

func TestNormalizerOfALongRow(t *testing.T) {
	const cols = 1 << 20
	row := testkit.Fill[float32](1, cols, func(int, int) float64 { return 0.1 })
	for norm, want := range map[scale.Norm]float64{scale.L1: 1.0 / cols, scale.L2: 1 / math.Sqrt(cols)} {
		unit := testkit.Must(testkit.Must(scale.NewNormalizer[float32](cols, norm)).Transform(t.Context(), row))
		testkit.Close(t, norm.String(), unit.Row(0)[:1], []float64{want}, 1e-5, 0)
	}
}
