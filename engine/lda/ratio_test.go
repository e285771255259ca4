package lda_test

import (
	"testing"

	"github.com/lowrank-go/lowrank/engine/lda"
	"github.com/lowrank-go/lowrank/internal/testkit"
)

func TestShrunkRatiosAreShares(t *testing.T) {
	y := make([]int, 45)
	for i := range y {
		y[i] = i % 3
	}
	noise := testkit.Normal[float64](1, len(y), 2)
	factors := testkit.Fill[float64](len(y), 2, func(i, j int) float64 { return noise.At(i, j) + float64(y[i]>>j&1) })
	x := testkit.Product(factors, testkit.Normal[float64](2, 2, 12))
	ratios := testkit.Must(lda.Fit(t.Context(), x, y, lda.Config{LedoitWolf: true})).ExplainedVarianceRatio()
	if !(ratios[0] >= ratios[1] && ratios[1] > 0 && ratios[0]+ratios[1] <= 1+1e-15) {
		t.Errorf("ratios %v, want descending shares of 1", ratios)
	}
	first := testkit.Must(lda.Fit(t.Context(), x, y, lda.Config{LedoitWolf: true, Components: 1}))
	testkit.Close(t, "the first alone", first.ExplainedVarianceRatio(), ratios[:1], 1e-12, 0)
}
