package conformance

import (
	"testing"

	"github.com/lowrank-go/lowrank/matrix"
)

func TestProducts(t *testing.T) {
	eachCase(t, "products", checkProducts[float64])
	eachCase(t, "products", checkProducts[float32])
}

func checkProducts[T matrix.Float](f fixture) {
	x, right, left := input[T](f, "x"), dense[T](f, "right"), dense[T](f, "left")

	product := matrix.New[T](left.Dims())
	f.ok(x.Mul(f.Context(), product, right))
	matchMatrix(f, "mul", product, direct[T]())

	product = matrix.New[T](right.Dims())
	f.ok(x.MulTrans(f.Context(), product, left))
	matchMatrix(f, "mul_trans", product, direct[T]())
}
