package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestNMF(t *testing.T) {
	eachCase(t, "nmf", checkNMF[float64])
	eachCase(t, "nmf", checkNMF[float32])
}

func checkNMF[T matrix.Float](f fixture) {
	config := value[nmf.Config](f, "config")
	if f.has("W") {
		config.StartW, config.StartH = dense[float64](f, "W"), dense[float64](f, "H")
	}
	model, w, err := nmf.FitTransform(f.Context(), input[T](f, "x"), config)
	f.ok(err)
	matchMatrix(f, "w", w, direct[T]())
	matchMatrix(f, "components", model.Components(), direct[T]())
	matchScalar(f, "error", model.ReconstructionError(), direct[T]())
}
