package pairwise_test

import (
	"slices"
	"testing"

	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/pairwise"
)

func TestAboveAndTopFilterASearch(t *testing.T) {
	rows := testkit.Normal[float32](1, 4000, 20)
	index, query := testkit.Must(pairwise.NewIndex(t.Context(), rows)), rows.Row(1)
	want := slices.DeleteFunc(testkit.Must(index.Search(t.Context(), query, 4000)), func(m pairwise.Match) bool {
		return m.Index%3 == 0 || m.Similarity <= 0
	})
	for _, k := range []int{1, 7, 100, 4000} {
		top := pairwise.NewTop(k, 0)
		testkit.Must(0, index.Above(t.Context(), query, top.Floor(), func(row int, similarity float64) float64 {
			if row%3 == 0 {
				return top.Floor()
			}
			return top.Offer(row, similarity)
		}))
		if got := top.Matches(); !slices.Equal(got, want[:min(k, len(want))]) {
			t.Errorf("k = %d: got %v", k, got)
		}
	}
}
