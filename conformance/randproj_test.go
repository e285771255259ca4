package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestRandomProjection(t *testing.T) {
	eachCase(t, "randproj", checkRandomProjection[float64])
	eachCase(t, "randproj", checkRandomProjection[float32])
}

func checkRandomProjection[T matrix.Float](f fixture) {
	x := input[T](f, "x")
	model, err := randproj.Fit(f.Context(), x, value[randproj.Config](f, "config"))
	f.ok(err)
	matchMatrix(f, "components", model.Components(), direct[T]())
	z, err := model.Transform(f.Context(), x)
	f.ok(err)
	matchMatrix(f, "z", z, direct[T]())
	back, err := model.Inverse(f.Context(), z)
	f.ok(err)
	matchMatrix(f, "inverse", back, direct[T]())
}
