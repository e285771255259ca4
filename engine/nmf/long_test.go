package nmf_test

import (
	"math/rand/v2"
	"testing"

	"github.com/lowrank-go/lowrank/engine/nmf"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/sparse"
)

// As in a large corpus, a few columns are long and the components explain little.
// The rounding of those columns' sums then moves the factors for ever.
func TestRoundingOfLongColumnsIsNotProgress(t *testing.T) {
	const rows, common = 150_000, 4
	rng, offsets := rand.New(rand.NewPCG(1, 1)), []int64{0}
	var indices []uint32
	var values []float32
	for i := range rows {
		for j := i % 2; j < common; j += 1 + i%3 {
			indices, values = append(indices, uint32(j)), append(values, rng.Float32()/4)
		}
		indices, values = append(indices, common+rng.Uint32N(rows)), append(values, 1)
		offsets = append(offsets, int64(len(values)))
	}
	x := testkit.Must(sparse.New(rows, common+rows, offsets, indices, values))
	if m := testkit.Must(nmf.Fit(t.Context(), x, nmf.Config{Components: 2, Tolerance: 2e-5, MaxIterations: 60})); m.HitLimit() {
		t.Errorf("still improving after %d iterations", m.Iterations())
	}
}
