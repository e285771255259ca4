package soak

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

const ldaClasses = 3

// classesOf labels a third of the rows by each of two columns, and the rest at random.
func classesOf(seed uint64, x *dense) []int {
	rng, y := rand.New(rand.NewPCG(seed, 3)), make([]int, x.Rows())
	var medians [2]float64
	for c := range medians {
		medians[c] = slices.Sorted(slices.Values(x.Col(x.Cols() - 1 - c)))[x.Rows()/2]
	}
	for i := range y {
		y[i] = rng.IntN(ldaClasses)
		if c := rng.IntN(3); c < 2 && x.At(i, x.Cols()-1-c) > medians[c] {
			y[i] = c
		}
	}
	return y
}

// splitByClass returns the columns of the rows less their class means, and of √n·(class mean - grand mean).
func splitByClass(x *dense, y []int) (within, between *dense) {
	x = centered(x)
	within, between = matrix.New[float64](x.Cols(), x.Rows()), matrix.New[float64](x.Cols(), ldaClasses)
	for class := range ldaClasses {
		var members []int
		for i, label := range y {
			if label == class {
				members = append(members, i)
			}
		}
		rows, n := x.SelectRows(members), float64(len(members))
		residuals := centered(rows)
		for j := range x.Cols() {
			between.Set(j, class, floats.SumCompensated(rows.Col(j))/math.Sqrt(n))
			for at, i := range members {
				within.Set(j, i, residuals.At(at, j))
			}
		}
	}
	return within, between
}

// discriminantValues solves Sb·v = λ·Sw·v, with Sw whitened by Gram-Schmidt on the columns.
func discriminantValues(x *dense, y []int) []float64 {
	within, between := splitByClass(x, y)
	for j := range within.Rows() {
		before := floats.Norm(within.Row(j), 2)
		for i := range 2 * j {
			overlap := floats.Dot(within.Row(j), within.Row(i%j))
			floats.AddScaled(within.Row(j), -overlap, within.Row(i%j))
			floats.AddScaled(between.Row(j), -overlap, between.Row(i%j))
		}
		factor := 0.0
		if after := floats.Norm(within.Row(j), 2); after > 1e-13*before {
			factor = 1 / after
		}
		floats.Scale(factor, within.Row(j))
		floats.Scale(factor, between.Row(j))
	}
	values := jacobiValues(between)[:ldaClasses-1]
	floats.Mul(values, values)
	return values
}

func TestLDA(t *testing.T) {
	eachTrial(t, [][2]int{{300, 6}, {900, 24}}, func(t *testing.T, c trial) {
		y := classesOf(c.seed, c.x)
		if c.single {
			checkLDA[float32](t, c, y, discriminantValues(c.x, y))
		} else {
			checkLDA[float64](t, c, y, discriminantValues(c.x, y))
		}
	})
}

func checkLDA[T matrix.Float](t *testing.T, c trial, y []int, want []float64) {
	eachLayout(t, c.x, func(t *testing.T, x matrix.Source[T]) {
		for _, solver := range []lda.Solver{lda.Eigen, lda.SVD} {
			model, err := lda.Fit(t.Context(), x, y, lda.Config{Solver: solver})
			if err != nil {
				t.Fatal(err)
			}
			got := model.Eigenvalues()
			testkit.Close(t, "eigenvalues", append(got, 0)[:len(want)], want, 1e-5, 1e-10)
			if solver == lda.Eigen || c.single && c.family == "outlier row" {
				continue // float32 holds neither scores far from zero nor the weights that cancel that row
			}
			scores := testkit.Must(model.Transform(t.Context(), matrix.Convert[T](c.x)))
			within, _ := splitByClass(matrix.Convert[float64](scores), y)
			for j := range got {
				testkit.Close(t, "variance within classes", []float64{floats.Dot(within.Row(j), within.Row(j)) / float64(len(y))}, []float64{1}, 1e-4, 0)
			}
		}
	})
}

func TestLDAOfMillionsOfRows(t *testing.T) {
	needsLong(t)
	for _, f := range families {
		if f.name == "one-hot and timestamp" || f.name == "outlier row" {
			c := trial{f.generate(1, 3_000_000, 5, true), f.name, 1, true}
			y := classesOf(1, c.x)
			t.Run(f.name, func(t *testing.T) { checkLDA[float32](t, c, y, discriminantValues(c.x, y)) })
		}
	}
}
