package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/lowrank-go/lowrank/engine/impute"
	"github.com/lowrank-go/lowrank/engine/onehot"
	"github.com/lowrank-go/lowrank/files"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/sparse"
)

func init() {
	for _, strategy := range []impute.Strategy{impute.Mean, impute.Median} {
		add(row{
			Name: "sweep/tables/impute-" + strategy.String(), Job: "Fill a gap in every 7 cells of 50,000 Vectors with the " + strategy.String(),
			Input: "vectors.npy", Rows: 50_000, Args: map[string]any{"strategy": strategy.String()}, Tolerance: 1e-9,
			Run: func(t *trial) []float64 { return fillGaps(t, strategy) }, Peers: []peer{{Func: "tables.impute"}},
		})
	}
	add(row{
		Name: "sweep/tables/one-hot", Job: "One-hot encode 8 columns of 10 categories, 126,240 rows", Input: "vectors.npy",
		Run: encodeCategories, Peers: []peer{{Func: "tables.one_hot"}},
	}, row{
		Name: "sweep/tables/read-triplets", Job: "Read WordNet's tf-idf as a CSV line for each cell", Input: "wordnet.npz", Tolerance: 1e-14,
		Run: readTriplets, Peers: []peer{{Name: "pandas and scipy", Func: "tables.read_triplets"}},
	})
}

func fillGaps(t *trial, strategy impute.Strategy) []float64 {
	x := loadDense[float64](t).Clone()
	values, _ := x.Data()
	for e := 0; e < len(values); e += 7 {
		values[e] = math.NaN()
	}
	return firstRows[float64](timed(t, func() (*matrix.Dense[float64], error) {
		return must(impute.Fit[float64](t.ctx, x, impute.Config{Strategy: strategy})).Transform(t.ctx, x)
	}), 7)
}

func encodeCategories(t *trial) []float64 {
	vectors := loadDense[float64](t)
	x := vectors.Slice(0, vectors.Rows(), 0, 8).Clone()
	values, _ := x.Data()
	for e, v := range values {
		values[e] = math.Mod(math.Floor(math.Abs(v)*1e5), 10)
	}
	return firstRows[float64](timed(t, func() (*matrix.Dense[float64], error) {
		return must(onehot.Fit[float64](t.ctx, x, onehot.Config{Columns: []int{0, 1, 2, 3, 4, 5, 6, 7}})).Transform(t.ctx, x)
	}), 7)
}

func readTriplets(t *trial) []float64 {
	x, text := load[float64](t).(*sparse.CSR[float64]), []byte("user,item,rating\n")
	for i := range x.Rows() {
		indices, values := x.Row(i)
		for e, j := range indices {
			text = fmt.Appendf(text, "u%d,i%d,%.3f\n", i, j, values[e])
		}
	}
	path := filepath.Join(t.scratch, "triplets.csv")
	must(0, os.WriteFile(path, text, 0o600))
	return firstRows(timed(t, func() (*files.Table[float64], error) {
		return files.Load[float64](t.ctx, path, files.Options{Triplets: []string{"user", "item", "rating"}})
	}).X, 2)
}
