package logistic_test

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/logistic"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
)

func TestOverflowingScoresAreRefused(t *testing.T) {
	x := testkit.Rows([]float32{-0.2}, []float32{-0.1}, []float32{0.1}, []float32{0.2})
	model := testkit.Must(logistic.Fit(t.Context(), x, []int{0, 0, 1, 1}, logistic.Config{C: 1000}))
	_, err := model.Probabilities(t.Context(), testkit.Rows([]float32{0}, []float32{3e38}))
	testkit.Fails(t, err, matrix.ErrData, "row 1")
}
