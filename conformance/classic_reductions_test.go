package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/datasets"
	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

// tenDecimals compares the first values of got with figures given to ten decimals.
func tenDecimals(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	testkit.Close(t, what, got[:len(want)], want, 0, 1e-10)
}

func scaledWineSplit(t *testing.T) (train, test *matrix.Dense[float64], y []int) {
	wine := datasets.Wine[float64]()
	trainRows, testRows, err := datasets.SplitStratified(wine.Labels, datasets.SplitConfig{TestShare: 0.3})
	if err != nil {
		t.Fatal(err)
	}
	train, test = wine.X.SelectRows(trainRows), wine.X.SelectRows(testRows)
	scaler := testkit.Must(scale.Fit(t.Context(), train, scale.Config{}))
	tenDecimals(t, "means", scaler.Mean(), 13.0335483871, 2.3537903226, 2.3849193548)
	tenDecimals(t, "scales", scaler.Scale(), 0.8233685663, 1.1692074740, 0.2680770712)
	return testkit.Must(scaler.Transform(t.Context(), train)), testkit.Must(scaler.Transform(t.Context(), test)), datasets.Select(wine.Labels, trainRows)
}

func TestPrincipalComponentsOfWine(t *testing.T) {
	train, test, _ := scaledWineSplit(t)
	all := testkit.Must(pca.Fit(t.Context(), train, pca.Config{}))
	tenDecimals(t, "ratios", all.ExplainedVarianceRatio(), 0.3695146860, 0.1843492706, 0.1181515909, 0.0733425176, 0.0642210782, 0.0505172448,
		0.0395465389, 0.0264391832, 0.0238931926, 0.0162961377, 0.0138002112, 0.0117222624, 0.0082060857)
	tenDecimals(t, "eigenvalues", all.Eigenvalues(), 4.8427453157, 2.4160245870, 1.5484582488)
	tenDecimals(t, "first vector", all.Components().Row(0), 0.1372421754, -0.2472432647, 0.0254515927, -0.2069450841)
	tenDecimals(t, "second vector", all.Components().Row(1), 0.5030347775, 0.1648711899, 0.2445647609, -0.1135290447)

	two := testkit.Must(pca.Fit(t.Context(), train, pca.Config{Components: 2}))
	tenDecimals(t, "values and noise", append(two.SingularValues(), two.NoiseVariance()), 24.4060991112, 17.2386491410, 0.5315382867)
	tenDecimals(t, "training row", testkit.Must(two.Transform(t.Context(), train)).Row(0), -2.3829901063, 0.4545849921)
	tenDecimals(t, "test row", testkit.Must(two.Transform(t.Context(), test)).Row(0), 2.2357514458, 1.8618058546)
	for config, want := range map[pca.Config]int{{Variance: 0.9}: 8, {Rule: pca.MLE}: 9} {
		if _, k := testkit.Must(pca.Fit(t.Context(), train, config)).Dims(); k != want {
			t.Errorf("%+v keeps %d components, want %d", config, k, want)
		}
	}
}

func TestDiscriminantsOfWine(t *testing.T) {
	train, test, y := scaledWineSplit(t)
	m := testkit.Must(lda.Fit(t.Context(), train, y, lda.Config{}))
	tenDecimals(t, "ratios", m.ExplainedVarianceRatio(), 0.6616265486, 0.3383734514)
	tenDecimals(t, "class mean", m.Means().Row(0), 0.9065825967, -0.3497345705)
	tenDecimals(t, "training row", testkit.Must(m.Transform(t.Context(), train)).Row(0), -3.0011619051, 1.1712205172)
	tenDecimals(t, "test row", testkit.Must(m.Transform(t.Context(), test)).Row(0), 3.3895414946, 3.1816127989)

	m = testkit.Must(lda.Fit(t.Context(), train, y, lda.Config{UnitLength: true}))
	tenDecimals(t, "pooled eigenvalues", m.Eigenvalues(), 8.2624936740, 4.2256594869)
	tenDecimals(t, "pooled vector", m.Components().Row(0), 0.1585610051, -0.0983993951, 0.0155501543)
	tenDecimals(t, "pooled row", testkit.Must(m.Transform(t.Context(), train)).Row(0), -1.2617498792, 0.6536688516)

	m = testkit.Must(lda.Fit(t.Context(), train, y, lda.Config{UnitLength: true, EqualWeights: true}))
	tenDecimals(t, "equal eigenvalues", append(m.Eigenvalues(), m.ExplainedVarianceRatio()...), 349.6178089060, 172.7615221898, 0.6692795601, 0.3307204399)
	tenDecimals(t, "equal vector", m.Components().Row(1), 0.4091866766, 0.1576597802, 0.3537124203)
	tenDecimals(t, "equal row", testkit.Must(m.Transform(t.Context(), train)).Row(0), -1.3176326486, 0.6404054484)
}

func TestCorrelationPCAOfIris(t *testing.T) {
	x := datasets.Iris[float64]().X
	m := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Standardize: true}))
	tenDecimals(t, "eigenvalues", m.Eigenvalues(), 2.9184978165, 0.9140304715, 0.1467568756, 0.0207148364)
	tenDecimals(t, "shares", m.ExplainedVarianceRatio(), 0.7296244541, 0.2285076179, 0.0366892189, 0.0051787091)
	tenDecimals(t, "vector", m.Components().Row(0), 0.5210659147, -0.2693474425, 0.5804130958, 0.5648565358)
	tenDecimals(t, "row", testkit.Must(m.Transform(t.Context(), x)).Row(0), -2.2647028088, 0.4800265965)
	tenDecimals(t, "correlations", testkit.Product(m.Loadings().Transpose(), m.Loadings()).Row(0), 1, -0.1175697841, 0.8717537759, 0.8179411263)
	if _, k := testkit.Must(pca.Fit(t.Context(), x, pca.Config{Standardize: true, Rule: pca.Kaiser})).Dims(); k != 1 {
		t.Errorf("the Kaiser rule keeps %d components, want 1", k)
	}
}
