package soak

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

// factorError returns ‖X - WH‖, cell by cell.
func factorError[T matrix.Float](x *dense, w, h *matrix.Dense[T]) float64 {
	product, rows := testkit.Product(w, h), make([]float64, x.Rows())
	for i := range rows {
		rows[i] = floats.Distance(x.Row(i), product.Row(i), 2)
	}
	return floats.Norm(rows, 2)
}

func TestNMF(t *testing.T) {
	eachTrial(t, [][2]int{{50, 8}, {14, 40}}, func(t *testing.T, c trial) {
		x := testkit.Fill[float64](c.x.Rows(), c.x.Cols(), func(i, j int) float64 { return math.Abs(c.x.At(i, j)) })
		for _, config := range []nmf.Config{{Components: 3}, {Components: 3, Solver: nmf.Multiplicative, MaxIterations: 20}} {
			if c.single {
				checkNMF[float32](t, x, config)
			} else {
				checkNMF[float64](t, x, config)
			}
		}
	})
}

// checkNMF wants the true error reported, and each row of W at its minimum for H.
func checkNMF[T matrix.Float](t *testing.T, x *dense, config nmf.Config) {
	stored, size := matrix.Convert[T](x), floats.Norm(columnNorms(x), 2)
	for _, input := range []matrix.Matrix[T]{stored, sparse.FromDense(stored)} {
		model, w, err := nmf.FitTransform(t.Context(), input, config)
		if err != nil {
			t.Fatal(err)
		}
		name, h := fmt.Sprintf("%T, %v", input, config.Solver), model.Components()
		testkit.Close(t, name+": error", []float64{model.ReconstructionError()}, []float64{factorError(x, w, h)}, 1e-4, 1e-14*size)
		product, parts := testkit.Product(w, h), matrix.Convert[float64](h)
		for i := 0; i < x.Rows(); i += 1 + x.Rows()/1000 {
			floats.Sub(product.Row(i), x.Row(i))
			for a, weight := range w.Row(i) {
				slope := floats.Dot(product.Row(i), parts.Row(a))
				if allowed := 1e-4 * floats.Norm(x.Row(i), 2) * floats.Norm(parts.Row(a), 2); slope < -allowed || weight > 0 && slope > allowed {
					t.Fatalf("%s: W[%d,%d] = %g has slope %g", name, i, a, weight, slope)
				}
			}
		}
	}
}

// blocks returns a sparse matrix with an exact factorisation of rank k, but for float32's rounding.
func blocks(rows, cols, k int) *dense {
	rng := rand.New(rand.NewPCG(1, 4))
	w, h := testkit.Sequence(rows, func(float64) float64 { return 1 + rng.Float64() }), testkit.Sequence(cols, func(float64) float64 { return 1 + rng.Float64() })
	return testkit.Fill[float64](rows, cols, func(i, j int) float64 {
		if i%k != j%k {
			return 0
		}
		return float64(float32(w[i] * h[j]))
	})
}

func TestNMFReportsTheErrorOfACloseFit(t *testing.T) {
	checkNMF[float32](t, blocks(400, 90, 3), nmf.Config{Components: 3})
	checkNMF[float64](t, blocks(400, 90, 3), nmf.Config{Components: 3})
}

// Sums over the rows in float32 would leave H far from the exact factors.
func TestNMFOfMillionsOfRows(t *testing.T) {
	needsLong(t)
	x := blocks(4_000_000, 6, 2)
	stored, size := matrix.Convert[float32](x), floats.Norm(columnNorms(x), 2)
	for _, input := range []matrix.Matrix[float32]{stored, sparse.FromDense(stored)} {
		for _, loss := range []nmf.Loss{nmf.Frobenius, nmf.KullbackLeibler} {
			model, w, err := nmf.FitTransform(t.Context(), input, nmf.Config{Components: 2, Loss: loss, Init: nmf.NNDSVD, Iterations: 3})
			if err != nil {
				t.Fatal(err)
			}
			if got := factorError(x, w, model.Components()); !(got <= 1e-5*size) {
				t.Errorf("%T, %v: the error is %g of the data", input, loss, got/size)
			}
		}
	}
}
