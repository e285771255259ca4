package soak

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

const kernelComponents = 3

// kernelValues returns the leading eigenvalues of the centred kernel, from explicit features where there are any.
func kernelValues(x *dense, kernel pairwise.Kernel) []float64 {
	rows, cols := x.Dims()
	switch kernel.Kind {
	case pairwise.RBF:
		k := testkit.Fill[float64](rows, rows, func(i, j int) float64 {
			return math.Expm1(-math.Pow(floats.Distance(x.Row(i), x.Row(j), 2), 2) / float64(cols))
		})
		return jacobiValues(centered(centered(k).Transpose()))[:kernelComponents]
	case pairwise.Polynomial: // of degree 2: the products of all pairs from (x/√d, 1)
		plain := x
		extended := func(i, j int) float64 {
			if j == cols {
				return 1
			}
			return plain.At(i, j) / math.Sqrt(float64(cols))
		}
		x = testkit.Fill[float64](rows, (cols+1)*(cols+1), func(i, j int) float64 { return extended(i, j/(cols+1)) * extended(i, j%(cols+1)) })
	case pairwise.CosineSimilarity:
		x = x.Clone()
		for i := range rows {
			floats.Scale(1/max(floats.Norm(x.Row(i), 2), 1e-300), x.Row(i))
		}
	default:
	}
	values := jacobiValues(centered(x))[:kernelComponents]
	floats.Mul(values, values)
	return values
}

func TestKernelPCA(t *testing.T) {
	kernels := []pairwise.Kernel{{}, {Kind: pairwise.Polynomial, Degree: 2}, {Kind: pairwise.CosineSimilarity}, {Kind: pairwise.RBF}}
	eachTrial(t, [][2]int{{60, 6}, {16, 24}}, func(t *testing.T, c trial) {
		for _, kernel := range kernels {
			t.Run(kernel.Kind.String(), func(t *testing.T) {
				if c.single {
					checkKernelPCA[float32](t, c, kernel)
				} else {
					checkKernelPCA[float64](t, c, kernel)
				}
			})
		}
	})
}

func checkKernelPCA[T matrix.Float](t *testing.T, c trial, kernel pairwise.Kernel) {
	null := 1e-24 // the reference's own rounding, as a share of its first value
	if kernel.Kind == pairwise.RBF {
		null = 1e-14
	}
	want, stored := kernelValues(c.x, kernel), matrix.Convert[T](c.x)
	// Unless it is linear, a kernel in float64 may have rounded such values away. The fit must then say so.
	mayRefuse := kernel.Kind != pairwise.Linear &&
		(want[kernelComponents-1] < 1e-8*want[0] || kernel.Kind == pairwise.CosineSimilarity && want[0] < 1e-9)
	for _, x := range []matrix.Matrix[T]{stored, sparse.FromDense(stored)} {
		for _, config := range []kpca.Config{{}, {Solver: solver.Lanczos}, {Solver: solver.Lanczos, Memory: 1}, {Landmarks: c.x.Rows()}} {
			name := fmt.Sprintf("%T, %v, %d landmarks, memory %d", x, config.Solver, config.Landmarks, config.Memory)
			config.Components, config.Kernel = kernelComponents, kernel
			model, scores, err := kpca.FitTransform(t.Context(), x, config)
			if mayRefuse && (errors.Is(err, matrix.ErrData) || errors.Is(err, matrix.ErrTooLarge) && config.Memory == 1) {
				continue
			}
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			later := matrix.Convert[float64](testkit.Must(model.Transform(t.Context(), x)))
			for j, got := range model.Eigenvalues() {
				fitted := matrix.Convert[float64](scores).Col(j)
				if got == 0 && want[j] <= null*want[0] && !slices.ContainsFunc(append(fitted, later.Col(j)...), func(v float64) bool { return v != 0 }) {
					continue
				}
				testkit.Close(t, fmt.Sprint(name, ": eigenvalue ", j), []float64{got}, want[j:j+1], 1e-3, 0)
				if gap := floats.Distance(fitted, later.Col(j), 2); !(gap <= 1e-2*math.Sqrt(got)) {
					t.Fatalf("%s: Transform is %g from the fit's scores, whose length is %g", name, gap, math.Sqrt(got))
				}
			}
		}
	}
}

func TestLandmarksOfMillionsOfRows(t *testing.T) {
	needsLong(t)
	x, kernel := families[0].generate(1, 2_000_000, 3, true), pairwise.Kernel{Kind: pairwise.Polynomial, Degree: 2}
	model := testkit.Must(kpca.Fit(t.Context(), matrix.Convert[float32](x), kpca.Config{Components: kernelComponents, Kernel: kernel, Landmarks: 30}))
	testkit.Close(t, "eigenvalues", model.Eigenvalues(), kernelValues(x, kernel), 1e-4, 0)
}
