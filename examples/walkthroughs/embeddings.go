package main

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/lowrank-go/lowrank/chart"
	"github.com/lowrank-go/lowrank/engine/pca"
	"github.com/lowrank-go/lowrank/engine/pipeline"
	"github.com/lowrank-go/lowrank/engine/randproj"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/pairwise"
)

// embeddingsPath is all-MiniLM-L6-v2 of WordNet's glosses, where "make bench ROWS=vectors/query" leaves it.
func embeddingsPath() string {
	return filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache")), "lowrank/data/embeddings.npy")
}

// embeddings asks how many of a sentence's ten nearest neighbours survive in fewer than 384 columns.
func embeddings(ctx context.Context, r report) {
	if _, err := os.Stat(embeddingsPath()); err != nil {
		r.print("skipped", `"make bench ROWS=vectors/query" makes`, embeddingsPath())
		return
	}
	all := must(matrix.Collect(ctx, must(files.Load[float32](ctx, embeddingsPath(), files.Options{})).X))
	every := func(first, step int) *matrix.Dense[float32] {
		var rows []int
		for i := first; i < all.Rows(); i += step {
			rows = append(rows, i)
		}
		return all.SelectRows(rows)
	}
	x, queries := every(0, 6), every(1, 240)
	nearest := func(x, queries *matrix.Dense[float32]) [][]pairwise.Match {
		return must(must(pairwise.NewIndex(ctx, x)).SearchBatch(ctx, queries, 10, nil))
	}
	truth := nearest(x, queries)
	recall := func(reducer pipeline.Transformer[float32]) float64 {
		kept := 0
		for i, found := range nearest(must(reducer.Transform(ctx, x)), must(reducer.Transform(ctx, queries))) {
			for _, match := range found {
				if slices.ContainsFunc(truth[i], func(m pairwise.Match) bool { return m.Index == match.Index }) {
					kept++
				}
			}
		}
		return float64(kept) / float64(10*len(truth))
	}

	sizes := []float64{16, 32, 64, 96, 128, 192, 256}
	var byPCA, byChance []float64
	for _, size := range sizes {
		byPCA = append(byPCA, recall(must(pca.Fit(ctx, x, pca.Config{Components: int(size)}))))
		byChance = append(byChance, recall(must(randproj.Fit(ctx, x, randproj.Config{Components: int(size), Distribution: randproj.Gaussian}))))
	}
	r.print("columns", sizes)
	r.print("recall after PCA", byPCA)
	r.print("recall after a projection", byChance)
	r.draw("embeddings-recall", chart.Lines{
		Axes:   chart.Axes{Title: "Sentence embeddings of 384 columns", XLabel: "Columns kept", YLabel: "Recall of the ten nearest"},
		X:      sizes,
		Series: []chart.Series{{Name: "PCA", Values: byPCA}, {Name: "Random projection", Values: byChance}},
	})
}
