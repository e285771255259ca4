package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/scale"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestScale(t *testing.T) {
	eachCaseOf(t, "scale", "columns", checkScaler[float64])
	eachCaseOf(t, "scale", "columns", checkScaler[float32])
	eachCaseOf(t, "scale", "rows", checkNormalizer[float64])
	eachCaseOf(t, "scale", "rows", checkNormalizer[float32])
}

func checkScaler[T matrix.Float](f fixture) {
	x := input[T](f, "x")
	m, err := scale.Fit(f.Context(), x, value[scale.Config](f, "config"))
	f.ok(err)
	z, err := m.Transform(f.Context(), x)
	f.ok(err)
	matchMatrix(f, "z", z, direct[T]())
	matchVector(f, "mean", m.Mean(), direct[T]())
	if f.has("scale") {
		matchVector(f, "variance", m.Variance(), direct[T]())
		matchVector(f, "scale", m.Scale(), direct[T]())
	}
	x, err = m.Inverse(f.Context(), z)
	f.ok(err)
	matchMatrix(f, "x", x, direct[T]())
}

func checkNormalizer[T matrix.Float](f fixture) {
	x := csr[T](f, "x")
	m, err := scale.NewNormalizer[T](x.Cols(), value[scale.Norm](f, "norm"))
	f.ok(err)
	z, err := m.Transform(f.Context(), input[T](f, "x"))
	f.ok(err)
	matchMatrix(f, "z", z, direct[T]())
	thin, err := m.TransformSparse(f.Context(), x)
	f.ok(err)
	matchMatrix(f, "z", thin, direct[T]())
}
