package soak

import (
	"fmt"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func TestProjection(t *testing.T) {
	eachTrial(t, [][2]int{{40, 12}, {20, 300}}, func(t *testing.T, c trial) {
		if k := c.x.Cols() / 2; c.single {
			checkProjection[float32](t, c.x, k)
		} else {
			checkProjection[float64](t, c.x, k)
		}
	})
}

func TestProjectionOfLongRows(t *testing.T) {
	cols := 10_000
	if long() {
		cols = 2_000_000
	}
	checkProjection[float32](t, testkit.Fill[float64](2, cols, func(i, j int) float64 { return float64(float32(0.1 + float64(i*j%7))) }), 4)
}

func checkProjection[T matrix.Float](t *testing.T, x *dense, k int) {
	ctx, stored := t.Context(), matrix.Convert[T](x)
	csr := sparse.FromDense(stored)
	for _, config := range []randproj.Config{{}, {Density: 0.05}, {Distribution: randproj.Gaussian}} {
		config.Components = k
		model := testkit.Must(randproj.Fit[T](ctx, stored, config))
		want, byRow := testkit.Product(stored, model.Components().Transpose()), matrix.New[T](x.Rows(), k)
		for i := range x.Rows() {
			if err := model.TransformRow(byRow.Row(i), stored.Row(i)); err != nil {
				t.Fatal(err)
			}
		}
		results := []*matrix.Dense[T]{byRow, testkit.Must(model.Transform(ctx, stored)), testkit.Must(model.Transform(ctx, csr))}
		if model.KeepsSparse() {
			results = append(results, testkit.Must(matrix.Collect[T](ctx, testkit.Must(model.TransformSparse(ctx, csr)))))
		}
		for way, got := range results {
			for i := range x.Rows() {
				testkit.Close(t, fmt.Sprintf("%+v, way %d", config, way), got.Row(i), want.Row(i), 0, 200*linalg.Epsilon[T]()*floats.Norm(x.Row(i), 2))
			}
		}
	}
}
