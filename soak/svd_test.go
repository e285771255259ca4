package soak

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/decompose"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/plan"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

// spectrum is a matrix with its singular values, which are exactly 0 past the rank.
type spectrum struct {
	a      *dense
	values []float64
}

// spectrumOf takes the rank from the matrix with columns of unit length, so that units play no part.
func spectrumOf(a *dense) spectrum {
	values, unit := jacobiValues(a), a.Clone()
	for j, norm := range columnNorms(a) {
		mapColumn(unit, j, func(_ int, v float64) float64 { return v / max(norm, 1e-300) })
	}
	rank := floats.Count(func(v float64) bool { return v > 1e-13 }, jacobiValues(unit))
	clear(values[rank:])
	return spectrum{a, values}
}

// checkSVD compares values with the reference's. Each row of components must be a unit vector,
// orthogonal to the others, whose scores are as long as its value, up to its own rounding.
func checkSVD[T matrix.Float](t *testing.T, want spectrum, values []float64, components *matrix.Dense[T], tolerance float64) {
	t.Helper()
	testkit.Close(t, "singular values", values, want.values[:len(values)], tolerance, 0)
	vectors := matrix.Convert[float64](components.Transpose())
	testkit.Orthonormal(t, "components", vectors, max(1e-9, 1000*linalg.Epsilon[T]()))
	norms := columnNorms(want.a)
	for c, length := range columnNorms(testkit.Product(want.a, vectors)) {
		rounding := 1e-13 * want.values[0]
		for j, norm := range norms {
			rounding += 8 * linalg.Epsilon[T]() * math.Abs(vectors.At(j, c)) * norm
		}
		testkit.Close(t, fmt.Sprint("length of scores ", c), []float64{length}, values[c:c+1], tolerance, rounding)
	}
}

// svdShapes are tall, wide, and in the whole test also large enough for every iteration.
func svdShapes() [][2]int {
	if long() {
		return [][2]int{{200, 8}, {600, 60}, {40, 150}, {420, 230}, {220, 400}}
	}
	return [][2]int{{200, 8}, {600, 60}, {40, 150}}
}

func TestPCA(t *testing.T) {
	eachTrial(t, svdShapes(), func(t *testing.T, c trial) {
		if c.single {
			checkPCA[float32](t, c)
		} else {
			checkPCA[float64](t, c)
		}
	})
}

func checkPCA[T matrix.Float](t *testing.T, c trial) {
	want := spectrumOf(centered(c.x))
	eachLayout(t, c.x, func(t *testing.T, x matrix.Source[T]) {
		for _, config := range []pca.Config{{}, {Components: 5}, {Components: 5, Solver: solver.Lanczos}} {
			t.Run(fmt.Sprint(config.Solver, config.Components), func(t *testing.T) {
				config.Seed, config.Whiten = uint32(c.seed), true
				m, err := pca.Fit(t.Context(), x, config)
				if err != nil {
					t.Fatal(err)
				}
				checkSVD(t, want, m.SingularValues(), m.Components(), plan.AutoTolerance)
				z := testkit.Must(m.Transform(t.Context(), matrix.Convert[T](c.x)))
				for k, length := range columnNorms(matrix.Convert[float64](z)) {
					if (length == 0) != (want.values[k] == 0) {
						t.Fatalf("whitened scores %d have length %g, for a singular value of %g", k, length, want.values[k])
					}
				}
			})
		}
	})
}

func TestTruncatedSVD(t *testing.T) {
	eachTrial(t, svdShapes(), func(t *testing.T, c trial) {
		if c.single {
			checkTruncatedSVD[float32](t, c)
		} else {
			checkTruncatedSVD[float64](t, c)
		}
	})
}

// Offsets that are not centred away leave rounding in every product, below which no residual falls.
func TestAnIterationEndsAtItsRounding(t *testing.T) {
	offsets := families[slices.IndexFunc(families, func(f family) bool { return f.name == "offsets" })]
	checkTruncatedSVD[float32](t, trial{offsets.generate(2, 420, 230, true), offsets.name, 2, true})
}

func checkTruncatedSVD[T matrix.Float](t *testing.T, c trial) {
	want := spectrumOf(c.x)
	eachLayout(t, c.x, func(t *testing.T, x matrix.Source[T]) {
		for _, by := range []solver.Solver{solver.Auto, solver.Lanczos, solver.Full} {
			t.Run(by.String(), func(t *testing.T) {
				m, err := tsvd.Fit(t.Context(), x, tsvd.Config{Components: 5, Solver: by, Seed: uint32(c.seed)})
				if err != nil {
					t.Fatal(err)
				}
				checkSVD(t, want, m.SingularValues(), m.Components(), plan.AutoTolerance)
			})
		}
	})
}

// A route may decline hard data, but whatever it accepts is right. None declines ordinary data.
func TestEveryRouteIsRightOrDeclines(t *testing.T) {
	eachTrial(t, [][2]int{{260, 70}, {70, 160}}, func(t *testing.T, c trial) {
		if c.single {
			checkRoutes[float32](t, c)
		} else {
			checkRoutes[float64](t, c)
		}
	})
}

func checkRoutes[T matrix.Float](t *testing.T, c trial) {
	const k = 4
	want := spectrumOf(centered(c.x))
	eachLayout(t, c.x, func(t *testing.T, x matrix.Source[T]) {
		a := testkit.Must(decompose.Of(t.Context(), x, decompose.Centered))
		for _, step := range applicableSteps(a.Shape()) {
			t.Run(fmt.Sprintf("%v single %t", step.Route, step.Single), func(t *testing.T) {
				// A small basis forces restarts, and a sample as wide as the rank makes the randomized routes exact.
				options := decompose.Options{Components: k, Seed: uint32(c.seed), BlockSize: 4, BasisSize: 32, Oversamples: min(c.x.Rows()-1, c.x.Cols()) - k, Iterations: 2}
				if step.Route == plan.Refined {
					options.Components = c.x.Cols()
				}
				svd, err := a.By(t.Context(), options, []plan.Step{step})
				if ordinary := c.family == "normal" && step.Route != plan.Refined; errors.Is(err, matrix.ErrNoConvergence) && !ordinary {
					return
				} else if err != nil {
					t.Fatal(err)
				}
				checkSVD(t, want, svd.Values[:options.Components], svd.Vectors.Transpose(), step.Tolerance)
			})
		}
	})
}

// applicableSteps lists every route that can take data of this shape and storage, whatever its size.
func applicableSteps(p plan.Problem) (steps []plan.Step) {
	add := func(route plan.Route, alsoSingle bool) {
		steps = append(steps, plan.Step{Route: route, Tolerance: plan.AutoTolerance})
		if alsoSingle {
			steps = append(steps, plan.Step{Route: route, Single: true, Tolerance: plan.AutoTolerance})
		}
	}
	add(plan.QR, false)
	add(plan.Lanczos, p.Single || p.Sparse)
	add(plan.Randomized, p.Single)
	tall := p.Rows >= p.Cols
	if tall || p.ByRows() {
		add(plan.Gram, p.Single)
	}
	if tall && !p.Sparse || p.ByRows() {
		add(plan.RandomizedGram, p.Single)
	}
	if tall {
		add(plan.Cholesky, false)
		add(plan.Refined, false)
	} else {
		add(plan.Staged, false)
	}
	return steps
}
