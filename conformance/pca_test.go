package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/solver"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestPCA(t *testing.T) {
	eachCase(t, "pca", checkPCA[float64])
	eachCase(t, "pca", checkPCA[float32])
}

func checkPCA[T matrix.Float](f fixture) {
	config := value[pca.Config](f, "config")
	for _, config.Solver = range value[[]solver.Solver](f, "solvers") {
		f.Run(config.Solver.String(), func(t *testing.T) { checkPCAWith[T](fixture{t, f.values}, config) })
	}
}

func checkPCAWith[T matrix.Float](f fixture, config pca.Config) {
	x, tolerance := input[T](f, "x"), direct[T]()
	m, err := pca.Fit(f.Context(), x, config)
	f.ok(err)
	matchMatrix(f, "components", m.Components(), tolerance)
	matchVector(f, "singular_values", m.SingularValues(), tolerance)
	matchVector(f, "explained_variance", m.ExplainedVariance(), tolerance)
	matchVector(f, "explained_variance_ratio", m.ExplainedVarianceRatio(), tolerance)

	shown := x.RowRange(0, dense[T](f, "scores").Rows())
	z, err := m.Transform(f.Context(), shown)
	f.ok(err)
	matchMatrix(f, "scores", z, tolerance)
	back, err := m.Inverse(f.Context(), z)
	f.ok(err)
	matchMatrix(f, "inverse", back, tolerance)
	if f.has("noise_variance") {
		matchScalar(f, "noise_variance", m.NoiseVariance(), tolerance)
		likelihood, err := m.LogLikelihood(f.Context(), shown)
		f.ok(err)
		matchVector(f, "log_likelihood", likelihood, tolerance)
	}
}
