package lda

import (
	"context"
	"math"
	"slices"

	"github.com/lowrank-go/lowrank/matrix"
)

// ordinarySpreads returns how much most rows vary within their classes in each column, as a
// share of the column's deviation. That is 1 unless a few outliers make up the deviation.
// It returns nil if no column has such outliers.
//
// One huge row makes all columns look like copies of each other. Measured against their
// deviations, the real directions would then fall under the tolerance.
func (p *problem[T]) ordinarySpreads(ctx context.Context) ([]float64, error) {
	const outlierShare = 1.0 / 30
	differences, err := p.sampleDifferences(ctx)
	if err != nil {
		return nil, err
	}
	shares := slices.Repeat([]float64{1}, p.cols)
	for j, unit := range p.units {
		var sizes []float64
		for _, difference := range differences {
			if difference[j] != 0 {
				sizes = append(sizes, math.Abs(difference[j]))
			}
		}
		if slices.Sort(sizes); len(sizes) > 0 && sizes[(len(sizes)-1)/2] < outlierShare*unit {
			shares[j] = sizes[(len(sizes)-1)/2] / unit
		}
	}
	if slices.Min(shares) == 1 {
		return nil, nil
	}
	return shares, nil
}

// sampleDifferences returns some rows, each less the one before it in its class.
// Unlike the rows less their class means, most of these are untouched by an outlier.
func (p *problem[T]) sampleDifferences(ctx context.Context) ([][]float64, error) {
	const samples = 64
	var pairs [][2]int
	previous, sampled := slices.Repeat([]int{-1}, len(p.groups)), map[int][]T{}
	for i, class := range p.codes {
		if before := previous[class]; before >= 0 && i*samples >= len(pairs)*p.rows {
			pairs, sampled[before], sampled[i] = append(pairs, [2]int{before, i}), nil, nil
		}
		previous[class] = i
	}
	err := p.x.Blocks(ctx, func(first int, block matrix.Matrix[T]) error {
		n, _ := block.Dims()
		for i := range sampled {
			if first <= i && i < first+n {
				sampled[i] = make([]T, p.cols)
				block.CopyRow(sampled[i], i-first)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	differences := make([][]float64, len(pairs))
	for at, pair := range pairs {
		for j, v := range sampled[pair[1]] {
			differences[at] = append(differences[at], float64(v)-float64(sampled[pair[0]][j]))
		}
	}
	return differences, nil
}
