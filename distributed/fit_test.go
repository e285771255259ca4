package distributed

import (
	"math"
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/engine/tfidf"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
	"github.com/lowrank-go/lowrank/text"
)

var shardings = map[string][]int{"one shard": nil, "uneven, one empty": {1, 1, 170, 450}}

func TestVocabularyIsThatOfOneMachine(t *testing.T) {
	texts := corpus(600)
	configs := []tfidf.Config{
		{},
		{MinDF: 3, MaxShare: 0.1, MaxFeatures: 400, Text: text.Config{NGrams: [2]int{1, 2}, StopWords: []string{"w1"}}},
		{Vocabulary: []string{"w70", "absent", "w3"}},
		{Hash: 64, NoIDF: true},
	}
	for name, ends := range shardings {
		for _, config := range configs {
			want := testkit.Must(tfidf.Fit[float64](t.Context(), texts, config))
			got, err := FitTFIDF(t.Context(), shardText(t, texts, ends...), config)
			ok(t, err)
			if !slices.Equal(got.Terms(), want.Terms()) || !slices.Equal(got.IDF(), want.IDF()) || got.Samples() != len(texts) {
				t.Errorf("%s, %+v: %d terms of %d documents differ from the %d wanted", name, config, len(got.Terms()), got.Samples(), len(want.Terms()))
			}
		}
	}
}

func TestLSAKeepsItsAccuracyWhateverTheSharding(t *testing.T) {
	texts := corpus(600)
	want := testkit.Must(lsa.Fit(t.Context(), texts, lsa.Config{Components: 6, SVD: tsvd.Config{Solver: solver.Full}})).SVD()
	for name, ends := range shardings {
		fitted, err := FitLSA(t.Context(), shardText(t, texts, ends...), lsa.Config{Components: 6})
		ok(t, err)
		path := t.TempDir() + "/model.lowrank"
		ok(t, Save(t.Context(), path, fitted))
		got := testkit.Must(lsa.Load[float64](path)).SVD()
		testkit.Close(t, name+": values", got.SingularValues(), want.SingularValues(), 1e-3, 0)
		testkit.Close(t, name+": variance ratios", got.ExplainedVarianceRatio(), want.ExplainedVarianceRatio(), 2e-3, 0)
		if got.Solver() != solver.Lanczos || got.Residual() > 1e-3 || got.Samples() != len(texts) {
			t.Errorf("%s: %v on %d rows left a residual of %g", name, got.Solver(), got.Samples(), got.Residual())
		}
	}
}

// decaying returns noise whose columns shrink by a constant factor.
func decaying(rows, cols int, factor float64) *matrix.Dense[float64] {
	noise := testkit.Normal[float64](3, rows, cols)
	return testkit.Fill[float64](rows, cols, func(i, j int) float64 { return noise.At(i, j) * math.Pow(factor, float64(j)) })
}

func TestSVDIsThatOfOneMachine(t *testing.T) {
	for _, c := range []struct {
		name, extension string
		x               matrix.Matrix[float64]
		solver          solver.Solver
	}{
		{"few columns", ".csv", testkit.G(90, 12), solver.Auto},
		{"far from the origin", ".npy", testkit.Affine(testkit.B(90, 12), 1, 1e5), solver.Auto},
		{"sparse", ".npz", sparse.FromDense(testkit.Thin(1, decaying(200, 300, 0.9), 0.2)), solver.Lanczos},
		{"more columns than rows", ".npy", decaying(30, 70, 0.9), solver.Lanczos},
		{"squares overflow", ".npy", testkit.Affine(decaying(90, 30, 0.8), 1e200, 0), solver.Lanczos},
		{"squares underflow", ".npy", testkit.Affine(decaying(90, 30, 0.8), 1e-200, 0), solver.Lanczos},
	} {
		t.Run(c.name, func(t *testing.T) {
			want := testkit.Must(tsvd.Fit(t.Context(), c.x, tsvd.Config{Components: 5, Solver: solver.Full}))
			got, err := FitSVD(t.Context(), shardMatrix(t, c.x, c.extension, 2, 21), tsvd.Config{Components: 5, Solver: c.solver})
			ok(t, err)
			testkit.Close(t, "values", got.SingularValues(), want.SingularValues(), 1e-9, 0)
			testkit.Close(t, "variance ratios", got.ExplainedVarianceRatio(), want.ExplainedVarianceRatio(), 1e-8, 0)
			testkit.CloseMatrix(t, "components", got.Components(), want.Components(), 0, 1e-8)
		})
	}
}

func TestValuesThatSquaringWouldLoseAreFound(t *testing.T) {
	x := testkit.Product(decaying(90, 30, 0.01), testkit.Normal[float64](4, 30, 30))
	want := testkit.Must(tsvd.Fit(t.Context(), x, tsvd.Config{Components: 6, Solver: solver.Full})).SingularValues()
	if want[5] > 1e-9*want[0] {
		t.Fatalf("the values %g are too close for this test", want)
	}
	got, err := FitSVD(t.Context(), shardMatrix(t, x, ".npy", 40), tsvd.Config{Components: 6})
	ok(t, err)
	testkit.Close(t, "values", got.SingularValues(), want, 1e-3, 0)
}

func TestPCAIsThatOfOneMachine(t *testing.T) {
	thin := sparse.FromDense(testkit.Thin(1, testkit.Affine(decaying(200, 40, 0.9), 1, 0.3), 0.3))
	for _, c := range []struct {
		name, extension string
		x               matrix.Matrix[float64]
		config          pca.Config
	}{
		{"every component", ".npy", testkit.G(90, 12), pca.Config{}},
		{"share of variance", ".npy", decaying(90, 12, 0.7), pca.Config{Variance: 0.9, Whiten: true}},
		{"far from the origin", ".npy", testkit.Affine(testkit.B(90, 30), 1, 1e9), pca.Config{Components: 3, Solver: solver.Lanczos}},
		{"sparse", ".npz", thin, pca.Config{Components: 3, Solver: solver.Lanczos}},
		{"sparse, standardised", ".mtx", thin, pca.Config{Components: 3, Solver: solver.Lanczos, Standardize: true}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := FitPCA(t.Context(), shardMatrix(t, c.x, c.extension, 2, 41), c.config)
			ok(t, err)
			c.config.Solver = solver.Full
			dense := testkit.Must(matrix.Collect(t.Context(), c.x))
			want := testkit.Must(pca.Fit(t.Context(), dense, c.config))
			testkit.Close(t, "variances", got.ExplainedVariance(), want.ExplainedVariance(), 1e-9, 1e-20)
			testkit.Close(t, "ratios", got.ExplainedVarianceRatio(), want.ExplainedVarianceRatio(), 1e-9, 1e-20)
			testkit.Close(t, "noise", []float64{got.NoiseVariance()}, []float64{want.NoiseVariance()}, 1e-9, 0)
			testkit.CloseMatrix(t, "scores", testkit.Must(got.Transform(t.Context(), dense)), testkit.Must(want.Transform(t.Context(), dense)), 0, 1e-6)
		})
	}
}

func TestATimestampHidesNoComponent(t *testing.T) {
	for _, cols := range []int{4, 30} { // factored at once, and iterated first
		noise := decaying(200, cols, 0.8)
		x := testkit.Fill[float64](200, cols, func(i, j int) float64 {
			if j == 1 {
				return 1.7e18 + 1e15*noise.At(i, j)
			}
			return noise.At(i, j)
		})
		want := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Components: 4, Solver: solver.Full})).SingularValues()
		got, err := FitPCA(t.Context(), shardMatrix(t, x, ".npy", 70), pca.Config{Components: 4})
		ok(t, err)
		if testkit.Close(t, "values", got.SingularValues(), want, 1e-6, 0); !(want[3] > 1) {
			t.Errorf("the values are %g", want)
		}
	}
}
