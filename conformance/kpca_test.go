package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/kpca"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestKernelPCA(t *testing.T) {
	eachCase(t, "kpca", checkKernelPCA[float64])
	eachCase(t, "kpca", checkKernelPCA[float32])
}

func checkKernelPCA[T matrix.Float](f fixture) {
	model, scores, err := kpca.FitTransform(f.Context(), input[T](f, "x"), value[kpca.Config](f, "config"))
	f.ok(err)
	matchVector(f, "eigenvalues", model.Eigenvalues(), direct[T]())
	matchMatrix(f, "scores", scores.RowRange(0, 10), direct[T]())

	scores, err = model.Transform(f.Context(), input[T](f, "new"))
	f.ok(err)
	matchMatrix(f, "new_scores", scores, direct[T]())
	if f.has("back") {
		back, err := model.Inverse(f.Context(), scores)
		f.ok(err)
		matchMatrix(f, "back", back, direct[T]())
	}
}
