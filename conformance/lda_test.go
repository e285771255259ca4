package conformance

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestLDA(t *testing.T) {
	eachCase(t, "lda", checkLDA[float64])
	eachCase(t, "lda", checkLDA[float32])
}

func checkLDA[T matrix.Float](f fixture) {
	x, tolerance := input[T](f, "x"), direct[T]()
	m, err := lda.Fit(f.Context(), x, value[[]int](f, "y"), value[lda.Config](f, "config"))
	f.ok(err)
	matchMatrix(f, "means", m.Means(), tolerance)
	matchMatrix(f, "components", m.Components(), tolerance)
	matchVector(f, "explained_variance_ratio", m.ExplainedVarianceRatio(), tolerance)

	shown := x.RowRange(0, dense[T](f, "scores").Rows())
	z, err := m.Transform(f.Context(), shown)
	f.ok(err)
	matchMatrix(f, "scores", z, tolerance)
	probabilities, err := m.Probabilities(f.Context(), shown)
	f.ok(err)
	matchMatrix(f, "probabilities", probabilities, tolerance)
	codes, err := m.Predict(f.Context(), x)
	f.ok(err)
	if want := value[[]int](f, "predictions"); !slices.Equal(codes, want) {
		f.Errorf("predicted %v, want %v", codes, want)
	}
	if f.has("coefficients") {
		matchMatrix(f, "coefficients", m.Coefficients(), tolerance)
		matchVector(f, "intercepts", m.Intercepts(), tolerance)
	}
}
