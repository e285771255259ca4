package nmf_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func Example() {
	ratings, err := matrix.FromRows([][]float64{ // 0 is unrated
		{1, 2, 3},
		{0, 4, 6},
		{3, 6, 9},
		{4, 0, 12},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	model, err := nmf.Fit(ctx, ratings, nmf.Config{Components: 1, Missing: nmf.ZeroMissing})
	if err != nil {
		log.Fatal(err)
	}
	best, err := model.Recommend(ctx, ratings, 2)
	if err != nil {
		log.Fatal(err)
	}
	for user, films := range best {
		for _, film := range films {
			fmt.Printf("user %d, film %d: %.3f\n", user, film.Column, film.Value)
		}
	}
	// Output:
	// user 1, film 0: 2.000
	// user 3, film 1: 8.000
}

func TestMissingCellsArePredicted(t *testing.T) {
	full := testkit.Fill[float64](4, 3, func(i, j int) float64 { return float64((i + 1) * (j + 1)) })
	without := func(v float64) *matrix.Dense[float64] {
		x := full.Clone()
		x.Set(0, 0, v)
		x.Set(3, 2, v)
		return x
	}
	_, _, product := fit(t, without(0), nmf.Config{Components: 1})
	testkit.Close(t, "zeros as ratings", []float64{product.At(0, 0), product.At(3, 2)}, []float64{1.078570, 4.439653}, 1e-3, 0)
	for _, c := range []nmf.Config{{}, {NoShrinkage: true}, {Solver: nmf.Multiplicative}, {Loss: nmf.KullbackLeibler}, {Loss: nmf.ItakuraSaito}} {
		for x, missing := range map[matrix.Matrix[float64]]nmf.Missing{
			without(0): nmf.ZeroMissing, without(math.NaN()): nmf.EmptyMissing, sparse.FromDense(without(0)): nmf.EmptyMissing,
		} {
			c.Components, c.Missing = 1, missing
			_, _, product := fit(t, x, c)
			testkit.CloseMatrix(t, fmt.Sprintf("%+v", c), product, full, 1e-3, 0)
		}
	}
}

// The ratings are five tastes plus noise, rounded to 1 to 5 stars, with 12% of the cells known.
func TestMaskedFitPredictsHeldOutRatings(t *testing.T) {
	const users, films = 300, 200
	rng := rand.New(rand.NewPCG(1, 2))
	skewed := func(int, int) float64 { return 2.3 * math.Pow(rng.Float64(), 2) }
	taste := testkit.Product(testkit.Fill[float64](users, 5, skewed), testkit.Fill[float64](5, films, skewed))
	held := matrix.New[float64](users, films)
	known := testkit.Fill[float64](users, films, func(i, j int) float64 {
		stars := min(5, max(1, math.Round(taste.At(i, j)+rng.NormFloat64()/2)))
		switch u := rng.Float64(); {
		case u < 0.012:
			held.Set(i, j, stars)
		case u < 0.12:
			return stars
		}
		return 0
	})
	heldOutError := func(predicted *matrix.Dense[float64]) float64 {
		var squares, n float64
		for at, stars := range linalg.Raw(held).Data {
			if stars > 0 {
				squares, n = squares+math.Pow(linalg.Raw(predicted).Data[at]-stars, 2), n+1
			}
		}
		return math.Sqrt(squares / n)
	}
	means := make([]float64, films)
	for j := range means {
		rated := slices.DeleteFunc(known.Col(j), func(v float64) bool { return v == 0 })
		for _, stars := range rated {
			means[j] += stars / float64(len(rated))
		}
	}
	_, _, masked := fit(t, known, nmf.Config{Components: 8, Missing: nmf.ZeroMissing})
	_, _, unmasked := fit(t, known, nmf.Config{Components: 8})
	ofMasked, ofZeros := heldOutError(masked), heldOutError(unmasked)
	ofMeans := heldOutError(testkit.Fill[float64](users, films, func(_, j int) float64 { return means[j] }))
	t.Logf("root mean square error: masked %.3f, column means %.3f, zeros as ratings %.3f", ofMasked, ofMeans, ofZeros)
	if !(ofMasked < 0.8*ofMeans && ofMasked < ofZeros) {
		t.Error("the masked fit is not clearly the best")
	}
	_, _, masked = fit(t, known, nmf.Config{Components: 16, Missing: nmf.ZeroMissing, MaxIterations: 30})
	if got := heldOutError(masked); !(got < 0.8*ofMeans) {
		t.Errorf("with more unknowns than ratings the error is %.3f", got)
	}
}

func TestRecommendRanksUnobservedColumns(t *testing.T) {
	x := testkit.Thin(1, testkit.Affine(testkit.B(40, 12), 1, 1), 0.6)
	clear(x.Row(5)) // a new user gets the average user's list
	for _, missing := range []nmf.Missing{nmf.NoneMissing, nmf.ZeroMissing} {
		model, _, product := fit(t, x, nmf.Config{Components: 3, Missing: missing})
		if missing == nmf.ZeroMissing && slices.Min(product.Row(5)) < 1 {
			t.Errorf("a row without ratings is predicted as %v", product.Row(5))
		}
		if missing == nmf.ZeroMissing {
			product = testkit.Must(model.Complete(t.Context(), x))
		}
		for i, got := range testkit.Must(model.Recommend(t.Context(), x, 4)) {
			var want, values, cells []float64
			for j, v := range product.Row(i) {
				if x.At(i, j) == 0 {
					want = append(want, v)
				}
			}
			slices.Sort(want)
			slices.Reverse(want)
			for _, p := range got {
				values, cells = append(values, p.Value), append(cells, product.At(i, p.Column)+x.At(i, p.Column))
			}
			testkit.Close(t, "values", values, want[:min(4, len(want))], 1e-12, 1e-12)
			testkit.Close(t, "columns", cells, values, 1e-12, 1e-12)
		}
	}
}

func TestFilmRatingsReachScikitLearnsError(t *testing.T) {
	x := testkit.Rows(
		[]float64{5.0, 5.0, 4.5, 4.5, 5.0, 3.0, 2.0, 2.0, 0, 0},
		[]float64{4.2, 4.7, 5.0, 3.7, 3.5, 0, 2.7, 2.0, 1.9, 0},
		[]float64{2.5, 0, 3.3, 3.4, 2.2, 4.6, 4.0, 4.7, 4.2, 3.6},
		[]float64{3.8, 4.1, 4.6, 4.5, 4.7, 2.2, 3.5, 3.0, 2.2, 0},
		[]float64{2.1, 2.6, 0, 2.1, 0, 3.8, 4.8, 4.1, 4.3, 4.7},
		[]float64{4.7, 4.5, 0, 4.4, 4.1, 3.5, 3.1, 3.4, 3.1, 2.5},
		[]float64{2.8, 2.4, 2.1, 3.3, 3.4, 3.8, 4.4, 4.9, 4.0, 4.3},
		[]float64{4.5, 4.7, 4.7, 4.5, 4.9, 0, 2.9, 2.9, 2.5, 2.1},
		[]float64{0, 3.3, 2.9, 3.6, 3.1, 4.0, 4.2, 0, 4.5, 4.6},
		[]float64{4.1, 3.6, 3.7, 4.6, 4.0, 2.6, 1.9, 3.0, 3.6, 0})
	for _, solver := range []nmf.Solver{nmf.Auto, nmf.CoordinateDescent} {
		model, _, product := fit(t, x, nmf.Config{Components: 2, Seed: 1, Solver: solver})
		if got := model.ReconstructionError(); got > 8.5489661082 || got < 8.5489656264 || model.HitLimit() {
			t.Errorf("%s: error %.10f, HitLimit %t", solver, got, model.HitLimit())
		}
		testkit.Close(t, "unrated cells", []float64{product.At(0, 8), product.At(0, 9), product.At(8, 7)}, []float64{1.54671723, 0, 3.33457645}, 0, 2e-3)
	}
	model, w, _ := fit(t, x, nmf.Config{Components: 2, Seed: 1, Iterations: 18})
	testkit.Close(t, "scikit-learn's 18 iterations", slices.Concat(w.Row(2), model.Components().Col(5), []float64{model.ReconstructionError()}),
		[]float64{0.9875102922, 0.3616949834, 3.7914703481, 0.8869080111, 8.5489661082}, 0, 1e-9)
	if top := model.TopColumns(1); top[0][0] != 9 || model.Weight(0, 9) != model.Components().At(0, 9) {
		t.Errorf("the top columns are %v", top)
	}
}

func TestShrinkageKeepsTheTastesOfATinyTable(t *testing.T) {
	x := testkit.Rows(
		[]float64{5, 4, 0, 1, 1},
		[]float64{4, 0, 5, 2, 1},
		[]float64{1, 1, 2, 0, 5},
		[]float64{0, 2, 1, 5, 4},
		[]float64{5, 5, 4, 1, 0})
	_, _, p := fit(t, x, nmf.Config{Components: 2, Missing: nmf.ZeroMissing})
	testkit.Close(t, "unrated cells", []float64{p.At(0, 2), p.At(1, 1), p.At(2, 3), p.At(3, 0), p.At(4, 4)}, []float64{4.5, 4.5, 4.5, 1.5, 1.5}, 0, 1)
}
