package randomized_test

import (
	"context"
	"fmt"
	"math"
	"testing"

	"github.com/lowrank-go/lowrank/internal/linalg"
	kit "github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/randomized"
	"github.com/lowrank-go/lowrank/sparse"
)

func ExampleSVD() {
	a, _ := matrix.FromRows([][]float64{{3, 0}, {0, 0}, {0, 4}})
	triplets, err := randomized.SVD(context.Background(), a, 2, randomized.Config{Seed: 1})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.3f\n", triplets.Values)
	// Output: [4.000 3.000]
}

// A spectrum that falls fast leaves sampling no error to speak of, but would lose
// its tail to any shortcut that squares the matrix unchecked.
func TestFastFallingSpectraAreRightToRounding(t *testing.T) {
	for name, value := range map[string]func(float64) float64{
		"gap":           func(i float64) float64 { return math.Pow(0.01, math.Floor(i/8)) * (1 - math.Mod(i, 8)/10) },
		"twelve orders": func(i float64) float64 { return math.Pow(10, -i*12/7) },
		"spike":         func(i float64) float64 { return 1e5*max(0, 1-i) + math.Pow(0.6, i) },
		"low rank":      func(i float64) float64 { return max(0, 3-i) },
		"zero":          func(float64) float64 { return 0 },
	} {
		for seed := range kit.Seeds(4) {
			long := []int{90, 700}[seed/2%2] // only the longer repays a Gram matrix in float64
			t.Run(fmt.Sprint(name, "/", seed), func(t *testing.T) {
				want := kit.Sequence(50, value)
				a := kit.WithSpectrum(uint64(seed), 50+(long-50)*(seed%2), long-(long-50)*(seed%2), 2, want)
				for _, scale := range []float64{1, 1e-170, 1e160} {
					assertTriplets(t, kit.Affine(a, scale, 0), scale, want[:8])
				}
				assertTriplets(t, matrix.Convert[float32](a), 1, want[:8])
			})
		}
	}
}

func assertTriplets[T matrix.Float](t *testing.T, a *matrix.Dense[T], scale float64, want []float64) {
	t.Helper()
	rounding := 100 * linalg.Epsilon[T]()
	csr := sparse.FromDense(a)
	for i, op := range []matrix.Operator[T]{a, csr, a, csr, matrix.AsOperator(kit.Stream[T](csr, 11))} {
		got := kit.Must(randomized.SVD(t.Context(), op, len(want), randomized.Config{SkipLeft: i >= 2}))
		for c := range got.Values {
			got.Values[c] /= scale
		}
		kit.Close(t, fmt.Sprintf("%T times %g: values", op, scale), got.Values, want, 1e-10, rounding*want[0])
		kit.Orthonormal(t, "right vectors", got.Right, rounding)
		if got.Left != nil {
			kit.Orthonormal(t, "left vectors", got.Left, rounding)
			core := kit.Product(matrix.Convert[float64](got.Left.Transpose()), kit.Affine(kit.Product(a, got.Right), 1/scale, 0))
			kit.CloseMatrix(t, "UᵀAV", core, kit.WithSpectrum(0, len(want), len(want), 0, want), 1e-10, rounding*want[0])
		}
	}
}

func TestFlatSpectrumIsUnderestimated(t *testing.T) {
	want := kit.Sequence(1000, func(i float64) float64 { return 2 - i/1000 })
	got := kit.Must(randomized.SVD(t.Context(), sparse.FromDense(kit.WithSpectrum(0, 1000, 1000, 0, want)), 10, randomized.Config{Iterations: 5}))
	kit.Close(t, "values", got.Values, want[:10], 5e-2, 0)
	for i, value := range got.Values {
		if value > want[i] {
			t.Errorf("value %d is %g, above the true %g", i, value, want[i])
		}
	}
}

func TestBadSettings(t *testing.T) {
	_, err := randomized.SVD(t.Context(), kit.B(6, 4), 5, randomized.Config{})
	kit.Fails(t, err, matrix.ErrConfig, "1 to 4")
	_, err = randomized.SVD(t.Context(), kit.B(6, 4), 2, randomized.Config{Iterations: -2})
	kit.Fails(t, err, matrix.ErrConfig, "Iterations")
}
