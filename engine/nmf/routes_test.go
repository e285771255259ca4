package nmf

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestIteratingInFloat32CostsNoAccuracy(t *testing.T) {
	ctx := t.Context()
	for _, rank := range []int{1, 8} { // an exact fit must go on in float64
		x := testkit.Product(testkit.Affine(testkit.B(40, rank), 1, 0.1), testkit.Affine(testkit.B(rank, 15), 1, 0.1))
		p := testkit.Must(Config{Components: min(rank, 3)}.resolve(x.Dims()))
		d := testkit.Must(newData(ctx, x, p))
		misfit := func(f *factors[float64], err error) float64 {
			product := testkit.Product(linalg.FromRaw(testkit.Must(f, err).w), linalg.FromRaw(f.h).Transpose())
			return floats.Distance(linalg.Raw(product).Data, linalg.Raw(x).Data, 2) / math.Sqrt(d.squares)
		}
		if want, got := misfit(factorise(ctx, d, p)), misfit(factoriseInFloat32(ctx, d, p)); !(got <= 1.001*want+1e-12) {
			t.Errorf("rank %d: the error is %g of the data, and %g in float64", rank, got, want)
		}
	}
}

func TestLongSumsKeepTheirDigits(t *testing.T) {
	const terms, term = 1_000_003, float32(0.1)
	sum := runningSum[float32]{recent: oneRow(make([]float32, 1))}
	for range terms {
		sum.recent.Data[0] += term
		sum.added()
	}
	sum.finish()
	testkit.Close(t, "the sum", sum.recent.Data, []float64{terms * float64(term)}, 1e-6, 0)
}
