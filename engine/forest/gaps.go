package forest

import (
	"context"
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/matrix"
)

// TakesMissing reports whether rows to be classified may hold NaN. A forest that was
// exported from scikit-learn knows at each cut which way a missing value goes.
func (m *Model[T]) TakesMissing() bool { return m.gapsRight != nil }

// voteWithGaps votes on the rows of x from first on, some of which hold NaN.
func (m *Model[T]) voteWithGaps(ctx context.Context, votes backend.Mat[float64], x matrix.Matrix[T], first int) error {
	row := make([]T, len(m.importances))
	for i := range votes.Rows {
		x.CopyRow(row, first+i)
		for j, v := range row {
			if math.Abs(float64(v)) > math.MaxFloat32 {
				return notSingle(first+i, j, float64(v))
			}
		}
		right := m.gapsRight
		for _, t := range m.trees {
			at := 0
			for n := t[0]; n.column >= 0; n = t[at] {
				if v := float64(float32(row[n.column])); v > n.value || math.IsNaN(v) && right[at] != 0 {
					at += int(n.skip)
				} else {
					at++
				}
			}
			t.vote(votes.Row(i), at)
			right = right[len(t):]
		}
	}
	return ctx.Err()
}
