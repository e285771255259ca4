package linear

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/internal/parallel"
	"github.com/lowrank-go/lowrank/internal/vec"
	"github.com/lowrank-go/lowrank/matrix"
)

// FixSigns negates columns of vectors so that in each the entry of largest
// magnitude is positive, and negates the same columns of each follower that is not nil.
//
// Among entries that tie to within rounding the first decides, so that all
// solvers and row orders agree. Without a tie this is scikit-learn's rule.
func FixSigns[T matrix.Float](ctx context.Context, vectors *matrix.Dense[T], followers ...*matrix.Dense[T]) error {
	rows, k := vectors.Dims()
	parts := parallel.Parts(ctx, rows, k)
	bounds := make([][2][]T, parts)
	err := parallel.For(ctx, parts, func(_, part int) error {
		low, high := make([]T, k), make([]T, k)
		for i, end := parallel.Part(rows, parts, part); i < end; i++ {
			vec.Extend(low, high, vectors.Row(i))
		}
		bounds[part] = [2][]T{low, high}
		return nil
	})
	if err != nil {
		return err
	}
	low, high := bounds[0][0], bounds[0][1]
	for _, b := range bounds[1:] {
		vec.Extend(low, high, b[0])
		vec.Extend(low, high, b[1])
	}
	tie, signs := max(1e-9, 100*linalg.Epsilon[T]()), make([]float64, k)
	for c := range signs {
		near := float64(max(-low[c], high[c])) * (1 - tie)
		decider := float64(low[c] + high[c])
		for i := 0; i < rows && float64(min(-low[c], high[c])) >= near; i++ {
			if decider = float64(vectors.At(i, c)); math.Abs(decider) >= near {
				break
			}
		}
		if signs[c] = 1; decider < 0 {
			signs[c] = -1
		}
	}
	for _, m := range append([]*matrix.Dense[T]{vectors}, followers...) {
		if m != nil && err == nil && slices.Contains(signs, -1) {
			err = linalg.ScaleColumns(ctx, m, signs)
		}
	}
	return err
}
