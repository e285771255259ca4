package randproj

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/lowrank-go/lowrank/internal/check"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
	"github.com/lowrank-go/lowrank/sparse"
)

// Distortion tells how well a projection kept the Euclidean distances among some
// rows. A ratio is the distance after over the distance before; the bound of
// [MinComponents] is on its square. Pairs of equal rows are left out.
type Distortion struct {
	Pairs          int     `json:"pairs"`
	MeanRatio      float64 `json:"mean_ratio"`
	RatioDeviation float64 `json:"ratio_deviation"` // about 1/√(2k) is to be expected
	MinRatio       float64 `json:"min_ratio"`
	MaxRatio       float64 `json:"max_ratio"`
	MeanDistance   float64 `json:"mean_distance"` // before
	MeanError      float64 `json:"mean_error"`    // of the absolute differences
	MaxError       float64 `json:"max_error"`
}

const defaultSample = 500

// Distortion compares all distances among sample rows of x, evenly spaced, before
// and after the projection. A sample of 0 means 500. It takes O(sample²) time and memory.
func (m *Model[T]) Distortion(ctx context.Context, x matrix.Matrix[T], sample int) (Distortion, error) {
	if sample < 0 || sample == 1 {
		return Distortion{}, named(fmt.Errorf("%w: a sample of %d rows, want 0, or 2 or more", matrix.ErrConfig, sample))
	}
	rows, _, err := check.Data(x, 1)
	if err != nil {
		return Distortion{}, named(err)
	}
	x = spacedRows(x, min(rows, cmp.Or(sample, defaultSample)))
	z, err := m.Transform(ctx, x)
	if err != nil {
		return Distortion{}, err
	}
	before, err := pairwise.Condensed(ctx, x, pairwise.Euclidean)
	if err != nil {
		return Distortion{}, named(err)
	}
	after, err := pairwise.Condensed(ctx, z, pairwise.Euclidean)
	if err != nil {
		return Distortion{}, named(err)
	}
	return compare(before, after), nil
}

func spacedRows[T matrix.Float](x matrix.Matrix[T], n int) matrix.Matrix[T] {
	rows, cols := x.Dims()
	chosen := make([]int, n)
	for i := range chosen {
		chosen[i] = i * rows / n
	}
	if csr, ok := x.(*sparse.CSR[T]); ok {
		return csr.SelectRows(chosen)
	}
	selected := matrix.New[T](n, cols)
	for to, from := range chosen {
		x.CopyRow(selected.Row(to), from)
	}
	return selected
}

func compare[T matrix.Float](before, after []T) Distortion {
	d, squares := Distortion{MinRatio: math.Inf(1)}, 0.0
	for i, distance := range before {
		if distance == 0 {
			continue
		}
		ratio, miss := float64(after[i])/float64(distance), math.Abs(float64(after[i]-distance))
		d.Pairs++
		d.MeanRatio, squares = d.MeanRatio+ratio, squares+(ratio-1)*(ratio-1)
		d.MinRatio, d.MaxRatio = min(d.MinRatio, ratio), max(d.MaxRatio, ratio)
		d.MeanDistance, d.MeanError, d.MaxError = d.MeanDistance+float64(distance), d.MeanError+miss, max(d.MaxError, miss)
	}
	if d.Pairs == 0 {
		return Distortion{}
	}
	n := float64(d.Pairs)
	d.MeanRatio, d.MeanDistance, d.MeanError = d.MeanRatio/n, d.MeanDistance/n, d.MeanError/n
	d.RatioDeviation = math.Sqrt(max(0, squares/n-(d.MeanRatio-1)*(d.MeanRatio-1)))
	return d
}
