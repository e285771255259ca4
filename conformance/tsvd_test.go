package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestTruncatedSVD(t *testing.T) {
	eachCase(t, "tsvd", checkTruncatedSVD[float64])
	eachCase(t, "tsvd", checkTruncatedSVD[float32])
}

func checkTruncatedSVD[T matrix.Float](f fixture) {
	model, scores, err := tsvd.FitTransform(f.Context(), input[T](f, "x"), value[tsvd.Config](f, "config"))
	f.ok(err)
	matchMatrix(f, "scores", scores, direct[T]())
	matchMatrix(f, "components", model.Components(), direct[T]())
	matchVector(f, "singular_values", model.SingularValues(), direct[T]())
	matchVector(f, "explained_variance", model.ExplainedVariance(), direct[T]())
	matchVector(f, "explained_variance_ratio", model.ExplainedVarianceRatio(), direct[T]())

	restored, err := model.Inverse(f.Context(), scores.Slice(0, 1, 0, scores.Cols()))
	f.ok(err)
	matchMatrix(f, "inverse", restored, direct[T]())
}
