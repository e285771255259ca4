//go:build !race

package lsa

import (
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
)

// The race detector makes sync.Pool drop what it is given, so this test runs without it.
func TestEmbedAllocatesNothing(t *testing.T) {
	corpus := topical(50)
	m, vector := testkit.Must(Fit(t.Context(), corpus, Config{Components: 9})), make([]float64, 9)
	if n := testing.AllocsPerRun(100, func() { testkit.Must(0, m.TransformDocument(vector, corpus[3])) }); n != 0 {
		t.Errorf("%g allocations", n)
	}
	testkit.Close(t, "vector", vector, vectorsOf(t, m).Row(3), 0, 1e-12)
}
