package main

import (
	"fmt"
	"strings"

	"github.com/lowrank-go/lowrank/pairwise"
)

// growth marks a row that has ten times the rows of another, its usual size.
type growth struct {
	usual row
	// stated is the factor that the method's documented cost allows in time.
	// Memory, which includes the input, may grow by no more than that either.
	stated float64
}

// usualSuffix names the usual size of a growth row.
const usualSuffix = "/usual"

// addGrowthRows runs after every topic has added its own rows.
func addGrowthRows() {
	grow := func(usual, large row, stated float64) {
		large.Name, large.Job = "growth/"+strings.TrimPrefix(usual.Name, "sweep/"), usual.Job
		usual.Name = large.Name + usualSuffix
		large.Growth, large.Peers, large.Reference = &growth{usual, stated}, nil, ""
		add(large)
	}
	for _, name := range []string{
		"tfidf", "lsa/process", "search/index", "search/median", "svd/auto", "svd/randomized", "svd/lanczos", "pca/sparse", "scale/fashion", "pca/auto", "pca/full",
		"pca/incremental", "lda/fashion", "project/sparse", "project/gaussian", "nmf/gcide", "nmf/fashion", "agglomerate/fashion", "forest/fashion",
	} {
		large := rowNamed(name)
		large.Input, large.Rows = strings.Replace(large.Input, ".", "-10.", 1), 10*large.Rows
		stated := 10.0
		if name == "forest/fashion" {
			stated = 12.5 // n·log n
		}
		grow(rowNamed(name), large, stated)
	}
	// The size of these is not the input's alone.
	for _, c := range []struct {
		build  func(times int) row
		stated float64
	}{
		{func(times int) row {
			return pairs{input: "fashion-10.npy", rows: 3000 * times, divisor: 255}.kernelPCA("kpca/exact", 10, 0, 1.0/784, peer{})
		}, 100},
		{func(times int) row {
			return pairs{input: "fashion-10.npy", rows: 10_000 * times, divisor: 255}.kernelPCA("kpca/landmarks", 10, 1000, 1.0/784, peer{})
		}, 10},
		{func(times int) row {
			return pairs{input: "vectors.npy", rows: 10_000 * times, queries: 3000}.matrix("pairwise/euclidean", pairwise.Euclidean)
		}, 10},
		{func(times int) row {
			return pairs{input: "gcide-10.npz", rows: 100_000 * times, queries: 500}.nearest("pairwise/nearest", pairwise.Cosine)
		}, 10},
	} {
		grow(c.build(1), c.build(10), c.stated)
	}
}

// growthCells returns both times, their ratio and the stated one, and the same for memory. The usual size stands in for the peer.
func (l line) growthCells() []string {
	return []string{
		duration(l.theirs.Seconds), duration(l.ours.Seconds), times(1 / l.ratio()), fmt.Sprintf("%g×", l.Growth.stated),
		megabytes(l.theirs), megabytes(l.ours), times(l.ours.Peak / l.theirs.Peak),
	}
}
