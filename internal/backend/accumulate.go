package backend

import (
	"context"

	"github.com/lowrank-go/lowrank/internal/parallel"
)

// Accumulate adds a term to a total in float64, where a long sum of float32 terms keeps its digits.
func Accumulate[T Float](ctx context.Context, total Mat[float64], term Mat[T]) error {
	if same, ok := any(term).(Mat[float64]); ok {
		return Add(ctx, total, same)
	}
	return parallel.Each(ctx, total.Rows, total.Cols, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			sums := total.Row(i)
			for j, v := range term.Row(i) {
				sums[j] += float64(v)
			}
		}
	})
}
