package pca

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/engine/internal/linear"
	"github.com/lowrank-go/lowrank/internal/linalg"
	"github.com/lowrank-go/lowrank/matrix"
)

// head returns how many of the leading values are so large that the rounding of their
// vectors does no harm to the scores of the rest. If some of those may be zero, it must
// stay within the noise.
func (p *problem[T]) head(values []float64) int {
	least := values[0] * 1e-3
	if values[min(p.limit(), p.rows-1)-1] < values[0]*1e-7 {
		least = values[0] * max(0.01, 0.25/math.Sqrt(float64(max(p.rows, p.cols))))
	}
	return slices.IndexFunc(append(slices.Clip(values), -1), func(v float64) bool { return v < least })
}

// refine mends a whole spectrum whose small values were lost in squaring. Their
// vectors still span the right space, so the SVD of the scores there tells them apart.
// It reports whether that was cheaper than an SVD of the data, and as accurate.
func (p *problem[T]) refine(ctx context.Context, s *spectrum[T]) (bool, error) {
	if s == nil || len(s.values) < p.limit() {
		return false, nil
	}
	head, end := p.head(s.values), p.limit()
	if p.byRows() {
		end-- // the last vector only completes the basis
	}
	if head >= end || 3*head < end {
		return false, nil
	}
	tail := linalg.Columns(s.vectors, head, end)
	scores := linear.New(scaledRows(tail, p.factors), p.stats.Means(), nil).Scores(p.x)
	values, turn, err := linalg.RightSVD(ctx, scores)
	if err != nil {
		return false, err
	}
	for i, v := range values {
		if p.noise(s.values) < v && v < 1e-9*s.values[0] {
			return false, nil
		}
		s.values[head+i] = min(v, s.values[head-1])
	}
	_, err = linalg.Rotate(ctx, tail, turn)
	return true, err
}

// straighten makes V's columns from head on, which are nearly orthonormal and nearly
// orthogonal to the others, exactly so.
func straighten[T matrix.Float](ctx context.Context, v *matrix.Dense[T], head int) error {
	leading, tail := linalg.Columns(v, 0, head), linalg.Columns(v, head, v.Cols())
	overlap, err := linalg.MulTrans(ctx, leading, tail)
	if err == nil {
		err = linalg.Gemm(ctx, false, false, -1, leading, overlap, 1, tail)
	}
	if err == nil {
		_, err = linalg.QR(ctx, tail)
	}
	return err
}
