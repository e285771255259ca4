package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestImpute(t *testing.T) {
	eachCase(t, "impute", checkImputer[float64])
	eachCase(t, "impute", checkImputer[float32])
}

func checkImputer[T matrix.Float](f fixture) {
	m, err := impute.Fit[T](f.Context(), input[T](f, "x"), impute.Config{Strategy: value[impute.Strategy](f, "strategy")})
	f.ok(err)
	matchVector(f, "statistics", m.Statistics(), direct[T]())
	z, err := m.Transform(f.Context(), input[T](f, "new"))
	f.ok(err)
	matchMatrix(f, "z", z, direct[T]())
	thin, err := m.TransformSparse(f.Context(), csr[T](f, "new"))
	f.ok(err)
	matchMatrix(f, "z", thin, direct[T]())
}
