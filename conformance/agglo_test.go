package conformance

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/engine/agglo"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestAgglomeration(t *testing.T) {
	eachCase(t, "agglo", checkAgglomeration[float64])
	eachCase(t, "agglo", checkAgglomeration[float32])
}

func checkAgglomeration[T matrix.Float](f fixture) {
	x, config := input[T](f, "x"), value[agglo.Config](f, "config")
	if f.has("grid") {
		grid, err := agglo.Grid(value[[]int](f, "grid")...)
		f.ok(err)
		links, err := matrix.Collect(f.Context(), grid)
		f.ok(err)
		matchMatrix(f, "connectivity", links, 0)
		config.Connectivity = grid
	}
	model, err := agglo.Fit(f.Context(), x, config)
	f.ok(err)
	var children [][2]int
	var heights []float64
	for _, merge := range model.Tree() {
		children, heights = append(children, [2]int{merge.Left, merge.Right}), append(heights, merge.Height)
	}
	if want := value[[][2]int](f, "children"); !slices.Equal(children, want) {
		f.Errorf("children %v, want %v", children, want)
	}
	if want := value[[]int](f, "labels"); !slices.Equal(model.Labels(), want) {
		f.Errorf("labels %v, want %v", model.Labels(), want)
	}
	matchVector(f, "heights", heights, direct[T]())
	z, err := model.Transform(f.Context(), x)
	f.ok(err)
	matchMatrix(f, "z", z, direct[T]())
}
